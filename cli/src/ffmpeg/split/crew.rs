//! The decoders of one video, and the way from their threads to its reader.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::super::decoder::{DecodeOptions, Decoder, Method, has_software_decoder};
use super::super::demuxer::Demuxer;
use super::super::hardware::HardwareDevice;
use super::super::picture::PictureMaker;
use super::super::tags::TrackTags;
use super::jobs::{Jobs, Role};
use super::staffing::Resources;
use super::worker::{Decoded, Worker};

/// Beyond two for each decoder, this many stretches wait, so that none finds nothing to go on with.
const SPARE_STRETCHES: usize = 4;
/// The helper is not judged by fewer frames.
const TRIAL_FRAMES: u32 = 32;

pub struct Crew {
    pub jobs: Arc<Jobs>,
    /// By the worker's number. The helper comes last.
    outputs: Vec<Receiver<Result<Decoded>>>,
    regulars: usize,
    started: Instant,
    frames: u32,
    helpers_frames: u32,
    waited: Duration,
    waited_for_helper: Duration,
}

impl Crew {
    pub fn start(
        demuxer: &Demuxer,
        device: Option<&HardwareDevice>,
        resources: &Resources,
        options: &DecodeOptions,
    ) -> Result<Self> {
        let regular = resources.regular_team();
        let helper = resources
            .helper()
            .filter(|_| has_software_decoder(&demuxer.stream()));
        log::info!(
            "it is split among {:?} decoders: {regular:?}, helped by {helper:?}",
            resources.engine
        );
        let mut crew = Self {
            jobs: Arc::default(),
            outputs: Vec::new(),
            regulars: regular.decoders,
            started: Instant::now(),
            frames: 0,
            helpers_frames: 0,
            waited: Duration::ZERO,
            waited_for_helper: Duration::ZERO,
        };
        let mut hire = |method, role, queue| -> Result<()> {
            let (output, frames) = mpsc::sync_channel(queue);
            let worker = Worker {
                number: crew.outputs.len(),
                role,
                decoder: Decoder::open(&demuxer.stream(), method, options.with_grain)?,
                is_hardware: matches!(method, Method::Hardware { .. }),
                pictures: PictureMaker::new(TrackTags::new(demuxer, options.autorotate)),
                output,
            };
            let jobs = crew.jobs.clone();
            thread::Builder::new()
                .name("vmaf-decode".into())
                .spawn(move || worker.run(&jobs))?;
            crew.outputs.push(frames);
            Ok(())
        };
        let method = match device {
            Some(device) => Method::Hardware {
                device,
                queued: regular.queue + 1,
            },
            None => Method::Software {
                threads: regular.threads,
            },
        };
        for _ in 0..regular.decoders {
            hire(method, Role::Regular, regular.queue)?;
        }
        if let Some(helper) = helper {
            let role = Role::Helper {
                lead: regular.decoders,
                max_frames: helper.queue,
            };
            hire(
                Method::Software {
                    threads: helper.threads,
                },
                role,
                helper.queue,
            )?;
        }
        Ok(crew)
    }

    /// How many stretches keep it busy.
    pub fn appetite(&self) -> usize {
        2 * self.regulars + SPARE_STRETCHES
    }

    /// Waits for a worker's next frame.
    pub fn frame_of(&mut self, worker: usize) -> Result<Decoded> {
        let asked = Instant::now();
        let decoded = self.outputs[worker]
            .recv()
            .context("a decoder's thread has failed")?;
        let waited = asked.elapsed();
        self.waited += waited;
        self.frames = self.frames.saturating_add(1);
        if worker == self.regulars {
            self.helpers_frames = self.helpers_frames.saturating_add(1);
            self.waited_for_helper += waited;
            // It pays only while its frames take less waiting than the average frame does.
            let usual = self.started.elapsed() / self.frames;
            if self.helpers_frames >= TRIAL_FRAMES
                && self.waited_for_helper / self.helpers_frames > usual
            {
                self.jobs.dismiss_helper();
            }
        }
        decoded
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        log::info!(
            "{} frames, {} of them the helper's, took {:.2?}, and the reader waited {:.2?} of that",
            self.frames,
            self.helpers_frames,
            self.started.elapsed(),
            self.waited
        );
        self.jobs.close();
    }
}

//! The decoders of one video, and the way from their threads to its reader.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Context, Result};

use super::super::decoder::{DecodeOptions, Decoder, Method};
use super::super::demuxer::Demuxer;
use super::super::hardware::HardwareDevice;
use super::super::picture::PictureMaker;
use super::super::tags::TrackTags;
use super::jobs::Jobs;
use super::sizing::Resources;
use super::worker::{Decoded, Worker};

/// Beyond two for each decoder, this many stretches wait, so that none finds nothing to go on with.
const SPARE_STRETCHES: usize = 4;

pub struct DecoderPool {
    pub jobs: Arc<Jobs>,
    /// By the worker's number.
    outputs: Vec<Receiver<Result<Decoded>>>,
}

impl DecoderPool {
    pub fn start(
        demuxer: &Demuxer,
        device: Option<&HardwareDevice>,
        resources: &Resources,
        options: &DecodeOptions,
    ) -> Result<Self> {
        let size = resources.pool_size();
        log::info!(
            "it is split among {:?} decoders: {size:?}",
            resources.engine
        );
        let method = match device {
            Some(device) => Method::Hardware {
                device,
                queued: size.queue + 1,
            },
            None => Method::Software {
                threads: size.threads,
            },
        };
        let mut pool = Self {
            jobs: Arc::default(),
            outputs: Vec::new(),
        };
        for number in 0..size.decoders {
            let (output, frames) = mpsc::sync_channel(size.queue);
            let worker = Worker {
                number,
                decoder: Decoder::open(&demuxer.stream(), method, options.with_grain)?,
                is_hardware: device.is_some(),
                pictures: PictureMaker::new(TrackTags::new(demuxer, options.autorotate)),
                output,
            };
            let jobs = pool.jobs.clone();
            thread::Builder::new()
                .name("vmaf-decode".into())
                .spawn(move || worker.run(&jobs))?;
            pool.outputs.push(frames);
        }
        Ok(pool)
    }

    /// So many keep it busy.
    pub fn wanted_stretches(&self) -> usize {
        2 * self.outputs.len() + SPARE_STRETCHES
    }

    /// Waits for a worker's next frame.
    pub fn frame_of(&mut self, worker: usize) -> Result<Decoded> {
        self.outputs[worker]
            .recv()
            .context("a decoder's thread has failed")?
    }
}

impl Drop for DecoderPool {
    fn drop(&mut self) {
        self.jobs.close();
    }
}

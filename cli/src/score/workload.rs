//! What is worth starting for a job of this size.

use std::thread;

use vmafcompare::{Config, ImportPolicy, Pairing, Side};

use super::plan::RunPlan;

use crate::args::{Decoders, Score};
use crate::ffmpeg::{PIXELS_DECODED_WHILE_HARDWARE_STARTS, SplitOptions};
use crate::input::{Input, Videos};

/// What one core does in the time that a GPU takes to open, with an integer model.
const PIXELS_SCORED_WHILE_GPU_OPENS: u64 = 10_000_000;
/// A chunk takes decoding about this many frames more than its own.
const LEAD_IN_FRAMES: u64 = 80;
/// The session's batches take this much of the memory, or half, or this many bytes for each pixel of a frame.
const MIN_SCORING_MEMORY: u64 = 256 << 20;
const SCORING_BYTES_PER_PIXEL: u64 = 64;
/// The decoders of so many sessions take at most half of a GPU's memory.
const MAX_GREEDY_SESSIONS: usize = 4;

pub struct Workload<'a> {
    arguments: &'a Score,
    inputs: &'a Videos,
    frame_pixels: u64,
    videos: usize,
    cores: u64,
}

impl<'a> Workload<'a> {
    pub fn new(arguments: &'a Score, inputs: &'a Videos) -> Self {
        let sizes = inputs.as_ref().into_iter().filter_map(Input::frame_pixels);
        Self {
            arguments,
            inputs,
            frame_pixels: sizes.max().unwrap_or(0),
            videos: 1 + usize::from(inputs.has_reference()),
            cores: thread::available_parallelism().map_or(1, usize::from) as u64,
        }
    }

    /// Whether all videos together have at most so many pixels in `frames`. A pipe does not tell.
    fn is_within(&self, frames: Option<u64>, pixels: u64) -> bool {
        let is_known = self
            .inputs
            .as_ref()
            .into_iter()
            .all(|input| input.frame_pixels().is_some() && input.is_file);
        is_known
            && frames.is_some_and(|frames| {
                frames.saturating_mul(self.frame_pixels * self.videos as u64) <= pixels
            })
    }

    /// Whether the CPU would be done before a GPU is open. Only the cost of the integer models is known well enough.
    pub fn is_small_job(&self) -> bool {
        let settings = &self.arguments.settings;
        let is_plain = self.videos == 2
            && settings.features().is_empty()
            && settings.size.is_none()
            && !settings
                .models()
                .iter()
                .any(|model| model.contains("float"))
            && self.arguments.decoding.decoder != Decoders::Hardware
            && !self.is_import_chosen();
        let threads = settings.threads.filter(|&threads| threads > 0);
        let cores = threads.map_or(self.cores, |threads| self.cores.min(threads.into()));
        // It goes by the whole title, so that all its chunks get one back end.
        is_plain
            && self.is_within(
                self.inputs[Side::Distorted].estimated_frames(),
                2 * cores * PIXELS_SCORED_WHILE_GPU_OPENS,
            )
    }

    /// Whether hardware decoders are to be used for what they can take.
    pub fn wants_hardware(&self) -> bool {
        match self.arguments.decoding.decoder {
            Decoders::Auto => {
                let start = RunPlan::asked_pairs(self.arguments).start;
                let end = RunPlan::expected_end(self.arguments, self.inputs);
                let frames =
                    end.map(|end| end.saturating_sub(start.saturating_sub(LEAD_IN_FRAMES)));
                self.is_import_chosen()
                    || !self.is_within(frames, self.cores * PIXELS_DECODED_WHILE_HARDWARE_STARTS)
            }
            Decoders::Hardware => true,
            Decoders::Software => false,
        }
    }

    /// Whoever says how a hardware decoder's frames are to be imported wants those frames.
    fn is_import_chosen(&self) -> bool {
        self.arguments.settings.import() != ImportPolicy::Auto
    }

    /// How an encoded file is split, if at all. `sessions` says how many are at work at once.
    pub fn split(&self, jump_end: u64, is_for_gpu: bool, sessions: usize) -> Option<SplitOptions> {
        let Score {
            settings, decoding, ..
        } = self.arguments;
        let decoders = match decoding.split {
            Some(1) => return None,
            Some(decoders) => Some(decoders.into()),
            None if is_for_gpu => None,
            // One decoder's threads keep up with the CPU's scoring.
            None if jump_end > 0 => Some(1),
            None => return None,
        };
        let memory = match settings.max_memory {
            // A search may fill it all.
            Some(_) if settings.pairing == Some(Pairing::Content) => 0,
            Some(all) => {
                let scoring = MIN_SCORING_MEMORY.max(SCORING_BYTES_PER_PIXEL * self.frame_pixels);
                all.saturating_sub(scoring.max(all / 2))
            }
            None => Config::DEFAULT_MAX_MEMORY,
        };
        Some(SplitOptions {
            decoders,
            memory: memory / self.videos as u64,
            may_take_more: settings.max_memory.is_none() && sessions <= MAX_GREEDY_SESSIONS,
            videos: self.videos * sessions,
            may_start_in_software: decoding.decoder == Decoders::Auto && !self.is_import_chosen(),
            jump_end,
        })
    }
}

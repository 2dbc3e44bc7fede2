//! Starting a session, with the threads that feed it.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use vmafcompare::{Device, DeviceBuilder, Event, Session, Side};

use super::effort::Effort;
use super::feeder::Feeder;
use super::notice::Notice;
use super::plan::RunPlan;
use crate::args::Score;
use crate::ffmpeg::{Accelerator, DecodeOptions};
use crate::input::{OpenOptions, ReadOptions, Videos};
use crate::picture::FutureDevice;

/// A reference that goes on for this many frames is longer at any rate, and need not be counted to its end.
const SPARE_FRAMES: u64 = 100;

/// A device with its decoding hardware. Both are opened for its first job.
pub struct Station {
    builder: DeviceBuilder,
    device: FutureDevice,
    accelerator: Arc<Accelerator>,
    /// How many stations are at work, this one included.
    stations: usize,
}

/// A session that has started.
#[derive(Clone)]
pub struct Job(Arc<OnceLock<Session>>);

impl Job {
    pub fn stop(&self) {
        self.0.wait().stop();
    }
}

pub fn open_inputs(arguments: &Score) -> Result<Videos> {
    let Some((reference, distorted)) = arguments.paths() else {
        crate::args::Arguments::refuse("give two videos: the reference, then the distorted one")
    };
    let options = arguments.decoding.tracks().map(|track| OpenOptions {
        raw: arguments.raw.clone(),
        track,
    });
    Videos::open(reference, distorted, options)
}

/// Counting a pipe's frames may mean waiting for them, which is worth it only for a threshold.
pub fn compares_lengths(arguments: &Score, inputs: &Videos) -> bool {
    let settings = &arguments.settings;
    let is_whole_run = settings.frames.is_none() && settings.frame_count().is_none();
    inputs.has_reference()
        && is_whole_run
        && (inputs[Side::Reference].is_file || arguments.outputs.has_thresholds())
}

pub fn in_software(arguments: &Score) -> DecodeOptions {
    DecodeOptions {
        accelerator: None,
        with_grain: arguments.decoding.with_grain(),
        autorotate: arguments.settings.autorotates(),
    }
}

impl Station {
    pub fn new(builder: DeviceBuilder, stations: usize) -> Self {
        let device = FutureDevice::default();
        Self {
            accelerator: Accelerator::of_future(device.clone()).into(),
            builder,
            device,
            stations,
        }
    }

    pub fn device(&self) -> Result<&Device> {
        if let Some(device) = self.device.get() {
            return Ok(device);
        }
        let device = self.builder.open()?;
        Ok(self.device.get_or_init(|| device))
    }

    pub fn start(
        &self,
        arguments: &Score,
        plan: &RunPlan,
        inputs: &mut Videos,
        notices: &SyncSender<Notice>,
    ) -> Result<Job> {
        let session = Arc::new(OnceLock::new());
        let effort = Effort::new(arguments, inputs);
        let is_for_gpu = self.builder.tries_vulkan();
        let decoding = DecodeOptions {
            accelerator: (is_for_gpu && effort.wants_hardware()).then(|| self.accelerator.clone()),
            ..in_software(arguments)
        };
        let splits = plan
            .jump_ends
            .map(|jump_end| effort.split(jump_end, is_for_gpu, self.stations));
        let compares_lengths = compares_lengths(arguments, inputs);
        for (side, input) in inputs.iter_mut() {
            let must_count =
                compares_lengths && side == Side::Reference && input.frame_count().is_none();
            let feeder = Feeder {
                session: session.clone(),
                side,
                is_file: input.is_file,
                notices: notices.clone(),
                limit: plan.frame_limits[side],
                spare_frames: if must_count { SPARE_FRAMES } else { 0 },
            };
            let threads = arguments.settings.threads.filter(|&threads| threads > 0);
            feeder.start(input.reader(ReadOptions {
                first_frame: plan.first_frames[side],
                with_chroma: plan.config.needs_chroma(),
                decoding: decoding.clone(),
                split: splits[side],
                device: self.device.clone(),
                scoring_threads: threads.map(|threads| threads as usize),
            })?);
        }

        let mut builder = Session::builder(plan.config.clone()).device(self.device()?.clone());
        if !inputs.has_reference() {
            builder = builder.without_reference();
        }
        let sender = notices.clone();
        // Sending fails only once the command is on its way out.
        let started =
            builder.start(move |event: Event| _ = sender.send(Notice::Scoring(Box::new(event))))?;
        session.get_or_init(|| started);
        Ok(Job(session))
    }
}

//! Starting sessions, with the threads that feed them.

use std::sync::mpsc::SyncSender;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use vmafcompare::{Device, DeviceBuilder, Event, PerSide, Session, Side};

use super::feeder::{self, Feeder};
use super::notice::Notice;
use super::plan::RunPlan;
use super::workload::Workload;
use crate::args::Score;
use crate::ffmpeg::{Accelerator, DecodeOptions};
use crate::input::{OpenOptions, ReadOptions, Videos};
use crate::picture::FutureDevice;

/// A reference that goes on for this many frames is longer at any rate, and need not be counted to its end.
const SPARE_FRAMES: u64 = 100;
/// So many encodes keep a GPU's decoders busy with one each.
const MANY_ENCODES: usize = 4;

/// A device with its decoding hardware. Both are opened for its first job.
pub struct Processor {
    builder: DeviceBuilder,
    device: FutureDevice,
    accelerator: Arc<Accelerator>,
    /// How often sessions are started side by side, on all processors together.
    at_once: usize,
}

/// What a session is to score, and whom it tells.
#[derive(Clone, Copy)]
pub struct Order<'a> {
    pub arguments: &'a Score,
    pub plan: &'a RunPlan,
    pub inputs: &'a Videos,
    pub notices: &'a SyncSender<Notice>,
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
    Videos::open(reference, distorted, open_options(arguments))
}

pub fn open_options(arguments: &Score) -> PerSide<OpenOptions> {
    arguments.decoding.tracks().map(|track| OpenOptions {
        raw: arguments.raw.clone(),
        track,
    })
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

impl Processor {
    pub fn new(builder: DeviceBuilder, at_once: usize) -> Self {
        let device = FutureDevice::default();
        Self {
            accelerator: Accelerator::of_future(device.clone()).into(),
            builder,
            device,
            at_once,
        }
    }

    pub fn device(&self) -> Result<&Device> {
        if let Some(device) = self.device.get() {
            return Ok(device);
        }
        let device = self.builder.open()?;
        Ok(self.device.get_or_init(|| device))
    }

    /// Starts a session for each order. They must have one reference, which is read once.
    pub fn start(&self, orders: &[Order]) -> Result<Vec<Job>> {
        let jobs = Vec::from_iter(orders.iter().map(|_| Job(Arc::default())));
        let all = Vec::from_iter(orders.iter().copied().zip(&jobs));
        if orders.first().is_some_and(|of| of.inputs.has_reference()) {
            self.feed(Side::Reference, &all, 1)?;
        }
        for one in all.chunks(1) {
            self.feed(Side::Distorted, one, orders.len())?;
        }
        for (order, job) in all {
            let mut builder =
                Session::builder(order.plan.config.clone()).device(self.device()?.clone());
            if !order.inputs.has_reference() {
                builder = builder.without_reference();
            }
            let sender = order.notices.clone();
            // Sending fails only once nobody listens any more.
            let started = builder
                .start(move |event: Event| _ = sender.send(Notice::Scoring(Box::new(event))))?;
            job.0.get_or_init(|| started);
        }
        Ok(jobs)
    }

    /// Starts to read the video that these orders have on `side`. It is one of so many `siblings`.
    fn feed(&self, side: Side, orders: &[(Order, &Job)], siblings: usize) -> Result<()> {
        let earliest = orders.iter().map(|(order, _)| order);
        let Some(&Order {
            arguments,
            plan,
            inputs,
            ..
        }) = earliest.min_by_key(|of| of.plan.first_frames[side])
        else {
            return Ok(());
        };
        let input = &inputs[side];
        let feeder = |(order, job): &(Order, &Job)| {
            let must_count = compares_lengths(order.arguments, order.inputs)
                && side == Side::Reference
                && input.frame_count().is_none();
            Feeder {
                session: job.0.clone(),
                side,
                is_file: input.is_file,
                notices: order.notices.clone(),
                lead_in: order.plan.first_frames[side] - plan.first_frames[side],
                limit: order.plan.frame_limits[side],
                spare_frames: if must_count { SPARE_FRAMES } else { 0 },
            }
        };
        let workload = Workload::new(arguments, inputs);
        let is_for_gpu = self.builder.tries_vulkan();
        let wants_decoders = is_for_gpu && siblings < MANY_ENCODES;
        let threads = arguments.settings.threads.filter(|&threads| threads > 0);
        let reader = input.reader(ReadOptions {
            first_frame: plan.first_frames[side],
            with_chroma: plan.config.needs_chroma(),
            decoding: DecodeOptions {
                accelerator: (is_for_gpu && workload.wants_hardware())
                    .then(|| self.accelerator.clone()),
                ..in_software(arguments)
            },
            split: workload.split(
                plan.jump_ends[side],
                wants_decoders,
                self.at_once * siblings,
            ),
            device: self.device.clone(),
            scoring_threads: threads.map(|threads| threads as usize),
        })?;
        feeder::start(
            orders.iter().map(feeder).collect(),
            reader,
            arguments.settings.colorimetry.tags()[side],
        );
        Ok(())
    }
}

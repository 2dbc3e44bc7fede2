//! Which pool of decoders gets each stretch. Hardware takes most of a second to start, so software has the first stretches meanwhile.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;

use anyhow::{Context, Result};

use super::super::decoder::{DecodeOptions, has_software_decoder};
use super::super::demuxer::Demuxer;
use super::super::hardware::{Accelerator, may_be_exact};
use super::SplitOptions;
use super::cutter::Stretch;
use super::pool::DecoderPool;
use super::sizing::{Engine, Resources};
use super::worker::Decoded;

/// That is by one core.
pub const PIXELS_DECODED_WHILE_HARDWARE_STARTS: u64 = 80_000_000;
/// Unless memory is limited, hardware's frames of one video may take one part in this many of the GPU's.
const GPU_SHARE: u64 = 16;

/// It tells which worker has taken a stretch.
pub struct Ticket {
    is_early: bool,
    taker: Receiver<usize>,
}

#[derive(Clone, Copy)]
pub struct WorkerId {
    is_early: bool,
    number: usize,
}

pub struct Dispatcher {
    options: DecodeOptions,
    split: SplitOptions,
    /// Those that software has.
    resources: Resources,
    early: Option<DecoderPool>,
    main: Option<DecoderPool>,
}

impl Dispatcher {
    /// `first` are the first stretches, or all if `are_all`.
    pub fn new(
        demuxer: &Demuxer,
        first: &[Arc<Stretch>],
        are_all: bool,
        options: &DecodeOptions,
        split: SplitOptions,
    ) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let frame_memory = split.memory.saturating_sub(split.max_packet_bytes() as u64);
        let lengths = first.iter().map(|stretch| stretch.frames.len());
        Self {
            options: options.clone(),
            split,
            resources: Resources {
                engine: Engine::Software,
                decoders: split.decoders,
                cores,
                frames: (frame_memory / demuxer.frame_bytes()) as usize,
                stretch_frames: lengths.max().unwrap_or(0),
                stretches: if are_all { first.len() } else { usize::MAX },
            },
            early: None,
            main: None,
        }
    }

    /// Gives software as many of the `first` stretches as it will have decoded when the hardware has started.
    pub fn start_early(
        &mut self,
        demuxer: &Demuxer,
        first: &[Arc<Stretch>],
    ) -> Result<Vec<Ticket>> {
        let SplitOptions {
            may_start_in_software,
            may_take_more,
            decoders,
            jump_end,
            ..
        } = self.split;
        let own_cores = self.resources.cores / self.split.videos;
        let mut pixels = 0;
        let is_in_time = |stretch: &&Arc<Stretch>| {
            pixels += stretch.frames.len() as u64 * demuxer.frame_pixels();
            pixels <= own_cores as u64 * PIXELS_DECODED_WHILE_HARDWARE_STARTS
        };
        // A jump passes over all but the first.
        let needed = if jump_end > 0 { 1 } else { usize::MAX };
        let stretches = first.iter().take(needed).take_while(is_in_time).count();
        let stream = demuxer.stream();
        let is_allowed = may_start_in_software && may_take_more && decoders.is_none();
        let is_useful = stretches > 0 && may_be_exact(&stream) && has_software_decoder(&stream);
        let Some(accelerator) = self
            .closed_accelerator()
            .filter(|_| is_allowed && is_useful)
        else {
            return Ok(Vec::new());
        };
        accelerator.open_in_background();
        let resources = Resources {
            stretches,
            ..self.resources
        };
        let pool = self.early.insert(DecoderPool::start(
            demuxer,
            None,
            &resources,
            &self.options,
        )?);
        let ticket = |stretch: &Arc<Stretch>| Ticket {
            is_early: true,
            taker: pool.jobs.add(stretch.clone()),
        };
        Ok(first[..stretches].iter().map(ticket).collect())
    }

    fn closed_accelerator(&self) -> Option<&Arc<Accelerator>> {
        let accelerator = self.options.accelerator.as_ref();
        accelerator.filter(|accelerator| !accelerator.is_open())
    }

    /// Whether [`Self::main`] need not wait for the hardware.
    pub fn is_main_ready(&self) -> bool {
        self.main.is_some() || self.closed_accelerator().is_none()
    }

    pub fn main(&mut self, demuxer: &Demuxer) -> Result<&mut DecoderPool> {
        let pool = self
            .main
            .take()
            .map_or_else(|| self.start_main(demuxer), Ok)?;
        Ok(self.main.insert(pool))
    }

    fn start_main(&self, demuxer: &Demuxer) -> Result<DecoderPool> {
        let mut resources = self.resources;
        let accelerator = self.options.accelerator.as_deref();
        let device = accelerator.and_then(|accelerator| accelerator.device_for(&demuxer.stream()));
        if let Some((device, accelerator)) = device.zip(accelerator) {
            resources.engine = if device.lends_surfaces() {
                Engine::Va
            } else {
                Engine::Nvdec
            };
            let gpus_memory = accelerator.memory().filter(|_| self.split.may_take_more);
            let more = gpus_memory.unwrap_or(0) / GPU_SHARE / demuxer.frame_bytes();
            resources.frames = resources.frames.max(more as usize);
        }
        DecoderPool::start(demuxer, device, &resources, &self.options)
    }

    pub fn add(&mut self, demuxer: &Demuxer, stretch: &Arc<Stretch>) -> Result<Ticket> {
        Ok(Ticket {
            is_early: false,
            taker: self.main(demuxer)?.jobs.add(stretch.clone()),
        })
    }

    /// Waits until a worker has taken the stretch that is to be read next.
    pub fn worker_for(&mut self, Ticket { is_early, taker }: Ticket) -> Result<WorkerId> {
        self.early.take_if(|_| !is_early);
        let number = taker.recv().context("no decoder is left")?;
        Ok(WorkerId { is_early, number })
    }

    pub fn frame_of(&mut self, worker: WorkerId) -> Result<Decoded> {
        let pool = if worker.is_early {
            &mut self.early
        } else {
            &mut self.main
        };
        pool.as_mut()
            .context("no decoder is left")?
            .frame_of(worker.number)
    }
}

//! A video track's frames from several decoders at once, in order.
//!
//! The packets foretell every frame and its time. Whatever departs from that, damage too, is an error here, and the
//! caller then reads the file straight through. So nothing in this module has to make sense of an odd file.

mod crew;
mod cutter;
mod fields;
mod jobs;
mod nal;
mod staffing;
mod syntax;
mod worker;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;

use anyhow::{Context, Error, Result};
use vmafcompare::FrameTimes;

use super::clock::{Clock, rate_sample};
use super::decoder::{DecodeOptions, has_software_decoder};
use super::demuxer::Demuxer;
use crate::picture::Picture;
use crew::Crew;
use cutter::{Cutter, Stretch};
use staffing::{Engine, Resources};
use syntax::Syntax;

/// That is by one core.
pub const PIXELS_DECODED_WHILE_HARDWARE_STARTS: u64 = 80_000_000;
/// One part in this many of the memory is for packets, and the rest for frames.
const PACKETS_SHARE: u64 = 8;
/// Any video may read this far ahead.
const MIN_PACKET_BYTES: u64 = 8 << 20;
/// Unless memory is limited, hardware's frames of one video may take one part in this many of the GPU's.
const GPU_SHARE: u64 = 16;
/// The longest of this many stretches stands for all.
const SAMPLE_STRETCHES: usize = 4;
/// Before a jump's end, the first frame and the first after the skipped ones are needed. A few stretches more mean
/// that all are, as for pairing by content.
const MAX_LEAD_IN_DECODES: u32 = 3;

#[derive(Clone, Copy)]
pub struct SplitOptions {
    /// The number of decoders, if it is not to be worked out.
    pub decoders: Option<usize>,
    /// The bytes for packets and frames that wait for their turn.
    pub memory: u64,
    /// A large GPU may be asked for more than that.
    pub may_take_more: bool,
    /// How many videos are decoded at once, this one included.
    pub videos: usize,
    /// Spare cores may decode beside the hardware.
    pub allows_helper: bool,
    /// Frames before this one will probably not be needed.
    pub jump_end: u64,
}

#[derive(Clone, Copy)]
enum Shift {
    /// Software decodes the first stretches while the hardware starts.
    Early,
    Main,
}

struct Upcoming {
    stretch: Arc<Stretch>,
    /// Once it is a job, this tells which worker has it.
    taker: Option<(Shift, Receiver<usize>)>,
}

/// The stretch that is being read.
struct Current {
    stretch: Arc<Stretch>,
    /// It has none if it is passed over.
    worker: Option<(Shift, usize)>,
    next_frame: usize,
}

pub struct SplitVideo {
    cutter: Cutter,
    crew: Crew,
    early_crew: Option<Crew>,
    clock: Clock,
    max_packet_bytes: usize,
    upcoming: VecDeque<Upcoming>,
    /// What stopped the cutter. The run may end before it gets there.
    obstacle: Option<Error>,
    current: Option<Current>,
    /// How many frames have been given.
    position: u64,
    jump_end: u64,
    lead_in_decodes: u32,
    conversion: Option<String>,
}

impl SplitVideo {
    /// Whether it is worth trying, going by the codec and the container.
    pub fn suits(demuxer: &Demuxer) -> bool {
        !demuxer.invents_times() && Syntax::of(&demuxer.stream()).is_ok()
    }

    pub fn new(demuxer: Demuxer, options: &DecodeOptions, split: SplitOptions) -> Result<Self> {
        let mut clock = Clock::new(&demuxer);
        let max_packet_bytes = (split.memory / PACKETS_SHARE).max(MIN_PACKET_BYTES) as usize;
        let mut cutter = Cutter::new(demuxer, max_packet_bytes)?;
        let mut first = Vec::new();
        let bytes = |first: &[Stretch]| first.iter().map(|stretch| stretch.bytes).sum::<usize>();
        while first.len() < SAMPLE_STRETCHES
            && bytes(&first) < max_packet_bytes
            && !cutter.is_done()
        {
            first.push(cutter.cut()?);
        }
        clock.check_period(&rate_sample(
            first
                .iter()
                .flat_map(|stretch| stretch.packets.iter().cloned()),
        ));

        let demuxer = &cutter.demuxer;
        let all_cores = thread::available_parallelism().map_or(1, usize::from);
        let frames_in = |memory: u64| {
            (memory.saturating_sub(max_packet_bytes as u64) / demuxer.frame_bytes()) as usize
        };
        let mut resources = Resources {
            engine: Engine::Software,
            decoders: split.decoders,
            own_cores: all_cores / split.videos,
            all_cores,
            allows_helper: split.allows_helper,
            frames: frames_in(split.memory),
            stretch_frames: first
                .iter()
                .map(|stretch| stretch.frames.len())
                .max()
                .unwrap_or(0),
            stretches: if cutter.is_done() {
                first.len()
            } else {
                usize::MAX
            },
        };
        let mut upcoming = VecDeque::from_iter(first.into_iter().map(Upcoming::new));
        let accelerator = options.accelerator.as_deref();
        let is_starting = accelerator.is_some_and(|accelerator| !accelerator.is_open());
        let early_crew =
            (is_starting && split.allows_helper && split.may_take_more && split.decoders.is_none())
                .then(|| start_early(demuxer, &mut upcoming, resources, split, options))
                .flatten();

        let device = accelerator.and_then(|accelerator| accelerator.device_for(&demuxer.stream()));
        if let Some((device, accelerator)) = device.zip(accelerator) {
            resources.engine = if device.lends_surfaces() {
                Engine::Va
            } else {
                Engine::Nvdec
            };
            let more = accelerator.memory().filter(|_| split.may_take_more);
            resources.frames = resources
                .frames
                .max(frames_in(more.unwrap_or(0) / GPU_SHARE));
        }
        Ok(Self {
            crew: Crew::start(demuxer, device, &resources, options)?,
            early_crew,
            cutter,
            clock,
            max_packet_bytes,
            upcoming,
            obstacle: None,
            current: None,
            position: 0,
            jump_end: split.jump_end,
            lead_in_decodes: 0,
            conversion: None,
        })
    }

    /// The next frame. It may have no picture if it is among the next `unneeded` ones.
    pub fn next_frame(
        &mut self,
        unneeded: impl Fn() -> u64,
    ) -> Result<Option<(Option<Picture>, FrameTimes)>> {
        loop {
            if let Some(current) = &mut self.current
                && let Some(shown) = current.stretch.frames.get(current.next_frame)
            {
                let decoded = match (current.worker, &mut self.early_crew) {
                    (Some((Shift::Early, worker)), Some(crew)) => Some(crew.frame_of(worker)?),
                    (Some((_, worker)), _) => Some(self.crew.frame_of(worker)?),
                    (None, _) => None,
                };
                current.next_frame += 1;
                self.position += 1;
                let picture = decoded.map(|decoded| {
                    self.conversion = self.conversion.take().or(decoded.conversion);
                    decoded.picture
                });
                return Ok(Some((
                    picture,
                    self.clock.frame(Some(shown.time), shown.duration, false),
                )));
            }
            self.read_ahead(1);
            let Some(next) = self.upcoming.pop_front() else {
                anyhow::ensure!(self.position > 0, "it shows no frames");
                return self.obstacle.take().map_or(Ok(None), Err);
            };
            self.current = Some(self.begin(next, &unneeded)?);
        }
    }

    fn begin(
        &mut self,
        Upcoming { stretch, taker }: Upcoming,
        unneeded: impl Fn() -> u64,
    ) -> Result<Current> {
        let frames = stretch.frames.len() as u64;
        let is_lead_in = self.position + frames < self.jump_end;
        // The first one is the proof that the packets foretell the frames.
        let may_pass = is_lead_in && stretch.number > 0 && stretch.is_counted && taker.is_none();
        let worker = if may_pass && frames <= unneeded() {
            log::debug!("stretch {} is passed over", stretch.number);
            None
        } else {
            let (shift, taker) =
                taker.unwrap_or_else(|| (Shift::Main, self.crew.jobs.add(stretch.clone())));
            if let Shift::Main = shift {
                self.early_crew = None;
            }
            self.lead_in_decodes += u32::from(is_lead_in);
            if !is_lead_in || self.lead_in_decodes > MAX_LEAD_IN_DECODES {
                self.work_ahead();
            }
            Some((shift, taker.recv().context("no decoder is left")?))
        };
        Ok(Current {
            stretch,
            worker,
            next_frame: 0,
        })
    }

    fn work_ahead(&mut self) {
        for count in 1..self.crew.appetite() {
            self.read_ahead(count);
            let Some(Upcoming { stretch, taker }) = self.upcoming.get_mut(count - 1) else {
                return;
            };
            taker.get_or_insert_with(|| (Shift::Main, self.crew.jobs.add(stretch.clone())));
        }
    }

    /// Cuts another stretch, unless there are `count` or they fill their memory.
    fn read_ahead(&mut self, count: usize) {
        let bytes: usize = self.upcoming.iter().map(|each| each.stretch.bytes).sum();
        let has_room = self.upcoming.len() < count && bytes < self.max_packet_bytes;
        if has_room && self.obstacle.is_none() && !self.cutter.is_done() {
            match self.cutter.cut() {
                Ok(stretch) => self.upcoming.push_back(Upcoming::new(stretch)),
                Err(obstacle) => self.obstacle = Some(obstacle),
            }
        }
    }

    /// How its frames were converted before they could be scored, as the end of a sentence.
    pub fn conversion(&self) -> Option<&str> {
        self.conversion.as_deref()
    }

    /// Whether some frame's time is not the one that the file states.
    pub fn has_retimed(&self) -> bool {
        self.clock.timeline.has_retimed
    }
}

/// Gives software as many of the first stretches as it will have decoded by the time that the hardware has started.
fn start_early(
    demuxer: &Demuxer,
    upcoming: &mut VecDeque<Upcoming>,
    mut resources: Resources,
    split: SplitOptions,
    options: &DecodeOptions,
) -> Option<Crew> {
    let mut pixels = 0;
    let is_in_time = |each: &&Upcoming| {
        pixels += each.stretch.frames.len() as u64 * demuxer.frame_pixels();
        pixels <= resources.own_cores as u64 * PIXELS_DECODED_WHILE_HARDWARE_STARTS
    };
    // A jump passes over all but the first.
    let needed = if split.jump_end > 0 { 1 } else { usize::MAX };
    resources.stretches = upcoming.iter().take(needed).take_while(is_in_time).count();
    let is_worth_it = resources.stretches > 0 && has_software_decoder(&demuxer.stream());
    let crew = is_worth_it
        .then(|| Crew::start(demuxer, None, &resources, options))?
        .ok()?;
    for Upcoming { stretch, taker } in upcoming.iter_mut().take(resources.stretches) {
        *taker = Some((Shift::Early, crew.jobs.add(stretch.clone())));
    }
    Some(crew)
}

impl Upcoming {
    fn new(stretch: Stretch) -> Self {
        Self {
            stretch: stretch.into(),
            taker: None,
        }
    }
}

//! A video track's frames from several decoders at once, in order.
//!
//! The packets foretell every frame and its time. Whatever departs from that, damage too, is an error here, and the
//! caller then reads the file straight through. So nothing in this module has to make sense of an odd file.

mod cutter;
mod dispatcher;
mod fields;
mod jobs;
mod nal;
mod pool;
mod sizing;
mod syntax;
mod worker;

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use vmafcompare::FrameTimes;

use super::clock::{Clock, rate_sample};
use super::decoder::DecodeOptions;
use super::demuxer::Demuxer;
use crate::picture::Picture;
use cutter::{Cutter, Stretch};
pub use dispatcher::PIXELS_DECODED_WHILE_HARDWARE_STARTS;
use dispatcher::{Dispatcher, Ticket, WorkerId};
use syntax::Syntax;

/// One part in this many of the memory is for packets, and the rest for frames.
const PACKETS_SHARE: u64 = 8;
/// Any video may read this far ahead.
const MIN_PACKET_BYTES: u64 = 8 << 20;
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
    /// Software may decode the first frames while the hardware starts.
    pub may_start_in_software: bool,
    /// Frames before this one will probably not be needed.
    pub jump_end: u64,
}

impl SplitOptions {
    fn max_packet_bytes(self) -> usize {
        (self.memory / PACKETS_SHARE).max(MIN_PACKET_BYTES) as usize
    }
}

struct Upcoming {
    stretch: Arc<Stretch>,
    /// It has one once it is to be decoded.
    ticket: Option<Ticket>,
}

/// The stretch that is being read.
struct Current {
    stretch: Arc<Stretch>,
    /// It has none if it is passed over.
    worker: Option<WorkerId>,
    next_frame: usize,
}

pub struct SplitVideo {
    cutter: Cutter,
    dispatcher: Dispatcher,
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
    /// More stretches are to be handed out, as soon as that need not wait.
    has_to_work_ahead: bool,
    conversion: Option<String>,
}

impl SplitVideo {
    /// Whether it is worth trying, going by the codec and the container.
    pub fn suits(demuxer: &Demuxer) -> bool {
        !demuxer.invents_times() && Syntax::of(&demuxer.stream()).is_ok()
    }

    pub fn new(demuxer: Demuxer, options: &DecodeOptions, split: SplitOptions) -> Result<Self> {
        let mut clock = Clock::new(&demuxer);
        let max_packet_bytes = split.max_packet_bytes();
        let mut cutter = Cutter::new(demuxer, max_packet_bytes)?;
        let mut first = Vec::new();
        let mut bytes = 0;
        while first.len() < SAMPLE_STRETCHES && bytes < max_packet_bytes && !cutter.is_done() {
            let stretch = cutter.cut()?;
            bytes += stretch.bytes;
            first.push(Arc::new(stretch));
        }
        clock.check_period(&rate_sample(
            first
                .iter()
                .flat_map(|stretch| stretch.packets.iter().cloned()),
        ));
        let mut dispatcher =
            Dispatcher::new(&cutter.demuxer, &first, cutter.is_done(), options, split);
        let mut tickets = dispatcher.start_early(&cutter.demuxer, &first)?.into_iter();
        let upcoming = first.into_iter().map(|stretch| Upcoming {
            stretch,
            ticket: tickets.next(),
        });
        Ok(Self {
            cutter,
            dispatcher,
            clock,
            max_packet_bytes,
            upcoming: upcoming.collect(),
            has_to_work_ahead: false,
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
            self.work_ahead()?;
            if let Some(current) = &mut self.current
                && let Some(shown) = current.stretch.frames.get(current.next_frame)
            {
                let decoded = current
                    .worker
                    .map(|worker| self.dispatcher.frame_of(worker))
                    .transpose()?;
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
                ensure!(self.position > 0, "it shows no frames");
                return self.obstacle.take().map_or(Ok(None), Err);
            };
            self.current = Some(self.begin(next, &unneeded)?);
        }
    }

    fn begin(
        &mut self,
        Upcoming { stretch, ticket }: Upcoming,
        unneeded: impl Fn() -> u64,
    ) -> Result<Current> {
        let frames = stretch.frames.len() as u64;
        let is_lead_in = self.position + frames < self.jump_end;
        // The first one is the proof that the packets foretell the frames.
        let may_pass = is_lead_in && stretch.number > 0 && stretch.is_counted && ticket.is_none();
        let worker = if may_pass && frames <= unneeded() {
            log::debug!("stretch {} is passed over", stretch.number);
            None
        } else {
            let ticket =
                ticket.map_or_else(|| self.dispatcher.add(&self.cutter.demuxer, &stretch), Ok)?;
            self.lead_in_decodes += u32::from(is_lead_in);
            self.has_to_work_ahead = !is_lead_in || self.lead_in_decodes > MAX_LEAD_IN_DECODES;
            self.work_ahead()?;
            Some(self.dispatcher.worker_for(ticket)?)
        };
        Ok(Current {
            stretch,
            worker,
            next_frame: 0,
        })
    }

    fn work_ahead(&mut self) -> Result<()> {
        if !(self.has_to_work_ahead && self.dispatcher.is_main_ready()) {
            return Ok(());
        }
        self.has_to_work_ahead = false;
        for count in 1..self
            .dispatcher
            .main(&self.cutter.demuxer)?
            .wanted_stretches()
        {
            self.read_ahead(count);
            match self.upcoming.get_mut(count - 1) {
                Some(Upcoming {
                    stretch,
                    ticket: ticket @ None,
                }) => *ticket = Some(self.dispatcher.add(&self.cutter.demuxer, stretch)?),
                Some(_) => {}
                None => break,
            }
        }
        Ok(())
    }

    /// Cuts another stretch, unless there are `count` or they fill their memory.
    fn read_ahead(&mut self, count: usize) {
        let bytes: usize = self.upcoming.iter().map(|each| each.stretch.bytes).sum();
        let has_room = self.upcoming.len() < count && bytes < self.max_packet_bytes;
        if has_room && self.obstacle.is_none() && !self.cutter.is_done() {
            match self.cutter.cut() {
                Ok(stretch) => self.upcoming.push_back(Upcoming {
                    stretch: stretch.into(),
                    ticket: None,
                }),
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

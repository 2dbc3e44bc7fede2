//! Cutting a track's packets into stretches, each of which a decoder can take by itself.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use ffmpeg_next::packet::{Mut, Ref};
use ffmpeg_next::{Packet, ffi};

use super::super::check;
use super::super::demuxer::{Demuxer, is_shown};
use super::syntax::{Entry, Facts, Frames, Syntax};

/// A stretch goes on to the first entry after this many packets, or after a good part of the bytes that it may have.
const MIN_PACKETS: usize = 48;
const FULL_SHARE: usize = 8;

/// A frame's time and duration, in ticks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shown {
    pub time: i64,
    pub duration: i64,
}

pub struct Stretch {
    /// Stretches count from 0.
    pub number: u64,
    pub entry: Entry,
    /// They may go on into the next stretch, whose leading frames only this one's decoder can restore.
    pub packets: Vec<Arc<Packet>>,
    /// What a decoder must make of them, in order. Other frames that it gives belong to a neighbour.
    pub frames: Vec<Shown>,
    /// Its frames are sure to be these, without decoding.
    pub is_counted: bool,
    pub bytes: usize,
}

#[derive(Clone)]
struct Coded {
    packet: Arc<Packet>,
    time: i64,
    facts: Facts,
}

pub struct Cutter {
    pub demuxer: Demuxer,
    syntax: Syntax,
    max_bytes: usize,
    /// The packets of the next stretch to be cut, from its entry to the next one.
    run: Vec<Coded>,
    /// The entry that ended them.
    entry: Option<Coded>,
    /// Leading frames can be told by their times. Some containers give the times of decoding instead.
    tells_leading_frames: bool,
    stretches: u64,
}

impl Coded {
    fn shown(&self) -> Option<Shown> {
        let shown = Shown {
            time: self.time,
            duration: self.packet.duration(),
        };
        (is_shown(&self.packet) && self.facts.frames != Frames::None).then_some(shown)
    }

    fn is_shown_before(&self, time: i64) -> bool {
        self.shown().is_some_and(|shown| shown.time < time)
    }
}

impl Cutter {
    /// `max_bytes` bounds a stretch's packets.
    pub fn new(demuxer: Demuxer, max_bytes: usize) -> Result<Self> {
        let stream = demuxer.stream();
        // SAFETY: the parameters belong to the stream.
        let reorders = unsafe { (*stream.parameters().as_ptr()).video_delay > 0 };
        let mut cutter = Self {
            syntax: Syntax::of(&stream)?,
            demuxer,
            max_bytes,
            run: Vec::new(),
            entry: None,
            tells_leading_frames: !reorders,
            stretches: 0,
        };
        cutter.run = cutter.read_run()?;
        let first = cutter.run.first().context("it has no packets")?;
        let is_rough = cutter
            .run
            .iter()
            .any(|coded| coded.is_shown_before(first.time));
        ensure!(first.packet.is_key() && !is_rough, "it starts inside a GOP");
        Ok(cutter)
    }

    /// Whether every stretch has been cut.
    pub fn is_done(&self) -> bool {
        self.run.is_empty()
    }

    /// The next stretch, which takes reading the one after it.
    pub fn cut(&mut self) -> Result<Stretch> {
        let following = self.read_run()?;
        let mut own = std::mem::replace(&mut self.run, following);
        let (start, entry) = (own[0].time, own[0].facts.entry);
        let end = self.run.first().map_or(i64::MAX, |entry| entry.time);
        let last_leading = self
            .run
            .iter()
            .rposition(|coded| coded.is_shown_before(end));
        let overlap = &self.run[..last_leading.map_or(0, |last| last + 1)];
        let is_late = |coded: &Coded| coded.shown().is_some_and(|shown| shown.time >= end);
        let is_early = |coded: &Coded| coded.is_shown_before(start);
        ensure!(
            !own.iter().any(is_late) && !overlap.iter().any(is_early),
            "its times do not rise from GOP to GOP"
        );
        own.extend_from_slice(overlap);

        let shown = own.iter().filter_map(Coded::shown);
        let mut frames = Vec::from_iter(shown.filter(|shown| (start..end).contains(&shown.time)));
        frames.sort_unstable();
        ensure!(
            frames.is_sorted_by(|one, next| one.time < next.time),
            "two of its frames have one time"
        );
        self.stretches += 1;
        Ok(Stretch {
            number: self.stretches - 1,
            entry: entry.unwrap_or(Entry::Open),
            frames,
            is_counted: own.iter().all(|coded| coded.facts.frames != Frames::Unsure),
            bytes: own.iter().map(|coded| coded.packet.size()).sum(),
            packets: own.into_iter().map(|coded| coded.packet).collect(),
        })
    }

    fn read_run(&mut self) -> Result<Vec<Coded>> {
        let mut run = Vec::from_iter(self.entry.take());
        let mut bytes = 0;
        while let Some(mut coded) = self.read()? {
            self.tells_leading_frames |= run
                .last()
                .is_some_and(|last| coded.is_shown_before(last.time));
            let is_entry = match coded.facts.entry {
                Some(Entry::Open) => self.tells_leading_frames,
                entry => entry.is_some(),
            };
            let is_long_enough = run.len() >= MIN_PACKETS || bytes > self.max_bytes / FULL_SHARE;
            if is_entry && is_long_enough && coded.shown().is_some() {
                coded.packet = with_prefix(&self.syntax.headers(), coded.packet)?;
                self.entry = Some(coded);
                break;
            }
            bytes += coded.packet.size();
            ensure!(
                bytes <= self.max_bytes,
                "a GOP's packets would take too much memory"
            );
            run.push(coded);
        }
        Ok(run)
    }

    fn read(&mut self) -> Result<Option<Coded>> {
        let mut first_fault = None;
        let packet = self
            .demuxer
            .read(|fault| _ = first_fault.get_or_insert(fault));
        if let Some(fault) = first_fault {
            bail!(fault.cause);
        }
        let Some(packet) = packet else {
            return Ok(None);
        };
        ensure!(!packet.is_corrupt(), "a packet is marked as corrupt");
        Ok(Some(Coded {
            time: packet.pts().context("a packet has no time")?,
            facts: self.syntax.inspect(&packet)?,
            packet: packet.into(),
        }))
    }
}

fn with_prefix(prefix: &[u8], packet: Arc<Packet>) -> Result<Arc<Packet>> {
    if prefix.is_empty() {
        return Ok(packet);
    }
    let mut joined = Packet::copy(&[prefix, packet.data().unwrap_or_default()].concat());
    // SAFETY: both packets are alive.
    check(unsafe { ffi::av_packet_copy_props(joined.as_mut_ptr(), Ref::as_ptr(&*packet)) })?;
    Ok(joined.into())
}

//! How a video is coded, as its packets tell it.

use std::ops::Range;

use super::demuxer::{Demuxer, is_shown};

#[derive(Clone, Copy)]
pub struct CodedFrame {
    pub bytes: u32,
    pub is_key: bool,
    /// In nanoseconds.
    time: Option<i64>,
}

pub struct Coding {
    /// In the order in which they are shown, if they have times.
    pub frames: Vec<CodedFrame>,
    period: Option<u64>,
    may_jump: bool,
}

impl Coding {
    /// Reads the whole track, and decodes nothing.
    pub fn scan(mut demuxer: Demuxer) -> Self {
        let tick = f64::from(demuxer.stream().time_base()) * 1e9;
        let packets = std::iter::from_fn(|| demuxer.read(drop));
        let mut frames = Vec::from_iter(packets.filter(is_shown).map(|packet| CodedFrame {
            bytes: packet.size() as u32,
            is_key: packet.is_key(),
            time: packet.pts().map(|ticks| (ticks as f64 * tick) as i64),
        }));
        // Times start again after a jump, and no frame is reordered across a key frame but for those of an open GOP.
        if frames.iter().all(|frame| frame.time.is_some()) {
            let may_jump = demuxer.may_jump();
            for run in frames.chunk_by_mut(|_, next| !(may_jump && next.is_key)) {
                run.sort_by_key(|frame| frame.time);
            }
        }
        Self {
            frames,
            period: demuxer.period(),
            may_jump: demuxer.may_jump(),
        }
    }

    /// The kbit/s of these frames, without the container or any other track.
    pub fn bitrate(&self, numbers: Range<u64>) -> Option<f64> {
        let end = self.frames.len().min(numbers.end as usize);
        let frames = self.frames.get(numbers.start as usize..end)?;
        let span = frames
            .last()?
            .time
            .zip(frames.first()?.time)
            .map(|(last, first)| last - first);
        let period = match span {
            Some(span @ 1..) if !self.may_jump => span as f64 / (frames.len() - 1) as f64,
            _ => self.period? as f64,
        };
        let bits: f64 = frames
            .iter()
            .map(|frame| 8.0 * f64::from(frame.bytes))
            .sum();
        Some(bits * 1e6 / (period * frames.len() as f64))
    }
}

//! Reading chosen frames of a file again, in software.

use std::ops::Range;

use anyhow::{Context, Result, bail};
use vmafcompare::{Config, FrameTimes};

use super::decoding::decode;
use super::encoded::{Encoded, Start};
use super::open::{Content, Input};
use super::reader::{Consumer, ReadOptions, Remark};
use crate::ffmpeg::{DecodeOptions, SplitOptions};
use crate::picture::{BufferPool, Picture};

/// Where a frame is in its file.
#[derive(Clone, Copy)]
pub struct FramePosition {
    /// The frame's number, counted from the file's first frame.
    pub index: u64,
    /// Its time, if that is the file's own.
    pub time: Option<u64>,
}

/// Passes on the frames in some ranges.
struct Chooser<'a, F> {
    wanted: &'a [Range<u64>],
    next: u64,
    take: F,
}

impl<F: FnMut(u64, &Picture, FrameTimes) -> bool> Consumer for Chooser<'_, F> {
    fn take(&mut self, picture: Option<&Picture>, times: FrameTimes) -> bool {
        let picture = picture.filter(|_| self.unneeded_frames() == 0);
        let goes_on = picture.is_none_or(|picture| (self.take)(self.next, picture, times));
        self.next += 1;
        self.wanted = &self.wanted[self.wanted.partition_point(|range| range.end <= self.next)..];
        goes_on && !self.wanted.is_empty()
    }

    fn unneeded_frames(&self) -> u64 {
        self.wanted
            .first()
            .map_or(0, |range| range.start.saturating_sub(self.next))
    }

    fn note(&mut self, _: Remark) {}
}

impl Input {
    /// Gives `take` each frame in the rising ranges `wanted` with its number, for as long as it returns true.
    pub fn read_again(
        &self,
        wanted: &[Range<u64>],
        options: &DecodeOptions,
        mut take: impl FnMut(u64, &Picture, FrameTimes) -> bool,
    ) -> Result<()> {
        match &self.content {
            Content::PlanarFile(planar, file) => {
                let pool = BufferPool::default();
                for index in wanted
                    .iter()
                    .flat_map(|range| range.start..range.end.min(file.count))
                {
                    let mut buffer = pool.take(planar.wanted_bytes(true));
                    file.read(index, &mut buffer)?;
                    if !take(index, &planar.picture(buffer), planar.times_of(index)) {
                        break;
                    }
                }
                Ok(())
            }
            Content::Encoded(Encoded {
                reopener: Some(reopener),
                ..
            }) if !wanted.is_empty() => {
                // That is what lets it jump.
                let split = SplitOptions {
                    decoders: Some(1),
                    memory: Config::DEFAULT_MAX_MEMORY / 4,
                    may_take_more: false,
                    videos: 1,
                    may_start_in_software: false,
                    jump_end: wanted[0].start,
                };
                let options = ReadOptions {
                    first_frame: 0,
                    with_chroma: true,
                    decoding: options.clone(),
                    split: Some(split),
                    device: Default::default(),
                    scoring_threads: None,
                };
                let mut chooser = Chooser {
                    wanted,
                    next: 0,
                    take,
                };
                decode(
                    Start::Open(reopener.open()?),
                    Some(reopener.clone()),
                    &options,
                    &mut chooser,
                )
            }
            _ if self.is_file => Ok(()),
            _ => bail!("{} is a pipe, which cannot be read twice", self.name),
        }
    }

    /// The frame at each position.
    pub fn stills(
        &self,
        positions: &[FramePosition],
        options: &DecodeOptions,
    ) -> Result<Vec<Picture>> {
        if let Content::Encoded(encoded) = &self.content
            && let Some(sought) = seek(encoded, positions, options)
        {
            return Ok(sought);
        }
        let mut wanted = Vec::from_iter(positions.iter().map(|at| at.index..at.index + 1));
        wanted.sort_by_key(|range| range.start);
        let mut found = Vec::new();
        self.read_again(&wanted, options, |index, picture, _| {
            found.push((index, picture.clone()));
            true
        })?;
        let still = |&FramePosition { index, .. }: &_| {
            let (_, picture) =
                (found.iter().find(|(number, _)| *number == index)).with_context(|| {
                    format!("frame {index} of {} could not be read again", self.name)
                })?;
            Ok(picture.clone())
        };
        positions.iter().map(still).collect()
    }
}

fn seek(
    encoded: &Encoded,
    positions: &[FramePosition],
    options: &DecodeOptions,
) -> Option<Vec<Picture>> {
    let mut video = encoded.open_again(options).ok()?;
    video.next_picture().ok()?;
    positions
        .iter()
        .map(|position| video.picture_at(position.time?))
        .collect()
}

//! Reading an encoded input: split among decoders for as long as that is sure to be right, and then straight through.

use anyhow::{Context, Result, ensure};
use vmafcompare::FrameTimes;

use super::encoded::{Reopener, Start};
use super::reader::{Consumer, ReadOptions, Remark};
use crate::ffmpeg::{Damage, SplitVideo, Video};
use crate::picture::Picture;
use crate::terminal::clock;

/// Hands frames on, each once the next has come. Containers misstate durations where the rate varies.
struct Relay<'a, C> {
    consumer: &'a mut C,
    held: Option<(Option<Picture>, FrameTimes)>,
    /// How many have come.
    frames: u64,
    are_told: [bool; 3],
}

pub(super) fn decode(
    start: Start,
    reopener: Option<Reopener>,
    options: &ReadOptions,
    consumer: &mut impl Consumer,
) -> Result<()> {
    let mut demuxer = start.demuxer()?;
    if let Some(choice) = demuxer.choice.take() {
        consumer.note(Remark::Adjustment("track", choice));
    }
    if !options.decoding.with_grain {
        consumer.note(Remark::Adjustment(
            "film-grain",
            "was decoded without any film grain".into(),
        ));
    }
    let mut relay = Relay {
        consumer,
        held: None,
        frames: 0,
        are_told: [false; 3],
    };
    if let Some((split, reopener)) = options
        .split
        .zip(reopener)
        .filter(|_| SplitVideo::suits(&demuxer))
    {
        match SplitVideo::new(demuxer, &options.decoding, split)
            .and_then(|video| relay.read_split(video))
        {
            Ok(()) => return Ok(()),
            Err(doubt) => log::info!(
                "after {} frames it is read straight through: {doubt:#}",
                relay.frames
            ),
        }
        demuxer = reopener.open()?;
    }
    relay.read_straight(Video::new(demuxer, &options.decoding)?)
}

impl<C: Consumer> Relay<'_, C> {
    fn read_split(&mut self, mut video: SplitVideo) -> Result<()> {
        loop {
            let unneeded = || {
                self.consumer
                    .unneeded_frames()
                    .saturating_sub(self.held.is_some().into())
            };
            let frame = video.next_frame(unneeded)?;
            self.tell(None, video.conversion(), video.has_retimed());
            if !self.pass_on(frame) {
                return Ok(());
            }
        }
    }

    fn read_straight(&mut self, mut video: Video) -> Result<()> {
        self.catch_up(&mut video)?;
        loop {
            let frame = video.next_picture();
            self.tell(video.damage(), video.conversion(), video.has_retimed());
            let frame = frame.inspect_err(|_| _ = self.pass_on(None))?;
            if !self.pass_on(frame.map(|(picture, times)| (Some(picture), times))) {
                break;
            }
        }
        if let (Some(time), None) = (video.first_corrupt_packet(), video.damage()) {
            let warning = format!(
                "its container marks the data near {} as corrupt",
                clock(time)
            );
            self.consumer.note(Remark::Warning(warning));
        }
        Ok(())
    }

    /// Decodes again the frames that have come already. Only a decoder that has seen them all is sure to go on as a
    /// single one would.
    fn catch_up(&self, video: &mut Video) -> Result<()> {
        const DIFFERS: &str =
            "its frames are others when it is read straight through; --split 1 reads it only so";
        let mut last = None;
        for _ in 0..self.frames {
            let (_, times) = video.next_picture()?.context(DIFFERS)?;
            last = times.pts;
        }
        ensure!(
            last == self.held.as_ref().and_then(|(_, times)| times.pts),
            DIFFERS
        );
        Ok(())
    }

    /// `None` is the end. Returns whether more is wanted.
    fn pass_on(&mut self, next: Option<(Option<Picture>, FrameTimes)>) -> bool {
        self.frames += u64::from(next.is_some());
        let is_wanted =
            std::mem::replace(&mut self.held, next).is_none_or(|(picture, mut times)| {
                if let Some((_, following)) = &self.held {
                    times.duration = following.pts.zip(times.pts).map(|(end, start)| end - start);
                }
                self.consumer.take(picture.as_ref(), times)
            });
        is_wanted && self.held.is_some()
    }

    fn tell(&mut self, damage: Option<Damage>, conversion: Option<&str>, has_retimed: bool) {
        let remarks = [
            damage.map(Remark::Damage),
            conversion.map(|text| Remark::Adjustment("decoded-format", text.into())),
            has_retimed.then_some(Remark::Retimed),
        ];
        for (remark, is_told) in remarks.into_iter().zip(&mut self.are_told) {
            if let Some(remark) = remark.filter(|_| !*is_told) {
                *is_told = true;
                self.consumer.note(remark);
            }
        }
    }
}

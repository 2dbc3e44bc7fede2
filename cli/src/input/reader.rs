//! Reading an input's frames in order.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, ensure};
use vmafcompare::FrameTimes;

use super::encoded::Start;
use super::frames::{FrameFile, FrameStream};
use super::open::{Content, Input};
use super::planar::Planar;
use crate::ffmpeg::{Damage, DecodeOptions, Video};
use crate::picture::{BufferPool, Picture};
use crate::terminal::clock;

/// Whoever an input is read for.
pub trait Consumer {
    /// Returns whether more is wanted.
    fn take(&mut self, picture: &Picture, times: FrameTimes) -> bool;

    /// Comes before the frames that it concerns.
    fn note(&mut self, remark: Remark);
}

/// What is learnt of an input while it is read. Each is told once.
#[derive(Clone)]
pub enum Remark {
    Damage(Damage),
    Warning(String),
    /// What is done to it, as the kind that logs name and the end of a sentence.
    Adjustment(&'static str, String),
    /// Some frame's time is not the one that the file states.
    Retimed,
}

pub struct ReadOptions {
    /// Where to begin, for an input that [`Input::frame_count`] knows.
    pub first_frame: u64,
    pub with_chroma: bool,
    pub decoding: DecodeOptions,
    pub pool: BufferPool,
    /// How many threads may read a y4m or raw file.
    pub threads: usize,
}

pub struct Reader {
    source: FrameSource,
    options: ReadOptions,
}

enum FrameSource {
    File(Planar, Arc<FrameFile>),
    Stream(Planar, FrameStream),
    Encoded(Start),
}

impl Input {
    pub fn reader(&mut self, options: ReadOptions) -> Result<Reader> {
        const TAKEN: &str = "it cannot be read twice";
        let source = match &mut self.content {
            Content::PlanarFile(planar, file) => FrameSource::File(planar.clone(), file.clone()),
            Content::PlanarPipe(planar, stream) => {
                FrameSource::Stream(planar.clone(), stream.take().context(TAKEN)?)
            }
            Content::Encoded(encoded) => FrameSource::Encoded(encoded.take().context(TAKEN)?),
        };
        Ok(Reader { source, options })
    }
}

impl Reader {
    /// Returns at the input's end, or when no more is wanted.
    pub fn read(self, consumer: &mut impl Consumer) -> Result<()> {
        match self.source {
            FrameSource::File(planar, file) => read_file(&planar, &file, &self.options, consumer),
            FrameSource::Stream(planar, stream) => {
                read_stream(&planar, stream, &self.options, consumer)
            }
            FrameSource::Encoded(start) => decode(start, &self.options, consumer),
        }
    }
}

fn read_stream(
    planar: &Planar,
    mut stream: FrameStream,
    options: &ReadOptions,
    consumer: &mut impl Consumer,
) -> Result<()> {
    for index in 0.. {
        let mut buffer = options.pool.take(planar.wanted_bytes(options.with_chroma));
        if !stream.read(index, planar, &mut buffer)? {
            ensure!(index > 0, "it has no frames");
            break;
        }
        if !consumer.take(&planar.picture(buffer), planar.times_of(index)) {
            break;
        }
    }
    Ok(())
}

/// Threads take the frames in turn.
fn read_file(
    planar: &Planar,
    file: &FrameFile,
    options: &ReadOptions,
    consumer: &mut impl Consumer,
) -> Result<()> {
    let read = |index| {
        let mut buffer = options.pool.take(planar.wanted_bytes(options.with_chroma));
        file.read(index, &mut buffer)
            .map(|()| planar.picture(buffer))
    };
    let first = options.first_frame;
    thread::scope(|scope| {
        let start_thread = |turn: usize| {
            let (sender, receiver) = mpsc::sync_channel(0);
            let mut indices = (first + turn as u64..file.count).step_by(options.threads);
            scope.spawn(move || indices.try_for_each(|index| sender.send(read(index)).ok()));
            receiver
        };
        // Where one is enough, it is this one, so that no frame waits in memory for it.
        let helpers = if options.threads > 1 {
            options.threads
        } else {
            0
        };
        let mut turns: VecDeque<_> = (0..helpers).map(start_thread).collect();
        for index in first..file.count {
            let picture = match turns.pop_front() {
                Some(turn) => {
                    let picture = turn.recv()?;
                    turns.push_back(turn);
                    picture?
                }
                None => read(index)?,
            };
            if !consumer.take(&picture, planar.times_of(index)) {
                break;
            }
        }
        Ok(())
    })
}

fn decode(start: Start, options: &ReadOptions, consumer: &mut impl Consumer) -> Result<()> {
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
    let mut video = Video::new(demuxer, &options.decoding)?;
    let mut are_told = [false; 3];
    let mut next = video.next_picture();
    while let Some((picture, mut times)) = next? {
        // Containers misstate durations where the rate varies, so the next frame tells.
        next = video.next_picture();
        if let Ok(Some((_, following))) = &next {
            times.duration = following.pts.zip(times.pts).map(|(end, start)| end - start);
        }
        for (remark, is_told) in remarks(&video).into_iter().zip(&mut are_told) {
            if let Some(remark) = remark.filter(|_| !*is_told) {
                *is_told = true;
                consumer.note(remark);
            }
        }
        if !consumer.take(&picture, times) {
            break;
        }
    }
    if let (Some(time), None) = (video.first_corrupt_packet(), video.damage()) {
        let warning = format!(
            "its container marks the data near {} as corrupt",
            clock(time)
        );
        consumer.note(Remark::Warning(warning));
    }
    Ok(())
}

fn remarks(video: &Video) -> [Option<Remark>; 3] {
    [
        video.damage().map(Remark::Damage),
        video
            .conversion()
            .map(|text| Remark::Adjustment("decoded-format", text.into())),
        video.has_retimed().then_some(Remark::Retimed),
    ]
}

//! Reading an input's frames in order.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Context, Result, ensure};
use vmafcompare::FrameTimes;

use super::decoding::decode;
use super::encoded::{Reopener, Start};
use super::frames::{FrameFile, FrameStream};
use super::open::{Content, Input};
use super::planar::Planar;
use crate::ffmpeg::{Damage, DecodeOptions, SplitOptions};
use crate::picture::{BufferPool, FutureDevice, Picture};

/// One thread copies about 5 GB a second out of the page cache, which is less than a GPU scores.
const MAX_READERS: usize = 4;

/// Whoever an input is read for.
pub trait Consumer {
    /// Returns whether more is wanted.
    fn take(&mut self, picture: Option<&Picture>, times: FrameTimes) -> bool;

    /// How many of the next frames may come without their pictures.
    fn unneeded_frames(&self) -> u64;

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
    /// Without it, an encoded file is read straight through.
    pub split: Option<SplitOptions>,
    pub device: FutureDevice,
    /// How many threads the CPU scores with, if not all its cores.
    pub scoring_threads: Option<usize>,
}

pub struct Reader {
    source: FrameSource,
    options: ReadOptions,
}

enum FrameSource {
    File(Planar, Arc<FrameFile>),
    Stream(Planar, FrameStream),
    Encoded(Start, Option<Reopener>),
}

impl Input {
    pub fn reader(&self, options: ReadOptions) -> Result<Reader> {
        const TAKEN: &str = "it cannot be read twice";
        let source = match &self.content {
            Content::PlanarFile(planar, file) => FrameSource::File(planar.clone(), file.clone()),
            Content::PlanarPipe(planar, stream) => {
                FrameSource::Stream(planar.clone(), stream.lock().take().context(TAKEN)?)
            }
            Content::Encoded(encoded) => {
                FrameSource::Encoded(encoded.take().context(TAKEN)?, encoded.reopener.clone())
            }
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
            FrameSource::Encoded(start, reopener) => {
                decode(start, reopener, &self.options, consumer)
            }
        }
    }
}

fn read_stream(
    planar: &Planar,
    mut stream: FrameStream,
    options: &ReadOptions,
    consumer: &mut impl Consumer,
) -> Result<()> {
    let pool = BufferPool::new(options.device.wait());
    for index in 0.. {
        let mut buffer = pool.take(planar.wanted_bytes(options.with_chroma));
        if !stream.read(index, planar, &mut buffer)? {
            ensure!(index > 0, "it has no frames");
            break;
        }
        if !consumer.take(Some(&planar.picture(buffer)), planar.times_of(index)) {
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
    let pool = BufferPool::new(options.device.wait());
    let cores = thread::available_parallelism().map_or(1, usize::from);
    // Each reader holds a frame, so there are few where few threads do the scoring.
    let scorers = options.scoring_threads.filter(|_| !pool.is_for_gpu());
    let threads = (cores.min(scorers.unwrap_or(cores)) / 2).clamp(1, MAX_READERS);
    let read = |index| {
        let mut buffer = pool.take(planar.wanted_bytes(options.with_chroma));
        file.read(index, &mut buffer)
            .map(|()| planar.picture(buffer))
    };
    let first = options.first_frame;
    thread::scope(|scope| {
        let start_thread = |turn: usize| {
            let (sender, receiver) = mpsc::sync_channel(0);
            let mut indices = (first + turn as u64..file.count).step_by(threads);
            scope.spawn(move || indices.try_for_each(|index| sender.send(read(index)).ok()));
            receiver
        };
        // Where one is enough, it is this one, so that no frame waits in memory for it.
        let helpers = if threads > 1 { threads } else { 0 };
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
            if !consumer.take(Some(&picture), planar.times_of(index)) {
                break;
            }
        }
        Ok(())
    })
}

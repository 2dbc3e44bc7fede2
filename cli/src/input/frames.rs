//! Where the frames of a y4m or raw input are.

use std::fs::File;
use std::io::{self, BufRead, Read};
use std::os::unix::fs::FileExt;

use anyhow::{Result, anyhow, ensure};

use super::planar::Planar;
use super::y4m;

/// A regular file, whose frames can be read in any order and by several threads.
pub struct FrameFile {
    file: File,
    /// The number of whole frames.
    pub count: u64,
    offsets: FrameOffsets,
    /// What is wrong with the rest of the file.
    pub flaw: Option<String>,
}

enum FrameOffsets {
    /// Each frame begins with `line`.
    Regular {
        first: u64,
        step: u64,
        line: &'static [u8],
    },
    /// Where each frame's samples begin.
    Listed(Vec<u64>),
}

pub fn raw_length_error(planar: &Planar, length: u64) -> String {
    let Planar {
        width,
        height,
        depth,
        ..
    } = planar;
    let frame = planar.frame_bytes();
    let whole = length / frame;
    let rest = length % frame;
    format!(
        "its length does not fit {width}x{height} at {depth} bits: it has {whole} frames of {frame} bytes, \
         and {rest} bytes over; it is truncated, or -w, -h, -p or -b is wrong"
    )
}

impl FrameFile {
    pub fn raw(file: File, planar: &Planar) -> Result<Self> {
        let length = file.metadata()?.len();
        let step = planar.frame_bytes();
        let flaw = (length % step != 0).then(|| raw_length_error(planar, length));
        Ok(Self {
            file,
            count: length / step,
            offsets: FrameOffsets::Regular {
                first: 0,
                step,
                line: b"",
            },
            flaw,
        })
    }

    /// Finds the frames of a y4m file, which begin at byte `first`.
    pub fn y4m(file: File, planar: &Planar, first: u64) -> Result<Self> {
        let length = file.metadata()?.len();
        let line = y4m::PLAIN_FRAME_LINE;
        let rest = length.saturating_sub(first);
        let step = line.len() as u64 + planar.frame_bytes();
        // Frames with parameters can add up to such a length too, but then the last one is not where it would be.
        let found = &mut [0; y4m::PLAIN_FRAME_LINE.len()];
        if rest % step == 0
            && file
                .read_exact_at(found, length.saturating_sub(step))
                .is_ok()
            && found == line
        {
            return Ok(Self {
                file,
                count: rest / step,
                offsets: FrameOffsets::Regular { first, step, line },
                flaw: None,
            });
        }
        // It is truncated or damaged, or its frames have parameters.
        let mut starts = Vec::new();
        let mut position = first;
        let mut head = [0; y4m::MAX_LINE_BYTES];
        let mut walk = || {
            while position < length {
                let index = starts.len() as u64;
                let read = file.read_at(&mut head, position)?;
                let line = y4m::read_line(&mut &head[..read])?;
                y4m::check_frame_line(&line, index)?;
                let start = position + line.len() as u64;
                position = start + planar.frame_bytes();
                ensure!(position <= length, y4m::truncated(index));
                starts.push(start);
            }
            Ok(())
        };
        let flaw = walk().err().map(|flaw| flaw.to_string());
        Ok(Self {
            file,
            count: starts.len() as u64,
            offsets: FrameOffsets::Listed(starts),
            flaw,
        })
    }

    /// Fills `buffer` from the start of frame `index`, which must be under `count`.
    pub fn read(&self, index: u64, buffer: &mut [u8]) -> Result<()> {
        let start = match self.offsets {
            FrameOffsets::Listed(ref starts) => starts[index as usize],
            FrameOffsets::Regular { first, step, line } => {
                let found = &mut [0; y4m::PLAIN_FRAME_LINE.len()][..line.len()];
                self.file
                    .read_exact_at(found, first + index * step)
                    .map_err(|error| explain(error, index))?;
                if found != line {
                    y4m::check_frame_line(found, index)?;
                }
                first + index * step + line.len() as u64
            }
        };
        self.file
            .read_exact_at(buffer, start)
            .map_err(|error| explain(error, index))
    }
}

/// Frames that come one after another, through a pipe.
pub struct FrameStream {
    pub reader: Box<dyn BufRead + Send>,
    pub is_y4m: bool,
}

impl FrameStream {
    /// Fills `buffer` from the start of the next frame, which is number `index`. Returns false if the stream has ended cleanly.
    pub fn read(&mut self, index: u64, planar: &Planar, buffer: &mut [u8]) -> Result<bool> {
        if self.reader.fill_buf()?.is_empty() {
            return Ok(false);
        }
        if self.is_y4m {
            y4m::check_frame_line(&y4m::read_line(&mut self.reader)?, index)?;
        }
        let mut frame = self.reader.by_ref().take(planar.frame_bytes());
        let read = frame
            .read_exact(buffer)
            .and_then(|()| io::copy(&mut frame, &mut io::sink()));
        match (read, frame.limit()) {
            (Ok(_), 0) => Ok(true),
            (Err(error), _) if error.kind() != io::ErrorKind::UnexpectedEof => {
                Err(explain(error, index))
            }
            _ if self.is_y4m => Err(anyhow!(y4m::truncated(index))),
            (_, missing) => Err(anyhow!(raw_length_error(
                planar,
                (index + 1) * planar.frame_bytes() - missing
            ))),
        }
    }
}

fn explain(error: io::Error, index: u64) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => anyhow!(y4m::truncated(index)),
        _ => anyhow!("frame {index} cannot be read: {error}"),
    }
}

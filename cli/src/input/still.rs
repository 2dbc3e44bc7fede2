//! Fetching single frames again, as JPEG pictures for the report.

use anyhow::{Context, Result, ensure};
use vmafcompare::Crop;

use super::encoded::Encoded;
use super::open::{Content, Input};
use crate::ffmpeg::{DecodeOptions, to_jpeg};
use crate::picture::BufferPool;

/// Where a frame is in its file.
#[derive(Clone, Copy)]
pub struct FramePosition {
    /// The frame's number, counted from the file's first frame.
    pub index: u64,
    /// Its time, if that is the file's own.
    pub time: Option<u64>,
    /// What was scored of it, if not all.
    pub part: Option<Crop>,
}

impl Input {
    /// Returns a JPEG picture of the frame at each position.
    pub fn stills(
        &self,
        positions: &[FramePosition],
        options: &DecodeOptions,
    ) -> Result<Vec<Vec<u8>>> {
        match &self.content {
            Content::PlanarFile(planar, file) => {
                let still = |&FramePosition { index, part, .. }: &_| {
                    ensure!(index < file.count, "{} has no frame {index}", self.name);
                    let mut buffer = BufferPool::default().take(planar.wanted_bytes(true));
                    file.read(index, &mut buffer)?;
                    to_jpeg(&planar.picture(buffer), part)
                };
                positions.iter().map(still).collect()
            }
            Content::Encoded(encoded) if self.is_file => {
                let sought = seek(encoded, positions, options);
                sought
                    .map_or_else(|| count(encoded, positions, options), Ok)
                    .context(self.name.clone())
            }
            _ => anyhow::bail!("{} is a pipe, which cannot be read twice", self.name),
        }
    }
}

fn seek(
    encoded: &Encoded,
    positions: &[FramePosition],
    options: &DecodeOptions,
) -> Option<Vec<Vec<u8>>> {
    let mut video = encoded.open_again(options).ok()?;
    video.next_picture().ok()?;
    let still =
        |position: &FramePosition| to_jpeg(&video.picture_at(position.time?)?, position.part).ok();
    positions.iter().map(still).collect()
}

/// Decodes from the start.
fn count(
    encoded: &Encoded,
    positions: &[FramePosition],
    options: &DecodeOptions,
) -> Result<Vec<Vec<u8>>> {
    let mut video = encoded.open_again(options)?;
    let mut stills = vec![Vec::new(); positions.len()];
    let last = positions.iter().map(|position| position.index).max();
    for index in 0..last.map_or(0, |last| last + 1) {
        let (picture, _) = video
            .next_picture()?
            .with_context(|| format!("frame {index} could not be decoded again"))?;
        for (position, still) in positions.iter().zip(&mut stills) {
            if position.index == index {
                *still = to_jpeg(&picture, position.part)?;
            }
        }
    }
    Ok(stills)
}

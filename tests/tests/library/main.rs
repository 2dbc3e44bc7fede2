//! The Rust interface, used as a program would use it.

mod maps;
mod scorer;
mod session;
mod sharing;

use gst_video::VideoFormat;
use vmafcompare::{Frame, FrameScores, PixelFormat};
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::picture::{Geometry, Picture};

const SMALL: Geometry = Geometry::new(96, 64, VideoFormat::I420);

/// An 8-bit 4:2:0 picture as a raw file holds it.
struct Raw {
    geometry: Geometry,
    bytes: Vec<u8>,
}

impl Raw {
    fn all(pictures: &[Picture]) -> Vec<Self> {
        let raw = |picture: &Picture| {
            let samples = picture.planes.iter().flat_map(|plane| &plane.samples);
            Self {
                geometry: picture.geometry,
                bytes: samples.map(|&sample| sample as u8).collect(),
            }
        };
        pictures.iter().map(raw).collect()
    }

    fn frame(&self) -> Frame<'_> {
        let Geometry { width, height, .. } = self.geometry;
        Frame::from_packed(PixelFormat::I420, width as u32, height as u32, &self.bytes)
    }
}

fn by_key<'a>(frames: impl IntoIterator<Item = &'a FrameScores>) -> Vec<Scores> {
    let named = |frame: &FrameScores| {
        let keys = frame.columns.iter().map(|column| column.key.clone());
        keys.zip(frame.scores.iter().copied()).collect()
    };
    frames.into_iter().map(named).collect()
}

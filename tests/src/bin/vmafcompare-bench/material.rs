//! Real pictures at the size to measure: a mosaic of a clip, in a good encode and a poor one.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use gst_video::VideoFormat;
use tempfile::NamedTempFile;
use vmafcompare_tests::clips;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, pass_through};

/// Played in a loop. Together they are larger than any GPU's cache.
const FRAMES: usize = 24;
const QUANTISERS: [u32; 2] = [22, 32];

pub struct Material {
    pub clip: Clip,
    pub feeds: [Feed; 2],
    /// H.264 byte streams.
    encodes: [Vec<u8>; 2],
}

impl Material {
    pub fn decode_source(path: &Path) -> Vec<Picture> {
        clips::decode(path, VideoFormat::Nv12)
    }

    pub fn new(source: &[Picture], width: usize, height: usize) -> Self {
        let mosaic = Feed::plain(&clips::mosaic(source, width, height, FRAMES));
        let encodes = QUANTISERS.map(|quantiser| pass_through(&mosaic, &clips::encoder(quantiser)));
        let decoder = format!("h264parse ! {} ! videoconvert ! video/x-raw,format=NV12", clips::decoder());
        let [reference, distorted] =
            encodes.each_ref().map(|encode| clips::pictures(&pass_through(&Feed::from(&encode[..]), &decoder)));
        let clip = Clip { reference, distorted };
        let bytes = |sample: &gst::Sample| sample.buffer().unwrap().map_readable().unwrap().to_vec();
        Self {
            feeds: clip.sides().map(Feed::plain),
            clip,
            encodes: encodes.map(|encode| encode.iter().flat_map(bytes).collect()),
        }
    }

    /// The same pictures, with two more bits of zeros.
    pub fn at_ten_bits(&self) -> Self {
        let widen = |picture: &Picture| {
            let geometry = Geometry { format: VideoFormat::P01010le, ..picture.geometry };
            Picture::from_fn(geometry, |component, x, y| picture.planes[component].at(x, y) << 2)
        };
        let clip: Clip = self.clip.reference.iter().map(widen).zip(self.clip.distorted.iter().map(widen)).collect();
        Self { feeds: clip.sides().map(Feed::plain), clip, encodes: self.encodes.clone() }
    }

    /// Both feeds through one upload, so that they share a CUDA context as two decoders do.
    pub fn moved(&self, upload: fn(&Feed) -> Feed) -> [Feed; 2] {
        let both =
            upload(&Feed::new(self.feeds[0].caps.clone(), self.feeds.iter().flat_map(|feed| feed.buffers.clone())));
        [0, FRAMES].map(|first| both.clone().only(first..first + FRAMES))
    }

    /// About this many frames, so that every run's mean score is over the same pictures.
    pub fn whole_loops(&self, frames: usize) -> usize {
        frames.next_multiple_of(FRAMES).max(2 * FRAMES)
    }

    /// Both encodes, repeated to this many frames.
    pub fn long_streams(&self, frames: usize) -> Result<[NamedTempFile; 2]> {
        let mut files = [NamedTempFile::new()?, NamedTempFile::new()?];
        for (file, encode) in files.iter_mut().zip(&self.encodes) {
            file.write_all(&encode.repeat(frames / FRAMES))?;
        }
        Ok(files)
    }
}

//! Real pictures at the size to measure: a mosaic of a clip, in a good encode and a poor one.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use gst_video::{VideoFormat, VideoInfo};
use tempfile::NamedTempFile;
use vmafcompare_tests::packing::unpack;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, pass_through};
use vmafcompare_tests::{clips, cuda, environment};

/// Played in a loop. Together they are larger than any GPU's cache.
pub const SHORT_LOOP: usize = 24;
/// Longer than the span that `pairing=content` searches, so that no picture is in it twice.
pub const LONG_LOOP: usize = 120;
const QUANTISERS: [u32; 2] = [22, 32];

pub struct Material {
    pub feeds: [Feed; 2],
    /// H.264 byte streams.
    encodes: [Vec<u8>; 2],
}

/// Side by side.
pub fn both<T: Send, R: Send>([first, second]: [T; 2], work: impl Fn(T) -> R + Sync) -> [R; 2] {
    std::thread::scope(|scope| {
        let other = scope.spawn(|| work(second));
        [work(first), other.join().unwrap()]
    })
}

impl Material {
    pub fn decode_source(path: &Path) -> Vec<Picture> {
        clips::decode(path, VideoFormat::Nv12)
    }

    pub fn new(source: &[Picture], height: usize, frames: usize) -> Self {
        let mosaic = Feed::plain(&clips::mosaic(source, height * 16 / 9, height, frames));
        let encodes = both(QUANTISERS, |quantiser| {
            pass_through(&mosaic, &clips::encoder(quantiser))
        });
        let decoder = format!(
            "h264parse ! {} ! videoconvert ! video/x-raw,format=NV12",
            clips::decoder()
        );
        let decode = |encode: &Vec<_>| {
            let decoded = Feed::from(&pass_through(&Feed::from(&encode[..]), &decoder)[..]);
            Feed::new(mosaic.caps.clone(), decoded.buffers)
        };
        let bytes =
            |sample: &gst::Sample| sample.buffer().unwrap().map_readable().unwrap().to_vec();
        Self {
            feeds: both(encodes.each_ref(), decode),
            encodes: encodes.map(|encode| encode.iter().flat_map(bytes).collect()),
        }
    }

    fn frames(&self) -> usize {
        self.feeds[0].buffers.len()
    }

    pub fn clip(&self) -> Clip {
        let info = VideoInfo::from_caps(&self.feeds[0].caps).unwrap();
        let [reference, distorted] = both(self.feeds.each_ref(), |feed| {
            feed.buffers
                .iter()
                .map(|buffer| unpack(buffer, &info))
                .collect()
        });
        Clip {
            reference,
            distorted,
        }
    }

    /// The same pictures, with two more bits of zeros.
    pub fn at_ten_bits(&self) -> Self {
        let widen = |picture: &Picture| {
            let geometry = Geometry {
                format: VideoFormat::P01010le,
                ..picture.geometry
            };
            Picture::from_fn(geometry, |component, x, y| {
                picture.planes[component].at(x, y) << 2
            })
        };
        let feeds = both(self.clip().sides(), |pictures| {
            Feed::plain(&pictures.iter().map(widen).collect::<Vec<_>>())
        });
        Self {
            feeds,
            encodes: self.encodes.clone(),
        }
    }

    /// Both feeds through one upload, so that they share a CUDA context as two decoders do.
    pub fn moved(&self, upload: fn(&Feed) -> Feed) -> [Feed; 2] {
        let both = upload(&Feed::new(
            self.feeds[0].caps.clone(),
            self.feeds.iter().flat_map(|feed| feed.buffers.clone()),
        ));
        [0, self.frames()].map(|first| both.clone().only(first..first + self.frames()))
    }

    /// Without CUDA, in system memory.
    pub fn resident_if_possible(&self) -> [Feed; 2] {
        if environment::has_element("cudaupload") {
            self.moved(cuda::in_exportable_memory)
        } else {
            self.feeds.clone()
        }
    }

    /// About this many frames, so that every run's mean score is over the same pictures.
    pub fn whole_loops(&self, frames: usize) -> usize {
        frames
            .next_multiple_of(self.frames())
            .max(2 * self.frames())
    }

    /// Both encodes, repeated to this many frames.
    pub fn long_streams(&self, frames: usize) -> Result<[NamedTempFile; 2]> {
        let mut files = [NamedTempFile::new()?, NamedTempFile::new()?];
        for (file, encode) in files.iter_mut().zip(&self.encodes) {
            file.write_all(&encode.repeat(frames / self.frames()))?;
        }
        Ok(files)
    }
}

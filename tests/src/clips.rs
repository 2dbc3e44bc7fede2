//! Real pictures: encodes made on the spot, and the clips in `VMAFCOMPARE_CLIPS`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gst_video::VideoFormat::{self, I420, I42010le};
use gst_video::VideoInfo;

use crate::environment;
use crate::packing::unpack;
use crate::picture::{Clip, Geometry, Picture};
use crate::pipeline::{Feed, Pipeline, pass_through, source};

/// A file of the clips' folder, for a test that needs `clips`.
pub fn path(name: &str) -> PathBuf {
    let folder = std::env::var_os("VMAFCOMPARE_CLIPS")
        .expect("VMAFCOMPARE_CLIPS names a folder with Netflix's test clips");
    // Cargo runs each package's tests in that package's folder, where a relative path would lead nowhere.
    environment::root().join(folder).join(name)
}

/// Planar frames, one after another, without padding.
pub fn read_raw(path: &Path, geometry: Geometry) -> Vec<Picture> {
    let bytes = std::fs::read(path).unwrap();
    let samples = bytes.chunks(geometry.depth().div_ceil(8) as usize);
    let mut samples = samples
        .map(|bytes| {
            bytes
                .iter()
                .rfold(0, |sample, &byte| sample << 8 | u16::from(byte))
        })
        .peekable();
    std::iter::from_fn(|| {
        samples
            .peek()
            .is_some()
            .then(|| Picture::from_fn(geometry, |_, _, _| samples.next().unwrap()))
    })
    .collect()
}

/// The first `frames` of each of Netflix's pairs, with its name.
pub fn netflix(frames: usize) -> impl Iterator<Item = (&'static str, Clip)> {
    const PAIRS: [(&str, [&str; 2], Geometry); 4] = [
        (
            "src01",
            ["src01_ref", "src01_dis"],
            Geometry::new(576, 324, I42010le),
        ),
        (
            "small src01",
            ["src01_ref", "src01_dis"],
            Geometry::new(160, 90, I420),
        ),
        (
            "sparks",
            ["sparks_ref", "sparks_dis"],
            Geometry::new(480, 270, I42010le),
        ),
        (
            "akiyo",
            ["akiyo_ref", "akiyo_enhanced"],
            Geometry::new(352, 288, I420),
        ),
    ];
    PAIRS
        .into_iter()
        .map(move |(name, [reference, distorted], geometry)| {
            let size = format!(
                "{}x{}_420p{}",
                geometry.width,
                geometry.height,
                geometry.depth()
            );
            let read = |stem| read_raw(&path(&format!("{stem}_{size}.yuv")), geometry);
            let pairs = read(reference).into_iter().zip(read(distorted));
            (name, pairs.take(frames).collect())
        })
}

/// Those of [`netflix`] that are large enough for CAMBI, SpEED and MS-SSIM.
pub fn larger_netflix(frames: usize) -> impl Iterator<Item = (&'static str, Clip)> {
    netflix(frames).filter(|(name, _)| *name != "small src01")
}

/// The frames of Netflix's MP4 clip, in 8-bit 4:2:0.
pub fn footage() -> &'static [Picture] {
    static FRAMES: OnceLock<Vec<Picture>> = OnceLock::new();
    FRAMES.get_or_init(|| decode(&path("seeking_720x480.mp4"), I420))
}

/// A [`mosaic`] of [`footage`] at this size, against its encode.
pub fn encoded_mosaic(Geometry { width, height, .. }: Geometry, frames: usize) -> Clip {
    let reference = mosaic(footage(), width, height, frames);
    Clip {
        distorted: encoded(&reference, 30),
        reference,
    }
}

pub fn pictures(samples: &[gst::Sample]) -> Vec<Picture> {
    let picture = |sample: &gst::Sample| {
        unpack(
            sample.buffer().unwrap(),
            &VideoInfo::from_caps(sample.caps().unwrap()).unwrap(),
        )
    };
    samples.iter().map(picture).collect()
}

/// An H.264 decoder that gives system memory.
pub fn decoder() -> &'static str {
    if environment::has_element("avdec_h264") {
        "avdec_h264"
    } else {
        "nvh264dec ! video/x-raw"
    }
}

/// The frames of an MP4 file with H.264 video.
pub fn decode(path: &Path, format: VideoFormat) -> Vec<Picture> {
    let convert = format!("videoconvert ! video/x-raw,format={}", format.to_str());
    let pipeline = Pipeline::new(&format!(
        "filesrc location={path:?} ! qtdemux ! h264parse ! {} ! {convert} ! appsink name=out sync=false",
        decoder()
    ));
    pipeline.play();
    pictures(&pipeline.drain("out"))
}

/// x264 at a constant quantiser.
pub fn encoder(quantiser: u32) -> String {
    format!(
        "x264enc pass=quant quantizer={quantiser} speed-preset=veryfast ! video/x-h264,stream-format=byte-stream"
    )
}

/// The pictures after [`encoder`].
pub fn encoded(originals: &[Picture], quantiser: u32) -> Vec<Picture> {
    let encoder = encoder(quantiser);
    let decoder = decoder();
    let format = originals[0].geometry.format.to_str();
    let chain =
        format!("{encoder} ! h264parse ! {decoder} ! videoconvert ! video/x-raw,format={format}");
    pictures(&pass_through(&Feed::plain(originals), &chain))
}

/// A larger clip with the same detail per pixel: tiles of `source`, each from another moment.
pub fn mosaic(source: &[Picture], width: usize, height: usize, frames: usize) -> Vec<Picture> {
    const FRAMES_BETWEEN_TILES: usize = 17;
    let geometry = Geometry {
        width,
        height,
        ..source[0].geometry
    };
    let tiles = source[0].geometry.component_sizes();
    let picture = |frame: usize| {
        Picture::from_fn(geometry, |component, x, y| {
            let (tile_width, tile_height) = tiles[component];
            let tile = x / tile_width + y / tile_height * width.div_ceil(tiles[0].0);
            let plane =
                &source[(frame + tile * FRAMES_BETWEEN_TILES) % source.len()].planes[component];
            plane.samples[y % tile_height * tile_width + x % tile_width]
        })
    };
    (0..frames).map(picture).collect()
}

pub fn write_mp4(feed: &Feed, quantiser: u32, path: &Path) {
    let pipeline = Pipeline::new(&format!(
        "{} ! {} ! h264parse ! mp4mux ! filesink location={path:?}",
        source("in"),
        encoder(quantiser)
    ));
    pipeline.send_all("in", feed);
    assert_eq!(pipeline.finish().error, None);
}

/// What [`read_raw`] reads.
pub fn raw(pictures: &[Picture]) -> Vec<u8> {
    let width = pictures[0].geometry.depth().div_ceil(8) as usize;
    let samples = pictures
        .iter()
        .flat_map(|picture| &picture.planes)
        .flat_map(|plane| &plane.samples);
    samples
        .flat_map(|sample| sample.to_le_bytes().into_iter().take(width))
        .collect()
}

//! Real pictures: encodes made on the spot, and the clips in `VMAFCOMPARE_CLIPS`.

use std::path::{Path, PathBuf};

use gst_video::{VideoFormat, VideoInfo};

use crate::environment;
use crate::packing::unpack;
use crate::picture::{Geometry, Picture};
use crate::pipeline::{Feed, Pipeline, pass_through, source};

/// A file of the clips' folder. Without the folder, the test is reported as not run.
pub fn path(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("VMAFCOMPARE_CLIPS").map(|folder| Path::new(&folder).join(name));
    path.or_else(|| {
        environment::skip("VMAFCOMPARE_CLIPS does not name a folder with Netflix's test clips");
        None
    })
}

/// Planar frames, one after another, without padding.
pub fn read_raw(path: &Path, geometry: Geometry) -> Vec<Picture> {
    let bytes = std::fs::read(path).unwrap();
    let samples = bytes.chunks(geometry.depth().div_ceil(8) as usize);
    let mut samples =
        samples.map(|bytes| bytes.iter().rfold(0, |sample, &byte| sample << 8 | u16::from(byte))).peekable();
    std::iter::from_fn(|| {
        samples.peek().is_some().then(|| Picture::from_fn(geometry, |_, _, _| samples.next().unwrap()))
    })
    .collect()
}

pub fn pictures(samples: &[gst::Sample]) -> Vec<Picture> {
    let picture =
        |sample: &gst::Sample| unpack(sample.buffer().unwrap(), &VideoInfo::from_caps(sample.caps().unwrap()).unwrap());
    samples.iter().map(picture).collect()
}

/// An H.264 decoder that gives system memory.
pub fn decoder() -> &'static str {
    if environment::has_element("avdec_h264") { "avdec_h264" } else { "nvh264dec ! video/x-raw" }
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
    format!("x264enc pass=quant quantizer={quantiser} speed-preset=veryfast ! video/x-h264,stream-format=byte-stream")
}

/// The pictures after [`encoder`].
pub fn encoded(originals: &[Picture], quantiser: u32) -> Vec<Picture> {
    let (encoder, decoder, format) = (encoder(quantiser), decoder(), originals[0].geometry.format.to_str());
    let chain = format!("{encoder} ! h264parse ! {decoder} ! videoconvert ! video/x-raw,format={format}");
    pictures(&pass_through(&Feed::plain(originals), &chain))
}

/// A larger clip with the same detail per pixel: tiles of `source`, each from another moment.
pub fn mosaic(source: &[Picture], width: usize, height: usize, frames: usize) -> Vec<Picture> {
    const FRAMES_BETWEEN_TILES: usize = 17;
    let geometry = Geometry { width, height, ..source[0].geometry };
    let tiles = source[0].geometry.component_sizes();
    let picture = |frame: usize| {
        Picture::from_fn(geometry, |component, x, y| {
            let (tile_width, tile_height) = tiles[component];
            let tile = x / tile_width + y / tile_height * width.div_ceil(tiles[0].0);
            let plane = &source[(frame + tile * FRAMES_BETWEEN_TILES) % source.len()].planes[component];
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

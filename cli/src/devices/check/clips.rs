//! The videos that are checked with.

use std::path::Path;

use anyhow::{Context, Result, bail};
use vmafcompare::Side;

use super::job::{Bench, Job};
use crate::ffmpeg::{Demuxer, Source};

/// A way to make a clip. Every decoder of these standards has to give the same samples.
struct Recipe {
    name: &'static str,
    /// FFmpeg's name.
    codec: &'static str,
    caps: &'static str,
    format: &'static str,
    encoder: &'static str,
}

const X264: &str = "x264enc speed-preset=superfast bitrate=20000";
const X265: &str = "x265enc speed-preset=ultrafast bitrate=20000 log-level=none ! h265parse";
#[rustfmt::skip]
const RECIPES: [Recipe; 7] = [
    Recipe { name: "H.264", codec: "h264", caps: "video/x-h264", format: "I420", encoder: X264 },
    Recipe { name: "HEVC", codec: "hevc", caps: "video/x-h265", format: "I420", encoder: X265 },
    Recipe { name: "HEVC 10", codec: "hevc", caps: "video/x-h265,profile=main-10", format: "I420_10LE", encoder: X265 },
    Recipe { name: "HEVC 422 10", codec: "hevc", caps: "video/x-h265,profile=main-422-10", format: "I422_10LE", encoder: X265 },
    Recipe { name: "HEVC 444", codec: "hevc", caps: "video/x-h265,profile=main-444", format: "Y444", encoder: X265 },
    Recipe { name: "VP9", codec: "vp9", caps: "video/x-vp9", format: "I420", encoder: "vp9enc deadline=1 cpu-used=8 target-bitrate=20000000" },
    Recipe { name: "AV1", codec: "av1", caps: "video/x-av1", format: "I420", encoder: "av1enc usage-profile=realtime cpu-used=9 ! av1parse" },
];

/// Its height is no multiple of 16, so decoders have to crop it.
const FOR_A_GPU: Extent = Extent {
    size: [1920, 1080],
    frames: 120,
};
const FOR_SOFTWARE: Extent = Extent {
    size: [176, 108],
    frames: 6,
};

#[derive(Clone, Copy)]
struct Extent {
    size: [u32; 2],
    frames: u32,
}

enum Origin {
    /// The pictures are drawn in the pipeline that scores them.
    Drawn(Extent),
    Encoded(&'static Recipe, Extent),
    Files(&'static Recipe),
}

pub struct Clip {
    pub name: String,
    origin: Origin,
}

/// Each side's file in the bench's folder.
pub fn file_of(side: Side) -> &'static str {
    match side {
        Side::Reference => "reference.mkv",
        Side::Distorted => "distorted.mkv",
    }
}

/// Rings that move, so that no part of a frame is that of the one before.
fn drawing(
    side: Side,
    Extent {
        size: [width, height],
        frames,
    }: Extent,
    format: &str,
) -> String {
    let density = 20 + side as u32;
    format!(
        "videotestsrc num-buffers={frames} pattern=zone-plate kx2={density} ky2=20 kt=7 foreground-color=0xffff8040 \
         background-color=0xff0040c0 ! video/x-raw,format={format},width={width},height={height},framerate=30/1"
    )
}

impl Clip {
    pub fn all(is_software: bool) -> Vec<Self> {
        let extent = if is_software { FOR_SOFTWARE } else { FOR_A_GPU };
        let drawn = Self {
            name: "raw".into(),
            origin: Origin::Drawn(extent),
        };
        let encoded = RECIPES.iter().map(|recipe| Self {
            name: recipe.name.into(),
            origin: Origin::Encoded(recipe, extent),
        });
        [drawn].into_iter().chain(encoded).collect()
    }

    pub fn of_files(paths: [&Path; 2], bench: &Bench) -> Result<Self> {
        let mut codecs = Vec::new();
        for (side, path) in Side::BOTH.into_iter().zip(paths) {
            let name = || crate::terminal::name_of(path);
            bench.link(path, file_of(side)).with_context(name)?;
            codecs.push(
                Demuxer::open(Source::File(path.into()), None, None)
                    .with_context(name)?
                    .codec(),
            );
        }
        let recipe = RECIPES
            .iter()
            .find(|recipe| codecs.iter().all(|codec| codec == recipe.codec));
        let Some(recipe) = recipe else {
            bail!(
                "both files must be H.264, HEVC, VP9 or AV1, and alike; these are {}",
                codecs.join(" and ")
            )
        };
        Ok(Self {
            name: recipe.name.into(),
            origin: Origin::Files(recipe),
        })
    }

    fn recipe(&self) -> Option<&Recipe> {
        match self.origin {
            Origin::Drawn(_) => None,
            Origin::Encoded(recipe, _) | Origin::Files(recipe) => Some(recipe),
        }
    }

    /// What a decoder has to accept. Raw pictures have none.
    pub fn coded_caps(&self) -> Option<gst::Caps> {
        self.recipe()?.caps.parse().ok()
    }

    /// FFmpeg's name for its codec, if the command would decode it on a GPU.
    pub fn accelerated_codec(&self) -> Option<&str> {
        let recipe = self
            .recipe()
            .filter(|recipe| recipe.format.starts_with("I420"))?;
        Some(recipe.codec)
    }

    /// The start of a pipeline that gives a side's pictures, or its parsed stream.
    pub fn source(&self, side: Side) -> String {
        match self.origin {
            Origin::Drawn(extent) => drawing(side, extent, "NV12"),
            _ => format!("filesrc location={} ! parsebin", file_of(side)),
        }
    }

    pub fn make(&self, bench: &Bench) -> Result<()> {
        let Origin::Encoded(
            Recipe {
                format, encoder, ..
            },
            extent,
        ) = self.origin
        else {
            return Ok(());
        };
        let encode = |side| {
            let pictures = drawing(side, extent, format);
            format!(
                "{pictures} ! {encoder} ! matroskamux ! filesink location={}",
                file_of(side)
            )
        };
        bench.run(&Job::Pipeline(Side::BOTH.map(encode).join(" ")))
    }
}

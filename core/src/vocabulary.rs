//! How errors and warnings name tracks and settings, which each front end spells in its own way.

use std::fmt;
use std::time::Duration;

use crate::backend::BackendKind;
use crate::format::Crop;
use crate::pairing::Pairing;
use crate::{ScoringSize, Side, Track};

/// A front end's words for what errors and warnings refer to.
pub trait Vocabulary {
    /// A track, such as a pad's or a file's name.
    fn track(&self, track: Track) -> String;

    /// A setting with its value, as the user would type it.
    fn setting(&self, setting: &Setting) -> String {
        setting.to_string()
    }
}

/// A setting and a value, in advice or in an explanation. It displays as `name=value`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting {
    /// Which two frames are compared.
    Pairing(Pairing),
    /// Nanoseconds by which the distorted stream is later.
    Offset(i64),
    /// How far pairing by content searches.
    MaxDelay(Duration),
    /// Leading reference frames to ignore.
    ReferenceSkip(u64),
    /// Leading distorted frames to ignore.
    DistortedSkip(u64),
    /// The size to score at.
    Size(ScoringSize),
    /// A side's crop. Without a rectangle, it stands for any.
    Crop(Side, Option<Crop>),
    /// Having a side's own bars found and cropped.
    AutoCrop(Side),
    /// Bringing both sides to one range and matrix.
    MatchColour,
    /// The import policy that forbids host copies.
    ZeroCopy,
    /// The choice of device.
    Device(String),
    /// The choice of back end.
    Backend(BackendKind),
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pairing(pairing) => write!(out, "pairing={}", pairing.name()),
            Self::Offset(nanoseconds) => write!(out, "offset={nanoseconds}"),
            Self::ReferenceSkip(frames) => write!(out, "ref-skip={frames}"),
            Self::DistortedSkip(frames) => write!(out, "dist-skip={frames}"),
            Self::Size(size) => write!(out, "size={size}"),
            Self::MaxDelay(delay) => write!(out, "max-delay={}", delay.as_nanos()),
            Self::Crop(side, Some(crop)) => write!(out, "{}={crop}", crop_name(*side)),
            Self::Crop(side, None) => write!(out, "{}=WxH+X+Y", crop_name(*side)),
            Self::AutoCrop(side) => write!(out, "{}=auto", crop_name(*side)),
            Self::MatchColour => write!(out, "colour=match"),
            Self::ZeroCopy => write!(out, "import=zero-copy"),
            Self::Device(choice) => write!(out, "device={choice}"),
            Self::Backend(kind) => write!(out, "backend={}", kind.name()),
        }
    }
}

fn crop_name(side: Side) -> &'static str {
    match side {
        Side::Reference => "ref-crop",
        Side::Distorted => "dist-crop",
    }
}

/// Both sides' crops, for advice.
pub(crate) fn either_crop(words: &dyn Vocabulary) -> String {
    let [reference, distorted] = Side::BOTH.map(|side| words.setting(&Setting::Crop(side, None)));
    format!("{reference} or {distorted}")
}

/// The words of `Display`.
pub(crate) struct PlainWords;

impl Vocabulary for PlainWords {
    fn track(&self, track: Track) -> String {
        match track {
            Track::Reference => "the reference".into(),
            Track::Distorted(0) => "the distorted stream".into(),
            Track::Distorted(number) => format!("distorted stream {number}"),
        }
    }
}

/// The elements' words, which are also those inside messages and logs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PadNames {
    /// There is a reference.
    #[default]
    Compare,
    /// There is one stream alone.
    Analyze,
}

impl Vocabulary for PadNames {
    fn track(&self, track: Track) -> String {
        match (self, track) {
            (Self::Analyze, _) => "sink".into(),
            (Self::Compare, Track::Reference) => "ref_sink".into(),
            (Self::Compare, Track::Distorted(_)) => "dist_sink".into(),
        }
    }
}

//! How errors and warnings name tracks and settings, which each front end spells in its own way.

use std::fmt;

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
    /// Leading reference frames to ignore.
    ReferenceSkip(u64),
    /// Leading distorted frames to ignore.
    DistortedSkip(u64),
    /// The size to score at.
    Size(ScoringSize),
    /// A side's crop. Without a rectangle, it stands for any.
    Crop(Side, Option<Crop>),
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
            Self::Crop(side, crop) => {
                let name = match side {
                    Side::Reference => "ref-crop",
                    Side::Distorted => "dist-crop",
                };
                match crop {
                    Some(crop) => write!(out, "{name}={crop}"),
                    None => write!(out, "{name}=WxH+X+Y"),
                }
            }
            Self::MatchColour => write!(out, "colour=match"),
            Self::ZeroCopy => write!(out, "import=zero-copy"),
            Self::Device(choice) => write!(out, "device={choice}"),
            Self::Backend(kind) => write!(out, "backend={}", kind.name()),
        }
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

/// The element's words, which are also those inside messages and logs.
pub struct PadNames;

impl Vocabulary for PadNames {
    fn track(&self, track: Track) -> String {
        match track {
            Track::Reference => "ref_sink".into(),
            Track::Distorted(_) => "dist_sink".into(),
        }
    }
}

//! The part of a side's pictures that is scored, and its spelling.

use std::fmt;
use std::str::FromStr;

use crate::Error;
use crate::format::Crop;

/// The part of a side's pictures that is scored. It parses from `none`, `auto` and `WxH+X+Y`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cropping {
    /// All of it.
    #[default]
    None,
    /// All but black bars and padding that the other side lacks.
    Auto,
    /// The same, but only where the two sides differ in size or shape.
    AutoIfSizesDiffer,
    /// This rectangle of the picture as it is shown.
    Fixed(Crop),
}

impl FromStr for Cropping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let fixed = |text: &str| {
            // FFmpeg's `cropdetect` prints W:H:X:Y.
            let numbers = text.split(['x', 'X', '×', '+', ':']);
            let numbers: Option<Vec<u32>> = numbers.map(|part| part.trim().parse().ok()).collect();
            let [width @ (1..), height @ (1..), x, y] = numbers?[..] else {
                return None;
            };
            Some(Self::Fixed(Crop {
                x,
                y,
                width,
                height,
            }))
        };
        match text.trim() {
            "" | "none" => Ok(Self::None),
            "auto" => Ok(Self::Auto),
            other => fixed(other).ok_or_else(|| Error::InvalidCrop(text.into())),
        }
    }
}

impl fmt::Display for Cropping {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => out.write_str("none"),
            Self::Auto | Self::AutoIfSizesDiffer => out.write_str("auto"),
            Self::Fixed(crop) => crop.fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crop_is_read_as_people_write_it() {
        for text in ["320x136+0+22", " 320 × 136 + 0 + 22 ", "320:136:0:22"] {
            assert_eq!(
                text.parse::<Cropping>().unwrap().to_string(),
                "320x136+0+22"
            );
        }
        for text in ["320x136", "0x136+0+0", "320x136+0+-2", "bars", "1x1+1+1+1"] {
            assert!(text.parse::<Cropping>().is_err(), "{text}");
        }
    }
}

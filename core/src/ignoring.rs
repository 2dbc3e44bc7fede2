//! The parts of the picture that count in neither pairing nor scores, and their spelling.

use std::fmt;
use std::str::FromStr;

use crate::format::{Crop, Mask};
use crate::{Error, syntax};

/// The rest of a [`Mask`] is for the overlays that are found.
pub(crate) const MAX_REGIONS: usize = Mask::MAX_RECTANGLES / 2;

/// The parts of the picture that count in neither pairing nor scores. They are painted grey on both sides.
///
/// It parses from `none`, or from entries joined by `|`: up to eight rectangles `WxH+X+Y` of the picture as it is
/// scored, and `auto` for overlays that only one side has. Each number is pixels, or a percentage such as `10%`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ignoring {
    /// Each has a width, a height, an x and a y.
    regions: Vec<[Length; 4]>,
    pub(crate) finds_overlays: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Length {
    Pixels(u32),
    Percent(f64),
}

impl Length {
    fn parse(text: &str) -> Option<Self> {
        match text.trim().strip_suffix('%') {
            Some(number) => number
                .trim()
                .parse()
                .ok()
                .filter(|of| (0.0..=100.0).contains(of))
                .map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Pixels),
        }
    }

    fn of(self, side: u32) -> f64 {
        match self {
            Self::Pixels(pixels) => pixels.into(),
            Self::Percent(percent) => percent * f64::from(side) / 100.0,
        }
    }
}

impl Ignoring {
    /// Each rectangle in a picture of this size, as far as it lies inside. One that lies outside is empty.
    pub(crate) fn rectangles(&self, size: [u32; 2]) -> impl Iterator<Item = Crop> {
        self.regions.iter().map(move |&[width, height, x, y]| {
            let along = |side: u32, start: Length, length: Length| {
                let first = (start.of(side).floor() as u32).min(side);
                let end = ((start.of(side) + length.of(side)).ceil() as u32).min(side);
                (first, end - first)
            };
            let (x, width) = along(size[0], x, width);
            let (y, height) = along(size[1], y, height);
            Crop {
                x,
                y,
                width,
                height,
            }
        })
    }
}

impl FromStr for Ignoring {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let region = |entry: &str| {
            // The same spellings as a crop's.
            let lengths = entry.split(['x', 'X', '×', '+', ':']).map(Length::parse);
            let region: [Length; 4] = lengths.collect::<Option<Vec<_>>>()?.try_into().ok()?;
            region[..2]
                .iter()
                .all(|length| length.of(1) > 0.0)
                .then_some(region)
        };
        let mut ignoring = Self::default();
        for entry in syntax::parts(text, '|') {
            match (entry, region(entry)) {
                ("none", _) => {}
                ("auto", _) => ignoring.finds_overlays = true,
                (_, Some(region)) if ignoring.regions.len() < MAX_REGIONS => {
                    ignoring.regions.push(region)
                }
                _ => return Err(Error::InvalidIgnore(entry.into())),
            }
        }
        Ok(ignoring)
    }
}

impl fmt::Display for Length {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pixels(pixels) => write!(out, "{pixels}"),
            Self::Percent(percent) => write!(out, "{percent}%"),
        }
    }
}

impl fmt::Display for Ignoring {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let regions = self
            .regions
            .iter()
            .map(|[width, height, x, y]| format!("{width}x{height}+{x}+{y}"));
        let entries = Vec::from_iter(regions.chain(self.finds_overlays.then(|| "auto".into())));
        if entries.is_empty() {
            return out.write_str("none");
        }
        out.write_str(&entries.join("|"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rectangles_are_pixels_or_shares_and_end_with_the_picture() {
        let ignoring: Ignoring = " 100 % × 10% + 0 + 90% |auto| 50:20:180:4 |8x8+300+0"
            .parse()
            .unwrap();
        assert_eq!(
            ignoring.to_string(),
            "100%x10%+0+90%|50x20+180+4|8x8+300+0|auto"
        );
        let rectangles = ignoring.rectangles([200, 105]).map(|of| of.to_string());
        assert_eq!(
            Vec::from_iter(rectangles),
            ["200x11+0+94", "20x20+180+4", "0x8+200+0"]
        );
    }

    #[test]
    fn mistakes_are_refused() {
        let too_many = ["1x1+0+0"; MAX_REGIONS + 1].join("|");
        for text in [
            "logo",
            "0x8+0+0",
            "8x8",
            "101%x1+0+0",
            "8x8+0+-1",
            "nan%x1+0+0",
            &too_many,
        ] {
            assert!(text.parse::<Ignoring>().is_err(), "{text}");
        }
    }
}

//! What a broadcaster does to a programme on its way to the air. 8-bit formats only.

use crate::picture::Picture;

#[derive(Clone, Copy, Debug)]
pub enum Overlay {
    /// Half transparent, at the top right.
    Logo,
    /// Its digits change every second.
    Clock,
    /// Text that crawls through the bottom tenth.
    Ticker,
    /// A caption over a quarter of the picture.
    LowerThird,
}

impl Overlay {
    /// Left, top, right and bottom, as shares of the picture.
    fn area(self) -> [f64; 4] {
        match self {
            Self::Logo => [0.82, 0.05, 0.95, 0.18],
            Self::Clock => [0.04, 0.05, 0.22, 0.14],
            Self::Ticker => [0.0, 0.9, 1.0, 1.0],
            Self::LowerThird => [0.08, 0.64, 0.92, 0.935],
        }
    }

    /// `number` is the frame's.
    pub fn over(self, picture: &Picture, number: usize) -> Picture {
        let [left, top, right, bottom] = self.area();
        let step = match self {
            Self::Ticker => 2 * number,
            Self::Clock => 7 * (number / 25),
            Self::Logo | Self::LowerThird => 0,
        };
        Picture::from_fn(picture.geometry, |component, x, y| {
            let plane = &picture.planes[component];
            let across = x as f64 / plane.width as f64;
            let down = y as f64 / plane.height() as f64;
            let is_inside = (left..right).contains(&across) && (top..bottom).contains(&down);
            let is_ink = (((x + step) / 3).pow(2) / 5 + y / 4).is_multiple_of(3);
            match self {
                _ if !is_inside || component > 0 => plane.at(x, y),
                Self::Logo => (plane.at(x, y) + 235) / 2,
                _ if is_ink => 225,
                _ => 35,
            }
        })
    }
}

/// `share` of the way from one picture to the other.
pub fn dissolve(from: &Picture, to: &Picture, share: f64) -> Picture {
    Picture::from_fn(from.geometry, |component, x, y| {
        let [from, to] = [from, to].map(|picture| f64::from(picture.planes[component].at(x, y)));
        (from + share * (to - from)).round() as u16
    })
}

/// Squeezed between black bars, each of this share of the height.
pub fn letterboxed(picture: &Picture, bar: f64) -> Picture {
    Picture::from_fn(picture.geometry, |component, x, y| {
        let plane = &picture.planes[component];
        let height = plane.height() as f64;
        let down = ((y as f64 + 0.5) / height - bar) / (1.0 - 2.0 * bar);
        match component {
            _ if (0.0..1.0).contains(&down) => plane.at(x, (down * height) as usize),
            0 => 16,
            _ => 128,
        }
    })
}

/// Moved right and down by these shares of the picture. The edges repeat.
pub fn shifted(picture: &Picture, right: f64, down: f64) -> Picture {
    picture.map(|plane, x, y| {
        let x = x.saturating_sub((right * plane.width as f64) as usize);
        let y = y.saturating_sub((down * plane.height() as f64) as usize);
        plane.at(x, y).into()
    })
}

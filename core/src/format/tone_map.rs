//! HDR as an sRGB screen can show it. It is for people to look at, and no score depends on it.

use super::matrix::{Matrix, dot};
use super::{DisplayInfo, Primaries, Transfer, hlg, pq};

/// Diffuse white in cd/m², by ITU-R BT.2408.
const WHITE: f64 = 203.0;
/// Up to this share of white, light stays as it is. All that is brighter shares the rest.
const KNEE: f64 = 0.5;

pub struct ToneMap {
    /// For each 16-bit signal, as a share of white.
    light: Vec<f32>,
    to_bt709: Matrix,
}

impl ToneMap {
    /// SDR has none.
    pub fn new(display: DisplayInfo) -> Option<Self> {
        let nits: fn(f32) -> f32 = match display.transfer?.response()? {
            Transfer::Pq => |signal| pq::to_light(signal) * pq::PEAK as f32,
            Transfer::Hlg => {
                |signal| hlg::to_scene(signal).powf(hlg::GAMMA as f32) * hlg::PEAK as f32
            }
            _ => return None,
        };
        let primaries = display.primaries.and_then(|of| of.chromaticities());
        let light = |code: u16| nits(f32::from(code) / f32::from(u16::MAX)) / WHITE as f32;
        Some(Self {
            light: (0..=u16::MAX).map(light).collect(),
            to_bt709: primaries.unwrap_or(Primaries::BT2020).to(Primaries::BT709),
        })
    }

    /// From R′G′B′ in full range. All three are dimmed alike, which keeps the hue.
    pub fn apply(&self, signals: [u16; 3]) -> [u8; 3] {
        let light = signals.map(|code| self.light[usize::from(code)].into());
        let rgb = self.to_bt709.map(|row| dot(row, light).max(0.0));
        let brightest = rgb.into_iter().fold(KNEE, f64::max);
        let excess = brightest - KNEE;
        let shown = KNEE + (1.0 - KNEE) * excess / (excess + 1.0 - KNEE);
        rgb.map(|light| (255.0 * (light * shown / brightest).powf(1.0 / 2.2)).round() as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::ColourTags;

    #[test]
    fn diffuse_white_is_light_and_highlights_stay_apart() {
        let of = |name: &str| {
            ToneMap::new(
                name.parse::<ColourTags>()
                    .unwrap()
                    .over(DisplayInfo::default()),
            )
        };
        assert!(of("bt709").is_none());
        // Both standards' signals for 203 cd/m².
        for (name, white) in [("pq", 0.58), ("hlg", 0.75)] {
            let map = of(name).unwrap();
            let grey = |signal: f64| map.apply([(signal * 65535.0) as u16; 3]);
            assert_eq!((grey(0.0), grey(white)), ([0; 3], [224; 3]), "{name}");
            assert!(grey(white + 0.1) < grey(white + 0.2), "{name}");
        }
    }
}

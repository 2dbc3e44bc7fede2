//! SSIM, on pictures that are first shrunk to the size that it was designed for.

use anyhow::{Result, ensure};

use super::passes::{self, WINDOW, shrunk_side};
use super::terms::TermSums;
use super::{CLIP_DB, ENABLE_DB, ENABLE_LCS, Unit};
use crate::metrics::level::Level;
use crate::metrics::{Extractor, Feature, Metric, OptionSpec, Planner, Sums, Values};

const KEY: &str = "float_ssim";
/// The factor to shrink by. At 0, the one that brings the shorter side nearest to `NOMINAL_SIDE`.
const SCALE: OptionSpec = OptionSpec::integer("scale", 0, 0, 10);
const NOMINAL_SIDE: u32 = 256;

pub(in crate::metrics) static EXTRACTOR: Extractor = Extractor {
    name: KEY,
    options: &[ENABLE_LCS, ENABLE_DB, CLIP_DB, SCALE],
    smallest_side: WINDOW,
    model_inputs: &[(KEY, KEY)],
    needs_chroma: |_| false,
    plan,
};

struct Ssim {
    feature: Feature,
    unit: Unit,
    sums: TermSums,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    // No option changes the keys, so all requests have been joined into one.
    let (feature, format) = (features[0].clone(), planner.format);
    let factor = match feature.number(&SCALE) as u32 {
        0 => ((format.width.min(format.height) + NOMINAL_SIDE / 2) / NOMINAL_SIDE).max(1),
        given => given,
    };
    let mut level = Level::full_size(planner);
    if factor > 1 {
        let (even, odd) = (WINDOW * factor, (WINDOW - 1) * factor + 1);
        ensure!(
            [format.width, format.height]
                .iter()
                .all(|&side| shrunk_side(side, factor) >= WINDOW),
            "{format} is too small for scale={factor}, which needs at least {even}x{even} ({odd} for an odd side)"
        );
        level = passes::average(planner, level, "ssim-average".into(), factor)?;
    }
    let sums = passes::measure(planner, level, "ssim".into(), level.ready)?;
    Ok(Box::new(Ssim {
        unit: Unit::new(&feature, format),
        feature,
        sums,
    }))
}

impl Metric for Ssim {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let terms = self.sums.means(sums);
        values.put(&self.feature, KEY, self.unit.express(terms.ssim.into()));
        if self.feature.flag(&ENABLE_LCS) {
            for (letter, mean) in terms.lettered() {
                values.put(&self.feature, format_args!("{KEY}_{letter}"), mean);
            }
        }
    }
}

//! SSIM, on pictures that are first shrunk to the size that it was designed for.

use super::terms::{Needed, TermSums};
use super::{CLIP_DB, ENABLE_DB, ENABLE_LCS, MAP_ONE, Reporting, WINDOW, shrunk_side};
use crate::metrics::{
    DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale, Metric,
    Needs, OptionSpec, PlanBuilder, Sums, Unit, Values,
};
use crate::refusal::{Checked, require};

const KEY: &str = "float_ssim";
/// The factor to shrink by. At 0, the one that brings the shorter side nearest to `NOMINAL_SIDE`.
const SCALE: OptionSpec = OptionSpec::integer("scale", 0, 0, 10);
const NOMINAL_SIDE: u32 = 256;

pub(in crate::metrics) static DESCRIPTOR: Descriptor = Descriptor {
    name: KEY,
    range: "up to 1",
    purpose: "Structural similarity of luma, as most papers give it",
    options: &[ENABLE_LCS, ENABLE_DB, CLIP_DB, SCALE],
    min_side: WINDOW,
    model_inputs: &[(KEY, KEY)],
    keys: &[
        KeySpec::new(KEY, Direction::Higher, Unit::Ratio).in_decibels_with(ENABLE_DB),
        KeySpec::new("float_ssim_l", Direction::Higher, Unit::Ratio),
        KeySpec::new("float_ssim_c", Direction::Higher, Unit::Ratio),
        KeySpec::new("float_ssim_s", Direction::Higher, Unit::Ratio),
    ],
    needs: |_| Needs::LUMA,
    plan,
};

pub struct Ssim {
    feature: Feature,
    reporting: Reporting,
    /// Above 1, the pictures are first shrunk to the means of squares with this side.
    pub factor: u32,
    pub sums: TermSums,
    /// A cell has its windows' shortfalls from 1, in parts of [`MAP_ONE`].
    pub map: MapSums,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    // No option changes the keys, so all requests have been joined into one.
    let feature = features[0].clone();
    let format = builder.format;
    let factor = match feature.number(&SCALE) as u32 {
        0 => ((format.width.min(format.height) + NOMINAL_SIDE / 2) / NOMINAL_SIDE).max(1),
        given => given,
    };
    let mut size = [format.width, format.height];
    if factor > 1 {
        let even = WINDOW * factor;
        let odd = (WINDOW - 1) * factor + 1;
        size = size.map(|side| shrunk_side(side, factor));
        require!(
            size.iter().all(|&side| side >= WINDOW),
            "{format} is too small for scale={factor}, which needs at least {even}x{even} ({odd} for an odd side)"
        );
    }
    let needed = if feature.flag(&ENABLE_LCS) {
        Needed::All
    } else {
        Needed::Ssim
    };
    let sums = TermSums::new(builder, size, needed);
    let windows = MappedScale {
        margin: WINDOW / 2,
        ..MappedScale::new(size, 1)
    };
    Ok(Metric::Ssim(Ssim {
        map: MapSums::new(builder, &feature, [windows]),
        factor,
        reporting: Reporting::new(&feature, format),
        feature,
        sums,
    }))
}

impl Finalize for Ssim {
    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        let whole = MAP_ONE * self.sums.windows;
        self.map
            .draw(sums, |_, _| |cell: &[u64]| cell[0] as i64 as f64 / whole)
    }

    fn score(&self, sums: &Sums, values: &mut Values) {
        let terms = self.sums.means(sums);
        values.put(
            &self.feature,
            KEY,
            self.reporting.express(terms.ssim.into()),
        );
        if self.feature.flag(&ENABLE_LCS) {
            for (letter, mean) in terms.lettered() {
                values.put(&self.feature, format_args!("{KEY}_{letter}"), mean);
            }
        }
    }
}

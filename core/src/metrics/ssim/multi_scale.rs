//! MS-SSIM: a weighted product of SSIM's terms at five scales.

use super::terms::{Needed, TermSums, Terms};
use super::{CLIP_DB, ENABLE_DB, ENABLE_LCS, Reporting, WINDOW, shrunk_side};
use crate::metrics::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values,
};
use crate::refusal::Checked;

const KEY: &str = "float_ms_ssim";
const SCALES: usize = 5;
/// Each scale's exponent, from Wang, Simoncelli and Bovik (2003).
const EXPONENTS: [f32; SCALES] = [0.0448, 0.2856, 0.3001, 0.2363, 0.1333];

pub(in crate::metrics) static DESCRIPTOR: Descriptor = Descriptor {
    name: KEY,
    range: "up to 1",
    purpose: "Structural similarity at five scales",
    options: &[ENABLE_LCS, ENABLE_DB, CLIP_DB],
    min_side: WINDOW << (SCALES - 1),
    model_inputs: &[(KEY, KEY)],
    keys: &[
        KeySpec::new(KEY, Direction::Higher, Unit::Ratio).in_decibels_with(ENABLE_DB),
        KeySpec::new("float_ms_ssim_l", Direction::Higher, Unit::Ratio),
        KeySpec::new("float_ms_ssim_c", Direction::Higher, Unit::Ratio),
        KeySpec::new("float_ms_ssim_s", Direction::Higher, Unit::Ratio),
    ],
    needs: |_| Needs::LUMA,
    plan,
};

pub struct MsSsim {
    feature: Feature,
    reporting: Reporting,
    /// The picture, and then each halving of it.
    pub scales: [TermSums; SCALES],
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    // No option changes the keys, so all requests have been joined into one.
    let feature = features[0].clone();
    let mut size = [builder.format.width, builder.format.height];
    let scales = std::array::from_fn(|scale| {
        let needed = if scale == SCALES - 1 || feature.flag(&ENABLE_LCS) {
            Needed::All
        } else {
            Needed::ContrastAndStructure
        };
        let sums = TermSums::new(builder, size, needed);
        size = size.map(|side| shrunk_side(side, 2));
        sums
    });
    Ok(Metric::MsSsim(MsSsim {
        reporting: Reporting::new(&feature, builder.format),
        feature,
        scales,
    }))
}

/// A scale's factor in the score. As in libvmaf, it is NaN when the mean structure is negative.
fn weigh(scale: usize, terms: &Terms) -> f64 {
    let raised = |mean: f32| f64::from(mean).powf(EXPONENTS[scale].into());
    let luminance = if scale == SCALES - 1 {
        raised(terms.luminance)
    } else {
        1.0
    };
    luminance * raised(terms.contrast) * raised(terms.structure)
}

impl Finalize for MsSsim {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let scales: [Terms; SCALES] = std::array::from_fn(|scale| self.scales[scale].means(sums));
        let similarity = scales
            .iter()
            .enumerate()
            .map(|(scale, terms)| weigh(scale, terms))
            .product();
        values.put(&self.feature, KEY, self.reporting.express(similarity));
        if self.feature.flag(&ENABLE_LCS) {
            // libvmaf's logs list one term at every scale, and then the next term.
            let lettered = scales.each_ref().map(Terms::lettered);
            for term in 0..lettered[0].len() {
                for (scale, (letter, mean)) in lettered.iter().map(|terms| terms[term]).enumerate()
                {
                    values.put(
                        &self.feature,
                        format_args!("{KEY}_{letter}_scale{scale}"),
                        mean,
                    );
                }
            }
        }
    }
}

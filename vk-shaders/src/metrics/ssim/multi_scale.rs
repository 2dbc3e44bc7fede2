//! MS-SSIM: a weighted product of SSIM's terms at five scales.

use anyhow::Result;

use super::passes::{self, WINDOW};
use super::terms::{TermSums, Terms};
use super::{CLIP_DB, ENABLE_DB, ENABLE_LCS, Unit};
use crate::metrics::level::Level;
use crate::metrics::{Extractor, Feature, Metric, Planner, Sums, Values};

const KEY: &str = "float_ms_ssim";
const SCALES: usize = 5;
/// Each scale's exponent, from Wang, Simoncelli and Bovik (2003).
const EXPONENTS: [f32; SCALES] = [0.0448, 0.2856, 0.3001, 0.2363, 0.1333];

pub(in crate::metrics) static EXTRACTOR: Extractor = Extractor {
    name: KEY,
    options: &[ENABLE_LCS, ENABLE_DB, CLIP_DB],
    smallest_side: WINDOW << (SCALES - 1),
    model_inputs: &[(KEY, KEY)],
    needs_chroma: |_| false,
    plan,
};

struct MsSsim {
    feature: Feature,
    unit: Unit,
    scales: Vec<TermSums>,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    // No option changes the keys, so all requests have been joined into one.
    let feature = features[0].clone();
    let mut levels = vec![Level::full_size(planner)];
    for scale in 1..SCALES {
        levels.push(passes::halve(
            planner,
            levels[scale - 1],
            format!("ms-ssim-halve{scale}"),
        )?);
    }
    // All scales are measured together, since the small ones cannot fill a device on their own.
    let stage = levels[SCALES - 1].ready;
    let measure = |(scale, level): (usize, Level)| {
        passes::measure(planner, level, format!("ms-ssim-scale{scale}"), stage)
    };
    let scales = levels
        .into_iter()
        .enumerate()
        .map(measure)
        .collect::<Result<_>>()?;
    Ok(Box::new(MsSsim {
        unit: Unit::new(&feature, planner.format),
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

impl Metric for MsSsim {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let scales: [Terms; SCALES] = std::array::from_fn(|scale| self.scales[scale].means(sums));
        let similarity = scales
            .iter()
            .enumerate()
            .map(|(scale, terms)| weigh(scale, terms))
            .product();
        values.put(&self.feature, KEY, self.unit.express(similarity));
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

//! How much each band of each scale counts: a curve, with any weights that were given in its place.

use super::BANDS;
use crate::metrics::adm::csf::{Curve, barten, frequencies, watson};
use crate::metrics::adm::geometry::SCALES;
use crate::metrics::{Feature, OptionSpec};

pub(super) const CSF_MODE: OptionSpec =
    OptionSpec::integer("adm_csf_mode", 0, 0, 2).suffixed("csf");

/// The option that replaces one point of a [`Curve`], unless it is negative.
pub(super) const fn given_weight(orientation: usize, scale: usize) -> OptionSpec {
    const NAMES: [[&str; SCALES]; 2] = [
        ["adm_f1s0", "adm_f1s1", "adm_f1s2", "adm_f1s3"],
        ["adm_f2s0", "adm_f2s1", "adm_f2s2", "adm_f2s3"],
    ];
    const SUFFIXES: [[&str; SCALES]; 2] = [
        ["f1s0", "f1s1", "f1s2", "f1s3"],
        ["f2s0", "f2s1", "f2s2", "f2s3"],
    ];
    OptionSpec::number(NAMES[orientation][scale], -1.0, -1.0, 10.0)
        .suffixed(SUFFIXES[orientation][scale])
}

/// The weights of the horizontal, vertical and diagonal bands at each scale.
pub(super) fn weights(feature: &Feature) -> [[f32; BANDS]; SCALES] {
    let curve = match feature.number(&CSF_MODE) as usize {
        0 => watson(feature),
        1 => barten(feature),
        _ => original(feature),
    };
    std::array::from_fn(|scale| {
        [0, 0, 1].map(|orientation| {
            let given = feature.number(&given_weight(orientation, scale));
            if given >= 0.0 {
                given as f32
            } else {
                curve[orientation][scale]
            }
        })
    })
}

/// The curve of the paper that introduced the metric (Li, Zhang, Ma and Ngan).
fn original(feature: &Feature) -> Curve {
    /// Diagonal detail is as hard to see as straight detail of a higher frequency.
    const OBLIQUE_EFFECT: [f64; 2] = [1.0, 0.7];
    const BASE: f64 = 0.31;
    const RISE: f64 = 0.69;
    const DECAY: f64 = 0.29;
    OBLIQUE_EFFECT.map(|effect| {
        frequencies(feature).map(|nominal| {
            let frequency = f64::from((f64::from(nominal) / effect) as f32);
            ((BASE + RISE * frequency) * (-DECAY * frequency).exp()) as f32
        })
    })
}

//! The values that `debug` adds to both forms of VIF.

use crate::metrics::{Feature, OptionSpec, Values};

pub(in crate::metrics) const DEBUG: OptionSpec = OptionSpec::flag("debug", false);
/// What libvmaf reports for a scale that it has skipped.
const SKIPPED: [f64; 2] = [0.0, -1.0];

/// Each scale has the information that the distorted picture keeps, and that the reference has.
pub(in crate::metrics) fn put_terms(
    feature: &Feature,
    prefix: &str,
    scales: &[Option<[f64; 2]>],
    values: &mut Values,
) {
    let [kept, all] = [0, 1].map(|term| {
        scales
            .iter()
            .flatten()
            .map(|terms| terms[term])
            .sum::<f64>()
    });
    values.put(
        feature,
        format_args!("{prefix}vif"),
        if all == 0.0 { 1.0 } else { kept / all },
    );
    values.put(feature, format_args!("{prefix}vif_num"), kept);
    values.put(feature, format_args!("{prefix}vif_den"), all);
    for (scale, information) in scales.iter().enumerate() {
        let [kept, all] = information.unwrap_or(SKIPPED);
        values.put(feature, format_args!("{prefix}vif_num_scale{scale}"), kept);
        values.put(feature, format_args!("{prefix}vif_den_scale{scale}"), all);
    }
}

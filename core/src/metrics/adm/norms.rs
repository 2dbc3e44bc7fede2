//! From each scale's norms to the values that both forms of ADM report.

use super::geometry::SCALES;
use super::{DEBUG, DETAIL_WEIGHT, MIN_VALUE};
use crate::format::FrameFormat;
use crate::metrics::{Feature, Values};

/// Totals below this, for a 1080p picture, count as zero.
const NEGLIGIBLE: f64 = 1e-10;

/// The norms of one scale, added over its bands.
#[derive(Clone, Copy)]
pub(in crate::metrics) struct Norms {
    pub reference: f32,
    pub restored: f32,
    pub added: f32,
}

impl Norms {
    pub const SKIPPED: Self = Self {
        reference: NEGLIGIBLE as f32,
        restored: 0.0,
        added: 0.0,
    };
}

pub(in crate::metrics) struct Totals {
    scales: [Norms; SCALES],
    reference: f64,
    restored: f64,
}

impl Totals {
    pub fn new(scales: [Norms; SCALES], format: FrameFormat) -> Self {
        let negligible = NEGLIGIBLE * format.pixels() as f64 / (1920.0 * 1080.0);
        let total = |part: fn(&Norms) -> f32| {
            let total: f64 = scales.iter().map(|norms| f64::from(part(norms))).sum();
            if total < negligible { 0.0 } else { total }
        };
        Self {
            scales,
            reference: total(|norms| norms.reference),
            restored: total(|norms| norms.restored),
        }
    }

    pub fn adm2(&self) -> f64 {
        if self.reference == 0.0 {
            1.0
        } else {
            self.restored / self.reference
        }
    }

    /// The added detail as a share of the reference's, over the scales that count.
    pub fn aim(&self, counts: impl Fn(usize) -> bool) -> f64 {
        let total = |part: fn(&Norms) -> f32| -> f64 {
            (0..SCALES)
                .filter(|&scale| counts(scale))
                .map(|scale| f64::from(part(&self.scales[scale])))
                .sum()
        };
        if self.reference == 0.0 {
            0.0
        } else {
            total(|norms| norms.added) / total(|norms| norms.reference)
        }
    }

    /// The weighted mean that is usually `adm3`.
    pub fn blend(&self, feature: &Feature, aim: f64) -> f64 {
        let weight = feature.number(&DETAIL_WEIGHT);
        self.adm2() * weight + (1.0 - aim) * (1.0 - weight)
    }

    pub fn put(&self, feature: &Feature, prefix: &str, aim: f64, adm3: f64, values: &mut Values) {
        values.put(feature, format_args!("{prefix}adm2"), self.adm2());
        values.put(feature, format_args!("{prefix}aim"), aim);
        values.put(
            feature,
            format_args!("{prefix}adm3"),
            adm3.max(feature.number(&MIN_VALUE)),
        );
        for (scale, norms) in self.scales.iter().enumerate() {
            let kept = f64::from(norms.restored) / f64::from(norms.reference);
            values.put(feature, format_args!("{prefix}adm_scale{scale}"), kept);
        }
        if !feature.flag(&DEBUG) {
            return;
        }
        values.put(feature, format_args!("{prefix}adm"), self.adm2());
        values.put(feature, format_args!("{prefix}adm_num"), self.restored);
        values.put(feature, format_args!("{prefix}adm_den"), self.reference);
        for (scale, norms) in self.scales.iter().enumerate() {
            values.put(
                feature,
                format_args!("{prefix}adm_num_scale{scale}"),
                norms.restored,
            );
            values.put(
                feature,
                format_args!("{prefix}adm_den_scale{scale}"),
                norms.reference,
            );
        }
    }
}

//! What a log says once the run is over.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Side;
use crate::event::{Adjustment, EndReason, Setup, sentence};
use crate::metrics::aggregate;
use crate::stats::{PERCENTILES, PooledScore, Summary};

pub struct Ending {
    /// For each key, libvmaf's values statistics, unless it had no finite value.
    pub(super) pooled: Vec<(String, Option<[f64; 4]>)>,
    pub(super) aggregates: Vec<(String, f64)>,
    pub(super) fps: f64,
    pub run: RunRecord,
}

/// The JSON log's `vmafcompare` member.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RunRecord {
    /// The number of the format, which rises when a reader of the last format would misread the log. Logs from before it existed read as 0.
    pub format: u32,
    pub version: String,
    pub reason: Option<String>,
    pub complete: bool,
    pub model: Option<String>,
    pub device: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<String>,
    pub ref_import: Option<String>,
    pub dist_import: Option<String>,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub depth: Option<u32>,
    pub ref_unmatched: u64,
    pub dist_unmatched: u64,
    pub skipped: u64,
    pub host_copies: u64,
    /// The keys that were asked for, as against the models' inputs.
    pub requested: Vec<String>,
    /// What the aggregate metrics were computed from. Those of two runs add up.
    pub sums: BTreeMap<String, f64>,
    /// What was done to bring the two sides together: the latest of each kind, for each side.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub adjustments: Vec<AdjustmentRecord>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// For each key that was asked for, by their names in messages.
    pub percentiles: BTreeMap<String, BTreeMap<String, f64>>,
    /// What only the `vmafcompare` command knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<serde_json::Value>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default)]
pub struct AdjustmentRecord {
    pub side: String,
    pub kind: String,
    pub text: String,
}

impl AdjustmentRecord {
    /// `predicate` is the sentence without its subject, which is the side, and its full stop.
    pub fn new(side: Side, kind: &str, predicate: &str) -> Self {
        let name = match side {
            Side::Reference => "reference",
            Side::Distorted => "distorted",
        };
        Self {
            side: name.into(),
            kind: kind.into(),
            text: sentence(side, predicate),
        }
    }
}

impl From<&Adjustment> for AdjustmentRecord {
    fn from(adjustment: &Adjustment) -> Self {
        Self::new(
            adjustment.side(),
            adjustment.kind(),
            &adjustment.predicate(),
        )
    }
}

impl RunRecord {
    pub const FORMAT: u32 = 1;
    /// A live run may last for months.
    const MAX_WARNINGS: usize = 100;

    /// Notes a warning, and returns whether it is new.
    pub fn warn(&mut self, warning: &str) -> bool {
        let is_new = !self.warnings.iter().any(|known| known == warning);
        if is_new && self.warnings.len() < Self::MAX_WARNINGS {
            self.warnings.push(warning.into());
        }
        is_new
    }

    /// Notes an adjustment, in place of an earlier one of its kind.
    pub fn adjust(&mut self, new: AdjustmentRecord) {
        let mut known = self.adjustments.iter_mut();
        match known.find(|old| (&old.side, &old.kind) == (&new.side, &new.kind)) {
            Some(old) => *old = new,
            None => self.adjustments.push(new),
        }
    }

    /// Notes how the run was scored.
    pub fn describe(&mut self, setup: &Setup) {
        let route = |side: Side| Some(setup.deliveries[side].route.name().to_owned());
        self.model = Some(setup.model.clone());
        self.device = Some(setup.device.clone());
        self.backend = Some(setup.backend.name().into());
        self.ref_import = route(Side::Reference);
        self.dist_import = route(Side::Distorted);
        self.width = Some(setup.format.width);
        self.height = Some(setup.format.height);
        self.depth = Some(setup.format.depth);
        // A crop that is gone was a guess.
        self.adjustments.retain(|old| old.kind != "crop");
        for adjustment in &setup.adjustments {
            self.adjust(adjustment.into());
        }
    }
}

impl Ending {
    pub(super) const STATISTICS: [&str; 4] = ["min", "max", "mean", "harmonic_mean"];

    /// `fps` is pairs scored in a second of wall-clock time. `setup` has the record's [description](RunRecord::describe)
    /// and its warnings.
    pub fn new(summary: &Summary, fps: f64, setup: RunRecord) -> Self {
        let pooled = summary.scores.iter().map(|pooled| {
            let values = pooled
                .statistics
                .map(|all| [all.min.value, all.max.value, all.mean, all.harmonic_mean]);
            (pooled.column.key.clone(), values)
        });
        let is_sum = |(key, _): &(String, f64)| aggregate::is_sum(key);
        let (sums, aggregates): (Vec<_>, _) = summary.aggregates.iter().cloned().partition(is_sum);
        let requested = summary
            .scores
            .iter()
            .filter(|pooled| pooled.column.requested);
        let percentiles = |pooled: &PooledScore| {
            let values = PERCENTILES.iter().filter_map(|&(name, percent)| {
                Some((name.to_owned(), pooled.percentile(percent)?))
            });
            let values = values.filter(|(_, value)| value.is_finite());
            (pooled.column.key.clone(), values.collect())
        };
        let run = RunRecord {
            percentiles: requested.clone().map(percentiles).collect(),
            format: RunRecord::FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            reason: summary.reason.map(|reason| reason.name().into()),
            complete: summary.reason == Some(EndReason::Eos),
            ref_unmatched: summary.counts.ref_unmatched,
            dist_unmatched: summary.counts.dist_unmatched,
            skipped: summary.counts.skipped,
            host_copies: summary.counts.host_copies,
            requested: requested.map(|pooled| pooled.column.key.clone()).collect(),
            sums: sums.into_iter().collect(),
            ..setup
        };
        Self {
            pooled: pooled.collect(),
            aggregates,
            fps,
            run,
        }
    }

    /// For a log that lacks some of the run's frames, and so can have none of its statistics.
    pub(super) fn cut_short() -> Self {
        let summary = Summary {
            reason: Some(EndReason::Error),
            ..Summary::default()
        };
        Self::new(&summary, 0.0, RunRecord::default())
    }
}

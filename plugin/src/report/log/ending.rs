//! What a log says once the run is over.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::report::{Reason, RunStats};

pub struct Ending {
    /// For each key, libvmaf's four statistics, unless it had no finite value.
    pub(super) pooled: Vec<(String, Option<[f64; 4]>)>,
    pub(super) aggregates: Vec<(String, f64)>,
    pub(super) fps: f64,
    pub run: RunRecord,
}

/// The JSON log's `vmafcompare` member.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RunRecord {
    /// Rises when a reader of the last format would misread the log. Logs from before it existed read as 0.
    pub format: u32,
    pub version: String,
    pub reason: Option<String>,
    pub complete: bool,
    pub model: Option<String>,
    pub device: Option<String>,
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
    /// What only the `vmafcompare` command knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<serde_json::Value>,
}

impl RunRecord {
    pub const FORMAT: u32 = 1;
}

impl Ending {
    pub(super) const STATISTICS: [&str; 4] = ["min", "max", "mean", "harmonic_mean"];
    /// An aggregate metric's sums come beside it, as `KEY-signal` and `KEY-noise`.
    pub const SUM_SUFFIXES: [&str; 2] = ["-signal", "-noise"];

    pub fn new(tally: &RunStats, fps: f64) -> Self {
        let pooled = tally.pools.iter().map(|(column, pool)| {
            let four = pool
                .statistics()
                .map(|of| [of.min.value, of.max.value, of.mean, of.harmonic_mean]);
            (column.key.clone(), four)
        });
        let is_sum = |(key, _): &(String, f64)| {
            Self::SUM_SUFFIXES
                .iter()
                .any(|suffix| key.ends_with(suffix))
        };
        let (sums, aggregates): (Vec<_>, _) = tally.aggregates.iter().cloned().partition(is_sum);
        let conditions = tally.conditions.as_ref();
        let import =
            |side: usize| conditions.map(|known| known.deliveries[side].route.name().to_owned());
        let requested = tally.pools.iter().filter(|(column, _)| column.requested);
        let run = RunRecord {
            format: RunRecord::FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            reason: tally.reason.map(|reason| reason.name().into()),
            complete: tally.reason == Some(Reason::Eos),
            model: conditions.map(|known| known.model.clone()),
            device: conditions.map(|known| known.device.clone()),
            ref_import: import(0),
            dist_import: import(1),
            width: conditions.map(|known| known.shape.width),
            height: conditions.map(|known| known.shape.height),
            depth: conditions.map(|known| known.shape.depth),
            ref_unmatched: tally.counts.ref_unmatched,
            dist_unmatched: tally.counts.dist_unmatched,
            skipped: tally.counts.skipped,
            host_copies: tally.counts.host_copies,
            requested: requested.map(|(column, _)| column.key.clone()).collect(),
            sums: sums.into_iter().collect(),
            command: None,
        };
        Self {
            pooled: pooled.collect(),
            aggregates,
            fps,
            run,
        }
    }
}

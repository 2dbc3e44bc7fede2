//! `--baseline` and `--max-drop`: thresholds that come of an earlier run's log.

use anyhow::{Context, Result, ensure};
use vmafcompare::{Direction, EndReason};
use vmafcompare_core::event::Message;
use vmafcompare_core::stats::RunStats;

use super::threshold::Limit;
use super::{CommandRecord, shown_columns};
use crate::args::{MaxDrop, Outputs};
use crate::merge::Chunk;
use crate::terminal::name_of;

pub struct Baseline {
    pub limits: Vec<Limit>,
    log: Chunk,
}

impl Baseline {
    pub fn of(outputs: &Outputs) -> Result<Option<Self>> {
        let read = |path| {
            let read = Chunk::open(path).and_then(|log| Self::new(log, &outputs.max_drop));
            read.with_context(|| format!("the baseline {}", name_of(path)))
        };
        outputs.baseline.as_deref().map(read).transpose()
    }

    fn new(log: Chunk, drops: &[MaxDrop]) -> Result<Self> {
        let columns = log.columns();
        let mut stats = RunStats::default();
        stats.set_columns(&columns);
        log.for_each_pair(&log.keys, |pair, scores| {
            stats.add(scores, pair.times.running_time);
            Ok(())
        })?;
        let statistics = Message::summary(&stats.summary(Some(EndReason::Eos)));
        let shown = shown_columns(&columns, log.run.model.as_deref().unwrap_or_default());
        let main = &columns[*shown.first().context("it has no scores")?].key;
        let limit = |drop: &MaxDrop| {
            let field = drop.field.as_ref().unwrap_or(main);
            let value = statistics.number(field).filter(|value| value.is_finite());
            let value = value.with_context(|| format!("it has no {field:?}"))?;
            let owners = columns.iter().filter(|of| field.starts_with(&of.key));
            let owner = owners
                .max_by_key(|of| of.key.len())
                .filter(|_| !field.ends_with("-stddev"));
            let better = owner.map_or(Direction::Neither, |of| of.better);
            ensure!(
                better != Direction::Neither,
                "neither more nor less {field} is better, so it cannot drop"
            );
            let is_floor = better == Direction::Higher;
            Ok(Limit {
                field: field.clone(),
                limit: if is_floor {
                    value - drop.amount
                } else {
                    value + drop.amount
                },
                is_floor,
                baseline: Some(value),
            })
        };
        Ok(Self {
            limits: drops.iter().map(limit).collect::<Result<_>>()?,
            log,
        })
    }

    /// How a run differs from the baseline's in more than its encode.
    pub fn doubts(&self, frames: u64, run: &CommandRecord) -> Vec<String> {
        let mut doubts = Vec::new();
        if frames != self.log.frames && run.problem.is_none() {
            doubts.push(format!(
                "the baseline has {} frames, and this run {frames}",
                self.log.frames
            ));
        }
        let Some(theirs) = &self.log.command else {
            return doubts;
        };
        if theirs
            .reference
            .bytes
            .zip(run.reference.bytes)
            .is_some_and(|(one, other)| one != other)
        {
            doubts.push(format!(
                "the baseline had another reference, {}",
                theirs.reference.name
            ));
        }
        let flags = std::collections::BTreeSet::from_iter(
            theirs.settings.keys().chain(run.settings.keys()),
        );
        let differs = |flag: &&String| {
            *flag != "features" && theirs.settings.get(*flag) != run.settings.get(*flag)
        };
        let others = flags.into_iter().filter(differs);
        doubts.extend(others.map(|flag| format!("the baseline was scored with another --{flag}")));
        doubts
    }
}

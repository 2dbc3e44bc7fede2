//! Turns the device's sums into feature values.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::{Pair, Plan, Profile};
use crate::metrics::{Sums, Values, apsnr};

/// The pairs that one plan has scored.
struct Stretch {
    plan: Arc<Plan>,
    /// The reference frames that the next pairs may read, in rising order, and their sums one after another.
    references: Vec<u64>,
    reference_sums: Vec<u64>,
    pairs: u64,
    totals: Vec<u128>,
}

type Aggregates = Vec<(String, f64)>;

#[derive(Default)]
pub struct Scoreboard {
    pub profile: Profile,
    current: Option<Stretch>,
    earlier: Aggregates,
}

impl Scoreboard {
    /// `sums` has those of each pair, and then those of each reference frame in `measured`.
    pub(super) fn score(
        &mut self,
        plan: &Arc<Plan>,
        pairs: &[Pair],
        measured: &[u64],
        sums: &[u64],
    ) -> Result<Vec<f64>> {
        let length = plan.schedule.sums_per_job;
        if let Some(over) = self
            .current
            .take_if(|stretch| !Arc::ptr_eq(&stretch.plan, plan))
        {
            self.earlier = join(std::mem::take(&mut self.earlier), over.aggregates());
        }
        let fresh = || Stretch {
            plan: plan.clone(),
            references: Vec::new(),
            reference_sums: Vec::new(),
            pairs: 0,
            totals: vec![0; length],
        };
        let stretch = self.current.get_or_insert_with(fresh);
        let (pair_sums, reference_sums) = sums.split_at(pairs.len() * length);
        let first_needed = pairs.first().map_or(0, |pair| pair.measured(plan).start);
        let old = stretch
            .references
            .partition_point(|&index| index < first_needed);
        stretch.references.drain(..old);
        stretch.reference_sums.drain(..old * length);
        stretch.references.extend(measured);
        stretch.reference_sums.extend(reference_sums);
        let mut values = Vec::with_capacity(pairs.len() * plan.keys.len());
        pairs
            .iter()
            .zip(pair_sums.chunks(length))
            .try_for_each(|(pair, sums)| stretch.score(pair, sums, &mut values))?;
        Ok(values)
    }

    /// Values of the run as a whole, such as APSNR, over the pairs so far.
    pub fn aggregates(&self) -> Vec<(String, f64)> {
        join(
            self.earlier.clone(),
            self.current
                .as_ref()
                .map(Stretch::aggregates)
                .unwrap_or_default(),
        )
    }
}

impl Stretch {
    fn score(&mut self, pair: &Pair, sums: &[u64], values: &mut Vec<f64>) -> Result<()> {
        let measured = pair.measured(&self.plan);
        let looked_too_far = Cell::new(false);
        let reference = |index: u64| {
            looked_too_far.set(looked_too_far.get() || index < measured.start);
            let position = self
                .references
                .binary_search(&index)
                .ok()
                .filter(|_| index < measured.end)?;
            Some(&self.reference_sums[position * sums.len()..][..sums.len()])
        };
        let all = Sums {
            pair: sums,
            reference_index: pair.reference_index,
            reference: &reference,
        };
        for metric in &self.plan.metrics {
            metric.score(&all, &mut Values::Plain(values));
        }
        ensure!(
            !looked_too_far.get(),
            "internal error: a metric looks further back than it declared"
        );
        self.pairs += 1;
        for (total, &sum) in self.totals.iter_mut().zip(sums) {
            *total += u128::from(sum);
        }
        Ok(())
    }

    fn aggregates(&self) -> Aggregates {
        self.plan.aggregates(&self.totals, self.pairs)
    }
}

/// Joins the aggregates of two parts of a run. Each is a ratio in decibels, followed by the two sums that it is of.
fn join(mut whole: Aggregates, later: Aggregates) -> Aggregates {
    if whole.is_empty() {
        return later;
    }
    for ([ratio, signal, noise], [_, more_signal, more_noise]) in
        whole.as_chunks_mut().0.iter_mut().zip(later.as_chunks().0)
    {
        signal.1 += more_signal.1;
        noise.1 += more_noise.1;
        ratio.1 = apsnr(signal.1, noise.1);
    }
    whole
}

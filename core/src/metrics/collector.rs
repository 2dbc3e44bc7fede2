//! Turns a back end's sums into feature values.

use std::cell::Cell;
use std::sync::Arc;

use super::aggregate::join;
use super::{MetricError, Plan, Sums, Values};
use crate::backend::{BatchSums, PairJob};

/// The pairs that one plan has scored.
struct Segment {
    plan: Arc<Plan>,
    /// The reference frames that the next pairs may read, in rising order, and their sums one after another.
    references: Vec<u64>,
    reference_sums: Vec<u64>,
    pairs: u64,
    totals: Vec<u128>,
}

type Aggregates = Vec<(String, f64)>;

/// Gets all the batches of one track, in order.
#[derive(Default)]
pub struct FeatureCollector {
    current: Option<Segment>,
    earlier: Aggregates,
}

impl FeatureCollector {
    /// Returns a value for each of the plan's keys, pair by pair.
    pub fn collect(&mut self, batch: &BatchSums) -> Result<Vec<f64>, MetricError> {
        let plan = &batch.jobs.plan;
        let pairs = &batch.jobs.pairs;
        let measured = &batch.jobs.references;
        let length = plan.sums_per_job;
        if let Some(over) = self
            .current
            .take_if(|segment| !Arc::ptr_eq(&segment.plan, plan))
        {
            self.earlier = join(std::mem::take(&mut self.earlier), over.aggregates());
        }
        let fresh = || Segment {
            plan: plan.clone(),
            references: Vec::new(),
            reference_sums: Vec::new(),
            pairs: 0,
            // Maps can make the sums many.
            totals: vec![0; if plan.has_aggregates() { length } else { 0 }],
        };
        let segment = self.current.get_or_insert_with(fresh);
        let (pair_sums, reference_sums) = batch.sums.split_at(pairs.len() * length);
        let first_needed = pairs.first().map_or(0, |pair| pair.measured.start);
        let old = segment
            .references
            .partition_point(|&index| index < first_needed);
        segment.references.drain(..old);
        segment.reference_sums.drain(..old * length);
        // An executor that replaces a lost one measures its first frames again.
        if let Some(first) = measured.first() {
            let kept = segment
                .references
                .partition_point(|&index| index < first.index);
            segment.references.truncate(kept);
            segment.reference_sums.truncate(kept * length);
        }
        segment
            .references
            .extend(measured.iter().map(|job| job.index));
        segment.reference_sums.extend(reference_sums);
        let mut values = Vec::with_capacity(pairs.len() * plan.keys.len());
        for (pair, sums) in pairs.iter().zip(pair_sums.chunks(length)) {
            segment.score(pair, sums, &mut values)?;
        }
        Ok(values)
    }

    /// Values of the run as a whole, such as APSNR, over the pairs so far.
    pub fn aggregates(&self) -> Vec<(String, f64)> {
        join(
            self.earlier.clone(),
            self.current
                .as_ref()
                .map(Segment::aggregates)
                .unwrap_or_default(),
        )
    }
}

impl Segment {
    fn score(
        &mut self,
        pair: &PairJob,
        sums: &[u64],
        values: &mut Vec<f64>,
    ) -> Result<(), MetricError> {
        let measured = &pair.measured;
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
        self.plan.score(&all, &mut Values::Plain(values));
        if looked_too_far.get() {
            return Err(MetricError::OutsideWindow);
        }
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

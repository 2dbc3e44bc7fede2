//! Turns the device's sums into feature values, once the frames that they look ahead to are in.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Plan, Profile};
use crate::metrics::{Sums, Values};

/// How many earlier reference frames' sums a metric may ask for.
const REMEMBERED_REFERENCES: u64 = 2;

struct Waiting<T> {
    tag: T,
    reference_index: u64,
    sums: Vec<u64>,
}

pub struct Scoreboard<T> {
    pub profile: Profile,
    plan: Arc<Plan>,
    pairs: VecDeque<Waiting<T>>,
    references: VecDeque<Vec<u64>>,
    /// The index of the first of `references`.
    forgotten: u64,
    ended: bool,
    scored: u64,
    totals: Vec<u128>,
}

impl Plan {
    /// The last reference frame that the scores of reference frame `index` depend on.
    pub fn last_reference_needed(&self, index: u64) -> u64 {
        self.metrics.iter().map(|metric| metric.last_reference_needed(index)).max().unwrap_or(index)
    }
}

impl<T> Scoreboard<T> {
    pub fn new(plan: &Arc<Plan>) -> Self {
        Self {
            profile: Profile::default(),
            plan: plan.clone(),
            pairs: VecDeque::new(),
            references: VecDeque::new(),
            forgotten: 0,
            ended: false,
            scored: 0,
            totals: vec![0; plan.schedule.sums_per_job],
        }
    }

    pub(super) fn add_pair(&mut self, tag: T, reference_index: u64, sums: Vec<u64>) {
        self.pairs.push_back(Waiting { tag, reference_index, sums });
    }

    pub(super) fn add_reference(&mut self, sums: Vec<u64>) {
        self.references.push_back(sums);
    }

    /// No more reference frames will come, so the last pairs stop waiting for them.
    pub fn end(&mut self) {
        self.ended = true;
    }

    /// The next pair, if it is ready, with a value for each of the plan's keys.
    pub fn pop(&mut self) -> Option<(T, Vec<f64>)> {
        let index = self.pairs.front()?.reference_index;
        let needed = if self.ended { index } else { self.plan.last_reference_needed(index) };
        if needed >= self.forgotten + self.references.len() as u64 {
            return None;
        }
        let pair = self.pairs.pop_front()?;
        while self.forgotten + REMEMBERED_REFERENCES < index {
            self.references.pop_front();
            self.forgotten += 1;
        }
        let reference =
            |index: u64| self.references.get(index.checked_sub(self.forgotten)? as usize).map(Vec::as_slice);
        let sums = Sums { pair: &pair.sums, reference_index: index, reference: &reference };
        let mut values = Vec::with_capacity(self.plan.keys.len());
        for metric in &self.plan.metrics {
            metric.score(&sums, &mut Values::Plain(&mut values));
        }
        self.scored += 1;
        for (total, &sum) in self.totals.iter_mut().zip(&pair.sums) {
            *total += u128::from(sum);
        }
        Some((pair.tag, values))
    }

    /// Values of the run as a whole, such as APSNR, over the pairs popped so far.
    pub fn aggregates(&self) -> Vec<(String, f64)> {
        let mut values = Vec::new();
        for metric in self.plan.metrics.iter().filter(|_| self.scored > 0) {
            metric.aggregate(&self.totals, self.scored, &mut Values::Named(&mut values));
        }
        values.into_iter().map(|value| (value.key, value.value)).collect()
    }
}

//! What a batch must measure: a job for each pair, and one for each reference frame that no earlier batch measured.

use std::ops::Range;
use std::sync::Arc;

use super::{BackendError, Pair, StoredFrame};
use crate::format::Filter;
use crate::metrics::{FrameWindow, Plan};

/// Follows one track's batches under one plan.
pub struct JobPlanner {
    plan: Arc<Plan>,
    filter: Filter,
    progress: Progress,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The reference frame of the latest pair.
    latest: u64,
    /// The first reference frame that has not been measured.
    unmeasured: u64,
}

/// A batch's jobs: those of its pairs, and then those of its reference frames.
pub struct JobList {
    pub(crate) plan: Arc<Plan>,
    pub(crate) pairs: Vec<PairJob>,
    pub(crate) references: Vec<ReferenceJob>,
    progress: Progress,
}

pub(crate) struct PairJob {
    pub reference_index: u64,
    /// The reference frames whose sums its scores read.
    pub measured: Range<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReferenceJob {
    /// The frame's position in its stream.
    pub index: u64,
    /// The position in the batch of a pair that holds this frame, and the earlier ones that it is compared with.
    pub pair: usize,
}

impl ReferenceJob {
    /// The frame and the two before it, from the pair at [`Self::pair`]. The frame itself stands in for those
    /// before the start of its stream, and for those that no metric reads.
    pub fn frames(self, pair: &Pair, window: FrameWindow) -> [&StoredFrame; 3] {
        [0, 1, 2].map(|frames_back| {
            let earlier = self
                .index
                .checked_sub(frames_back)
                .filter(|_| frames_back <= window.frames_back());
            pair.reference(window, earlier.unwrap_or(self.index))
                .expect("a job is listed only for a pair that holds its frames")
        })
    }
}

/// A batch's raw sums, for a [`FeatureCollector`](crate::metrics::FeatureCollector). It holds no frame and no device.
pub struct BatchSums {
    pub(crate) jobs: JobList,
    pub(crate) sums: Vec<u64>,
}

impl JobPlanner {
    /// `filter` is the one that frames of other formats are scaled with.
    pub fn new(plan: &Arc<Plan>, filter: Filter) -> Self {
        Self {
            plan: plan.clone(),
            filter,
            progress: Progress::default(),
        }
    }

    /// Lists the jobs of the next batch, or refuses pairs that the plan cannot score.
    pub fn list(&self, pairs: &[Pair]) -> Result<JobList, BackendError> {
        let window = self.plan.window;
        let mut jobs = JobList {
            plan: self.plan.clone(),
            pairs: Vec::with_capacity(pairs.len()),
            references: Vec::with_capacity(pairs.len() + window.max_measured()),
            progress: self.progress,
        };
        let progress = &mut jobs.progress;
        for (position, pair) in pairs.iter().enumerate() {
            pair.check(&self.plan, self.filter)?;
            let reference_index = pair.reference_index;
            // The sums of earlier reference frames are not kept.
            if window.frames_back() > 0 && reference_index < progress.latest {
                return Err(BackendError::Refused(format!(
                    "a pair of reference frame {reference_index} comes after one of frame {}",
                    progress.latest
                )));
            }
            progress.latest = reference_index;

            let first_held = window.references_needed(reference_index).start;
            let mut measured = window.references_measured(reference_index);
            measured.end = measured
                .end
                .min(first_held.saturating_add(pair.references.len() as u64));
            for index in measured.start.max(progress.unmeasured)..measured.end {
                jobs.references.push(ReferenceJob {
                    index,
                    pair: position,
                });
                progress.unmeasured = index + 1;
            }
            jobs.pairs.push(PairJob {
                reference_index,
                measured,
            });
        }
        Ok(jobs)
    }

    /// Notes that `jobs` have been submitted, so that later batches do not repeat them.
    pub fn advance(&mut self, jobs: &JobList) {
        self.progress = jobs.progress;
    }
}

impl BatchSums {
    /// The sums of each pair in turn.
    pub fn of_pairs(&self) -> std::slice::Chunks<'_, u64> {
        let length = self.jobs.plan.sums_per_job;
        self.sums[..self.jobs.pairs.len() * length].chunks(length)
    }

    /// The sums of each job in turn.
    pub fn raw(&self) -> &[u64] {
        &self.sums
    }
}

impl JobList {
    pub fn references(&self) -> &[ReferenceJob] {
        &self.references
    }

    /// `sums` has those of each job in turn.
    ///
    /// # Panics
    /// If it has more or fewer.
    pub fn with_sums(self, sums: Vec<u64>) -> BatchSums {
        let job_count = self.pairs.len() + self.references.len();
        assert_eq!(sums.len(), job_count * self.plan.sums_per_job);
        BatchSums { jobs: self, sums }
    }
}

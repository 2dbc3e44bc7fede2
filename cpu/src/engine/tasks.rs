//! A batch's tasks, and waiting for their results.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use rustix::time::{ClockId, clock_gettime};
use vmafcompare_core::backend::{BackendError, Batch, BatchOutput, JobList, Pending, Profile};
use vmafcompare_core::format::Fingerprint;

use super::threads::Threads;

/// What a task adds to its batch.
pub(super) enum Contribution {
    None,
    Fingerprint {
        position: usize,
        fingerprint: Box<Fingerprint>,
    },
    Sums {
        job: usize,
        sums: Vec<u64>,
    },
}

#[derive(Default)]
struct Results {
    unfinished: usize,
    fingerprints: Vec<Fingerprint>,
    sums: Vec<u64>,
    laps: Vec<(Arc<str>, Duration)>,
    failure: Option<BackendError>,
}

#[derive(Default)]
struct Shared {
    results: Mutex<Results>,
    finished: Condvar,
}

pub(super) struct InFlight {
    shared: Arc<Shared>,
    threads: Threads,
    profiling: bool,
    jobs: Option<JobList>,
    /// Its frames keep their places in the store until the tasks have ended.
    _batch: Batch,
}

impl InFlight {
    pub fn new(
        threads: Threads,
        profiling: bool,
        batch: Batch,
        jobs: Option<JobList>,
        sum_count: usize,
    ) -> Self {
        let results = Results {
            fingerprints: vec![Fingerprint([0; Fingerprint::CELLS]); batch.ingests.len()],
            sums: vec![0; sum_count],
            ..Results::default()
        };
        let shared = Shared {
            results: Mutex::new(results),
            finished: Condvar::new(),
        };
        Self {
            shared: Arc::new(shared),
            threads,
            profiling,
            jobs,
            _batch: batch,
        }
    }

    pub fn spawn(&self, name: &Arc<str>, task: impl FnOnce() -> Contribution + Send + 'static) {
        self.shared.results.lock().unfinished += 1;
        let shared = self.shared.clone();
        let name = name.clone();
        let profiling = self.profiling;
        self.threads.spawn(move || {
            let start = profiling.then(thread_time);
            let outcome = catch_unwind(AssertUnwindSafe(task));
            let lap = start.map(|start| thread_time() - start);
            let mut results = shared.results.lock();
            match outcome {
                Ok(contribution) => results.add(contribution),
                Err(_) => {
                    let cause = format!("internal error: the CPU's {name} pass failed");
                    results.failure = Some(BackendError::Device(cause));
                }
            }
            results.laps.extend(lap.map(|lap| (name, lap)));
            results.unfinished -= 1;
            if results.unfinished == 0 {
                shared.finished.notify_all();
            }
        });
    }

    fn take_results(&self) -> Results {
        let mut results = self.shared.results.lock();
        let finished = &self.shared.finished;
        finished.wait_while(&mut results, |results| results.unfinished > 0);
        std::mem::take(&mut results)
    }
}

impl Results {
    fn add(&mut self, contribution: Contribution) {
        match contribution {
            Contribution::None => {}
            Contribution::Fingerprint {
                position,
                fingerprint,
            } => self.fingerprints[position] = *fingerprint,
            Contribution::Sums { job, sums } => {
                for (total, sum) in self.sums[job * sums.len()..].iter_mut().zip(&sums) {
                    // Some sums are signed.
                    *total = total.wrapping_add(*sum);
                }
            }
        }
    }
}

impl Pending for InFlight {
    fn wait(mut self: Box<Self>, profile: &mut Profile) -> Result<BatchOutput, BackendError> {
        let results = self.take_results();
        if let Some(failure) = results.failure {
            return Err(failure);
        }
        profile.add_batch(results.laps, 0);
        Ok(BatchOutput {
            fingerprints: results.fingerprints,
            sums: self.jobs.take().map(|jobs| jobs.with_sums(results.sums)),
        })
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.take_results();
    }
}

/// Unlike the wall clock, this leaves out the time for which other threads had the core.
fn thread_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

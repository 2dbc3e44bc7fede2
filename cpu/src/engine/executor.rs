//! From a batch to its tasks.

use std::collections::BTreeMap;
use std::sync::Arc;

use vmafcompare_core::backend::{
    BackendError, Batch, BatchCosts, Executor, JobList, JobPlanner, Pair, Pending, Reading,
    StoredFrame,
};
use vmafcompare_core::format::{Colour, Filter, ProjectionProfiles};
use vmafcompare_core::metrics::Plan;
use vmafcompare_core::{PerSide, Side};

use super::inputs::{Converted, Converter, Input};
use super::store::Slot;
use super::tasks::{Contribution, InFlight};
use super::threads::Threads;
use crate::frame::{Frame, fingerprint, profiles};
use crate::metrics::{self, EarlierPair, Kernel, PairJob, Pass, ReferenceJob};
use crate::scratch::Scratch;
use crate::simd::InstructionSet;

/// A thread gets several small pairs in a batch, up to these, so that waking it costs little beside them.
const BATCH_PIXELS: u64 = 640 * 360;
const MAX_PAIRS_PER_THREAD: u64 = 4;
/// With a thread's working memory, this stays under 32 MiB at 1080p.
const FRAME_MEMORY_PER_THREAD: u64 = 20 << 20;

pub(crate) struct CpuExecutor {
    set: InstructionSet,
    threads: Threads,
    filter: Filter,
    profiling: bool,
    converter: Converter,
    tracks: BTreeMap<usize, Track>,
}

struct Track {
    plan: Arc<Plan>,
    passes: Vec<Arc<Pass>>,
    job_planner: JobPlanner,
}

/// The frames of one job.
#[expect(clippy::large_enum_variant, reason = "each is alone in its allocation")]
enum JobInputs {
    Pair {
        frames: PerSide<Input>,
        last: PerSide<Input>,
        colour_frames: PerSide<Input>,
        colours: PerSide<Colour>,
        earlier: Vec<EarlierPair<Input>>,
        is_full_range: bool,
    },
    /// The frame and the two before it.
    Reference([Input; 3]),
}

/// What a batch's pairs are scored with.
struct Scoring {
    list: JobList,
    jobs: Vec<Arc<JobInputs>>,
    unconverted: Vec<Arc<Converted>>,
}

impl Executor for CpuExecutor {
    fn load(&mut self, track: usize, plan: &Arc<Plan>) -> Result<BatchCosts, BackendError> {
        let passes = metrics::passes(self.set, plan);
        log::debug!(
            "track {track} has {} passes at {}",
            passes.len(),
            plan.format
        );
        let loaded = Track {
            plan: plan.clone(),
            passes: passes.into_iter().map(Arc::new).collect(),
            job_planner: JobPlanner::new(plan, self.filter),
        };
        self.tracks.insert(track, loaded);
        let threads = self.threads.count();
        let pairs_per_thread = (BATCH_PIXELS / plan.format.pixels()).clamp(1, MAX_PAIRS_PER_THREAD);
        Ok(BatchCosts {
            time_limit: None,
            best_batch_size: threads * pairs_per_thread as usize,
            // Two batches are in flight, so each thread still has a pair.
            min_efficient_batch_size: threads.div_ceil(2),
            memory_budget: threads as u64 * FRAME_MEMORY_PER_THREAD,
            scratch_bytes: 0,
        })
    }

    /// Working memory belongs to the threads, and not to a batch.
    fn reserve(&mut self, _track: usize, _batch_size: usize) -> Result<(), BackendError> {
        Ok(())
    }

    fn submit(&mut self, batch: Batch) -> Result<Box<dyn Pending>, BackendError> {
        let ingested = ingest(&batch)?;
        let Some(scoring) = self.list_jobs(&batch)? else {
            let in_flight = InFlight::new(self.threads.clone(), self.profiling, batch, None, 0);
            self.spawn_fingerprints(&in_flight, ingested);
            return Ok(Box::new(in_flight));
        };
        let track = self
            .tracks
            .get_mut(&batch.track)
            .expect("its jobs were listed");
        track.job_planner.advance(&scoring.list);
        let sums_per_job = track.plan.sums_per_job;
        let in_flight = InFlight::new(
            self.threads.clone(),
            self.profiling,
            batch,
            Some(scoring.list),
            scoring.jobs.len() * sums_per_job,
        );
        let resample = "resample".into();
        for converted in scoring.unconverted {
            in_flight.spawn(&resample, move || {
                converted.frame();
                Contribution::None
            });
        }
        for pass in &track.passes {
            let jobs = scoring.jobs.iter().enumerate();
            for (job, inputs) in jobs.filter(|(_, inputs)| inputs.suits(pass)) {
                let inputs = inputs.clone();
                let task_pass = pass.clone();
                in_flight.spawn(&pass.name, move || {
                    let mut sums = vec![0; sums_per_job];
                    inputs.run(&task_pass, &mut sums);
                    Contribution::Sums { job, sums }
                });
            }
        }
        self.spawn_fingerprints(&in_flight, ingested);
        Ok(Box::new(in_flight))
    }

    fn profiles(&mut self, frame: &StoredFrame) -> Result<ProjectionProfiles, BackendError> {
        Ok(profiles(Slot::of(frame)?.ingested()?))
    }
}

impl CpuExecutor {
    pub fn new(set: InstructionSet, threads: Threads, filter: Filter, profiling: bool) -> Self {
        Self {
            set,
            threads,
            filter,
            profiling,
            converter: Converter::new(set),
            tracks: BTreeMap::new(),
        }
    }

    fn spawn_fingerprints(&self, in_flight: &InFlight, frames: Vec<Arc<Frame>>) {
        let name = "fingerprint".into();
        let set = self.set;
        for (position, frame) in frames.into_iter().enumerate() {
            in_flight.spawn(&name, move || {
                let cells = Scratch::with(|scratch| fingerprint(set, frame.luma(), scratch));
                Contribution::Fingerprint {
                    position,
                    fingerprint: Box::new(cells),
                }
            });
        }
    }

    /// Returns nothing for a batch that only ingests.
    fn list_jobs(&mut self, batch: &Batch) -> Result<Option<Scoring>, BackendError> {
        if batch.pairs.is_empty() {
            return Ok(None);
        }
        let unplanned = || BackendError::Refused("there are pairs, but no plan".into());
        let track = self.tracks.get(&batch.track).ok_or_else(unplanned)?;
        let plan = &track.plan;
        let list = track.job_planner.list(&batch.pairs)?;
        let mut unconverted = Vec::new();
        let mut input = |pair: &Pair, side: Side, frame: &StoredFrame, reading| {
            let conversion =
                pair.mapping
                    .conversion(side, frame.format(), reading, plan, self.filter);
            self.converter.input(frame, conversion, &mut unconverted)
        };
        let mut jobs = Vec::new();
        for pair in &batch.pairs {
            let mut both = |frames: PerSide<&StoredFrame>, reading| -> Result<_, BackendError> {
                Ok(PerSide {
                    reference: input(pair, Side::Reference, frames.reference, reading)?,
                    distorted: input(pair, Side::Distorted, frames.distorted, reading)?,
                })
            };
            let mut earlier = Vec::new();
            for frames in &pair.earlier {
                earlier.push(EarlierPair {
                    reference: both(frames.as_ref(), Reading::Samples)?.reference,
                    colour_frames: both(frames.as_ref(), Reading::Colour)?,
                });
            }
            let own = pair.own_frames(plan.window);
            jobs.push(Arc::new(JobInputs::Pair {
                frames: both(own, Reading::Samples)?,
                last: both(pair.last_frames(plan.window), Reading::Samples)?,
                colour_frames: both(own, Reading::Colour)?,
                colours: pair.mapping.sides.map(|side| side.colour),
                earlier,
                is_full_range: pair.mapping.sides.distorted.is_full_range,
            }));
        }
        for job in list.references() {
            let pair = &batch.pairs[job.pair];
            let [frame, one_back, two_back] = job
                .frames(pair, plan.window)
                .map(|frame| input(pair, Side::Reference, frame, Reading::Samples));
            jobs.push(Arc::new(JobInputs::Reference([
                frame?, one_back?, two_back?,
            ])));
        }
        Ok(Some(Scoring {
            list,
            jobs,
            unconverted,
        }))
    }
}

/// Puts each source in its place in the store.
fn ingest(batch: &Batch) -> Result<Vec<Arc<Frame>>, BackendError> {
    let mut frames = Vec::with_capacity(batch.ingests.len());
    for (source, stored) in &batch.ingests {
        let frame = source
            .pixels::<Arc<Frame>>()
            .filter(|frame| frame.format == stored.format())
            .ok_or_else(|| {
                BackendError::Refused(format!(
                    "a source is no {} frame of the CPU's",
                    stored.format()
                ))
            })?;
        frames.push(
            Slot::of(stored)?
                .frame
                .get_or_init(|| frame.clone())
                .clone(),
        );
    }
    Ok(frames)
}

impl JobInputs {
    fn suits(&self, pass: &Pass) -> bool {
        matches!(self, Self::Pair { .. }) == matches!(pass.kernel, Kernel::Pair(_))
    }

    fn run(&self, pass: &Pass, sums: &mut [u64]) {
        match (self, &pass.kernel) {
            (
                Self::Pair {
                    frames,
                    last,
                    colour_frames,
                    colours,
                    earlier,
                    is_full_range,
                },
                Kernel::Pair(kernel),
            ) => {
                let earlier = Vec::from_iter(earlier.iter().map(|pair| EarlierPair {
                    reference: pair.reference.frame(),
                    colour_frames: pair.colour_frames.as_ref().map(Input::frame),
                }));
                let job = PairJob {
                    earlier: &earlier,
                    frames: frames.as_ref().map(Input::frame),
                    last: last.as_ref().map(Input::frame),
                    colour_frames: colour_frames.as_ref().map(Input::frame),
                    colours: *colours,
                    is_full_range: *is_full_range,
                };
                Scratch::with(|scratch| kernel(&job, scratch, sums));
            }
            (Self::Reference(inputs), Kernel::Reference(kernel)) => {
                let [frame, earlier @ ..] = inputs.each_ref().map(Input::frame);
                let job = ReferenceJob { frame, earlier };
                Scratch::with(|scratch| kernel(&job, scratch, sums));
            }
            _ => unreachable!("a pass runs only for the jobs that it suits"),
        }
    }
}

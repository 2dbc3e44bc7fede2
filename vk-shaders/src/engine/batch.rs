//! Checking batches, and submitting them.

use std::collections::BTreeMap;
use std::sync::Arc;

use vmafcompare_core::Side;
use vmafcompare_core::backend::{
    BackendError, Batch, BatchCosts, Executor, JobPlanner, Pair, Pending, Recycler, StoredFrame,
};
use vmafcompare_core::format::{Filter, ProjectionProfiles};
use vmafcompare_core::metrics::Plan;

use super::combiner::{Combiner, MAX_JOBS};
use super::conversions::{Conversions, Converter};
use super::jobs::{Jobs, Workspace};
use super::outputs::{Capacity, Outputs};
use super::program::Program;
use super::recording::{FrameKernels, Recording, record};
use super::store::Slot;
use super::work::{Contents, InFlight, Scoring, Work};
use crate::error::{Error, Result, require};
use crate::frame::{Source, profiles};
use crate::gpu::{Commands, Device, SyncPoint, Timeline};

pub(crate) struct VulkanExecutor {
    device: Arc<Device>,
    filter: Filter,
    profiling: bool,
    kernels: FrameKernels,
    converter: Converter,
    recordings: Recycler<(Recording, Outputs)>,
    /// The end of the last work on its own timeline.
    last: SyncPoint,
    /// The end of its last batch, which a combiner may have run.
    last_batch: SyncPoint,
    tracks: BTreeMap<usize, Track>,
}

struct Track {
    program: Arc<Program>,
    workspace: Option<Arc<Workspace>>,
    job_planner: JobPlanner,
    /// It is found for the first live batch.
    combiner: Option<Arc<Combiner>>,
}

impl Executor for VulkanExecutor {
    fn load(&mut self, track: usize, plan: &Arc<Plan>) -> Result<BatchCosts, BackendError> {
        self.tracks.remove(&track);
        let program = self.compile(plan)?;
        let costs = program.costs(&self.device);
        log::debug!(
            "track {track} has {} passes at {}, with {costs:?}",
            program.schedule.passes.len(),
            plan.format
        );
        let job_planner = JobPlanner::new(plan, self.filter);
        self.tracks.insert(
            track,
            Track {
                program,
                workspace: None,
                job_planner,
                combiner: None,
            },
        );
        Ok(costs)
    }

    fn reserve(&mut self, track: usize, batch_size: usize) -> Result<(), BackendError> {
        let Some(track) = self.tracks.get_mut(&track) else {
            return Err(BackendError::Refused(format!("track {track} has no plan")));
        };
        // The last workspace is freed first, so that both need not fit.
        track.workspace = None;
        let workspace = Workspace::new(&self.device, &track.program, batch_size)?;
        track.workspace = Some(Arc::new(workspace));
        Ok(())
    }

    fn submit(&mut self, batch: Batch) -> Result<Box<dyn Pending>, BackendError> {
        Ok(Box::new(self.start(batch)?))
    }

    fn profiles(&mut self, frame: &StoredFrame) -> Result<ProjectionProfiles, BackendError> {
        let address = Slot::of(frame, &self.device)?.address();
        self.last_batch.wait_or_leak((), |()| {})?;
        Ok(profiles(&self.device, &mut self.last, frame, address)?)
    }
}

impl VulkanExecutor {
    pub fn new(device: &Arc<Device>, filter: Filter, profiling: bool) -> Result<Self> {
        let start = Timeline::start(device, false)?;
        Ok(Self {
            device: device.clone(),
            filter,
            profiling,
            kernels: FrameKernels::new(device),
            converter: Converter::new(device),
            recordings: Recycler::default(),
            last: start.clone(),
            last_batch: start,
            tracks: BTreeMap::new(),
        })
    }

    /// Builds the plan's kernels and fills its tables.
    fn compile(&mut self, plan: &Arc<Plan>) -> Result<Arc<Program>> {
        let program = Arc::new(Program::new(&self.device, plan)?);
        self.device
            .run(&mut self.last, program.clone(), |commands, program| {
                for (buffer, data) in &program.schedule.constants {
                    commands.write(buffer, data);
                }
            })?;
        Ok(program)
    }

    fn start(&mut self, batch: Batch) -> Result<InFlight, BackendError> {
        let (track, may_join) = (batch.track, batch.may_join);
        let mut work = self.prepare(batch)?;
        let mut waits = work.contents.arrivals()?;
        waits.push(self.last_batch.clone());
        work.combiner = self.combiner_for(&work.contents)?;
        let in_flight = match work.combiner.clone().zip(may_join) {
            Some((combiner, max_pairs)) => combiner.submit(work, waits, max_pairs)?,
            None => self.submit_alone(work, &waits)?,
        };
        self.last_batch = in_flight.done.clone();
        if let Some((list, track)) = in_flight.job_list().zip(self.tracks.get_mut(&track)) {
            track.job_planner.advance(list);
        }
        Ok(in_flight)
    }

    /// Checks the batch, lists its jobs and begins its recording.
    fn prepare(&mut self, batch: Batch) -> Result<Work> {
        // All checks come before the jobs, which note in each frame that it has been converted.
        let targets = self.check_ingests(&batch)?;
        let scoring = self.check_pairs(&batch)?;

        let workspaces = self
            .tracks
            .values()
            .filter_map(|track| track.workspace.as_deref());
        let room = Capacity::new(targets.len(), workspaces);
        let timed_passes = self.profiling.then_some(room.passes);
        let create = || -> Result<_> {
            Ok((
                Recording::new(&self.device, timed_passes)?,
                Outputs::new(&self.device, room)?,
            ))
        };
        let mut recording = self
            .recordings
            .lease(|(_, outputs)| outputs.fits(room), create)?;
        recording.0.begin()?;
        let mut conversions = Conversions::default();
        let jobs = match &scoring {
            Some(scoring) => self.jobs(
                &batch.pairs,
                scoring,
                &mut conversions,
                &mut recording.0.commands,
            )?,
            None => Jobs::default(),
        };
        Ok(Work {
            contents: Contents {
                batch,
                targets,
                scoring,
                jobs,
                conversions,
            },
            recording,
            combiner: None,
        })
    }

    /// Gives nothing for a batch that has to run alone, or has no company.
    fn combiner_for(&mut self, contents: &Contents) -> Result<Option<Arc<Combiner>>> {
        let is_fit = contents.batch.may_join.is_some()
            && !self.profiling
            && !contents.conversions.has_new_tables
            && contents.jobs.list.len() <= MAX_JOBS;
        let Some(track) = self
            .tracks
            .get_mut(&contents.batch.track)
            .filter(|_| is_fit)
        else {
            return Ok(None);
        };
        let combiner = match &mut track.combiner {
            Some(combiner) => combiner,
            none => none.insert(Combiner::of(&self.device, &track.program)?),
        };
        Ok((Arc::strong_count(combiner) > 1).then(|| combiner.clone()))
    }

    fn submit_alone(&mut self, mut work: Work, waits: &[SyncPoint]) -> Result<InFlight> {
        let workspace = work
            .contents
            .scoring
            .as_ref()
            .map(|scoring| scoring.workspace.clone());
        let scoring = workspace
            .as_deref()
            .map(|workspace| (&*workspace.program, &workspace.jobs));
        let commands = record(std::slice::from_mut(&mut work), &mut self.kernels, scoring)?;
        let done = self.last.next();
        self.device.submit_after(commands, waits, &done)?;
        self.last = done;
        Ok(InFlight::new(&self.device, &self.last, work))
    }

    /// Returns where in the store each ingest goes.
    fn check_ingests(&self, batch: &Batch) -> Result<Vec<u64>> {
        let mut targets = Vec::with_capacity(batch.ingests.len());
        for (source, frame) in &batch.ingests {
            let source: &Source = source
                .pixels()
                .ok_or_else(|| Error::refused("a source belongs to another back end"))?;
            require!(
                source.is_on(&self.device),
                "a source belongs to another device"
            );
            let format = frame.format();
            require!(
                source.format() == format,
                "a {} source cannot be ingested into a {format} frame",
                source.format()
            );
            targets.push(Slot::of(frame, &self.device)?.address());
        }
        Ok(targets)
    }

    /// Returns nothing for a batch that only ingests.
    fn check_pairs(&self, batch: &Batch) -> Result<Option<Scoring>> {
        if batch.pairs.is_empty() {
            return Ok(None);
        }
        let track = self
            .tracks
            .get(&batch.track)
            .ok_or_else(|| Error::refused("there are pairs, but no plan"))?;
        let workspace = track
            .workspace
            .clone()
            .ok_or_else(|| Error::refused("there are pairs, but no memory is reserved for them"))?;
        require!(
            batch.pairs.len() <= workspace.batch_size,
            "the batch is too large"
        );
        for (_, frame) in batch.pairs.iter().flat_map(Pair::frames) {
            Slot::of(frame, &self.device)?;
        }
        let list = track
            .job_planner
            .list(&batch.pairs)
            .map_err(|refusal| Error::Refused(refusal.to_string()))?;
        Ok(Some(Scoring { workspace, list }))
    }

    fn jobs(
        &mut self,
        pairs: &[Pair],
        scoring: &Scoring,
        conversions: &mut Conversions,
        commands: &mut Commands,
    ) -> Result<Jobs> {
        let plan = &scoring.workspace.program.plan;
        let locate = |pair: &Pair, side: Side, frame: &StoredFrame, reading| {
            let slot = Slot::of(frame, &self.device)?;
            match pair
                .mapping
                .conversion(side, frame.format(), reading, plan, self.filter)
            {
                Some(conversion) => self
                    .converter
                    .address(slot, conversion, conversions, commands),
                None => Ok(slot.address()),
            }
        };
        scoring.workspace.jobs(pairs, &scoring.list, locate)
    }
}

//! Submitting batches, and collecting them.

use std::collections::BTreeMap;
use std::sync::Arc;

use vmafcompare_core::Side;
use vmafcompare_core::backend::{
    BackendError, Batch, BatchCosts, BatchOutput, Executor, JobList, JobPlanner, Lease, Pair,
    Pending, Profile, Recycler, StoredFrame,
};
use vmafcompare_core::format::{Filter, ProjectionProfiles};
use vmafcompare_core::metrics::Plan;

use super::conversions::{Conversions, Converter};
use super::jobs::Workspace;
use super::program::Program;
use super::recording::{Capacity, Recording, Transfer};
use super::store::Slot;
use crate::error::{Error, Result, require};
use crate::frame::{Fingerprinter, Ingest, Source, profiles};
use crate::gpu::{Device, SyncPoint, Timeline};

pub(crate) struct VulkanExecutor {
    device: Arc<Device>,
    filter: Filter,
    profiling: bool,
    ingest: Ingest,
    fingerprinter: Fingerprinter,
    converter: Converter,
    recordings: Recycler<Recording>,
    last: SyncPoint,
    tracks: BTreeMap<usize, Track>,
}

struct Track {
    program: Arc<Program>,
    workspace: Option<Arc<Workspace>>,
    job_planner: JobPlanner,
}

/// What a batch's pairs are scored with.
struct Scoring {
    workspace: Arc<Workspace>,
    jobs: JobList,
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
        Ok(profiles(&self.device, &mut self.last, frame, address)?)
    }
}

impl VulkanExecutor {
    pub fn new(device: &Arc<Device>, filter: Filter, profiling: bool) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            filter,
            profiling,
            ingest: Ingest::new(device),
            fingerprinter: Fingerprinter::new(device),
            converter: Converter::new(device),
            recordings: Recycler::default(),
            last: Timeline::start(device, false)?,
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

    fn start(&mut self, batch: Batch) -> Result<InFlight> {
        // All checks come before the recording, which notes in each frame that it has been converted.
        let transfers = self.check_ingests(&batch)?;
        let scoring = self.check_pairs(&batch)?;

        let workspaces = self
            .tracks
            .values()
            .filter_map(|track| track.workspace.as_deref());
        let capacity = Capacity::new(transfers.len(), workspaces);
        let create = || Recording::new(&self.device, capacity, self.profiling);
        let mut recording = self
            .recordings
            .lease(|recording| recording.fits(capacity), create)?;
        let conversions =
            self.record(&mut recording, &transfers, &batch.pairs, scoring.as_ref())?;

        let done = self.last.next();
        self.device
            .submit(&mut recording.commands, &arrivals(&transfers)?, &done)?;
        self.last = done.clone();
        if let Some(scoring) = &scoring
            && let Some(track) = self.tracks.get_mut(&batch.track)
        {
            track.job_planner.advance(&scoring.jobs);
        }
        Ok(InFlight {
            device: self.device.clone(),
            done,
            resources: Some(Resources {
                batch,
                recording,
                scoring,
                _conversions: conversions,
            }),
        })
    }

    fn check_ingests<'a>(&self, batch: &'a Batch) -> Result<Vec<Transfer<'a>>> {
        let mut transfers = Vec::with_capacity(batch.ingests.len());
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
            let address = Slot::of(frame, &self.device)?.address();
            transfers.push(Transfer {
                source,
                format,
                address,
            });
        }
        Ok(transfers)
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
        let jobs = track
            .job_planner
            .list(&batch.pairs)
            .map_err(|refusal| Error::Refused(refusal.to_string()))?;
        Ok(Some(Scoring { workspace, jobs }))
    }

    fn record(
        &mut self,
        recording: &mut Recording,
        transfers: &[Transfer],
        pairs: &[Pair],
        scoring: Option<&Scoring>,
    ) -> Result<Conversions> {
        let mut conversions = Conversions::default();
        recording.begin()?;
        recording.ingest(&mut self.ingest, transfers)?;
        if let Some(Scoring { workspace, jobs }) = scoring {
            let locate = |pair: &Pair, side: Side, frame: &StoredFrame, reading| {
                let slot = Slot::of(frame, &self.device)?;
                let plan = &workspace.program.plan;
                match pair
                    .mapping
                    .conversion(side, frame.format(), reading, plan, self.filter)
                {
                    Some(conversion) => self.converter.address(
                        slot,
                        conversion,
                        &mut conversions,
                        &mut recording.commands,
                    ),
                    None => Ok(slot.address()),
                }
            };
            let jobs = workspace.jobs(pairs, jobs, locate)?;
            recording.send_jobs(workspace, &jobs);
            recording.commands.barrier();
            recording.resample(&conversions);
            recording.passes(workspace, pairs.len(), jobs.len());
        } else {
            recording.commands.barrier();
        }
        // No pass reads the fingerprints, so they run beside the last stage, which leaves the device nearly idle.
        recording.fingerprint(&mut self.fingerprinter, transfers)?;
        recording.copy_results(scoring.map(|scoring| &*scoring.workspace));
        Ok(conversions)
    }
}

/// What the device must wait for before it reads the sources.
fn arrivals<'a>(transfers: &[Transfer<'a>]) -> Result<Vec<&'a SyncPoint>> {
    let mut waits: Vec<&SyncPoint> = Vec::new();
    // Later frames have later sync points, so each timeline is waited for once.
    for arrival in transfers
        .iter()
        .rev()
        .filter_map(|transfer| transfer.source.arrival.as_ref())
    {
        if !waits
            .iter()
            .any(|wait| Arc::ptr_eq(&wait.timeline, &arrival.sync_point.timeline))
        {
            if arrival.foreign {
                arrival.sync_point.poll()?;
            }
            waits.push(&arrival.sync_point);
        }
    }

    Ok(waits)
}

/// Everything that the device may be using for a batch.
struct Resources {
    batch: Batch,
    recording: Lease<Recording>,
    scoring: Option<Scoring>,
    _conversions: Conversions,
}

struct InFlight {
    device: Arc<Device>,
    done: SyncPoint,
    resources: Option<Resources>,
}

impl Pending for InFlight {
    fn wait(mut self: Box<Self>, profile: &mut Profile) -> Result<BatchOutput, BackendError> {
        Ok(self.finish(profile)?)
    }
}

impl InFlight {
    fn finish(&mut self, profile: &mut Profile) -> Result<BatchOutput> {
        let mut resources = self.take_resources()?;
        self.device.check_validation()?;
        let ingests = resources.batch.ingests.iter();
        let sources = ingests.filter_map(|(source, _)| source.pixels());
        resources.recording.add_to(profile, &self.device, sources)?;
        let (fingerprints, sums) = resources.recording.results();
        Ok(BatchOutput {
            fingerprints: fingerprints.to_vec(),
            sums: resources
                .scoring
                .take()
                .map(|scoring| scoring.jobs.with_sums(sums.to_vec())),
        })
    }

    /// Waits until the device has finished with them.
    fn take_resources(&mut self) -> Result<Resources> {
        let resources = self
            .resources
            .take()
            .ok_or_else(|| Error::refused("the batch has finished already"))?;
        self.done.wait_or_leak(resources, |resources| {
            for (source, _) in &mut resources.batch.ingests {
                if let Some(source) = source.pixels_mut::<Source>() {
                    source.give_back();
                }
            }
        })
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        if self.resources.is_some() {
            // Only a batch whose results nobody wants is dropped unfinished.
            let _ = self.take_resources();
        }
    }
}

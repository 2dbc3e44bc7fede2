//! Submitting batches, and collecting them.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::conversions::{Conversions, Converter};
use super::jobs::{Jobs, Workspace};
use super::recording::{Needs, Recording};
use super::{Frame, Pair, Plan, Scoreboard};
use crate::frame::{Filter, Fingerprint, Fingerprinter, Grid, Ingest, Source};
use crate::gpu::{Device, SyncPoint, Timeline};
use crate::recycler::{Lease, Recycler};

/// Work for one submission. A frame is ingested in the batch that first uses it, or earlier.
#[derive(Default)]
pub struct Batch {
    pub ingests: Vec<(Source, Frame)>,
    /// In the order of their reference frames, and at most the batch size that came with the plan.
    pub pairs: Vec<Pair>,
}

pub struct Engine {
    device: Arc<Device>,
    profiling: bool,
    ingest: Ingest,
    fingerprinter: Fingerprinter,
    converter: Converter,
    recordings: Recycler<Recording>,
    last: SyncPoint,
    workspace: Option<Arc<Workspace>>,
    /// The first reference frame that has not been measured under this plan.
    unmeasured: u64,
}

impl Engine {
    /// `profiling` times each pass alone, which costs the overlap between them.
    pub fn new(device: &Arc<Device>, filter: Filter, profiling: bool) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            profiling,
            ingest: Ingest::new(device),
            fingerprinter: Fingerprinter::new(device),
            converter: Converter::new(device, filter),
            recordings: Recycler::default(),
            last: Timeline::start(device, false)?,
            workspace: None,
            unmeasured: 0,
        })
    }

    /// Later pairs are scored by `plan`, at its format. Until there is one, batches can only ingest.
    pub fn follow(&mut self, plan: &Arc<Plan>, batch_size: usize) -> Result<()> {
        (self.workspace, self.unmeasured) = (None, 0);
        self.workspace = Some(Arc::new(Workspace::new(plan, batch_size)?));
        self.device
            .run(&mut self.last, plan.clone(), |commands, plan| {
                for (buffer, data) in &plan.schedule.constants {
                    commands.write(buffer, data);
                }
            })?;
        Ok(())
    }

    /// Starts the batch. Batches finish in the order of their submission.
    pub fn submit(&mut self, batch: Batch) -> Result<InFlight> {
        let needs = Needs::new(batch.ingests.len(), self.workspace.as_deref());
        let create = || Recording::new(&self.device, needs, self.profiling);
        let recording = self
            .recordings
            .lease(|recording| recording.fits(needs), create)?;
        let workspace = match batch.pairs.is_empty() {
            true => None,
            false => Some(
                self.workspace
                    .clone()
                    .context("there are pairs, but no plan")?,
            ),
        };
        let mut used = Box::new(Used {
            batch,
            recording,
            workspace,
            jobs: Jobs::default(),
            conversions: Conversions::default(),
        });
        self.record(&mut used)?;

        let mut waits: Vec<&SyncPoint> = Vec::new();
        // Later frames have later sync points, so each timeline is waited for once.
        for arrival in used
            .batch
            .ingests
            .iter()
            .rev()
            .filter_map(|(source, _)| source.arrival.as_ref())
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
        let done = self.last.next();
        self.device
            .submit(&mut used.recording.commands, &waits, &done)?;
        self.last = done.clone();
        Ok(InFlight {
            device: self.device.clone(),
            done,
            used: Some(used),
        })
    }

    fn record(
        &mut self,
        Used {
            batch,
            recording,
            workspace,
            jobs,
            conversions,
        }: &mut Used,
    ) -> Result<()> {
        recording.begin()?;
        recording.ingest(&mut self.ingest, &batch.ingests)?;
        if let Some(workspace) = workspace {
            let locate = |pair: &Pair, side: usize, frame: &Frame| {
                let target = Grid {
                    format: workspace.plan.format,
                    siting: pair.sitings[2],
                };
                self.converter.address(
                    (frame, pair.sitings[side]),
                    target,
                    conversions,
                    &mut recording.commands,
                )
            };
            *jobs = workspace.jobs(&batch.pairs, &mut self.unmeasured, locate)?;
            recording.send_jobs(workspace, jobs);
        }
        recording.commands.barrier();
        recording.resample(conversions);
        if let Some(workspace) = workspace {
            recording.passes(workspace, jobs);
        }
        // No pass reads the fingerprints, so they run beside the last stage, which leaves the device nearly idle.
        recording.fingerprint(&mut self.fingerprinter, &batch.ingests)?;
        recording.copy_results(workspace.as_deref());
        Ok(())
    }
}

/// Everything that the device may be using for a batch.
struct Used {
    batch: Batch,
    recording: Lease<Recording>,
    workspace: Option<Arc<Workspace>>,
    jobs: Jobs,
    conversions: Conversions,
}

/// A submitted batch. Dropping it waits for the device.
pub struct InFlight {
    device: Arc<Device>,
    done: SyncPoint,
    used: Option<Box<Used>>,
}

impl InFlight {
    /// Waits for the batch and lets its frames and sources go. One scoreboard gets all of an engine's batches, in order.
    ///
    /// Once nothing can fail, `see` gets each ingest's fingerprint. Returns a value for each of the plan's keys, pair by pair.
    pub fn finish(
        mut self,
        scoreboard: &mut Scoreboard,
        see: impl FnMut(&Fingerprint),
    ) -> Result<Vec<f64>> {
        let Used {
            batch,
            recording,
            workspace,
            jobs,
            ..
        } = &self.wait()?;
        self.device.check_validation()?;
        recording.add_to(&mut scoreboard.profile, &self.device, &batch.ingests)?;
        let (fingerprints, sums) = recording.results();
        let score = |workspace: &Arc<Workspace>| {
            scoreboard.score(&workspace.plan, &batch.pairs, &jobs.references, sums)
        };
        let values = workspace
            .as_ref()
            .map(score)
            .transpose()?
            .unwrap_or_default();
        fingerprints.iter().for_each(see);
        Ok(values)
    }

    fn wait(&mut self) -> Result<Used> {
        let used = self.used.take().context("the batch has finished already")?;
        self.done.wait_or_leak(*used, |used| {
            for (source, _) in &mut used.batch.ingests {
                source.give_back();
            }
        })
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        if self.used.is_some() {
            // Only a batch whose results nobody wants is dropped unfinished.
            let _ = self.wait();
        }
    }
}

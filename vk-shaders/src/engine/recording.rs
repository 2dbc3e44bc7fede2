//! A batch's command buffer: ingest, fingerprints, resampling, every pass, and the copy of the results to the host.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::TransparentWrapper;

use super::conversions::Conversions;
use super::jobs::{Job, Jobs, Workspace};
use super::{Frame, Profile};
use crate::frame::{Fingerprint, Fingerprinter, Ingest, Source};
use crate::gpu::{Buffer, Commands, Device, GpuTimer, MappedBuffer, Placement, QueueKind};
use crate::metrics::Scope;

/// Steps besides the plan's passes: detile, ingest, fingerprint and resample.
const FIXED_STEPS: usize = 4;
/// Room for this many at least, so that batches of any usual size can share a recording.
const MIN_FINGERPRINTS: usize = 64;

/// The room that a batch needs.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    fingerprints: usize,
    sums_bytes: u64,
    passes: usize,
}

pub(super) struct Recording {
    pub commands: Commands,
    room: Needs,
    fingerprints: Buffer,
    /// The fingerprints, and after the room for them the sums.
    results: MappedBuffer,
    /// How much of each this batch fills.
    filled: (usize, u64),
    timer: Option<GpuTimer>,
}

impl Needs {
    pub fn new(ingests: usize, workspace: Option<&Workspace>) -> Self {
        Self {
            fingerprints: ingests.max(MIN_FINGERPRINTS).next_power_of_two(),
            sums_bytes: workspace.map_or(0, |workspace| workspace.sums.size),
            passes: workspace.map_or(0, |workspace| workspace.plan.schedule.passes.len()),
        }
    }

    fn fingerprint_bytes(self) -> u64 {
        (self.fingerprints * Fingerprint::BYTES) as u64
    }
}

impl Recording {
    pub fn new(device: &Arc<Device>, room: Needs, profiling: bool) -> Result<Self> {
        Ok(Self {
            commands: Commands::new(device, QueueKind::Compute)?,
            room,
            fingerprints: Buffer::new(device, room.fingerprint_bytes(), Placement::Device)?,
            results: MappedBuffer::new(device, room.fingerprint_bytes() + room.sums_bytes)?,
            filled: (0, 0),
            timer: profiling
                .then(|| GpuTimer::new(device, FIXED_STEPS + room.passes))
                .transpose()?,
        })
    }

    pub fn fits(&self, needs: Needs) -> bool {
        let room = self.room;
        needs.fingerprints <= room.fingerprints
            && needs.sums_bytes <= room.sums_bytes
            && needs.passes <= room.passes
    }

    pub fn begin(&mut self) -> Result<()> {
        self.filled = (0, 0);
        self.commands.begin()?;
        // The last batch used the same workspace.
        self.commands.barrier();
        if let Some(timer) = &mut self.timer {
            timer.start(&mut self.commands);
        }
        Ok(())
    }

    fn lap(&mut self, name: &str) {
        if let Some(timer) = &mut self.timer {
            timer.lap(&mut self.commands, name.into());
        }
    }

    pub fn ingest(&mut self, ingest: &mut Ingest, ingests: &[(Source, Frame)]) -> Result<()> {
        let borrowed: Vec<_> = ingests
            .iter()
            .flat_map(|(source, _)| Ingest::borrowed(source))
            .collect();
        self.commands.acquire(&borrowed);
        let mut detiled = false;
        for (source, _) in ingests {
            detiled |= Ingest::detile(source, &mut self.commands)?;
        }
        if detiled {
            self.commands.barrier();
            self.lap("detile");
        }
        ingest.record(
            ingests
                .iter()
                .map(|(source, frame)| (source, frame.address())),
            &mut self.commands,
        )?;
        self.commands.release(&borrowed);
        self.lap("ingest");
        Ok(())
    }

    /// A barrier must come before [`Self::passes`].
    pub fn send_jobs(&mut self, workspace: &Workspace, jobs: &Jobs) {
        self.filled.1 =
            (jobs.all.len() * workspace.plan.schedule.sums_per_job * size_of::<u64>()) as u64;
        self.commands
            .write(&workspace.jobs, bytemuck::cast_slice(&jobs.all));
        self.commands.zero(&workspace.sums, self.filled.1);
    }

    pub fn fingerprint(
        &mut self,
        fingerprinter: &mut Fingerprinter,
        ingests: &[(Source, Frame)],
    ) -> Result<()> {
        let frames = ingests
            .iter()
            .map(|(_, frame)| (frame.format(), frame.address()));
        fingerprinter.record(frames, self.fingerprints.address, &mut self.commands)?;
        self.filled.0 = ingests.len();
        self.lap("fingerprint");
        Ok(())
    }

    pub fn resample(&mut self, conversions: &Conversions) {
        if conversions.record(&mut self.commands) {
            self.commands.barrier();
            self.lap("resample");
        }
    }

    pub fn passes(&mut self, workspace: &Workspace, jobs: &Jobs) {
        let pair_count = jobs.all.len() - jobs.references.len();
        let stages = workspace
            .plan
            .schedule
            .passes
            .chunk_by(|one, other| one.stage == other.stage);
        for (position, stage) in stages.enumerate() {
            if position > 0 {
                self.commands.barrier();
            }
            for pass in stage {
                let range = match pass.scope {
                    Scope::Pair => 0..pair_count,
                    Scope::Reference => pair_count..jobs.all.len(),
                };
                if !range.is_empty() {
                    let first_job =
                        workspace.jobs.address + (range.start * size_of::<Job>()) as u64;
                    let groups = [pass.groups[0], pass.groups[1], range.len() as u32];
                    self.commands.dispatch(
                        &pass.kernel,
                        &[&first_job.to_ne_bytes(), &pass.parameters],
                        groups,
                    );
                    self.lap(&pass.name);
                }
            }
        }
    }

    pub fn copy_results(&mut self, workspace: Option<&Workspace>) {
        let (fingerprint_bytes, sums_bytes) =
            ((self.filled.0 * Fingerprint::BYTES) as u64, self.filled.1);
        self.commands.barrier();
        if fingerprint_bytes > 0 {
            self.commands
                .copy(&self.fingerprints, 0..fingerprint_bytes, &self.results, 0);
        }
        if let Some(workspace) = workspace.filter(|_| sums_bytes > 0) {
            self.commands.copy(
                &workspace.sums,
                0..sums_bytes,
                &self.results,
                self.room.fingerprint_bytes(),
            );
        }
        self.commands.host_barrier();
    }

    /// Once the batch has finished: its fingerprints, and its jobs' sums.
    pub fn results(&self) -> (&[Fingerprint], &[u64]) {
        let (fingerprints, sums) = self
            .results
            .bytes()
            .split_at(self.room.fingerprint_bytes() as usize);
        let cells = &bytemuck::cast_slice(fingerprints).as_chunks().0[..self.filled.0];
        (
            Fingerprint::wrap_slice(cells),
            bytemuck::cast_slice(&sums[..self.filled.1 as usize]),
        )
    }

    /// Once the batch has finished.
    pub fn add_to(
        &self,
        profile: &mut Profile,
        device: &Device,
        ingests: &[(Source, Frame)],
    ) -> Result<()> {
        let laps = self.timer.as_ref().map(GpuTimer::read).transpose()?;
        profile.add_batch(laps.unwrap_or_default(), device.allocated_bytes());
        if let Some(timer) = &self.timer {
            let copies = ingests
                .iter()
                .filter_map(|(source, _)| Some(source.clock.as_ref()?.span()));
            profile
                .overlap
                .add(timer.span()?, copies.collect::<Result<Vec<_>>>()?);
        }
        profile.result_bytes += (self.filled.0 * Fingerprint::BYTES) as u64 + self.filled.1;
        Ok(())
    }
}

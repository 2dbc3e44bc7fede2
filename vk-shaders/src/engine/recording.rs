//! A batch's command buffer: ingest, fingerprints, resampling, every pass, and the copy of the results to the host.

use std::sync::Arc;

use bytemuck::TransparentWrapper;
use vmafcompare_core::backend::Profile;
use vmafcompare_core::format::{Fingerprint, FrameFormat};

use super::conversions::Conversions;
use super::jobs::{Job, Workspace};
use crate::error::Result;
use crate::frame::{Fingerprinter, Ingest, Source};
use crate::gpu::{Buffer, Commands, Device, GpuTimer, MappedBuffer, Placement, QueueKind};
use crate::metrics::Scope;

/// Steps besides the plan's passes: detile, ingest, fingerprint and resample.
const FIXED_STEPS: usize = 4;
/// Room for this many at least, so that batches of any usual size can share a recording.
const MIN_FINGERPRINTS: usize = 64;

/// A source that has been checked against its frame, and the frame's address.
pub(super) struct Transfer<'a> {
    pub source: &'a Source,
    pub format: FrameFormat,
    pub address: u64,
}

/// The room that a batch needs.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    fingerprints: usize,
    sums_bytes: u64,
    passes: usize,
}

pub(super) struct Recording {
    pub commands: Commands,
    room: Capacity,
    fingerprints: Buffer,
    /// The fingerprints, and after the room for them the sums.
    results: MappedBuffer,
    /// How many fingerprints this batch fills.
    fingerprint_count: usize,
    /// How many bytes of sums this batch fills.
    sums_bytes: u64,
    timer: Option<GpuTimer>,
}

impl Capacity {
    /// Has room for the sums of any of `workspaces`, so that all tracks can share their recordings.
    pub fn new<'a>(ingests: usize, workspaces: impl Iterator<Item = &'a Workspace>) -> Self {
        let mut capacity = Self {
            fingerprints: ingests.max(MIN_FINGERPRINTS).next_power_of_two(),
            sums_bytes: 0,
            passes: 0,
        };
        for workspace in workspaces {
            capacity.sums_bytes = capacity.sums_bytes.max(workspace.sums.size);
            capacity.passes = capacity.passes.max(workspace.program.schedule.passes.len());
        }
        capacity
    }

    fn fingerprint_bytes(self) -> u64 {
        (self.fingerprints * Fingerprint::BYTES) as u64
    }
}

impl Recording {
    pub fn new(device: &Arc<Device>, room: Capacity, profiling: bool) -> Result<Self> {
        Ok(Self {
            commands: Commands::new(device, QueueKind::Compute)?,
            room,
            fingerprints: Buffer::new(device, room.fingerprint_bytes(), Placement::Device)?,
            results: MappedBuffer::new(device, room.fingerprint_bytes() + room.sums_bytes)?,
            fingerprint_count: 0,
            sums_bytes: 0,
            timer: profiling
                .then(|| GpuTimer::new(device, FIXED_STEPS + room.passes))
                .transpose()?,
        })
    }

    pub fn fits(&self, needs: Capacity) -> bool {
        let room = self.room;
        needs.fingerprints <= room.fingerprints
            && needs.sums_bytes <= room.sums_bytes
            && needs.passes <= room.passes
    }

    pub fn begin(&mut self) -> Result<()> {
        self.fingerprint_count = 0;
        self.sums_bytes = 0;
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

    pub fn ingest(&mut self, ingest: &mut Ingest, ingests: &[Transfer]) -> Result<()> {
        let borrowed: Vec<_> = ingests
            .iter()
            .flat_map(|transfer| Ingest::borrowed(transfer.source))
            .collect();
        self.commands.acquire(&borrowed);
        let mut detiled = false;
        for Transfer { source, .. } in ingests {
            detiled |= Ingest::detile(source, &mut self.commands)?;
        }
        if detiled {
            self.commands.barrier();
            self.lap("detile");
        }
        ingest.record(
            ingests
                .iter()
                .map(|transfer| (transfer.source, transfer.address)),
            &mut self.commands,
        )?;
        self.commands.release(&borrowed);
        self.lap("ingest");
        Ok(())
    }

    /// A barrier must come before [`Self::passes`].
    pub fn send_jobs(&mut self, workspace: &Workspace, jobs: &[Job]) {
        self.sums_bytes = (jobs.len() * workspace.program.sums_bytes()) as u64;
        self.commands
            .write(&workspace.jobs, bytemuck::cast_slice(jobs));
        self.commands.zero(&workspace.sums, self.sums_bytes);
    }

    pub fn fingerprint(
        &mut self,
        fingerprinter: &mut Fingerprinter,
        ingests: &[Transfer],
    ) -> Result<()> {
        let frames = ingests
            .iter()
            .map(|transfer| (transfer.format, transfer.address));
        fingerprinter.record(frames, self.fingerprints.address, &mut self.commands)?;
        self.fingerprint_count = ingests.len();
        self.lap("fingerprint");
        Ok(())
    }

    pub fn resample(&mut self, conversions: &Conversions) {
        if conversions.record(&mut self.commands) {
            self.commands.barrier();
            self.lap("resample");
        }
    }

    pub fn passes(&mut self, workspace: &Workspace, pair_count: usize, job_count: usize) {
        let stages = workspace
            .program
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
                    Scope::Reference => pair_count..job_count,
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
        let fingerprint_bytes = (self.fingerprint_count * Fingerprint::BYTES) as u64;
        let sums_bytes = self.sums_bytes;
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

    /// The fingerprints and the jobs' sums of a batch that has finished.
    pub fn results(&self) -> (&[Fingerprint], &[u64]) {
        let (fingerprints, sums) = self
            .results
            .bytes()
            .split_at(self.room.fingerprint_bytes() as usize);
        let cells = &bytemuck::cast_slice(fingerprints).as_chunks().0[..self.fingerprint_count];
        (
            Fingerprint::wrap_slice(cells),
            bytemuck::cast_slice(&sums[..self.sums_bytes as usize]),
        )
    }

    /// Adds a batch that has finished, and the copies that brought its `sources`, to `profile`.
    pub fn add_to<'a>(
        &self,
        profile: &mut Profile,
        device: &Device,
        sources: impl Iterator<Item = &'a Source>,
    ) -> Result<()> {
        let laps = self.timer.as_ref().map(GpuTimer::read).transpose()?;
        profile.add_batch(laps.unwrap_or_default(), device.allocated_bytes());
        if let Some(timer) = &self.timer {
            let copies = sources.filter_map(|source| Some(source.clock.as_ref()?.span()));
            profile
                .overlap
                .add(timer.span()?, copies.collect::<Result<Vec<_>>>()?);
        }
        profile.result_bytes +=
            (self.fingerprint_count * Fingerprint::BYTES) as u64 + self.sums_bytes;
        Ok(())
    }
}

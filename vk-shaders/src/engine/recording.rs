//! A submission's command buffer: ingest, resampling, every pass, fingerprints, and the copy of the results to the host.

use std::sync::Arc;

use vmafcompare_core::backend::Profile;

use super::jobs::Job;
use super::outputs::Outputs;
use super::program::Program;
use super::work::{Contents, Transfer, Work};
use crate::error::Result;
use crate::frame::{Fingerprinter, Ingest, Source};
use crate::gpu::{Buffer, Commands, Device, GpuTimer, QueueKind};
use crate::metrics::Scope;

/// Steps besides the plan's passes: detile, ingest, fingerprint and resample.
const FIXED_STEPS: usize = 4;

pub(super) struct Recording {
    pub commands: Commands,
    timer: Option<GpuTimer>,
}

/// The kernels that belong to no plan.
pub(super) struct FrameKernels {
    ingest: Ingest,
    fingerprinter: Fingerprinter,
}

impl FrameKernels {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            ingest: Ingest::new(device),
            fingerprinter: Fingerprinter::new(device),
        }
    }
}

/// Records the batches as one, into the first one's recording, which has been begun. `scoring` has a program of the
/// plan that they share, and room for all their jobs.
pub(super) fn record<'a>(
    works: &'a mut [Work],
    kernels: &mut FrameKernels,
    scoring: Option<(&Program, &Buffer)>,
) -> Result<&'a mut Commands> {
    let (mut recordings, mut parts) = (Vec::new(), Vec::new());
    for Work {
        contents,
        recording,
        ..
    } in works
    {
        let (recording, outputs) = &mut **recording;
        recordings.push(recording);
        parts.push((&*contents, outputs));
    }
    let recording = recordings.swap_remove(0);
    let all = Vec::from_iter(parts.iter().map(|(contents, _)| *contents));
    recording.ingest(
        &mut kernels.ingest,
        all.iter().flat_map(|contents| contents.transfers()),
    )?;

    let pair_jobs = all
        .iter()
        .flat_map(|contents| &contents.jobs.list[..contents.batch.pairs.len()]);
    let mut jobs = Vec::from_iter(pair_jobs.copied());
    let pair_count = jobs.len();
    jobs.extend(
        all.iter()
            .flat_map(|contents| &contents.jobs.list[contents.batch.pairs.len()..]),
    );
    let scoring = scoring.filter(|_| pair_count > 0);
    if let Some((_, list)) = scoring {
        recording.commands.write(list, bytemuck::cast_slice(&jobs));
    }
    for (contents, outputs) in &mut parts {
        recording.fill_workspace(contents, outputs);
    }
    recording.commands.barrier();
    recording.resample(&all);
    if let Some((program, list)) = scoring {
        recording.passes(program, list, pair_count, jobs.len());
    }

    // No pass reads the fingerprints, so they run beside the last stage, which leaves the device nearly idle.
    for (contents, outputs) in &mut parts {
        let frames = contents
            .transfers()
            .map(|transfer| (transfer.format, transfer.address));
        kernels.fingerprinter.record(
            frames,
            outputs.fingerprints.address,
            &mut recording.commands,
        )?;
        outputs.fingerprint_count = contents.targets.len();
    }
    recording.lap("fingerprint");
    recording.commands.barrier();
    for (contents, outputs) in &parts {
        outputs.copy_to_host(contents.workspace(), &mut recording.commands);
    }
    recording.commands.host_barrier();
    Ok(&mut recording.commands)
}

impl Recording {
    /// `timed_passes` is for profiling.
    pub fn new(device: &Arc<Device>, timed_passes: Option<usize>) -> Result<Self> {
        let timer = timed_passes.map(|passes| GpuTimer::new(device, FIXED_STEPS + passes));
        Ok(Self {
            commands: Commands::new(device, QueueKind::Compute)?,
            timer: timer.transpose()?,
        })
    }

    pub fn begin(&mut self) -> Result<()> {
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

    fn ingest<'a>(
        &mut self,
        ingest: &mut Ingest,
        transfers: impl Iterator<Item = Transfer<'a>> + Clone,
    ) -> Result<()> {
        let sources = transfers.clone().map(|transfer| transfer.source);
        let borrowed: Vec<_> = sources.clone().flat_map(Ingest::borrowed).collect();
        self.commands.acquire(&borrowed);
        let mut detiled = false;
        for source in sources {
            detiled |= Ingest::detile(source, &mut self.commands)?;
        }
        if detiled {
            self.commands.barrier();
            self.lap("detile");
        }
        ingest.record(
            transfers.map(|transfer| (transfer.source, transfer.address)),
            &mut self.commands,
        )?;
        self.commands.release(&borrowed);
        self.lap("ingest");
        Ok(())
    }

    fn fill_workspace(&mut self, contents: &Contents, outputs: &mut Outputs) {
        outputs.sums_bytes = 0;
        if let Some(workspace) = contents.workspace() {
            outputs.sums_bytes = (contents.jobs.list.len() * workspace.program.sums_bytes()) as u64;
            self.commands.zero(&workspace.sums, outputs.sums_bytes);
            let earlier_pairs = bytemuck::cast_slice(&contents.jobs.earlier_pairs);
            self.commands.write(&workspace.earlier_pairs, earlier_pairs);
        }
    }

    fn resample(&mut self, all: &[&Contents]) {
        let mut has_any = false;
        for contents in all {
            has_any |= contents.conversions.record(&mut self.commands);
        }
        if has_any {
            self.commands.barrier();
            self.lap("resample");
        }
    }

    fn passes(&mut self, program: &Program, list: &Buffer, pair_count: usize, job_count: usize) {
        let stages = program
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
                    let first_job = list.address + (range.start * size_of::<Job>()) as u64;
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
        Ok(())
    }
}

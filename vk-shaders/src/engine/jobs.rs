//! From pairs and their neighbours to the jobs that kernels read.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::{Frame, Plan};
use crate::frame::{Colour, Siting};
use crate::gpu::{Buffer, Placement};

/// Two frames to score, with every other frame that their scores depend on.
pub struct Pair {
    /// The position of the pair's reference frame in its stream.
    pub reference_index: u64,
    /// The reference frames of [`Plan::references_needed`], as far as the stream has them.
    pub references: SmallVec<[Frame; 4]>,
    pub distorted: Frame,
    /// The reference and distorted frame of the pair before, if there was one and [`Plan::needs_last_pair`].
    pub last_pair: Option<[Frame; 2]>,
    /// Where the reference's and the distorted stream's chroma lies, and then where it is scored.
    pub sitings: [Siting; 3],
}

/// Mirrors metrics/glsl/job.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Job {
    reference: u64,
    distorted: u64,
    earlier: [u64; 2],
    scratch: u64,
    sums: u64,
    colours: [Colour; 2],
}

/// Device memory that a plan's batches use in turn: the queue runs them one after another.
pub(super) struct Workspace {
    pub plan: Arc<Plan>,
    pub batch_size: usize,
    pub jobs: Buffer,
    pub sums: Buffer,
    scratch: Buffer,
    reference_scratch: Buffer,
}

/// A batch's jobs: one for each pair, and then one for each reference frame that is measured.
#[derive(Default)]
pub(super) struct Jobs {
    pub all: Vec<Job>,
    /// The index of each measured reference frame.
    pub references: Vec<u64>,
}

impl Workspace {
    pub fn new(plan: &Arc<Plan>, batch_size: usize) -> Result<Self> {
        let buffer = |bytes: usize| Buffer::new(&plan.device, bytes as u64, Placement::Device);
        // Pairs that lie far apart share no neighbours.
        let job_count = batch_size * (1 + plan.most_measured());
        Ok(Self {
            plan: plan.clone(),
            batch_size,
            jobs: buffer(job_count * size_of::<Job>())?,
            sums: buffer(job_count * plan.schedule.sums_per_job * size_of::<u64>())?,
            scratch: buffer(batch_size * plan.schedule.scratch_per_pair as usize)?,
            reference_scratch: buffer(
                (job_count - batch_size) * plan.schedule.scratch_per_reference as usize,
            )?,
        })
    }

    /// `unmeasured` is the first reference frame that no earlier batch measured. `locate` gives the address of a
    /// frame of the reference (0) or the distorted stream (1) of a pair, at the plan's format.
    pub fn jobs(
        &self,
        pairs: &[Pair],
        unmeasured: &mut u64,
        mut locate: impl FnMut(&Pair, usize, &Frame) -> Result<u64>,
    ) -> Result<Jobs> {
        ensure!(pairs.len() <= self.batch_size, "the batch is too large");
        let plan = &self.plan;
        let usually_measured = pairs.len() + plan.most_measured();
        let mut jobs = Jobs {
            all: Vec::with_capacity(pairs.len() + usually_measured),
            references: Vec::with_capacity(usually_measured),
        };
        let mut reference_jobs = Vec::with_capacity(usually_measured);
        for (position, pair) in (0..).zip(pairs) {
            let first = plan.references_needed(pair.reference_index).start;
            let frame_at = |index: u64| &pair.references[(index - first) as usize];
            let frames = [frame_at(pair.reference_index), &pair.distorted];
            let earlier = pair
                .last_pair
                .as_ref()
                .map_or(frames, |last| last.each_ref());
            jobs.all.push(Job {
                reference: locate(pair, 0, frames[0])?,
                distorted: locate(pair, 1, frames[1])?,
                earlier: [locate(pair, 0, earlier[0])?, locate(pair, 1, earlier[1])?],
                scratch: self.scratch.address
                    + position * u64::from(plan.schedule.scratch_per_pair),
                sums: 0,
                colours: frames.map(|frame| frame.colour_at(plan.format.depth)),
            });
            let measured = pair.measured(plan);
            for index in measured.start.max(*unmeasured)..measured.end {
                let mut back = |frames: u64| {
                    let earlier = index
                        .checked_sub(frames)
                        .filter(|_| frames <= plan.schedule.earlier_frames as u64);
                    locate(pair, 0, frame_at(earlier.unwrap_or(index)))
                };
                let slot =
                    reference_jobs.len() as u64 * u64::from(plan.schedule.scratch_per_reference);
                let scratch = self.reference_scratch.address + slot;
                reference_jobs.push(Job {
                    reference: back(0)?,
                    earlier: [back(1)?, back(2)?],
                    scratch,
                    ..Job::zeroed()
                });
                jobs.references.push(index);
                *unmeasured = index + 1;
            }
        }
        jobs.all.append(&mut reference_jobs);
        for (position, job) in jobs.all.iter_mut().enumerate() {
            job.sums = self.sums.address
                + (position * plan.schedule.sums_per_job * size_of::<u64>()) as u64;
        }
        Ok(jobs)
    }
}

impl Pair {
    /// The reference frames whose sums its scores read.
    pub(super) fn measured(&self, plan: &Plan) -> Range<u64> {
        let end = plan.references_needed(self.reference_index).start + self.references.len() as u64;
        let measured = plan.references_measured(self.reference_index);
        measured.start..measured.end.min(end)
    }
}

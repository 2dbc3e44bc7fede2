//! From pairs and their neighbours to the jobs that kernels read.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::Side;
use vmafcompare_core::backend::{JobList, Pair, Reading, StoredFrame};
use vmafcompare_core::format::Colour;

use super::program::Program;
use crate::error::{Result, require};
use crate::gpu::{Buffer, Device, Placement};

/// This mirrors metrics/glsl/job.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Job {
    reference: u64,
    distorted: u64,
    earlier: [u64; 2],
    scratch: u64,
    sums: u64,
    colour_frames: [u64; 2],
    earlier_pairs: u64,
    colours: [Colour; 2],
    is_full_range: u32,
    earlier_pair_count: u32,
}

/// This mirrors metrics/glsl/job.glsl too.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct EarlierPair {
    reference: u64,
    colour_frames: [u64; 2],
}

/// The kernels' form of a batch.
#[derive(Default)]
pub(super) struct Jobs {
    /// The pairs', and then the reference frames'.
    pub list: Vec<Job>,
    /// What they point to in [`Workspace::earlier_pairs`].
    pub earlier_pairs: Vec<EarlierPair>,
}

/// More pairs than this could exceed the 65535 layers that Vulkan promises a dispatch.
const MAX_BATCH_SIZE: usize = 4096;

/// Device memory that a plan's batches use in turn: the queue runs them one after another.
pub(super) struct Workspace {
    pub program: Arc<Program>,
    pub batch_size: usize,
    pub jobs: Buffer,
    pub sums: Buffer,
    pub earlier_pairs: Buffer,
    scratch: Buffer,
    reference_scratch: Buffer,
}

impl Workspace {
    pub fn new(device: &Arc<Device>, program: &Arc<Program>, batch_size: usize) -> Result<Self> {
        require!(
            (1..=MAX_BATCH_SIZE).contains(&batch_size),
            "a batch has 1 to {MAX_BATCH_SIZE} pairs, not {batch_size}"
        );
        let buffer = |bytes: usize| Buffer::new(device, bytes as u64, Placement::Device);
        // Pairs that lie far apart share no neighbours.
        let reference_count = batch_size * program.plan.window.max_measured();
        let job_count = batch_size + reference_count;
        Ok(Self {
            program: program.clone(),
            batch_size,
            jobs: buffer(job_count * size_of::<Job>())?,
            sums: buffer(job_count * program.sums_bytes())?,
            earlier_pairs: buffer(
                batch_size * program.plan.window.earlier_pairs() * size_of::<EarlierPair>(),
            )?,
            scratch: buffer(batch_size * program.schedule.scratch_per_pair as usize)?,
            reference_scratch: buffer(
                reference_count * program.schedule.scratch_per_reference as usize,
            )?,
        })
    }

    /// The kernels' form of `list`. `locate` gives the address of one of a pair's frames, at the plan's format.
    pub fn jobs(
        &self,
        pairs: &[Pair],
        list: &JobList,
        mut locate: impl FnMut(&Pair, Side, &StoredFrame, Reading) -> Result<u64>,
    ) -> Result<Jobs> {
        let Program { plan, schedule } = &*self.program;
        let window = plan.window;
        let sums = |job: usize| self.sums.address + (job * self.program.sums_bytes()) as u64;
        let mut jobs = Vec::with_capacity(pairs.len() + list.references().len());
        let mut earlier_pairs: Vec<EarlierPair> = Vec::new();
        for (position, pair) in (0..).zip(pairs) {
            let first_earlier = self.earlier_pairs.address + size_of_val(&*earlier_pairs) as u64;
            let earlier = &pair.earlier[..pair.earlier.len().min(window.earlier_pairs())];
            for frames in earlier {
                earlier_pairs.push(EarlierPair {
                    reference: locate(pair, Side::Reference, &frames.reference, Reading::Samples)?,
                    colour_frames: [
                        locate(pair, Side::Reference, &frames.reference, Reading::Colour)?,
                        locate(pair, Side::Distorted, &frames.distorted, Reading::Colour)?,
                    ],
                });
            }
            let own = pair.own_frames(window);
            let last = pair.last_frames(window);
            jobs.push(Job {
                reference: locate(pair, Side::Reference, own.reference, Reading::Samples)?,
                distorted: locate(pair, Side::Distorted, own.distorted, Reading::Samples)?,
                earlier: [
                    locate(pair, Side::Reference, last.reference, Reading::Samples)?,
                    locate(pair, Side::Distorted, last.distorted, Reading::Samples)?,
                ],
                scratch: self.scratch.address + position * u64::from(schedule.scratch_per_pair),
                sums: sums(jobs.len()),
                colour_frames: [
                    locate(pair, Side::Reference, own.reference, Reading::Colour)?,
                    locate(pair, Side::Distorted, own.distorted, Reading::Colour)?,
                ],
                colours: Side::BOTH.map(|side| pair.mapping.sides[side].colour),
                is_full_range: pair.mapping.sides.distorted.is_full_range.into(),
                earlier_pairs: first_earlier,
                earlier_pair_count: earlier.len() as u32,
            });
        }
        for (position, job) in (0..).zip(list.references()) {
            let pair = &pairs[job.pair];
            let frames = job.frames(pair, window);
            let mut back =
                |count: usize| locate(pair, Side::Reference, frames[count], Reading::Samples);
            jobs.push(Job {
                reference: back(0)?,
                earlier: [back(1)?, back(2)?],
                scratch: self.reference_scratch.address
                    + position * u64::from(schedule.scratch_per_reference),
                sums: sums(jobs.len()),
                ..Job::zeroed()
            });
        }
        Ok(Jobs {
            list: jobs,
            earlier_pairs,
        })
    }
}

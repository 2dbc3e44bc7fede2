//! Where metrics declare their passes and the memory that those need.

use std::cmp::Reverse;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::{FrameFormat, StorePlane};
use vmafcompare_core::metrics::Plan;

use crate::error::{Error, Result};
use crate::gpu::{Buffer, Device, Kernel, KernelSpec, Placement, Tuning};

const SCRATCH_ALIGNMENT: u32 = 256;
/// The widest load of a kernel.
const ROW_ALIGNMENT: u32 = 16;

/// The pixels of a workgroup that uses glsl/tile_blur.glsl.
pub(super) const BLUR_TILE: [u32; 2] = [96, 16];

/// What a pass runs once for.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Pair,
    /// Every reference frame, paired or not.
    Reference,
}

/// Metrics only name their kernels, so that all of a plan's can be compiled at once.
pub(crate) struct Pass<K = KernelSpec> {
    pub name: String,
    /// Passes of one stage run together, after those of earlier stages.
    pub stage: usize,
    pub scope: Scope,
    pub kernel: K,
    /// Workgroups for one job.
    pub groups: [u32; 2],
    /// The push constants that follow the jobs' address.
    pub parameters: Vec<u8>,
}

/// This mirrors `Plane` in glsl/plane.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct KernelPlane {
    pub width: u32,
    pub height: u32,
    pub stride: u32,
}

impl From<StorePlane> for KernelPlane {
    fn from(
        StorePlane {
            width,
            height,
            stride,
            ..
        }: StorePlane,
    ) -> Self {
        Self {
            width,
            height,
            stride,
        }
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// The passes come in the order of their stages.
    pub passes: Vec<Pass<Kernel>>,
    /// Tables, and what to fill them with before the first batch.
    pub constants: Vec<(Buffer, Vec<u8>)>,
    pub scratch_per_pair: u32,
    pub scratch_per_reference: u32,
}

pub(crate) struct Planner<'a> {
    pub(super) device: &'a Arc<Device>,
    pub(super) tuning: Tuning,
    pub(super) format: FrameFormat,
    /// That of a job's `colourFrames`.
    pub(super) colour_format: FrameFormat,
    /// The name of the metric that is being planned.
    pub(super) metric: &'static str,
    /// Each with its metric.
    passes: Vec<(&'static str, Pass)>,
    schedule: Schedule,
}

fn reserve(used: &mut u32, bytes: u32) -> Result<u32> {
    let end = bytes
        .checked_next_multiple_of(SCRATCH_ALIGNMENT)
        .and_then(|bytes| used.checked_add(bytes));
    Ok(std::mem::replace(
        used,
        end.ok_or_else(|| Error::refused("a pair needs more than 4 GiB of working memory"))?,
    ))
}

impl<'a> Planner<'a> {
    pub fn new(device: &'a Arc<Device>, plan: &Plan) -> Self {
        Self {
            device,
            tuning: device.tuning(),
            format: plan.format,
            colour_format: plan.colour_format.unwrap_or(plan.format),
            metric: "",
            passes: Vec::new(),
            schedule: Schedule::default(),
        }
    }

    /// Compiles the passes' kernels.
    pub fn finish(mut self) -> Result<Schedule> {
        // Long kernels start first, and short ones fill in as their last workgroups end.
        self.passes
            .sort_by_key(|(_, pass)| (pass.stage, Reverse(pass.kernel.spirv.bytes.len())));
        let specs = Vec::from_iter(self.passes.iter().map(|(_, pass)| &pass.kernel));
        let kernels = Kernel::several(self.device, &specs);
        for ((metric, pass), kernel) in self.passes.into_iter().zip(kernels) {
            self.schedule.passes.push(Pass {
                kernel: kernel.map_err(|cause| cause.in_metric(metric))?,
                name: pass.name,
                stage: pass.stage,
                scope: pass.scope,
                groups: pass.groups,
                parameters: pass.parameters,
            });
        }
        Ok(self.schedule)
    }

    pub(super) fn pass(&mut self, pass: Pass) {
        self.passes.push((self.metric, pass));
    }

    /// The usual kind of pass.
    pub(super) fn pair_pass(
        &mut self,
        name: String,
        stage: usize,
        kernel: KernelSpec,
        groups: [u32; 2],
        parameters: &impl Pod,
    ) {
        self.pass(Pass {
            name,
            stage,
            scope: Scope::Pair,
            kernel,
            groups,
            parameters: bytemuck::bytes_of(parameters).to_vec(),
        });
    }

    /// Reserves bytes in each pair's scratch and returns their offset.
    pub(super) fn scratch(&mut self, bytes: u32) -> Result<u32> {
        reserve(&mut self.schedule.scratch_per_pair, bytes)
    }

    /// Reserves bytes in each reference frame's scratch, for the passes of [`Scope::Reference`].
    pub(super) fn reference_scratch(&mut self, bytes: u32) -> Result<u32> {
        reserve(&mut self.schedule.scratch_per_reference, bytes)
    }

    /// Reserves a plane in scratch, with rows of whole blocks. Returns it and its offset.
    pub(super) fn scratch_plane(
        &mut self,
        width: u32,
        height: u32,
        pixel_bytes: u32,
    ) -> Result<(KernelPlane, u32)> {
        let stride = (width * pixel_bytes).next_multiple_of(ROW_ALIGNMENT);
        Ok((
            KernelPlane {
                width,
                height,
                stride,
            },
            self.scratch(stride.saturating_mul(height))?,
        ))
    }

    /// Puts a table on the device and returns its address.
    pub(super) fn constants<T: Pod>(&mut self, table: &[T]) -> Result<u64> {
        let buffer = Buffer::new(self.device, size_of_val(table) as u64, Placement::Device)?;
        let address = buffer.address;
        self.schedule
            .constants
            .push((buffer, bytemuck::cast_slice(table).to_vec()));
        Ok(address)
    }
}

/// The bits that a sample takes in the store.
pub(super) fn stored_bits(depth: u32) -> u32 {
    depth.next_multiple_of(u8::BITS)
}

/// The workgroups that cover a plane with tiles.
pub(super) fn tiles([width, height]: [u32; 2], tile: [u32; 2]) -> [u32; 2] {
    [width.div_ceil(tile[0]), height.div_ceil(tile[1])]
}

//! The passes that sum the differences of two blurred frames: along each row, then down the rows.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use crate::gpu::{Kernel, spirv};
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::sums::SumRange;
use crate::metrics::{Planner, Scope};

const INVOCATIONS: u32 = 128;
/// The rows that a workgroup sums.
const BAND_ROWS: u32 = 8;

/// Five symmetric taps. Mirrors `Filter` in float_rows.glsl.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct Filter {
    outer: f32,
    inner: f32,
    centre: f32,
}

impl Filter {
    /// libvmaf has three filters, and takes the widest for any size but 1 and 3.
    pub fn of_size(size: u32) -> Self {
        let [outer, inner, centre] = match size {
            1 => [0.0, 0.0, 1.0],
            3 => [0.0, 0.166378498, 0.667243004],
            _ => [0.054488685, 0.244201342, 0.402619947],
        }
        .map(|tap: f64| tap as f32);
        Self {
            outer,
            inner,
            centre,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct RowParameters {
    positions: u64,
    plane: KernelPlane,
    plane_offset: u32,
    size: [u32; 2],
    filter: Filter,
    rows_offset: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Measurement {
    pub component: usize,
    pub filter: Filter,
    /// Whether the blurred frames are compared at half their size.
    pub halved: bool,
}

pub(super) struct MeanDifference {
    /// The bits of a float.
    total: SumRange,
    samples: f32,
}

impl MeanDifference {
    pub fn of(&self, sums: &[u64]) -> f32 {
        f32::from_bits(self.total.of(sums)[0] as u32) / self.samples
    }
}

/// Where the centres of a halved side's samples lie among the side's own.
fn halved_positions(side: u32) -> impl Iterator<Item = f32> {
    let count = side.div_ceil(2);
    let ratio = f64::from(side as f32 / count as f32);
    (0..count).map(move |index| ((f64::from(index) + 0.5) * ratio - 0.5) as f32)
}

impl Measurement {
    pub fn plan(self, planner: &mut Planner) -> Result<MeanDifference> {
        let plane = planner
            .format
            .planes()
            .nth(self.component)
            .expect("the format has been checked for chroma");
        let sides = [plane.width, plane.height];
        let (name, spirv, size, positions) = if self.halved {
            let positions = planner.constants(&Vec::from_iter(
                sides.into_iter().flat_map(halved_positions),
            ))?;
            (
                "float-motion-halved",
                spirv!("metrics/motion/float_halved"),
                sides.map(|side| side.div_ceil(2)),
                positions,
            )
        } else {
            (
                "float-motion",
                spirv!("metrics/motion/float_full"),
                sides,
                0,
            )
        };
        let [columns, rows] = size;
        let rows_offset = planner.reference_scratch(rows * size_of::<f32>() as u32)?;
        let total = planner.sums(1);
        let (plane_offset, filter) = (plane.offset, self.filter);
        let parameters = RowParameters {
            positions,
            plane: plane.into(),
            plane_offset,
            size,
            filter,
            rows_offset,
        };
        planner.look_back(1);
        planner.pass(Pass {
            name: name.into(),
            stage: 0,
            scope: Scope::Reference,
            kernel: Kernel::new(
                planner.device,
                spirv,
                &[INVOCATIONS, planner.format.depth, BAND_ROWS],
            )?,
            groups: [rows.div_ceil(BAND_ROWS), 1],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
        planner.pass(Pass {
            name: "float-motion-total".into(),
            stage: 1,
            scope: Scope::Reference,
            kernel: Kernel::new(
                planner.device,
                spirv!("metrics/motion/float_total"),
                &[INVOCATIONS],
            )?,
            groups: [1, 1],
            parameters: bytemuck::bytes_of(&[rows, rows_offset, total.byte_offset()]).to_vec(),
        });
        Ok(MeanDifference {
            total,
            samples: (columns * rows) as f32,
        })
    }
}

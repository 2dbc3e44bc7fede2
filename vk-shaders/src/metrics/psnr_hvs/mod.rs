//! PSNR of 8×8 DCT coefficients, weighted by the eye's sensitivity and less what the block's detail masks.

mod sensitivity;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};

use super::depth::{peak, stored_bits};
use super::planner::Pass;
use super::sums::{LIMBS, SumRange, limb_sum};
use super::{Extractor, Feature, Metric, Planner, Scope, Sums, Values, decibels};
use crate::frame::Chroma;
use crate::gpu::{Kernel, spirv};
use sensitivity::{MASKING_PER_SENSITIVITY, sensitivity};

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: "psnr_hvs",
    options: &[],
    smallest_side: SIDE,
    model_inputs: &[
        (OVERALL, OVERALL),
        (KEYS[0], KEYS[0]),
        (KEYS[1], KEYS[1]),
        (KEYS[2], KEYS[2]),
    ],
    needs_chroma: |_| true,
    plan,
};

const OVERALL: &str = "psnr_hvs";
const KEYS: [&str; 3] = ["psnr_hvs_y", "psnr_hvs_cb", "psnr_hvs_cr"];
const SHARES: [f64; 3] = [0.8, 0.1, 0.1];
/// Deeper samples overflow the transform.
const MAX_DEPTH: u32 = 12;

// These mirror psnr_hvs.comp.
const SIDE: u32 = 8;
const STEP: u32 = 7;
const BLOCKS_PER_GROUP: u32 = 32;
const ERROR_UNIT: f64 = (1 << 24) as f64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    weights: u64,
    plane_offset: u32,
    stride: u32,
    blocks_per_row: u32,
    block_count: u32,
    sums_offset: u32,
    padding: u32,
}

struct Plane {
    /// The error if every coefficient were off by the peak.
    full_scale: f64,
    error: SumRange,
}

struct PsnrHvs {
    feature: Feature,
    planes: Vec<Plane>,
}

/// Mirrors `Weight` in psnr_hvs.comp.
fn weights(component: usize) -> Vec<[f32; 4]> {
    let side = SIDE as usize;
    let weight = |index| {
        let sensitivity = sensitivity(component, index / side, index % side);
        let masking = (sensitivity * MASKING_PER_SENSITIVITY).powi(2);
        // A block's mean neither masks nor is masked.
        let (masking, maskable) = if index == 0 {
            (0.0, 0.0)
        } else {
            (masking, masking.recip())
        };
        [sensitivity as f32, masking as f32, maskable as f32, 0.0]
    };
    (0..side * side).map(weight).collect()
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let format = planner.format;
    ensure!(format.chroma != Chroma::None, "{format} has no chroma");
    ensure!(
        format.depth <= MAX_DEPTH,
        "{format} is too deep: at most {MAX_DEPTH} bits are defined"
    );
    ensure!(
        format
            .planes()
            .all(|plane| plane.width.min(plane.height) >= SIDE),
        "{format} is too small: its chroma planes must be at least {SIDE}x{SIDE}"
    );
    let peak = peak(format.depth);

    let mut planes = Vec::new();
    for (component, plane) in format.planes().enumerate() {
        let [blocks_per_row, rows] =
            [plane.width, plane.height].map(|size| (size - SIDE) / STEP + 1);
        let (block_count, error) = (blocks_per_row * rows, planner.sums(LIMBS));
        let parameters = Parameters {
            weights: planner.constants(&weights(component))?,
            plane_offset: plane.offset,
            stride: plane.stride,
            blocks_per_row,
            block_count,
            sums_offset: error.byte_offset(),
            padding: 0,
        };
        // Two dimensions, since one may be limited to 65535 workgroups.
        let groups_per_row = blocks_per_row.div_ceil(BLOCKS_PER_GROUP);
        planner.pass(Pass {
            name: KEYS[component].replace('_', "-"),
            stage: 0,
            scope: Scope::Pair,
            kernel: Kernel::new(
                planner.device,
                spirv!("metrics/psnr_hvs/psnr_hvs"),
                &[stored_bits(format.depth)],
            )?,
            groups: [
                groups_per_row,
                block_count.div_ceil(groups_per_row * BLOCKS_PER_GROUP),
            ],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
        planes.push(Plane {
            full_scale: f64::from(block_count * SIDE * SIDE) * peak * peak,
            error,
        });
    }
    Ok(Box::new(PsnrHvs {
        feature: features[0].clone(),
        planes,
    }))
}

impl Metric for PsnrHvs {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let mut overall = 0.0;
        for ((plane, key), share) in self.planes.iter().zip(KEYS).zip(SHARES) {
            let error = limb_sum(plane.error.of(sums.pair)) / ERROR_UNIT / plane.full_scale;
            values.put(&self.feature, key, -decibels(error));
            overall += share * error;
        }
        values.put(&self.feature, OVERALL, -decibels(overall));
    }
}

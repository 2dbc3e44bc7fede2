//! PSNR of 8×8 DCT coefficients, weighted by the eye's sensitivity and less what the block's detail masks.

pub mod csf;

use bytemuck::{Pod, Zeroable};

use super::depth::peak;
use super::sums::{LIMBS, SumRange, limb_sum};
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values, decibels,
};
use crate::format::{Chroma, StorePlane};
use crate::refusal::{Checked, require};
use csf::{MASKING_PER_CSF, csf};

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "psnr_hvs",
    range: "dB",
    purpose: "Error by the eye's sensitivity, in DCT blocks; in AOM's test conditions",
    options: &[],
    min_side: SIDE,
    model_inputs: &[
        (OVERALL, OVERALL),
        (KEYS[0], KEYS[0]),
        (KEYS[1], KEYS[1]),
        (KEYS[2], KEYS[2]),
    ],
    keys: &[KeySpec::new(OVERALL, Direction::Higher, Unit::Decibels)],
    needs: |_| Needs::PLANES,
    plan,
};

const OVERALL: &str = "psnr_hvs";
const KEYS: [&str; 3] = ["psnr_hvs_y", "psnr_hvs_cb", "psnr_hvs_cr"];
const SHARES: [f64; 3] = [0.8, 0.1, 0.1];
/// Deeper samples overflow the transform.
const MAX_DEPTH: u32 = 12;

/// The side of a block, and the distance from one block to the next.
pub const SIDE: u32 = 8;
pub const STEP: u32 = 7;
/// An error of 1 in the sums.
pub const ERROR_UNIT: f64 = (1 << 24) as f64;

pub struct Plane {
    pub key: &'static str,
    pub plane: StorePlane,
    pub blocks_per_row: u32,
    pub block_count: u32,
    /// The limb sum of the weighted squared errors.
    pub error: SumRange,
    /// The error if every coefficient were off by the peak.
    full_scale: f64,
}

pub struct PsnrHvs {
    feature: Feature,
    pub planes: Vec<Plane>,
}

/// How the eye takes one DCT coefficient.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Weight {
    pub csf: f32,
    /// The coefficient's power to mask errors.
    pub masking: f32,
    /// How far its own error can be masked.
    pub maskable: f32,
    padding: f32,
}

/// The weight of each coefficient of a block, row by row.
pub fn weights(component: usize) -> Vec<Weight> {
    let side = SIDE as usize;
    let weight = |index| {
        let sensitivity = csf(component, index / side, index % side);
        let masking = (sensitivity * MASKING_PER_CSF).powi(2);
        // A block's mean neither masks nor is masked.
        let (masking, maskable) = if index == 0 {
            (0.0, 0.0)
        } else {
            (masking, masking.recip())
        };
        Weight {
            csf: sensitivity as f32,
            masking: masking as f32,
            maskable: maskable as f32,
            padding: 0.0,
        }
    };
    (0..side * side).map(weight).collect()
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let format = builder.format;
    require!(format.chroma != Chroma::None, "{format} has no chroma");
    require!(
        format.depth <= MAX_DEPTH,
        "{format} is too deep: at most {MAX_DEPTH} bits are defined"
    );
    require!(
        format
            .planes()
            .all(|plane| plane.width.min(plane.height) >= SIDE),
        "{format} is too small: its chroma planes must be at least {SIDE}x{SIDE}"
    );
    let peak = peak(format.depth);

    let mut planes = Vec::new();
    for (plane, key) in format.planes().zip(KEYS) {
        let [blocks_per_row, rows] =
            [plane.width, plane.height].map(|size| (size - SIDE) / STEP + 1);
        let block_count = blocks_per_row * rows;
        planes.push(Plane {
            key,
            plane,
            blocks_per_row,
            block_count,
            full_scale: f64::from(block_count * SIDE * SIDE) * peak * peak,
            error: builder.sums(LIMBS),
        });
    }
    Ok(Metric::PsnrHvs(PsnrHvs {
        feature: features[0].clone(),
        planes,
    }))
}

impl Finalize for PsnrHvs {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let mut overall = 0.0;
        for (plane, share) in self.planes.iter().zip(SHARES) {
            let error = limb_sum(plane.error.of(sums.pair)) / ERROR_UNIT / plane.full_scale;
            values.put(&self.feature, plane.key, -decibels(error));
            overall += share * error;
        }
        values.put(&self.feature, OVERALL, -decibels(overall));
    }
}

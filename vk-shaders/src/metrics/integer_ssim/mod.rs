//! SSIM of full-size luma from integer moments, with a window that is cut off at the picture's edges.

use anyhow::{Result, ensure};

use super::planner::Pass;
use super::sums::{SumRange, WIDE_SUM_PARTS, wide_sum};
use super::{Extractor, Feature, Metric, Planner, Scope, Sums, Values};
use crate::gpu::{Kernel, spirv};

const KEY: &str = "ssim";

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: KEY,
    options: &[],
    smallest_side: 1,
    model_inputs: &[(KEY, KEY)],
    needs_chroma: |_| false,
    plan,
};

/// Beyond this, libvmaf's weighted squares overflow 32 bits, and so would the kernel's.
const GREATEST_DEPTH: u32 = 12;
const INVOCATIONS: u32 = 128;
/// The window takes four columns on either side of a tile.
const TILE: [u32; 2] = [INVOCATIONS - 8, 8];
/// The fractional bits of a window's weighted loss.
const LOSS_BITS: u32 = 12;

struct Ssim {
    feature: Feature,
    /// The windows' weights, and the wide sum of each weight times its window's shortfall from 1.
    sums: SumRange,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    let (luma, depth, sums) = (
        planner.format.luma(),
        planner.format.depth,
        planner.sums(1 + WIDE_SUM_PARTS),
    );
    ensure!(
        depth <= GREATEST_DEPTH,
        "it takes at most {GREATEST_DEPTH} bits, not {depth}; float_ssim takes any depth"
    );
    let constants = [INVOCATIONS, depth, TILE[1], LOSS_BITS];
    planner.pass(Pass {
        name: "integer-ssim".into(),
        stage: 0,
        scope: Scope::Pair,
        kernel: Kernel::new(
            planner.device,
            spirv!("metrics/integer_ssim/windows"),
            &constants,
        )?,
        groups: [luma.width.div_ceil(TILE[0]), luma.height.div_ceil(TILE[1])],
        parameters: bytemuck::bytes_of(&[luma.width, luma.height, luma.stride, sums.byte_offset()])
            .to_vec(),
    });
    Ok(Box::new(Ssim {
        feature: features[0].clone(),
        sums,
    }))
}

impl Metric for Ssim {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let sums = self.sums.of(sums.pair);
        values.put(
            &self.feature,
            KEY,
            1.0 - wide_sum(&sums[1..]) / f64::from(1 << LOSS_BITS) / sums[0] as f64,
        );
    }
}

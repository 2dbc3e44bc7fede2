//! ΔE ITP, of ITU-R BT.2124: the mean distance between two pictures' colours, where 1 is just visible.

use super::sums::{LIMBS, SumRange, limb_sum};
use super::{
    Descriptor, Direction, Feature, Finalize, KeySpec, Metric, Needs, PlanBuilder, Sums, Unit,
    Values,
};
use crate::format::matrix::{Matrix, narrow, product};
use crate::format::{Primaries, ictcp};
use crate::refusal::Checked;

const KEY: &str = "delta_e_itp";
/// The scale of I, T and P. T is half of Ct.
const GAINS: [f64; 3] = [720.0, 360.0, 720.0];
/// The sum counts in parts of this.
pub const ONE: f64 = (1u64 << 32) as f64;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: KEY,
    range: "0 and up; 1 is just visible",
    purpose: "Colour difference in HDR and wide gamuts",
    options: &[],
    min_side: 2,
    model_inputs: &[],
    keys: &[KeySpec::new(KEY, Direction::Lower, Unit::Score)],
    needs: |_| Needs::LIGHT,
    plan,
};

#[derive(Clone)]
pub struct DeltaEItp {
    feature: Feature,
    pixels: u64,
    /// From BT.709's RGB in cd/m² to the cones' light, as a share of PQ's peak.
    pub to_cones: [[f32; 3]; 3],
    /// From the cones' PQ signals.
    pub to_itp: [[f32; 3]; 3],
    /// A limb sum of the distances.
    pub sums: SumRange,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let to_cones = product(ictcp::RGB_TO_LMS, Primaries::BT709.to(Primaries::BT2020));
    let to_itp: Matrix =
        std::array::from_fn(|row| ictcp::PQ_LMS_TO_ICTCP[row].map(|weight| weight * GAINS[row]));
    Ok(Metric::DeltaEItp(DeltaEItp {
        feature: features[0].clone(),
        pixels: builder.colour_format.pixels(),
        to_cones: narrow(to_cones.map(|row| row.map(|weight| weight / crate::format::pq::PEAK))),
        to_itp: narrow(to_itp),
        sums: builder.sums(LIMBS),
    }))
}

impl Finalize for DeltaEItp {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let total = limb_sum(self.sums.of(sums.pair)) / ONE;
        values.put(&self.feature, KEY, total / self.pixels as f64);
    }
}

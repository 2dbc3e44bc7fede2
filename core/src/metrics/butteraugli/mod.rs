//! Butteraugli, as libjxl has it: for each pixel, how visible the difference is, where 1 is just visible.

use super::sums::{LIMBS, SumRange, limb_sum};
use super::{
    DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale, Metric,
    Needs, OptionSpec, PlanBuilder, Sums, Unit, Values,
};
use crate::refusal::Checked;

const MIN_SIDE: u32 = 8;
const INTENSITY_TARGET: OptionSpec =
    OptionSpec::number("intensity_target", 80.0, 1.0, 10000.0).suffixed("nits");
/// The powers of the distances that are summed. What libjxl calls the 3-norm is the mean of the last three norms.
pub const POWERS: [i32; 4] = [1, 3, 6, 12];
/// The sums of the powers count in parts of this.
pub const ONE: f64 = (1u64 << 56) as f64;
/// And a map's in parts of this.
pub const MAP_ONE: f64 = (1u64 << 32) as f64;

/// The deviations of the blurs. The eye adapts to the first, and the next three part the bands.
pub const ADAPTATION_SIGMA: f64 = 1.2;
pub const LOW_SIGMA: f64 = 7.15593339443;
pub const MIDDLE_SIGMA: f64 = 3.22489901262;
pub const HIGH_SIGMA: f64 = 1.56416327805;
pub const MASK_SIGMA: f64 = 2.7;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: "butteraugli",
    range: "0 and up; 1 is just visible",
    purpose: "The most visible differences of stills and frames, near transparency; SDR and HDR",
    options: &[INTENSITY_TARGET],
    min_side: MIN_SIDE,
    model_inputs: &[],
    keys: &[KeySpec::new("butteraugli", Direction::Lower, Unit::Score)],
    needs: |_| Needs::LIGHT,
    plan,
};

#[derive(Clone)]
pub struct Butteraugli {
    feature: Feature,
    /// SDR's white, in cd/m².
    pub white: f32,
    /// The picture's size, and half of that unless it is too small.
    pub scales: Vec<[u32; 2]>,
    /// The bits of the greatest distance, as a float.
    pub greatest: SumRange,
    /// A limb sum for each of the [`POWERS`], of the distances as shares of the greatest.
    pub sums: SumRange,
    pub map: MapSums,
}

/// One side of a Gaussian, from its middle. The whole adds up to 1.
pub fn blur_weights(sigma: f64) -> Vec<f32> {
    const REACH: f64 = 2.25;
    super::gaussian::half_kernel(sigma, (REACH * sigma) as usize)
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let size = builder.colour_format.size();
    let scales = [size, size.map(|side| side.div_ceil(2))];
    let variant = |feature: &Feature| Butteraugli {
        feature: feature.clone(),
        white: feature.number(&INTENSITY_TARGET) as f32,
        scales: Vec::from_iter(
            scales
                .into_iter()
                .filter(|size| size[0].min(size[1]) >= MIN_SIDE),
        ),
        greatest: builder.sums(1),
        sums: builder.sums(POWERS.len() * LIMBS),
        map: MapSums::new(builder, feature, [MappedScale::new(size, 1)]),
    };
    Ok(Metric::Butteraugli(features.iter().map(variant).collect()))
}

impl Butteraugli {
    fn pixels(&self) -> f64 {
        self.scales[0].map(f64::from).iter().product()
    }
}

impl Finalize for Butteraugli {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let greatest = f64::from(f32::from_bits(self.greatest.of(sums.pair)[0] as u32));
        let totals = self.sums.of(sums.pair).as_chunks::<LIMBS>().0;
        let [mean, norms @ ..]: [f64; POWERS.len()] = std::array::from_fn(|index| {
            let mean = limb_sum(&totals[index]) / ONE / self.pixels();
            greatest * mean.powf(f64::from(POWERS[index]).recip())
        });
        let norm = norms.iter().sum::<f64>() / norms.len() as f64;
        values.put(&self.feature, "butteraugli_3norm", norm);
        values.put(&self.feature, "butteraugli_max", greatest);
        values.put(&self.feature, "butteraugli_mean", mean);
    }

    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        let unit = MAP_ONE * self.pixels();
        self.map
            .draw(sums, |_, _| move |cell: &[u64]| cell[0] as f64 / unit)
    }
}

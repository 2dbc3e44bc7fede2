//! SSIMULACRA 2: three error maps of each XYB channel at up to six scales, weighed into one score.

mod passes;
mod weights;

use anyhow::Result;

use super::sums::SumRange;
use super::{Extractor, Feature, Metric, Planner, Sums, Values};

const KEY: &str = "ssimulacra2";
const SMALLEST_SIDE: u32 = 8;
/// These three are also in partials.glsl.
const CHANNELS: usize = 3;
const NORMS: usize = 2;
const ERROR_MAPS: usize = 3;
const NORM_POWERS: [f64; NORMS] = [1.0, 4.0];

pub(super) static EXTRACTOR: Extractor = Extractor {
    name: KEY,
    options: &[],
    smallest_side: SMALLEST_SIDE,
    model_inputs: &[],
    needs_chroma: |_| true,
    plan,
};

struct Scale {
    /// The bits of floats, by channel, norm and error map.
    sums: SumRange,
    pixels: f64,
}

struct Ssimulacra2 {
    feature: Feature,
    scales: Vec<Scale>,
}

fn plan(planner: &mut Planner, features: &[Feature]) -> Result<Box<dyn Metric>> {
    Ok(Box::new(Ssimulacra2 {
        feature: features[0].clone(),
        scales: passes::plan_scales(planner)?,
    }))
}

impl Scale {
    fn norms(&self, sums: &[u64], channel: usize) -> impl Iterator<Item = f64> {
        let lists = self.sums.of(sums).chunks(ERROR_MAPS).skip(channel * NORMS);
        lists.zip(NORM_POWERS).flat_map(move |(totals, power)| {
            totals.iter().map(move |&bits| {
                (f64::from(f32::from_bits(bits as u32)) / self.pixels).powf(power.recip())
            })
        })
    }
}

impl Metric for Ssimulacra2 {
    fn score(&self, sums: &Sums, values: &mut Values) {
        let of_channel = |channel| {
            self.scales
                .iter()
                .flat_map(move |scale| scale.norms(sums.pair, channel))
        };
        values.put(
            &self.feature,
            KEY,
            weights::score((0..CHANNELS).flat_map(of_channel)),
        );
    }
}

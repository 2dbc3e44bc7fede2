//! SSIMULACRA 2: three error maps of each XYB channel at up to six scales, weighed into one score.

pub mod weights;

use super::sums::SumRange;
use super::{
    DamageMap, Descriptor, Direction, Feature, Finalize, KeySpec, MapSums, MappedScale, Metric,
    Needs, PlanBuilder, Sums, Unit, Values,
};
use crate::refusal::Checked;

const KEY: &str = "ssimulacra2";
const MIN_SIDE: u32 = 8;
const MAX_SCALES: usize = 6;

pub const CHANNELS: usize = 3;
pub const NORMS: usize = 2;
pub const ERROR_MAPS: usize = 3;
const NORM_POWERS: [f64; NORMS] = [1.0, 4.0];
/// A map's sums count in parts of this. Terms are rounded up, so that the least error has a place, and are at most [`MAP_MAX_TERM`].
pub const MAP_ONE: f64 = (1u64 << 48) as f64;
pub const MAP_MAX_TERM: f32 = 64.0;
/// So many of those fit a sum.
const MAX_MAP_SHIFT: u32 = 4;

pub(super) static DESCRIPTOR: Descriptor = Descriptor {
    name: KEY,
    range: "up to 100",
    purpose: "Perceived quality of SDR stills and frames; strict on fine detail",
    options: &[],
    min_side: MIN_SIDE,
    model_inputs: &[],
    keys: &[KeySpec::new(KEY, Direction::Higher, Unit::Score)],
    needs: |_| Needs {
        sdr: true,
        ..Needs::LIGHT
    },
    plan,
};

pub struct Scale {
    /// The bits of floats, by channel, norm and error map.
    pub sums: SumRange,
    pub size: [u32; 2],
}

pub struct Ssimulacra2 {
    feature: Feature,
    pub scales: Vec<Scale>,
    /// A cell's sums are in the order of a scale's.
    pub map: MapSums,
}

fn plan(builder: &mut PlanBuilder, features: &[Feature]) -> Checked<Metric> {
    let first = [builder.format.width, builder.format.height];
    // The original checks the size before it halves, so the last scale may be smaller.
    let halved = |size: &[u32; 2]| {
        (size[0].min(size[1]) >= MIN_SIDE).then(|| size.map(|side| side.div_ceil(2)))
    };
    let scales = std::iter::successors(Some(first), halved)
        .take(MAX_SCALES)
        .map(|size| Scale {
            sums: builder.sums(CHANNELS * NORMS * ERROR_MAPS),
            size,
        });
    let scales: Vec<_> = scales.collect();
    let mapped = scales.iter().map(|scale| MappedScale {
        shifts: 0..=MAX_MAP_SHIFT,
        ..MappedScale::new(scale.size, CHANNELS * NORMS * ERROR_MAPS)
    });
    Ok(Metric::Ssimulacra2(Ssimulacra2 {
        feature: features[0].clone(),
        map: MapSums::new(builder, &features[0], mapped),
        scales,
    }))
}

impl Ssimulacra2 {
    /// Whether the score depends on a channel's dissimilarity at a scale. If not, its sums may stay zero.
    pub fn weighs_dissimilarity(&self, scale: usize, channel: usize) -> bool {
        let first_row = (channel * self.scales.len() + scale) * NORMS;
        weights::weigh_dissimilarity(first_row..first_row + NORMS)
    }
}

impl Scale {
    fn norms(&self, sums: &[u64], channel: usize) -> impl Iterator<Item = f64> {
        let pixels = f64::from(self.size[0] * self.size[1]);
        let lists = self.sums.of(sums).chunks(ERROR_MAPS).skip(channel * NORMS);
        lists.zip(NORM_POWERS).flat_map(move |(totals, power)| {
            totals.iter().map(move |&bits| {
                (f64::from(f32::from_bits(bits as u32)) / pixels).powf(power.recip())
            })
        })
    }
}

impl Finalize for Ssimulacra2 {
    /// A cell has the same share of a weighted norm as it has of the sum behind that.
    fn map(&self, sums: &[u64]) -> Option<DamageMap> {
        self.map.draw(sums, |scale, layer| {
            let weighted = (0..CHANNELS).flat_map(|channel| {
                let first_row = (channel * self.scales.len() + scale) * NORMS;
                weights::weigh(first_row, self.scales[scale].norms(sums, channel))
            });
            let per_unit = |(term, loss): (usize, f64)| loss / layer.total(sums, term).max(1.0);
            let weights = Vec::from_iter(weighted.enumerate().map(per_unit));
            move |cell: &[u64]| {
                let terms = cell.iter().zip(&weights);
                terms.map(|(&sum, weight)| sum as f64 * weight).sum()
            }
        })
    }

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

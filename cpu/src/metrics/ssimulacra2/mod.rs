//! SSIMULACRA 2. Both kernels take their formulas from `xyb` and `errors`.
//!
//! They work on the sum and the difference of the two pictures. That takes four blurs where SSIM's usual form
//! takes five, and a small error is then not the difference of two large numbers.

mod errors;
mod plain;
mod tile;
mod vector;
mod xyb;

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::map::Layer;
use vmafcompare_core::metrics::ssimulacra2::{
    CHANNELS, ERROR_MAPS, MAP_MAX_TERM, MAP_ONE, NORMS, Ssimulacra2,
};
use vmafcompare_core::metrics::sums::SumRange;

use crate::metrics::Planner;
use crate::metrics::pixels::Pixels;
use crate::simd::with_vectors;
use tile::Totals;
use xyb::Display;

struct Scale {
    width: usize,
    height: usize,
    /// By channel. Without dissimilarity, a channel needs no variances.
    weighs_dissimilarity: [bool; CHANNELS],
    sums: SumRange,
    layer: Option<Layer>,
}

#[derive(Clone, Copy)]
struct Picture<'a> {
    pixels: Pixels<'a>,
    display: Display,
}

pub(super) fn plan(planner: &mut Planner, metric: &Ssimulacra2) {
    let scales = metric
        .scales
        .iter()
        .enumerate()
        .map(|(index, scale)| Scale {
            width: scale.size[0] as usize,
            height: scale.size[1] as usize,
            weighs_dissimilarity: std::array::from_fn(|channel| {
                metric.weighs_dissimilarity(index, channel)
            }),
            sums: scale.sums.clone(),
            layer: metric.map.layer(index).cloned(),
        });
    let scales: Vec<_> = scales.collect();
    let vectors = planner.vectors_unless(&metric.map);
    planner.pair_pass("ssimulacra2", move |job, scratch, sums| {
        let pictures = PerSide::from_fn(|side| Picture {
            pixels: Pixels::nearest(job.colour_frames[side]),
            display: Display::new(&job.colours[side]),
        });
        match vectors {
            Some(vectors) => {
                with_vectors!(vectors, simd => vector::measure(simd, &pictures, &scales, scratch, sums));
            }
            None => plain::measure(&pictures, &scales, scratch, sums),
        }
    });
}

impl Scale {
    /// Adds one channel's errors at a pixel to the map, if there is one.
    fn map(&self, sums: &mut [u64], at: [usize; 2], channel: usize, errors: [f32; ERROR_MAPS]) {
        let Some(layer) = &self.layer else { return };
        let powers = errors.into_iter().chain(errors.map(|error| error.powi(4)));
        for (term, power) in (channel * NORMS * ERROR_MAPS..).zip(powers) {
            let fixed = f64::from(power.min(MAP_MAX_TERM)) * MAP_ONE;
            layer.add(sums, at, term, fixed.ceil() as i64);
        }
    }

    fn publish(&self, totals: &[Totals; CHANNELS], sums: &mut [u64]) {
        let channels = self.sums.of_mut(sums).chunks_mut(NORMS * ERROR_MAPS);
        for (channel, sums) in channels.enumerate() {
            for (index, total) in totals[channel].of_all_columns().enumerate() {
                let is_dissimilarity = index % ERROR_MAPS == 0;
                if !is_dissimilarity || self.weighs_dissimilarity[channel] {
                    sums[index] = (total as f32).to_bits().into();
                }
            }
        }
    }
}

//! Butteraugli's distances at both scales, and their sums.

mod bands;
mod distance;
mod opsin;

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::butteraugli::{Butteraugli, MAP_ONE, ONE, POWERS};
use vmafcompare_core::metrics::sums::{LIMBS, set_limb_sum};

use super::Planner;
use super::padded_plane::PaddedPlane;
use crate::scratch::Scratch;
use crate::simd::{row_total, vectorise_loops};

type Planes<'a, const N: usize> = [PaddedPlane<'a>; N];

fn planes<const N: usize>(scratch: &Scratch, size: [u32; 2]) -> Planes<'_, N> {
    std::array::from_fn(|_| PaddedPlane::new(scratch, size))
}

pub(super) fn plan(planner: &mut Planner, metric: &Butteraugli) {
    let vectors = planner.vectors;
    let metric = metric.clone();
    planner.pair_pass("butteraugli", move |job, scratch, sums| {
        let size = metric.scales[0];
        let full = PerSide::from_fn(|side| {
            opsin::absorbed(
                vectors,
                job.colour_frames[side],
                job.colours[side],
                metric.white,
                scratch,
            )
        });
        let halved = metric.scales.get(1).map(|&size| {
            (
                size,
                full.as_ref()
                    .map(|planes| opsin::halved(planes, size, scratch)),
            )
        });
        let distances = |size, absorbed| {
            distance::distances(
                vectors,
                bands::compare(vectors, absorbed, size, scratch),
                scratch,
            )
        };
        let mut full = distances(size, full);
        if let Some((size, absorbed)) = halved {
            add_halved(&mut full, &distances(size, absorbed));
        }
        vectorise_loops!(vectors, pool(&metric, &full, scratch, sums));
    });
}

fn add_halved(full: &mut PaddedPlane, halved: &PaddedPlane) {
    for y in 0..full.height {
        for (pair, coarse) in full
            .row_mut(y)
            .as_chunks_mut::<2>()
            .0
            .iter_mut()
            .zip(halved.row(y / 2))
        {
            *pair = pair.map(|own| 0.85 * own + 0.5 * coarse);
        }
    }
}

#[inline(always)]
fn pool(metric: &Butteraugli, distances: &PaddedPlane, scratch: &Scratch, sums: &mut [u64]) {
    let width = distances.width;
    // Positive floats have the order of their bits.
    let mut greatest = 0;
    for y in 0..distances.height {
        for distance in &distances.row(y)[..width] {
            greatest = greatest.max(distance.to_bits());
        }
    }
    metric.greatest.of_mut(sums)[0] = greatest.into();
    /// The twelfth power of this is no subnormal number, and adds nothing to that of 1.
    const MIN_SHARE: f32 = 1e-3;
    let unit = f32::from_bits(greatest).max(f32::MIN_POSITIVE).recip();
    let [firsts, thirds, sixths, twelfths] =
        [(); POWERS.len()].map(|()| scratch.zeroed::<f32>(width));
    let mut totals = [0.0; POWERS.len()];
    for y in 0..distances.height {
        let row = &distances.row(y)[..width];
        for x in 0..width {
            let share = row[x] * unit;
            let third = share * share * share;
            let sixth = if share > MIN_SHARE {
                third * third
            } else {
                0.0
            };
            (firsts[x], thirds[x], sixths[x], twelfths[x]) = (share, third, sixth, sixth * sixth);
        }
        for (total, terms) in totals
            .iter_mut()
            .zip([&*firsts, &*thirds, &*sixths, &*twelfths])
        {
            *total += row_total(terms);
        }
        if let Some(layer) = metric.map.layer(0) {
            for (x, &distance) in row.iter().enumerate() {
                layer.add(sums, [x, y], 0, (f64::from(distance) * MAP_ONE) as i64);
            }
        }
    }
    for (limbs, total) in metric.sums.of_mut(sums).chunks_mut(LIMBS).zip(totals) {
        set_limb_sum(limbs, (total * ONE) as u128);
    }
}

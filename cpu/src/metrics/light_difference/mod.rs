//! The metrics that compare the light of each pixel on its own: ΔE ITP and PU21-PSNR.

use vmafcompare_core::PerSide;
use vmafcompare_core::format::Colour;
use vmafcompare_core::metrics::delta_e_itp::{self, DeltaEItp};
use vmafcompare_core::metrics::pu21::{self, DOMAIN, FIT, Pu21Psnr};
use vmafcompare_core::metrics::sums::{SumRange, set_limb_sum};

use super::Planner;
use super::light::{LightRow, dot, light_to_pq, load_three, power, times};
use crate::simd::real::Single;
use crate::simd::{Lanes, row_total, with_lanes};

trait Difference: Clone + Send + Sync + 'static {
    /// The sum counts in parts of this.
    const ONE: f64;

    /// Of BT.709's RGB in cd/m².
    fn term<F: Single>(&self, reference: [F; 3], distorted: [F; 3]) -> F;
}

impl Difference for DeltaEItp {
    const ONE: f64 = delta_e_itp::ONE;

    #[inline(always)]
    fn term<F: Single>(&self, reference: [F; 3], distorted: [F; 3]) -> F {
        let mut differences = times(&self.to_cones, reference);
        for (cone, other) in differences.iter_mut().zip(times(&self.to_cones, distorted)) {
            *cone = light_to_pq(*cone) - light_to_pq(other);
        }
        let [i, t, p] = times(&self.to_itp, differences);
        (i * i + t * t + p * p).sqrt()
    }
}

/// Without the fit's gain and offset.
#[inline(always)]
fn uniform_value<F: Single>(rgb: [F; 3]) -> F {
    let luminance = power(
        dot(Colour::LUMINANCE, rgb).max(DOMAIN[0]).min(DOMAIN[1]),
        FIT[3],
    );
    power(
        luminance.mul_add(FIT[1], FIT[0]) / luminance.mul_add(FIT[2], 1.0),
        FIT[4],
    )
}

impl Difference for Pu21Psnr {
    const ONE: f64 = pu21::ONE;

    #[inline(always)]
    fn term<F: Single>(&self, reference: [F; 3], distorted: [F; 3]) -> F {
        let error = (uniform_value(reference) - uniform_value(distorted)) * FIT[6];
        error * error
    }
}

pub(super) fn plan_delta_e_itp(planner: &mut Planner, metric: &DeltaEItp) {
    add_pass(planner, "delta_e_itp", metric.clone(), metric.sums.clone());
}

pub(super) fn plan_pu21(planner: &mut Planner, metric: &Pu21Psnr) {
    add_pass(planner, "pu21_psnr", metric.clone(), metric.sums.clone());
}

fn add_pass<D: Difference>(planner: &mut Planner, name: &str, metric: D, range: SumRange) {
    let vectors = planner.vectors;
    planner.pair_pass(name, move |job, scratch, sums| {
        let [width, height] = job
            .colour_frames
            .reference
            .format
            .size()
            .map(|side| side as usize);
        let mut rows = PerSide::from_fn(|side| {
            LightRow::new(
                vectors,
                job.colour_frames[side],
                job.colours[side],
                Colour::SDR_WHITE,
                scratch,
            )
        });
        let terms = scratch.zeroed(rows.reference.rgb[0].len());
        let mut total = 0.0;
        for y in 0..height {
            rows.reference.read(y);
            rows.distorted.read(y);
            total += with_lanes!(vectors, lanes => {
                compare(lanes, &metric, &rows, terms);
                row_total(&terms[..width])
            });
        }
        set_limb_sum(range.of_mut(sums), (total * D::ONE) as u128);
    });
}

#[inline(always)]
fn compare<L: Lanes>(
    lanes: L,
    metric: &impl Difference,
    rows: &PerSide<LightRow>,
    terms: &mut [f32],
) {
    for x in (0..terms.len()).step_by(L::COUNT) {
        let reference = load_three(lanes, &rows.reference.rgb, x);
        let distorted = load_three(lanes, &rows.distorted.rgb, x);
        lanes.store(metric.term(reference, distorted), terms, x);
    }
}

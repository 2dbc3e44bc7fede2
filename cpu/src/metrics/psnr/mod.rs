//! PSNR and the moments.

mod plain;
mod vector;

use vmafcompare_core::metrics::psnr::{FloatPsnr, Moments, Plane, Psnr};
use vmafcompare_core::metrics::sums::set_limb_sum;

use crate::metrics::Planner;
use crate::simd::with_vectors;

pub(super) fn plan(planner: &mut Planner, psnr: &Psnr) {
    for (component, plane) in psnr.planes.iter().enumerate() {
        plan_error(planner, component, plane);
    }
    if let Some(layer) = psnr.map.layer(0).cloned() {
        planner.pair_pass("psnr-map", move |job, _, sums| {
            plain::for_each_error(job.luma(), |at, error| layer.add(sums, at, 0, error.into()));
        });
    }
}

pub(super) fn plan_float(planner: &mut Planner, psnr: &FloatPsnr) {
    plan_error(planner, 0, &psnr.luma);
}

fn plan_error(planner: &mut Planner, component: usize, plane: &Plane) {
    let vectors = planner.vectors;
    let range = plane.error.clone();
    planner.pair_pass(format!("psnr-{}", plane.name), move |job, _, sums| {
        let planes = job.planes(component);
        let error = match vectors {
            Some(vectors) => with_vectors!(vectors, simd => vector::squared_error(simd, planes)),
            None => plain::squared_error(planes),
        };
        set_limb_sum(range.of_mut(sums), error.into());
    });
}

pub(super) fn plan_moments(planner: &mut Planner, moments: &Moments) {
    let range = moments.sums.clone();
    planner.pair_pass("float-moment", move |job, _, sums| {
        let sums = range.of_mut(sums);
        let pictures = sums.chunks_mut(sums.len() / 2);
        for (luma, sums) in job.luma().into_iter().zip(pictures) {
            let moments = plain::moments(luma);
            sums[0] = moments.first;
            set_limb_sum(&mut sums[1..], moments.second.into());
        }
    });
}

//! Integer ADM: at four scales, transform, decouple, weigh, mask and add up cubes.
//!
//! `wavelet`, `decouple` and `masking` define the arithmetic of one position. Every rounding and wrap in them is
//! libvmaf's, also where it looks accidental, because the scores depend on them.

mod decouple;
mod masking;
mod plain;
mod scale;
mod vector;
mod wavelet;

use vmafcompare_core::metrics::adm::Adm;

use crate::metrics::Planner;
use scale::Scale;

/// The horizontal, vertical and diagonal bands.
const BANDS: usize = 3;
const DIAGONAL: usize = 2;

/// The coefficients of one position in each band.
type Detail = [i32; BANDS];

pub(super) fn plan(planner: &mut Planner, adm: &Adm) {
    let scales = Scale::all(adm, planner.format);
    let vectors = planner.vectors_unless(&adm.map);
    planner.pair_pass("adm", move |job, scratch, sums| match vectors {
        Some(vectors) => vector::score(vectors, &scales, job.luma(), scratch, sums),
        None => plain::score(&scales, job.luma(), scratch, sums),
    });
}

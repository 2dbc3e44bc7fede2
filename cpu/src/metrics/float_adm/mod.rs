//! ADM in floating point, a row at a time. Every product and sum is rounded where libvmaf rounds it.

mod decouple;
mod masking;
mod wavelet;

use std::ops::Range;

use vmafcompare_core::metrics::adm::geometry::{Axis, Geometry};
use vmafcompare_core::metrics::float_adm::{
    ADDED, BANDS, ENERGY, FloatAdm, RESTORED, SUM_COUNT, Settings,
};
use vmafcompare_core::{PerSide, Side};

use crate::metrics::Planner;
use crate::scratch::Scratch;
use decouple::Divider;
use masking::Part;
use wavelet::{Source, Transform};

/// A row of each of the horizontal, vertical and diagonal bands.
type BandRows<'a> = [&'a mut [f32]; BANDS];

pub(super) fn plan(planner: &mut Planner, adm: &FloatAdm) {
    let scales = adm.scales.clone();
    let measurements = adm.measurements.clone();
    let divider = Divider::new();
    planner.pair_pass("float-adm", move |job, scratch, sums| {
        let mut sources = job.luma().map(Source::Luma);
        for geometry in &scales {
            if let Some(finer) = geometry.scale.checked_sub(1) {
                sources = sources.map(|source| source.approximation(&scales[finer], scratch));
            }
            for (settings, range) in &measurements {
                if settings.scale == geometry.scale {
                    let totals = measure(sources, geometry, settings, &divider, scratch);
                    let bits = totals.map(|total| u64::from(total.to_bits()));
                    range.of_mut(sums).copy_from_slice(&bits);
                }
            }
        }
    });
}

/// ADM's edges repeat the last sample but not the first.
fn reflect(index: isize, length: usize) -> usize {
    let index = index.unsigned_abs();
    index.min(2 * length - 1 - index)
}

/// The scored positions and one more at each end, where masking looks. Those may lie outside the band.
fn scored_with_margin(axis: &Axis) -> Range<isize> {
    axis.border as isize - 1..(axis.size - axis.border) as isize + 1
}

fn band_rows(scratch: &Scratch, length: usize) -> BandRows<'_> {
    std::array::from_fn(|_| scratch.zeroed(length))
}

fn measure(
    sources: PerSide<Source>,
    geometry: &Geometry,
    settings: &Settings,
    divider: &Divider,
    scratch: &Scratch,
) -> [f32; SUM_COUNT] {
    let columns = scored_with_margin(&geometry.x);
    let scored = geometry.x.scored() as usize;
    let mut transforms = sources.map(|source| Transform::new(source, scratch));
    let mut details = PerSide::from_fn(|_| band_rows(scratch, columns.len()));
    let mut kept = band_rows(scratch, columns.len());
    let mut restored = Part::new(settings, columns.len(), scratch);
    let mut added = Part::new(settings, columns.len(), scratch);
    let mut terms: [&mut [f32]; SUM_COUNT] = std::array::from_fn(|_| scratch.zeroed(scored));
    let mut totals = [0.0; SUM_COUNT];

    for (row, y) in scored_with_margin(&geometry.y).enumerate() {
        let y = reflect(y, geometry.y.size as usize);
        for side in Side::BOTH {
            transforms[side].details(y, columns.clone(), &mut details[side]);
        }
        decouple::restore(&details, settings.gain_limit, divider, &mut kept);
        for (distorted, kept) in details.distorted.iter_mut().zip(&kept) {
            for (detail, kept) in distorted.iter_mut().zip(kept.iter()) {
                *detail -= kept;
            }
        }
        restored.push(&kept);
        added.push(&details.distorted);

        // The row before this one has both of its neighbours. Its energy is already among the terms.
        if row >= 2 {
            restored.unmasked(&mut added, &mut terms[RESTORED..][..BANDS]);
            added.unmasked(&mut restored, &mut terms[ADDED..][..BANDS]);
            let row_totals = sum_powers(&mut terms, settings.power);
            for (total, row_total) in totals.iter_mut().zip(row_totals) {
                *total += row_total;
            }
        }
        for (band, reference) in details.reference.iter().enumerate() {
            masking::weigh(
                &reference[1..],
                settings.weights[band],
                terms[ENERGY + band],
            );
        }
    }
    totals
}

/// Each row is added from left to right, so only different rows can be added side by side.
fn sum_powers(rows: &mut [&mut [f32]; SUM_COUNT], power: f32) -> [f32; SUM_COUNT] {
    for row in rows.iter_mut() {
        if power == 3.0 {
            for term in row.iter_mut() {
                *term = *term * *term * *term;
            }
        } else {
            for term in row.iter_mut() {
                *term = term.powf(power);
            }
        }
    }
    let length = rows[0].len();
    let rows = rows.each_ref().map(|row| &row[..length]);
    let mut totals = [0.0; SUM_COUNT];
    for x in 0..length {
        for (total, row) in totals.iter_mut().zip(rows) {
            *total += row[x];
        }
    }
    totals
}

//! The sums, a scale and a position at a time.

use vmafcompare_core::metrics::adm::{ENERGY, RESTORED};
use vmafcompare_core::{PerSide, Side};

use super::decouple::decouple;
use super::masking::{FINE_THRESHOLD_SHIFTS, PARTS, WINDOW, Weighted, around, round_shift};
use super::scale::Scale;
use super::wavelet::{HIGH_PASS, LOW_PASS, TAPS, sources};
use super::{BANDS, Detail};
use crate::frame::Plane;
use crate::scratch::Scratch;

pub(super) fn score(scales: &[Scale], luma: PerSide<Plane>, scratch: &Scratch, sums: &mut [u64]) {
    let positions = |scale: &Scale| scale.x.size * scale.y.size;
    let mut details = PerSide::from_fn(|_| scratch.zeroed::<Detail>(positions(&scales[0])));
    let mut approximations: PerSide<&[i32]> = PerSide::default();
    for scale in scales {
        approximations = PerSide::from_fn(|side: Side| {
            let details = &mut *details[side];
            if scale.is_fine() {
                let middle = 1 << (luma[side].depth - 1);
                let centred = |x, y| i32::from(luma[side].at(x, y)) - middle;
                transform(scale, centred, details, scratch)
            } else {
                let finer = |x, y| approximations[side][y * scale.x.source + x];
                transform(scale, finer, details, scratch)
            }
        });
        add_energy(scale, details.reference, sums);
        let details = details.as_ref().map(|side| &**side);
        let window = scratch.zeroed(WINDOW * scale.x.size);
        for variant in 0..scale.variants.len() {
            add_masked(scale, variant, details, window, sums);
        }
    }
}

fn convolve(taps: [i16; TAPS], values: [i32; TAPS], shift: u32) -> i32 {
    let terms = (0..TAPS).map(|tap| i64::from(taps[tap]) * i64::from(values[tap]));
    round_shift(terms.sum(), shift) as i32
}

/// Fills `details`, and returns the approximation.
fn transform<'a>(
    scale: &Scale,
    source: impl Fn(usize, usize) -> i32,
    details: &mut [Detail],
    scratch: &'a Scratch,
) -> &'a [i32] {
    let approximation = scratch.zeroed(scale.x.size * scale.y.size);
    let low = scratch.zeroed(scale.x.source);
    let high = scratch.zeroed(scale.x.source);
    for y in scale.y.transformed.clone() {
        let rows = sources(y, scale.y.source);
        for x in 0..scale.x.source {
            let column = rows.map(|row| source(x, row));
            low[x] = convolve(LOW_PASS, column, scale.shifts.down);
            high[x] = convolve(HIGH_PASS, column, scale.shifts.down);
        }
        for x in scale.x.transformed.clone() {
            let columns = sources(x, scale.x.source);
            let along = |taps, row: &[i32]| {
                convolve(taps, columns.map(|column| row[column]), scale.shifts.along)
            };
            approximation[y * scale.x.size + x] = along(LOW_PASS, low);
            details[y * scale.x.size + x] = [
                along(LOW_PASS, high),
                along(HIGH_PASS, low),
                along(HIGH_PASS, high),
            ];
        }
    }
    approximation
}

fn add_energy(scale: &Scale, reference: &[Detail], sums: &mut [u64]) {
    for y in scale.y.scored.clone() {
        let row = &reference[y * scale.x.size..][scale.x.scored.clone()];
        let totals = std::array::from_fn(|band| {
            let magnitudes = row.iter().map(|detail| detail[band].abs());
            let cubes = magnitudes.map(|magnitude| scale.energy_cubing.cube(magnitude));
            if let Some(layer) = &scale.layer {
                for (x, cube) in scale.x.scored.clone().zip(cubes.clone()) {
                    layer.add(sums, [x, y], ENERGY + band, cube);
                }
            }
            cubes.sum()
        });
        scale.add_energy_row(totals, sums);
    }
}

/// `window` has room for the last rows of weighted detail.
fn add_masked(
    scale: &Scale,
    variant: usize,
    details: PerSide<&[Detail]>,
    window: &mut [[Weighted; PARTS]],
    sums: &mut [u64],
) {
    let options = &scale.variants[variant];
    let weigh = |part| {
        if scale.is_fine() {
            Weighted::fine(part, options.weights)
        } else {
            Weighted::coarse(part, options.weights)
        }
    };
    let width = scale.x.size;
    let mut unweighed = scale.y.masking.clone();
    for y in scale.y.scored.clone() {
        while unweighed.start <= y + 1
            && let Some(row) = unweighed.next()
        {
            for x in scale.x.masking.clone() {
                let detail = details.map(|side| side[row * width + x]);
                window[row % WINDOW * width + x] = decouple(detail, options.gain_limit).map(weigh);
            }
        }
        let rows = around(y, scale.y.size).map(|row| &window[row % WINDOW * width..][..width]);
        let totals = std::array::from_fn(|part| {
            let layer = scale.layer.as_ref().filter(|_| (variant, part) == (0, 0));
            masked_row(scale, rows, part, |x, band, cube| {
                if let Some(layer) = layer {
                    layer.add(sums, [x, y], RESTORED + band, cube);
                }
            })
        });
        scale.add_masked_row(variant, totals, sums);
    }
}

/// The cubes of what stands out above the threshold in the middle row, in each band.
/// `note` gets each with its column and band.
fn masked_row(
    scale: &Scale,
    rows: [&[[Weighted; PARTS]]; WINDOW],
    part: usize,
    mut note: impl FnMut(usize, usize, i64),
) -> [i64; BANDS] {
    let other = PARTS - 1 - part;
    let mut totals = [0i64; BANDS];
    for x in scale.x.scored.clone() {
        let here = &rows[1][x];
        let mut threshold = here[other].centre_mask - here[other].neighbour_mask;
        for row in rows {
            for column in around(x, scale.x.size) {
                threshold = threshold.wrapping_add(row[column][other].neighbour_mask);
            }
        }
        for (band, total) in totals.iter_mut().enumerate() {
            let threshold = if scale.is_fine() {
                threshold << FINE_THRESHOLD_SHIFTS[band]
            } else {
                threshold
            };
            let visible = here[part].magnitudes[band].wrapping_sub(threshold).max(0);
            let cube = scale.masked_cubing[band].cube(visible);
            note(x, band, cube);
            *total = total.wrapping_add(cube);
        }
    }
    totals
}

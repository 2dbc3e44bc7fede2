//! The totals of the steps on each grid, and off it.

use vmafcompare_core::metrics::blockiness::{
    Blockiness, NEIGHBOURS, PERIODS, is_on_grid, measured,
};

use crate::frame::Plane;
use crate::metrics::Planner;
use crate::scratch::Scratch;
use crate::simd::vectorise_loops;

/// A step, with its neighbours on both sides.
const SPAN: usize = 2 * NEIGHBOURS + 1;
/// A row's total is added up in order, so this many rows are added side by side.
const ROWS_AT_ONCE: usize = 8;

pub(super) fn plan(planner: &mut Planner, blockiness: &Blockiness) {
    let vectors = planner.vectors;
    let [columns, rows] = blockiness.sums.clone();
    planner.pair_pass("blockiness", move |job, scratch, sums| {
        let luma = job.luma().distorted;
        let totals = vectorise_loops!(vectors, between_columns(luma, scratch));
        add_up_grids(totals, columns.of_mut(sums));
        let totals = vectorise_loops!(vectors, between_rows(luma, scratch));
        add_up_grids(totals, rows.of_mut(sums));
    });
}

/// How far the middle one of some steps stands out.
#[inline(always)]
fn prominence(steps: [u8; SPAN]) -> f32 {
    let own = u16::from(steps[NEIGHBOURS]);
    let around = steps.iter().map(|&step| u16::from(step)).sum::<u16>() - own;
    f32::from(own) / f32::from(around.max(1))
}

/// A total for each column, over every row but the first.
#[inline(always)]
fn between_columns<'a>(luma: Plane, scratch: &'a Scratch) -> &'a [f32] {
    let totals = scratch.zeroed::<f32>(luma.width);
    let row = scratch.zeroed::<u8>(luma.width);
    let steps = scratch.zeroed::<u8>(luma.width - 1);
    for y in 1..luma.height {
        luma.narrow_row(y, row);
        for (step, (left, right)) in steps.iter_mut().zip(row.iter().zip(&row[1..])) {
            *step = left.abs_diff(*right);
        }
        for (total, steps) in totals[NEIGHBOURS..].iter_mut().zip(steps.windows(SPAN)) {
            *total += prominence(std::array::from_fn(|step| steps[step]));
        }
    }
    totals
}

/// A total for each row, over every column but the first.
#[inline(always)]
fn between_rows<'a>(luma: Plane, scratch: &'a Scratch) -> &'a [f32] {
    let width = luma.width;
    let totals = scratch.zeroed::<f32>(luma.height);
    let mut rows = [(); 2].map(|()| scratch.zeroed::<u8>(width));
    let mut steps = [(); SPAN].map(|()| scratch.zeroed::<u8>(width));
    let terms = [(); ROWS_AT_ONCE].map(|()| scratch.zeroed::<f32>(width));
    let places = measured(luma.height);
    for y in 0..luma.height {
        rows.rotate_left(1);
        steps.rotate_left(1);
        luma.narrow_row(y, rows[1]);
        for (step, (above, below)) in steps[SPAN - 1]
            .iter_mut()
            .zip(rows[0].iter().zip(&*rows[1]))
        {
            *step = above.abs_diff(*below);
        }
        let Some(done) = y.checked_sub(SPAN) else {
            continue;
        };
        let slot = done % ROWS_AT_ONCE;
        let window: [&[u8]; SPAN] = std::array::from_fn(|step| &steps[step][..width]);
        for (x, term) in terms[slot][..width].iter_mut().enumerate() {
            *term = prominence(std::array::from_fn(|step| window[step][x]));
        }
        if slot == ROWS_AT_ONCE - 1 || done + 1 == places.len() {
            let mut sums = [0.0; ROWS_AT_ONCE];
            for x in 1..width {
                for (sum, terms) in sums.iter_mut().zip(&terms) {
                    *sum += terms[x];
                }
            }
            totals[places.start + done - slot..][..=slot].copy_from_slice(&sums[..=slot]);
        }
    }
    totals
}

fn add_up_grids(totals: &[f32], sums: &mut [u64]) {
    for (period, sum) in PERIODS.zip(sums) {
        let mut on_grid = 0.0;
        let mut off_grid = 0.0;
        for place in measured(totals.len()) {
            if is_on_grid(place, period) {
                on_grid += totals[place - 1].max(totals[place]).max(totals[place + 1]);
            } else {
                off_grid += totals[place];
            }
        }
        *sum = bytemuck::cast([on_grid, off_grid]);
    }
}

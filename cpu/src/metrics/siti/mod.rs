//! The moments behind SI and TI.

use vmafcompare_core::metrics::siti::{MAGNITUDE_DEPTH, MOMENT_SUMS, Siti, to_full_range};
use vmafcompare_core::metrics::sums::{LIMBS, set_limb_sum};

use super::sobel;
use crate::frame::Plane;
use crate::metrics::Planner;
use crate::scratch::Scratch;
use crate::simd::vectorise_loops;

pub(super) fn plan(planner: &mut Planner, siti: &Siti) {
    let vectors = planner.vectors;
    let range = siti.sums.clone();
    let depth = planner.format.depth;
    let stretch: Vec<_> = (0..1 << depth)
        .map(|sample| to_full_range(sample, depth) as i32)
        .collect();
    planner.pair_pass("siti", move |job, scratch, sums| {
        let luma = |plane| FullRange {
            plane,
            stretch: (!job.is_full_range).then_some(&stretch),
        };
        let [now, before] = [job.frames, job.last].map(|frames| luma(frames.distorted.luma()));
        let moments = vectorise_loops!(vectors, measure(now, before, scratch));
        for (moments, sums) in moments
            .iter()
            .zip(range.of_mut(sums).chunks_mut(MOMENT_SUMS))
        {
            let (values, squares) = sums.split_at_mut(LIMBS);
            set_limb_sum(values, moments.values);
            set_limb_sum(squares, moments.squares);
        }
    });
}

#[derive(Clone, Copy)]
struct FullRange<'a> {
    plane: Plane<'a>,
    /// What each sample becomes, unless they are in full range already.
    stretch: Option<&'a [i32]>,
}

impl FullRange<'_> {
    #[inline(always)]
    fn read(self, y: usize, target: &mut [i32]) {
        match self.stretch {
            Some(table) => self
                .plane
                .convert_row(y, target, |sample| table[usize::from(sample)]),
            None => self.plane.convert_row(y, target, i32::from),
        }
    }
}

#[derive(Default)]
struct Moments {
    values: u128,
    squares: u128,
}

impl Moments {
    /// A row's totals fit 64 bits.
    #[inline(always)]
    fn add_row(&mut self, row: &[u32]) {
        let row = row.iter().map(|&value| u64::from(value));
        self.values += u128::from(row.clone().sum::<u64>());
        self.squares += u128::from(row.map(|value| value * value).sum::<u64>());
    }
}

/// The moments of the gradient's magnitudes, and of the changes.
#[inline(always)]
fn measure(now: FullRange, before: FullRange, scratch: &Scratch) -> [Moments; 2] {
    /// Adding it to a smaller float leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = (1 << 23) as f32;
    let Plane {
        width,
        height,
        depth,
        ..
    } = now.plane;
    let peak = (1 << depth) - 1;
    let steps = (1 << (MAGNITUDE_DEPTH - depth)) as f32;
    let mut rows = [(); 3].map(|()| scratch.zeroed::<i32>(width));
    let earlier = scratch.zeroed::<i32>(width);
    let values = scratch.zeroed::<u32>(width);
    let mut magnitudes = Moments::default();
    let mut changes = Moments::default();
    for y in 0..height {
        rows.rotate_left(1);
        now.read(y, rows[2]);
        before.read(y, earlier);
        for (value, (now, before)) in values.iter_mut().zip(rows[2].iter().zip(&*earlier)) {
            *value = (now - before + peak) as u32;
        }
        changes.add_row(values);
        if y < 2 {
            continue;
        }
        let gradients = sobel::gradients([&*rows[0], &*rows[1], &*rows[2]]);
        for (value, [right, down]) in values.iter_mut().zip(gradients) {
            let magnitude = (right as f32 * right as f32 + down as f32 * down as f32).sqrt();
            *value = (magnitude * steps + ROUNDER).to_bits() - ROUNDER.to_bits();
        }
        magnitudes.add_row(&values[..width - 2]);
    }
    [magnitudes, changes]
}

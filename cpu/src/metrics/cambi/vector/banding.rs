//! Each smooth pixel's banding, from its counts.
//!
//! A pixel's banding is the largest over the steps of `weight * same * other * reciprocals[same + other]`. Looking
//! up a reciprocal costs more than all the rest, so cross-multiplying first finds the step that needs one.

use fearless_simd::prelude::*;
use vmafcompare_core::metrics::cambi::Analysis;

use super::pooling::Values;
use crate::scratch::Scratch;
use crate::simd::{Vectors, saturate_zipped, with_vectors, zip_words};

/// Code for this many steps is unrolled.
pub(super) const USUAL_STEPS: usize = 4;
/// The widest vector has this many counts.
const MAX_LANES: usize = 32;
/// One over this lies between zero and any step's share of a window.
const ABSENT_TOTAL: i16 = i16::MAX;

/// Any word can index this unchecked. Zeros follow the window's area.
type Reciprocals = [f32; 1 << u16::BITS];

pub(super) struct Contrast {
    weights: Vec<i16>,
    reciprocals: Box<Reciprocals>,
    /// If two steps' cross products differ by more than this, rounding cannot change which has more banding.
    tie_margin: u16,
}

impl Contrast {
    pub fn new(analysis: &Analysis, reciprocals: &[f32]) -> Self {
        // Each of two steps' banding is rounded three times, by half an epsilon or, in the table, a tenth more.
        const RELATIVE_ERROR: f32 = 4.0 * f32::EPSILON;
        let area = analysis.window.pow(2) as f32;
        let heaviest = analysis.steps[analysis.steps.len() - 1].weight;
        let tie_margin = if heaviest * area <= i16::MAX.into() {
            // Apart from the weight, a cross product's two factors count different pixels of one window.
            (heaviest * (area / 2.0).powi(2) * RELATIVE_ERROR) as u16
        } else {
            // A weighted count may overflow, so no comparison is trusted.
            u16::MAX
        };
        let mut table: Box<Reciprocals> = vec![0.0; 1 << u16::BITS]
            .try_into()
            .expect("the length is the table's");
        table[..reciprocals.len()].copy_from_slice(reciprocals);
        Self {
            weights: analysis
                .steps
                .iter()
                .map(|step| step.weight as i16)
                .collect(),
            reciprocals: table,
            tie_margin,
        }
    }
}

type Row = [u16; Counts::ROW_LENGTH];

/// The counts of pixels that await their arithmetic. Where they lay no longer matters.
pub(super) struct Counts<'a> {
    vectors: Vectors,
    contrast: &'a Contrast,
    /// The first row counts each pixel's own level. Then each step has one for the commoner of its two levels,
    /// with zeros where the step is not visible.
    pub rows: &'a mut [Row],
    pub filled: usize,
    totals: &'a mut [u16],
}

impl<'a> Counts<'a> {
    /// A run may start anywhere below this.
    pub const CAPACITY: usize = 1024;
    const ROW_LENGTH: usize = Self::CAPACITY + 2 * MAX_LANES;

    pub fn new(vectors: Vectors, contrast: &'a Contrast, scratch: &'a Scratch) -> Self {
        let counts = scratch.zeroed((1 + contrast.weights.len()) * Self::ROW_LENGTH);
        Self {
            vectors,
            contrast,
            rows: counts.as_chunks_mut().0,
            filled: 0,
            totals: scratch.zeroed(Self::ROW_LENGTH),
        }
    }

    pub fn is_full(&self) -> bool {
        self.filled >= Self::CAPACITY
    }

    /// Turns the counts into values, which it may put in any order. It may also add zeros or leave them out.
    #[inline(never)]
    pub fn flush(&mut self, values: &mut Values) {
        for row in self.rows.iter_mut() {
            row[self.filled..][..MAX_LANES].fill(0);
        }
        self.rows[0][self.filled..][..MAX_LANES].fill(1);
        let room = values.room(Self::ROW_LENGTH);
        let written = with_vectors!(self.vectors, simd => match self.contrast.weights.len() {
            USUAL_STEPS => self.write_values(simd, USUAL_STEPS, room),
            steps => self.write_values(simd, steps, room),
        });
        values.advance(written);
        self.filled = 0;
    }

    #[inline(always)]
    fn write_values<S: Simd>(&mut self, simd: S, steps: usize, values: &mut [f32]) -> usize {
        let values = &mut values[..Self::ROW_LENGTH];
        let totals = &mut self.totals[..Self::ROW_LENGTH];
        let tie_margin = self.contrast.tie_margin;
        let mut pixels = Pixels {
            simd,
            rows: &self.rows[..=steps],
            weights: &self.contrast.weights[..steps],
            reciprocals: &self.contrast.reciprocals,
            start: 0,
        };
        let mut written = 0;
        for start in (0..self.filled).step_by(S::u16s::LEN) {
            pixels.start = start;
            if pixels.has_no_step() {
                continue;
            }
            let (mut best, least_lead) = pixels.best_step();
            if least_lead.simd_le(tie_margin).any_true() {
                best = pixels.every_step();
            }
            let place = written..written + S::u16s::LEN;
            best.totals.store_slice(&mut totals[place.clone()]);
            store_floats::<S>(best.products, &mut values[place]);
            written += S::u16s::LEN;
        }
        // On their own, the look-ups do not wait for the comparisons.
        let values = values[..written].chunks_exact_mut(S::u16s::LEN);
        for (values, totals) in values.zip(totals.chunks_exact(S::u16s::LEN)) {
            let [even, odd] = pixels.reciprocals(totals);
            let even = even * S::f32s::from_slice(simd, &values[..S::f32s::LEN]);
            let odd = odd * S::f32s::from_slice(simd, &values[S::f32s::LEN..]);
            store_floats::<S>([even, odd], values);
        }
        written
    }
}

/// One vector of counts takes two of floats: one for the even pixels and one for the odd.
type Floats<S> = [<S as Simd>::f32s; 2];

#[inline(always)]
fn store_floats<S: Simd>([even, odd]: Floats<S>, target: &mut [f32]) {
    even.store_slice(&mut target[..S::f32s::LEN]);
    odd.store_slice(&mut target[S::f32s::LEN..]);
}

/// Rounds only once.
#[inline(always)]
fn multiply<S: Simd>(left: S::i16s, right: S::i16s) -> Floats<S> {
    let pairs: S::u32s = left.bitcast();
    let even: S::i16s = (pairs & 0x0000_ffff).bitcast();
    let odd: S::i16s = (pairs & 0xffff_0000).bitcast();
    [
        even.pairwise_dot_product(right).to_float(),
        odd.pairwise_dot_product(right).to_float(),
    ]
}

/// Banding is a product times its total's reciprocal.
struct Fractions<S: Simd> {
    products: Floats<S>,
    totals: S::u16s,
}

/// One vector of counts from each row.
struct Pixels<'a, S> {
    simd: S,
    rows: &'a [Row],
    weights: &'a [i16],
    reciprocals: &'a Reciprocals,
    start: usize,
}

impl<S: Simd> Pixels<'_, S> {
    #[inline(always)]
    fn counts(&self, row: usize) -> S::i16s {
        S::u16s::from_slice(self.simd, &self.rows[row][self.start..][..S::u16s::LEN]).cast_signed()
    }

    #[inline(always)]
    fn reciprocals(&self, totals: &[u16]) -> Floats<S> {
        let table = self.reciprocals;
        [
            S::f32s::from_fn(
                self.simd,
                #[inline(always)]
                |lane| table[usize::from(totals[2 * lane])],
            ),
            S::f32s::from_fn(
                self.simd,
                #[inline(always)]
                |lane| table[usize::from(totals[2 * lane + 1])],
            ),
        ]
    }

    #[inline(always)]
    fn has_no_step(&self) -> bool {
        let mut others = self.counts(1);
        for row in 2..self.rows.len() {
            others |= self.counts(row);
        }
        others.simd_eq(0).all_true()
    }

    /// Also returns the least difference between cross products that the choice rests on.
    #[inline(always)]
    fn best_step(&self) -> (Fractions<S>, S::u16s) {
        let simd = self.simd;
        let same = self.counts(0);
        // The first step's weight is 1. If it is absent, it must not tie with others that are.
        let other = self.counts(1);
        let mut best_weighted = other.max(1);
        let mut best_total = other
            .simd_eq(0)
            .select(S::i16s::splat(simd, ABSENT_TOTAL), same + other);
        let mut least_lead = S::u16s::splat(simd, u16::MAX);
        for step in 1..self.weights.len() {
            let other = self.counts(1 + step);
            let weighted = other * self.weights[step];
            let total = same + other;
            let best = zip_words(simd, best_weighted, best_total);
            let rival = zip_words(simd, total, -weighted);
            let first = best[0].pairwise_dot_product(rival[0]);
            let second = best[1].pairwise_dot_product(rival[1]);
            let lead = saturate_zipped(simd, first, second);
            let is_beaten = lead.simd_lt(0);
            best_weighted = is_beaten.select(weighted, best_weighted);
            best_total = is_beaten.select(total, best_total);
            least_lead = least_lead.min(lead.unsigned_abs());
        }
        let best = Fractions {
            products: multiply::<S>(best_weighted, same),
            totals: best_total.cast_unsigned(),
        };
        (best, least_lead)
    }

    #[inline(always)]
    fn every_step(&self) -> Fractions<S> {
        let same = self.counts(0);
        let mut worst = [S::f32s::splat(self.simd, 0.0); 2];
        for (step, &weight) in self.weights.iter().enumerate() {
            let other = self.counts(1 + step);
            let products = multiply::<S>(same, other);
            let reciprocals = self.reciprocals((same + other).cast_unsigned().as_slice());
            for half in 0..2 {
                worst[half] =
                    worst[half].max(products[half] * f32::from(weight) * reciprocals[half]);
            }
        }
        Fractions {
            products: worst,
            totals: S::u16s::splat(self.simd, 1),
        }
    }
}

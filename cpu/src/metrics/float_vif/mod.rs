//! Visual information fidelity in floats, with every step rounded as in libvmaf.

mod information;
mod level;

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::float_vif::{FloatVif, SCALES, Viewer};
use vmafcompare_core::metrics::gaussian::gaussian;
use vmafcompare_core::metrics::prescale::Method;
use vmafcompare_core::metrics::sums::FloatTotals;

use super::float_rows::{FloatRows, SeparableFilter, add_row_totals};
use super::prescale::Prescaler;
use crate::metrics::Planner;
use crate::scratch::Scratch;
use crate::simd::{Vectors, vectorise_loops};
use information::{MOMENTS, measure_row};
use level::Level;

struct Scale {
    vectors: Option<Vectors>,
    /// It blurs the scale before this one for halving, and weights this one's moments.
    window: Vec<f32>,
    viewers: Vec<(Viewer, FloatTotals)>,
}

pub(super) fn plan(planner: &mut Planner, vif: &FloatVif) {
    let source = [planner.format.width, planner.format.height];
    for (position, pyramid) in vif.pyramids.iter().enumerate() {
        let prescaler = pyramid
            .prescale
            .map(|(method, scaled)| prescaler(method, source, scaled));
        let scales: [_; SCALES] = std::array::from_fn(|scale| Scale {
            vectors: planner.vectors,
            window: gaussian(pyramid.filter_widths[scale], 1.0),
            viewers: vif
                .measurements
                .iter()
                .filter(|wanted| wanted.pyramid == position && wanted.scale == scale)
                .map(|wanted| (wanted.viewer, FloatTotals(wanted.information.0.clone())))
                .collect(),
        });
        planner.pair_pass("float-vif", move |job, scratch, sums| {
            let mut levels = job.luma().map(|plane| match &prescaler {
                Some(prescaler) => Level::Prescaled(plane, prescaler),
                None => Level::Picture(plane),
            });
            scales[0].measure(&levels, scratch, sums);
            for scale in &scales[1..] {
                levels = levels.map(|level| scale.halve(&level, scratch));
                scale.measure(&levels, scratch, sums);
            }
        });
    }
}

fn prescaler(method: Method, source: [u32; 2], scaled: [u32; 2]) -> Prescaler {
    Prescaler::new(method, |axis| {
        (0..scaled[axis])
            .flat_map(|position| method.taps(position, source[axis], scaled[axis]))
            .collect()
    })
}

impl Scale {
    /// How many of a level's rows the window has reached, once it is centred on row `y`.
    fn rows_needed(&self, y: usize, height: usize) -> usize {
        height.min(y + self.window.len() / 2 + 1)
    }

    /// Blurs `level`, and keeps its even rows and columns.
    fn halve<'a>(&self, level: &Level, scratch: &'a Scratch) -> Level<'a> {
        let size @ [width, height] = level.size();
        let mut rows = FloatRows::ring(scratch, size, self.window.len());
        let mut filter = SeparableFilter::new(self.vectors, scratch, &self.window, width);
        let mut halved = FloatRows::whole(scratch, size.map(|side| side / 2));
        let mut loaded_rows = 0;
        for y in 0..halved.height {
            while loaded_rows < self.rows_needed(2 * y, height) {
                level.read_row(self.vectors, loaded_rows, rows.row_mut(loaded_rows));
                loaded_rows += 1;
            }
            let blurred = filter.row(&rows, 2 * y).as_chunks().0;
            for (target, &[even, _]) in halved.row_mut(y).iter_mut().zip(blurred) {
                *target = even;
            }
        }
        Level::Halved(halved)
    }

    /// Sums the information that the distorted picture keeps and that the reference has, for each viewer.
    fn measure(&self, levels: &PerSide<Level>, scratch: &Scratch, sums: &mut [u64]) {
        if self.viewers.is_empty() {
            return;
        }
        let size @ [width, height] = levels.reference.size();
        let mut terms = [(); MOMENTS].map(|()| FloatRows::ring(scratch, size, self.window.len()));
        let mut filters = [(); MOMENTS]
            .map(|()| SeparableFilter::new(self.vectors, scratch, &self.window, width));
        let kept = scratch.zeroed(width);
        let available = scratch.zeroed(width);
        let totals = scratch.zeroed::<[f32; 2]>(self.viewers.len());
        let mut loaded_rows = 0;
        for y in 0..height {
            while loaded_rows < self.rows_needed(y, height) {
                self.load_terms(levels, loaded_rows, &mut terms);
                loaded_rows += 1;
            }
            let mut moments = [&[][..]; MOMENTS];
            for ((moment, filter), terms) in moments.iter_mut().zip(&mut filters).zip(&terms) {
                *moment = filter.row(terms, y);
            }
            for ((viewer, _), totals) in self.viewers.iter().zip(&mut *totals) {
                vectorise_loops!(self.vectors, measure_row(*viewer, moments, kept, available));
                add_row_totals(totals, [kept, available]);
            }
        }
        for ((_, range), &totals) in self.viewers.iter().zip(&*totals) {
            range.set(sums, totals);
        }
    }

    /// Fills row `y` of the planes whose local means are the moments.
    fn load_terms(&self, levels: &PerSide<Level>, y: usize, terms: &mut [FloatRows; MOMENTS]) {
        let [reference, distorted, products @ ..] = terms.each_mut().map(|rows| rows.row_mut(y));
        levels.reference.read_row(self.vectors, y, reference);
        levels.distorted.read_row(self.vectors, y, distorted);
        let factors = [
            [&*reference, reference],
            [distorted, distorted],
            [reference, distorted],
        ];
        for (products, [first, second]) in products.into_iter().zip(factors) {
            vectorise_loops!(self.vectors, {
                for (product, (first, second)) in products.iter_mut().zip(first.iter().zip(second))
                {
                    *product = first * second;
                }
            });
        }
    }
}

//! For each level and column, how many smooth pixels of that level are in the window, which slides down the rows.

use fearless_simd::prelude::*;
use fearless_simd::{u16x16, u32x8};
use vmafcompare_core::metrics::cambi::Analysis;

use super::banding::{Counts, USUAL_STEPS};
use super::pooling::Values;
use super::runs::{BLOCK, Bins, Edges, GROUP, Run, Runs};
use crate::scratch::Scratch;
use crate::simd::{Vectors, with_vectors};

/// The largest window reaches this many blocks to either side.
const MAX_REACH: usize = 2;

type Block = [u16; BLOCK];
type Profile = [u16; BLOCK + (2 * MAX_REACH + 1) * BLOCK];

pub(super) struct Window {
    radius: usize,
    /// The radius in whole blocks, and at least one.
    reach: usize,
    steps: usize,
    bins: Bins,
    /// For each bin and each step, all ones if the step is visible there.
    visibility: Vec<u32>,
    /// For each length less one, how many of a run's pixels the window around each column has. The run starts
    /// `reach + 1` blocks in.
    profiles: [Profile; BLOCK],
}

impl Window {
    pub fn new(analysis: &Analysis) -> Self {
        let radius = analysis.radius() as usize;
        let reach = radius.div_ceil(BLOCK).max(1);
        let steps = analysis.steps.len();
        let (darkest, brightest) = analysis.visible_levels().into_inner();
        // An odd number of bins spreads a level's blocks over the cache's sets.
        let bins = Bins {
            first_level: (darkest - steps as i32) as u16,
            count: (brightest - darkest + 1 + 2 * steps as i32) as u16 | 1,
        };
        let mut visibility = Vec::new();
        for level in (darkest - steps as i32..).take(bins.count.into()) {
            for step in &analysis.steps {
                let is_visible = (step.darkest..=step.brightest).contains(&level);
                visibility.push(if is_visible { u32::MAX } else { 0 });
            }
        }
        let profiles = std::array::from_fn(|last| {
            let mut profile: Profile = [0; _];
            for pixel in ((reach + 1) * BLOCK..).take(last + 1) {
                for count in &mut profile[pixel - radius..=pixel + radius] {
                    *count += 1;
                }
            }
            profile
        });
        Self {
            radius,
            reach,
            steps,
            bins,
            visibility,
            profiles,
        }
    }
}

pub(super) struct Histograms<'a> {
    vectors: Vectors,
    window: &'a Window,
    /// Each block of columns has all of its bins together. There are `reach` more blocks at both ends.
    counts: &'a mut [Block],
    /// The window's rows, as a ring. Those outside the picture have no runs.
    rows: Vec<Runs<'a>>,
    newest: usize,
    edges: &'a mut [Edges],
}

impl<'a> Histograms<'a> {
    pub fn new(vectors: Vectors, window: &'a Window, widest: usize, scratch: &'a Scratch) -> Self {
        let blocks = widest.div_ceil(BLOCK) + 2 * window.reach;
        let rows = (0..=2 * window.radius).map(|_| Runs::new(widest, scratch));
        Self {
            vectors,
            window,
            counts: scratch.zeroed(blocks * usize::from(window.bins.count)),
            rows: rows.collect(),
            newest: 0,
            edges: scratch.zeroed(widest.div_ceil(GROUP)),
        }
    }

    /// Moves the window down to take in `pixels`, and passes on the counts of the row at its centre.
    pub fn slide(&mut self, pixels: &[u16], counts: &mut Counts, values: &mut Values) {
        self.newest = (self.newest + 1) % self.rows.len();
        self.tally::<false>();
        let row = &mut self.rows[self.newest];
        with_vectors!(self.vectors, simd => row.find(simd, pixels, self.window.bins, self.edges));
        self.tally::<true>();
        self.read(counts, values);
    }

    /// Slides the window off the picture's bottom, which leaves it ready for the next scale.
    pub fn empty(&mut self, counts: &mut Counts, values: &mut Values) {
        for _ in 0..self.rows.len() {
            self.slide(&[], counts, values);
        }
    }

    /// Adds the row at `newest`, or takes it away.
    #[inline(never)]
    fn tally<const ENTERS: bool>(&mut self) {
        let runs = self.rows[self.newest].as_slice();
        // A constant unrolls the inner loop.
        with_vectors!(self.vectors, simd => match self.window.reach {
            1 => tally::<_, ENTERS>(simd, runs, self.window, 1, self.counts),
            _ => tally::<_, ENTERS>(simd, runs, self.window, MAX_REACH, self.counts),
        });
    }

    #[inline(never)]
    fn read(&self, counts: &mut Counts, values: &mut Values) {
        let centre = (self.newest + self.window.radius + 1) % self.rows.len();
        let mut runs = self.rows[centre].as_slice();
        while !runs.is_empty() {
            let read = with_vectors!(self.vectors, simd => match self.window.steps {
                USUAL_STEPS => self.read_runs(simd, runs, USUAL_STEPS, counts),
                steps => self.read_runs(simd, runs, steps, counts),
            });
            runs = &runs[read..];
            if counts.is_full() {
                counts.flush(values);
            }
        }
    }

    /// Returns how many runs `target` had room for. Each run's vectors overwrite the surplus of the last one's.
    #[inline(always)]
    fn read_runs<S: Simd>(
        &self,
        simd: S,
        runs: &[Run],
        steps: usize,
        target: &mut Counts,
    ) -> usize {
        // Where no step is visible, bins of a neighbouring block may be read. There are more bins than steps.
        let margin = self.window.reach * usize::from(self.window.bins.count);
        let counts = self.counts[margin - steps..].as_flattened();
        let visibility = self.window.visibility.as_slice();
        let rows = &mut target.rows[..=steps];
        let mut filled = target.filled;
        let mut read = 0;
        for run in runs {
            if filled >= Counts::CAPACITY {
                break;
            }
            let position = run.position as usize;
            let bin = usize::from(run.bin);
            let near = &counts[position..position + (2 * steps + 1) * BLOCK];
            let visibility = &visibility[bin * steps..(bin + 1) * steps];
            load(simd, near, steps).store_slice(&mut rows[0][filled..][..BLOCK]);
            for size in 1..steps + 1 {
                let other = load(simd, near, steps - size).max(load(simd, near, steps + size));
                let visible: u16x16<S> = u32x8::splat(simd, visibility[size - 1]).bitcast();
                (other & visible).store_slice(&mut rows[size][filled..][..BLOCK]);
            }
            filled += usize::from(run.length);
            read += 1;
        }
        target.filled = filled;
        read
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, counts: &[u16], block: usize) -> u16x16<S> {
    u16x16::from_slice(simd, &counts[block * BLOCK..][..BLOCK])
}

#[inline(always)]
fn tally<S: Simd, const ENTERS: bool>(
    simd: S,
    runs: &[Run],
    window: &Window,
    reach: usize,
    counts: &mut [Block],
) {
    let stride = usize::from(window.bins.count);
    for run in runs {
        let position = run.position as usize;
        let profile =
            &window.profiles[usize::from(run.length - 1) % BLOCK][BLOCK - position % BLOCK..];
        let first = position / BLOCK;
        let reached = &mut counts[first..first + 2 * reach * stride + 1];
        for index in 0..2 * reach + 1 {
            let block = &mut reached[index * stride];
            let change = load(simd, profile, index);
            let old = u16x16::load_array_ref(simd, block);
            let new = if ENTERS { old + change } else { old - change };
            new.store_array(block);
        }
    }
}

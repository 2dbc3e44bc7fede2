//! SpEED: each plane is decimated to its coarse detail, whose blocks are fitted with a Gaussian model.
//!
//! Decimation, which alone reads whole planes, has a plain kernel and a vector one. The later steps are written
//! once, as loops that the compiler vectorises. All of them round where libvmaf does.

mod blocks;
mod covariance;
mod decimation;
mod eigenvalues;
mod factors;
mod groups;
mod plain;
mod score;
mod vector;

use vmafcompare_core::PerSide;
use vmafcompare_core::metrics::speed::{BLOCK_SAMPLES, Signal, Speed, Weighting};
use vmafcompare_core::metrics::sums::SumRange;

use super::float_rows::{FloatRows, SeparableFilter};
use crate::metrics::{PairJob, Planner};
use crate::scratch::Scratch;
use crate::simd::{Vectors, vectorise_loops};
use decimation::{Decimation, Kernel, Source};
use factors::Factors;

/// The samples of a block, and so the rows and the columns of each matrix.
const ORDER: usize = BLOCK_SAMPLES as usize;
const BLOCK_SIDE: usize = ORDER.isqrt();
/// libvmaf's bound on eigenvalues and pivots, and on what is relatively too small to matter.
const NEGLIGIBLE: f32 = 1e-6;
/// A channel's sum if either picture's covariance has no inverse.
const SINGULAR: u64 = 1 << 32;

/// Zeros fill it up to whole vectors.
type Row = [f32; ORDER.next_power_of_two()];
type Matrix = [Row; ORDER];
const ZEROS: Row = [0.0; _];

/// The work for one signal at one sampling.
struct Analysis {
    vectors: Option<Vectors>,
    signal: Signal,
    decimation: Decimation,
    decimate: Box<Kernel>,
    local_mean_filter: Vec<f32>,
    viewers: Vec<Viewer>,
}

/// The option sets that share their entropies.
struct Viewer {
    neural_noise: f32,
    weightings: Vec<(Weighting, SumRange)>,
}

/// A plane's blocks, each taken as the same Gaussian vector times a factor of its own.
struct Model<'a> {
    /// Those of the vector's covariance.
    eigenvalues: [f32; ORDER],
    /// The square of each block's factor.
    variances: &'a [f32],
}

pub(super) fn plan(planner: &mut Planner, speed: &Speed) {
    for (position, detail) in speed.details.iter().enumerate() {
        let decimation = Decimation::new(detail, planner.format.depth);
        let vector_kernel = planner
            .vectors
            .and_then(|vectors| vector::kernel(vectors, &decimation));
        let analysis = Analysis {
            vectors: planner.vectors,
            signal: detail.signal,
            decimate: vector_kernel.unwrap_or_else(|| Box::new(plain::decimate)),
            decimation,
            local_mean_filter: detail.sampling.local_mean_filter(),
            viewers: viewers(speed, position),
        };
        let name = match detail.signal {
            Signal::Chroma => "speed-chroma",
            Signal::LumaChange { .. } => "speed-temporal",
        };
        planner.pair_pass(name, move |job, scratch, sums| {
            for channel in 0..analysis.signal.channels() as usize {
                analysis.score_channel(job, channel, scratch, sums);
            }
        });
    }
}

fn viewers(speed: &Speed, detail: usize) -> Vec<Viewer> {
    let entropies = speed.entropies.iter().enumerate();
    entropies
        .filter(|(_, entropies)| entropies.detail == detail)
        .map(|(position, entropies)| Viewer {
            neural_noise: entropies.neural_noise,
            weightings: speed
                .instances
                .iter()
                .filter(|instance| instance.entropies == position)
                .map(|instance| (instance.weighting, instance.totals.clone()))
                .collect(),
        })
        .collect()
}

impl Analysis {
    fn score_channel(&self, job: &PairJob, channel: usize, scratch: &Scratch, sums: &mut [u64]) {
        let models = self.fit_both(Source::of(job, self.signal, channel), scratch);
        for viewer in &self.viewers {
            let blocks = models.as_ref().map(|models| {
                models.as_ref().map(|model| {
                    score::Blocks::new(self.vectors, model, viewer.neural_noise, scratch)
                })
            });
            for (weighting, totals) in &viewer.weightings {
                totals.of_mut(sums)[channel] = match &blocks {
                    Some(blocks) => score::total_difference(blocks, *weighting).to_bits().into(),
                    None => SINGULAR,
                };
            }
        }
    }

    fn fit_both<'a>(
        &self,
        sources: PerSide<Source>,
        scratch: &'a Scratch,
    ) -> Option<PerSide<Model<'a>>> {
        Some(PerSide {
            reference: self.fit(sources.reference, scratch)?,
            distorted: self.fit(sources.distorted, scratch)?,
        })
    }

    /// There is no model if the covariance is singular.
    fn fit<'a>(&self, source: Source, scratch: &'a Scratch) -> Option<Model<'a>> {
        let detail = self.detail(source, scratch);
        let vectors = self.vectors;
        let covariance = vectorise_loops!(vectors, covariance::of_blocks(&detail, scratch));
        let tridiagonal = vectorise_loops!(vectors, eigenvalues::Tridiagonal::new(covariance));
        let eigenvalues = tridiagonal.positive_eigenvalues()?;
        let factors = vectorise_loops!(vectors, Factors::new(&covariance))?;
        Some(Model {
            eigenvalues,
            variances: vectorise_loops!(vectors, blocks::variances(&detail, &factors, scratch)),
        })
    }

    /// The decimated plane less its local mean.
    fn detail<'a>(&self, source: Source, scratch: &'a Scratch) -> FloatRows<'a> {
        let size @ [width, height] = self.decimation.size;
        let mut decimated = FloatRows::whole(scratch, size);
        (self.decimate)(&self.decimation, source, &mut decimated);
        let mut filter =
            SeparableFilter::new(self.vectors, scratch, &self.local_mean_filter, width);
        let mut detail = FloatRows::whole(scratch, size);
        for y in 0..height {
            let samples = decimated.row(y).iter().zip(filter.row(&decimated, y));
            for (detail, (sample, mean)) in detail.row_mut(y).iter_mut().zip(samples) {
                *detail = sample - mean;
            }
        }
        detail
    }
}

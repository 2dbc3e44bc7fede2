//! Statistics of one score over a run, in bounded memory.

use std::collections::BTreeMap;

use crate::metrics::Average;

/// Scores from 0 to 100 then fall in buckets under 0.004 wide.
const MAX_BUCKETS: usize = 1 << 15;
const FINEST_BUCKET: f64 = 1.0 / (1u64 << 30) as f64;

/// The least or the greatest value of a score.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extreme {
    /// The value.
    pub value: f64,
    /// The running time of the first frame that has it, in nanoseconds.
    pub time: Option<u64>,
}

/// The statistics of a score's finite values.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// What people call a video's score: the arithmetic mean, or for XPSNR and ColorVideoVDP their own.
    pub mean: f64,
    /// libvmaf's harmonic mean: n / Σ 1/(x+1) − 1.
    pub harmonic_mean: f64,
    /// The standard deviation of the population.
    pub standard_deviation: f64,
    /// The least value.
    pub min: Extreme,
    /// The greatest value.
    pub max: Extreme,
}

#[derive(Default)]
pub struct Pool {
    /// How many values were NaN or infinite. They are left out of everything else.
    pub non_finite: u64,
    count: u64,
    sum: f64,
    average: Average,
    /// The count and the sum of the average's finite terms.
    terms: (u64, f64),
    reciprocal_sum: f64,
    squared_deviations: f64,
    extremes: Option<(Extreme, Extreme)>,
    histogram: Option<Histogram>,
}

impl Pool {
    pub fn new(average: Average, with_percentiles: bool) -> Self {
        Self {
            average,
            histogram: with_percentiles.then(|| Histogram {
                width: FINEST_BUCKET,
                buckets: BTreeMap::new(),
            }),
            ..Self::default()
        }
    }

    pub fn add(&mut self, value: f64, time: Option<u64>) {
        let term = self.average.term(value);
        if term.is_finite() {
            self.terms = (self.terms.0 + 1, self.terms.1 + term);
        }
        if !value.is_finite() {
            self.non_finite += 1;
            return;
        }
        let mean_before = if self.count == 0 { value } else { self.mean() };
        self.count += 1;
        self.sum += value;
        self.reciprocal_sum += 1.0 / (value + 1.0);
        // Welford's update, which a large mean does not drown.
        self.squared_deviations += (value - mean_before) * (value - self.mean());
        let here = Extreme { value, time };
        let (min, max) = self.extremes.unwrap_or((here, here));
        self.extremes = Some((
            if value < min.value { here } else { min },
            if value > max.value { here } else { max },
        ));
        if let Some(histogram) = &mut self.histogram {
            histogram.add(value);
        }
    }

    fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// Returns `None` until there is a finite value.
    pub fn statistics(&self) -> Option<Statistics> {
        let (min, max) = self.extremes?;
        let count = self.count as f64;
        Some(Statistics {
            mean: (self.average).of_mean_term(self.terms.1 / self.terms.0 as f64),
            harmonic_mean: count / self.reciprocal_sum - 1.0,
            standard_deviation: (self.squared_deviations.max(0.0) / count).sqrt(),
            min,
            max,
        })
    }

    /// Interpolates between the two nearest ranks.
    pub fn percentile(&self, percent: f64) -> Option<f64> {
        let histogram = self.histogram.as_ref()?;
        let rank = percent / 100.0 * self.count.checked_sub(1)? as f64;
        let below = histogram.at_rank(rank.floor() as u64)?;
        let above = histogram.at_rank(rank.ceil() as u64)?;
        Some(below + (above - below) * rank.fract())
    }
}

/// Buckets widen only when there are too many, so the ranks of a short run are exact.
struct Histogram {
    width: f64,
    buckets: BTreeMap<i64, Bucket>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    count: u64,
    mean: f64,
}

impl Bucket {
    fn absorb(&mut self, other: Self) {
        self.count += other.count;
        self.mean += (other.mean - self.mean) * (other.count as f64 / self.count as f64);
    }
}

impl Histogram {
    fn add(&mut self, value: f64) {
        self.buckets
            .entry((value / self.width).floor() as i64)
            .or_default()
            .absorb(Bucket {
                count: 1,
                mean: value,
            });
        while self.buckets.len() > MAX_BUCKETS {
            self.width *= 2.0;
            for (index, bucket) in std::mem::take(&mut self.buckets) {
                self.buckets.entry(index >> 1).or_default().absorb(bucket);
            }
        }
    }

    fn at_rank(&self, rank: u64) -> Option<f64> {
        let mut seen = 0;
        let holds_rank = |bucket: &&Bucket| {
            seen += bucket.count;
            seen > rank
        };
        self.buckets
            .values()
            .find(holds_rank)
            .map(|bucket| bucket.mean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_run_is_exact_and_leaves_out_non_finite_values() {
        let mut pool = Pool::new(Average::Arithmetic, true);
        assert!(pool.statistics().is_none() && pool.percentile(50.0).is_none());
        for (time, value) in (0..).zip([3.0, f64::NAN, 1.0, 7.0, f64::INFINITY, 1.0]) {
            pool.add(value, Some(time));
        }
        let statistics = pool.statistics().unwrap();
        assert_eq!((pool.non_finite, statistics.mean), (2, 3.0));
        assert_eq!(
            statistics.harmonic_mean,
            4.0 / (0.25 + 0.5 + 0.125 + 0.5) - 1.0
        );
        assert!((statistics.standard_deviation - 6f64.sqrt()).abs() < 1e-12);
        assert_eq!(
            (statistics.min, statistics.max),
            (
                Extreme {
                    value: 1.0,
                    time: Some(2)
                },
                Extreme {
                    value: 7.0,
                    time: Some(3)
                }
            )
        );
        assert_eq!(
            [0.0, 50.0, 75.0, 100.0].map(|percent| pool.percentile(percent).unwrap()),
            [1.0, 2.0, 4.0, 7.0]
        );
    }

    #[test]
    fn a_long_run_keeps_percentiles_within_a_hundredth() {
        let mut values: Vec<_> = (0..300_001)
            .map(|index| (f64::from(index) * 0.618_033_988_7).fract().sqrt() * 100.0)
            .collect();
        let mut pool = Pool::new(Average::Arithmetic, true);
        values.iter().for_each(|&value| pool.add(value, None));
        values.sort_by(f64::total_cmp);
        assert!(pool.histogram.as_ref().unwrap().buckets.len() <= MAX_BUCKETS);
        for percent in [1, 5, 50, 99] {
            assert!(
                (pool.percentile(percent as f64).unwrap() - values[3000 * percent]).abs() < 0.01
            );
        }
    }
}

//! A context's scores: extracted, imported and predicted.

use std::collections::BTreeMap;
use std::ffi::c_uint;
use std::ops::RangeInclusive;

use vmafcompare_core::metrics::Average;

use crate::abi;
use crate::failure::{Failure, Result};

/// The columns are in the order of their first scores, which is that of libvmaf's logs.
#[derive(Default)]
pub struct Scores {
    pub columns: Vec<Column>,
    pub aggregates: Vec<(String, f64)>,
}

pub struct Column {
    pub key: String,
    pub values: BTreeMap<u32, f64>,
}

impl Scores {
    pub fn get(&self, key: &str, index: u32) -> Option<f64> {
        let column = self.columns.iter().find(|column| column.key == key)?;
        column.values.get(&index).copied()
    }

    /// A score that is there stays, and is returned.
    pub fn add(&mut self, key: &str, index: u32, value: f64) -> Option<f64> {
        let known = self.columns.iter().position(|column| column.key == key);
        let position = known.unwrap_or_else(|| {
            self.columns.push(Column {
                key: key.into(),
                values: BTreeMap::new(),
            });
            self.columns.len() - 1
        });
        let values = &mut self.columns[position].values;
        let old = values.get(&index).copied();
        values.entry(index).or_insert(value);
        old
    }
}

/// The indices in a range that subsampling leaves.
pub fn sampled(range: RangeInclusive<u32>, step: u32) -> impl Iterator<Item = u32> {
    range.filter(move |index| index % step == 0)
}

#[derive(Clone, Copy)]
pub enum Pooling {
    Min,
    Max,
    Mean(Average),
    HarmonicMean,
}

impl Pooling {
    /// With their names in logs.
    pub fn all(average: Average) -> [(Self, &'static str); 4] {
        [
            (Self::Min, "min"),
            (Self::Max, "max"),
            (Self::Mean(average), "mean"),
            (Self::HarmonicMean, "harmonic_mean"),
        ]
    }

    pub fn new(method: c_uint, average: Average) -> Result<Self> {
        match method {
            abi::POOL_MIN => Ok(Self::Min),
            abi::POOL_MAX => Ok(Self::Max),
            abi::POOL_MEAN => Ok(Self::Mean(average)),
            abi::POOL_HARMONIC_MEAN => Ok(Self::HarmonicMean),
            other => Err(Failure::invalid(format!(
                "there is no pooling method {other}"
            ))),
        }
    }

    /// Unlike a session's statistics, libvmaf's count values that are not finite. Gives nothing for no values.
    pub fn of(self, values: &[f64]) -> Option<f64> {
        let count = values.len() as f64;
        let values = values.iter().copied();
        match self {
            Self::Min => values.reduce(f64::min),
            Self::Max => values.reduce(f64::max),
            Self::Mean(average) => values
                .map(|value| average.term(value))
                .reduce(|sum, term| sum + term)
                .map(|sum| average.of_mean_term(sum / count)),
            Self::HarmonicMean => {
                let reciprocals = values.map(|value| 1.0 / (value + 1.0));
                reciprocals
                    .reduce(|sum, value| sum + value)
                    .map(|sum| count / sum - 1.0)
            }
        }
    }
}

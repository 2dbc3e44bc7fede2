//! From the `model` and `features` settings to scores and their statistics.

mod model;
mod predictor;
#[cfg(test)]
mod properties;
mod recipe;
mod request;
mod svm;
mod transform;

pub use recipe::{Column, MetricSet, Scorer};
pub use request::{Origin, parse_models};
pub use vmafcompare_core::stats::*;

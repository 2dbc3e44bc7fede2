//! From the `model` and `features` settings to scores and their statistics.

pub use vmafcompare_core::model::{Column, MetricSet, Origin, ScoreTable, parse_models};
pub use vmafcompare_core::stats::*;

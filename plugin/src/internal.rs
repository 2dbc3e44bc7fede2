//! What the `vmafcompare` command shares with the element. None of it is a stable interface.

pub use vmafcompare_core::metrics::aggregate::from_sums as apsnr;

pub use crate::report::log::{Ending, RunRecord};
pub use crate::report::{
    Counts, FrameTimes, Log, LogFile, LogFormat, PairInfo, Reason, RunStats, messages,
};
pub use crate::scoring::{Column, MetricSet, Origin, parse_models};

//! What is made of many pairs' scores: pooled statistics, windows and alarms.

mod alarm_order;
mod alarm_rules;
mod alarms;
mod picture_faults;
mod pool;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod summary;
mod windows;

pub use alarm_order::AlarmOrder;
pub use alarm_rules::{AlarmError, AlarmRule, Trigger, check_alarm_keys, parse_alarms};
pub use alarms::{AlarmChange, Alarms, LossCause, Reading};
pub use picture_faults::{InputWatch, PictureFaults, PictureWatch};
pub use pool::{Extreme, Pool, Statistics};
pub use summary::{Counts, PERCENTILES, PooledScore, RunStats, Summary};
pub use windows::Windows;

//! What is made of many pairs' scores: pooled statistics, windows and alarms.

mod alarms;
mod picture_faults;
mod pool;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod windows;

pub use alarms::{
    AlarmChange, AlarmRule, Alarms, Reading, Trigger, check_alarm_keys, parse_alarms,
};
pub use picture_faults::PictureWatch;
pub use pool::{Pool, Statistics};
pub use windows::Windows;

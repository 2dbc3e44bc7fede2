//! From the `model` and `features` settings to scores and their statistics.

mod alarms;
mod locate;
mod model;
mod picture_faults;
mod pool;
mod predictor;
#[cfg(test)]
mod properties;
mod recipe;
mod request;
mod svm;
mod transform;
mod windows;

pub use alarms::{
    AlarmChange, AlarmRule, Alarms, Reading, Trigger, check_alarm_keys, parse_alarms,
};
pub use locate::locate;
pub use picture_faults::PictureWatch;
pub use pool::{Pool, Statistics};
pub use recipe::{Column, MetricSet, Scorer};
pub use request::{Origin, parse_models};
pub use windows::Windows;

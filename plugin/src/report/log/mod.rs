//! The log of a run, in any of its layouts.

mod file;
mod json;

pub use file::{LogFile, LogFormat};
pub use json::JsonLog as Log;

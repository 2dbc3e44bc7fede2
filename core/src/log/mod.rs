//! The log of a run, in any of its layouts. docs/logs.md describes them.

mod ending;
mod file;
mod format;
mod json;
mod jsonl;
mod layout;
mod out;
mod rows;
#[cfg(test)]
mod tests;
mod text;
mod writer;
mod xml;

pub use ending::{AdjustmentRecord, Ending, RunRecord};
pub use file::LogFile;
pub use format::LogFormat;
pub use layout::LIBVMAF_VERSION;
pub use text::{Decimal, csv_cell, identifier, xml_value};
pub use writer::Log;

pub use crate::error::LogError;

//! libvmaf's JSON models, and the way from the `model` and `features` settings to a row of scores.

mod built_in;
mod column;
mod conversion;
mod download;
mod error;
mod file;
mod locate;
mod members;
mod metric_set;
mod predictor;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod request;
mod score_table;
mod svm;
mod transform;

pub use built_in::BuiltIn;
pub use column::Column;
pub use download::{Download, HDR_MODEL};
pub use error::ModelError;
pub use file::Model;
pub use locate::{Location, UnknownModel, locate, user_folder};
pub use metric_set::{MetricSet, Video};
pub use request::{ModelRequest, Origin, Override, parse_models};
pub use score_table::ScoreTable;

//! Why the `model` and `features` settings cannot be used.

use std::path::PathBuf;

use super::UnknownModel;
use crate::metrics::MetricError;
use crate::syntax::TooManyEntries;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The `features` setting is malformed, or names what does not exist.
    #[error("features: {0}")]
    Features(String),
    #[error(transparent)]
    TooManyModels(#[from] TooManyEntries),
    /// An entry of the `model` setting is malformed.
    #[error("model {entry:?}: {reason}")]
    Syntax { entry: String, reason: String },
    #[error("model {name:?}: {cause}")]
    NotFound { name: String, cause: UnknownModel },
    #[error("model {0:?} is not built in; `vmafcompare models install --hdr` gets it")]
    NotInstalled(String),
    #[error(
        "the models {0:?} and {1:?} are for different pictures, so each needs a run of its own"
    )]
    TargetsDiffer(String, String),
    /// The file cannot be read, is no valid model, or does not take the options that were given for it.
    #[error("model {path:?}: {reason}")]
    File { path: PathBuf, reason: String },
    /// The features, the models' included, contradict each other, or there are none.
    #[error(transparent)]
    Metric(#[from] MetricError),
    #[error("model {model:?} needs {key}, which these pictures and options do not give")]
    MissingInput { model: String, key: String },
    #[error("two scores are called {0:?}; give the model another with name=")]
    DuplicateKey(String),
}

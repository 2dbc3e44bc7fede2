//! Why a log could not be written.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    #[error("cannot write the log {path:?}: {cause}")]
    Write {
        path: PathBuf,
        cause: Arc<io::Error>,
    },
    #[error("cannot move the last run's log to {path:?}: {cause}")]
    MoveAside {
        path: PathBuf,
        cause: Arc<io::Error>,
    },
}

impl LogError {
    pub(crate) fn write(path: &Path, cause: io::Error) -> Self {
        Self::Write {
            path: path.to_owned(),
            cause: cause.into(),
        }
    }
}

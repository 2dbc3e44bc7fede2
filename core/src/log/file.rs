//! Where each run's log goes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::{Log, LogError, LogFormat};

pub struct LogFile {
    pub path: PathBuf,
    pub format: LogFormat,
}

impl LogFile {
    pub fn new(path: &Path, format: LogFormat) -> Self {
        let format = if format == LogFormat::Auto {
            LogFormat::implied_by(path).unwrap_or_default()
        } else {
            format
        };
        Self {
            path: path.to_owned(),
            format,
        }
    }

    /// Moves what the file holds to the first free `NAME.N.EXT`.
    pub fn set_aside(&self) -> Result<(), LogError> {
        let path = &self.path;
        // A link such as /dev/stdout, or a pipe, has to stay where it is.
        if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
            return Ok(());
        }
        let aside = first_free_name(path);
        fs::rename(path, &aside).map_err(|cause| LogError::MoveAside {
            path: aside,
            cause: cause.into(),
        })
    }

    /// Opens the log for a run. With `keep_earlier`, the last run's is [set aside](Self::set_aside).
    pub fn open(&self, keep_earlier: bool) -> Result<Log, LogError> {
        if keep_earlier {
            self.set_aside()?;
        }
        let path = &self.path;
        let file = File::create(path).map_err(|cause| LogError::write(path, cause))?;
        Log::new(file, path, self.format)
    }
}

fn first_free_name(path: &Path) -> PathBuf {
    let extension = path.extension().map_or(String::new(), |extension| {
        format!(".{}", extension.to_string_lossy())
    });
    (1u64..)
        .map(|number| path.with_extension(format!("{number}{extension}")))
        .find(|candidate| !candidate.exists())
        .expect("a folder holds fewer files than there are numbers")
}

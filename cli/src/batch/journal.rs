//! The rows that a batch has so far, kept in the cache until it ends, so that the same command can go on.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::results::Row;
use crate::score::Task;
use crate::terminal;

pub struct Journal {
    path: PathBuf,
    /// A batch that cannot keep one still runs.
    file: Option<File>,
    /// By their tasks' stamps.
    earlier: HashMap<u64, Row>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// It changes with any file that the task's row depends on.
pub fn stamp(task: &Task) -> u64 {
    let state = |path: &PathBuf| {
        path.metadata()
            .ok()
            .map(|of| (of.len(), of.mtime(), of.mtime_nsec(), of.ino()))
    };
    let files = task.files.iter().chain(&task.arguments.outputs.baseline);
    hash((
        &task.name,
        Vec::from_iter(files.map(|path| (path, state(path)))),
    ))
}

impl Journal {
    pub fn open(restarts: bool) -> Self {
        let words = Vec::from_iter(
            std::env::args_os()
                .skip(1)
                .filter(|word| word != "--restart"),
        );
        let command = hash((
            env!("CARGO_PKG_VERSION"),
            std::env::current_dir().ok(),
            words,
        ));
        let folder = gst::glib::user_cache_dir().join("vmafcompare/batches");
        let path = folder.join(format!("{command:016x}.jsonl"));
        if restarts {
            let _ = fs::remove_file(&path);
        }
        let lines = fs::read(&path).unwrap_or_default();
        // The last line may have been cut short.
        let earlier = lines
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        let file = fs::create_dir_all(&folder)
            .and_then(|()| File::options().append(true).create(true).open(&path));
        let warn = |cause| {
            terminal::warn(&format!(
                "this batch cannot be resumed, for lack of {path:?}: {cause}"
            ))
        };
        Self {
            earlier: earlier.collect(),
            file: file.map_err(warn).ok(),
            path,
        }
    }

    /// The row of an earlier run, if its files are as they were and its own outputs are still there.
    pub fn row_of(&self, task: &Task) -> Option<Row> {
        let outputs = &task.arguments.outputs;
        let are_kept = outputs
            .output
            .iter()
            .chain(&outputs.report)
            .all(|path| path.exists());
        self.earlier.get(&stamp(task)).filter(|_| are_kept).cloned()
    }

    /// A pair that had a problem is tried again.
    pub fn add(&self, stamp: u64, row: &Row) {
        if let (Some(mut file), None, Ok(line)) = (
            self.file.as_ref(),
            &row.problem,
            serde_json::to_string(&(stamp, row)),
        ) {
            // A row that is lost is only scored again.
            let _ = file.write_all(format!("\n{line}").as_bytes());
        }
    }

    pub fn remove(self) {
        let _ = fs::remove_file(self.path);
    }
}

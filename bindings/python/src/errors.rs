//! Errors and warnings, in Python's terms.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use vmafcompare::{ErrorKind, Setting, Side, Track, Vocabulary};

pyo3::import_exception!(vmafcompare._results, ScoringError);

pub struct Words;

impl Vocabulary for Words {
    fn track(&self, track: Track) -> String {
        match track.side() {
            Side::Reference => "ref".into(),
            Side::Distorted => "dist".into(),
        }
    }

    fn setting(&self, setting: &Setting) -> String {
        match setting {
            Setting::Size(size) => format!("size=\"{size}\""),
            Setting::Backend(kind) => format!("backend={:?}", kind.name()),
            Setting::Device(choice) => format!("device={choice:?}"),
            other => format!("score_files' flag --{other}"),
        }
    }
}

pub fn exception(error: vmafcompare::Error) -> PyErr {
    let message = error.describe(&Words);
    match error.kind() {
        ErrorKind::Settings | ErrorKind::Format | ErrorKind::Pairing => {
            PyValueError::new_err(message)
        }
        _ => ScoringError::new_err(message),
    }
}

pub fn of_cuda(error: vmafcompare::memory::MemoryError) -> PyErr {
    ScoringError::new_err(format!("a CUDA array cannot be read: {error}"))
}

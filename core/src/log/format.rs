//! The layouts that a log can have, and their names.

use std::path::Path;

/// A log's layout. docs/logs.md describes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogFormat {
    /// Whichever the file's extension names, or else JSON.
    #[default]
    Auto,
    /// libvmaf's JSON layout.
    Json,
    /// libvmaf's XML layout.
    Xml,
    /// libvmaf's CSV layout.
    Csv,
    /// libvmaf's subtitle layout.
    Sub,
    /// Every event as a line of JSON.
    JsonLines,
}

impl LogFormat {
    /// The layout with this name or extension.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_lowercase().as_str() {
            "json" => Self::Json,
            "xml" => Self::Xml,
            "csv" => Self::Csv,
            "sub" => Self::Sub,
            "jsonl" => Self::JsonLines,
            _ => return None,
        })
    }

    /// The layout that the path's extension names.
    pub fn implied_by(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }
}

//! Running the user's encoder.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::args::naming::{fill_in, holds};

pub const PLACEHOLDERS: [&str; 3] = ["{input}", "{value}", "{output}"];
/// So many of a failed encoder's last lines are shown.
const LAST_LINES: usize = 3;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub fn missing_placeholder(words: &[OsString]) -> Option<&'static str> {
    let is_missing =
        |placeholder: &&str| !words.iter().any(|word| holds(word.as_ref(), placeholder));
    PLACEHOLDERS.into_iter().find(is_missing)
}

/// `values` take the places of [`PLACEHOLDERS`]. Returns the output's size. The encoder is killed once `is_interrupted`.
pub fn encode(
    words: &[OsString],
    values: [&Path; 3],
    is_interrupted: impl Fn() -> bool,
) -> Result<u64> {
    let filled = |word: &OsString| {
        let pairs = PLACEHOLDERS.into_iter().zip(values);
        pairs.fold(
            word.into(),
            |word: std::path::PathBuf, (placeholder, value)| fill_in(&word, placeholder, value),
        )
    };
    let [.., output] = values;
    let program = filled(&words[0]);
    let messages = tempfile::NamedTempFile::new()?;
    let mut child = Command::new(&program)
        .args(words[1..].iter().map(filled))
        .stdin(Stdio::null())
        .stdout(messages.as_file().try_clone()?)
        .stderr(messages.as_file().try_clone()?)
        .spawn()
        .with_context(|| format!("cannot start {program:?}"))?;
    let status = loop {
        if is_interrupted() {
            child.kill()?;
        }
        match child.try_wait()? {
            Some(status) => break status,
            None => thread::sleep(POLL_INTERVAL),
        }
    };
    if !status.success() {
        let said = std::fs::read(messages.path())?;
        let said = String::from_utf8_lossy(&said);
        let lines = Vec::from_iter(
            said.split(['\n', '\r'])
                .map(str::trim)
                .filter(|line| !line.is_empty()),
        );
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].join(" / ");
        bail!(
            "{program:?} failed ({status}){}{last}",
            if last.is_empty() { "" } else { ": " }
        );
    }
    let bytes = output.metadata().map_or(0, |of| of.len());
    ensure!(bytes > 0, "{program:?} wrote nothing to {{output}}");
    Ok(bytes)
}

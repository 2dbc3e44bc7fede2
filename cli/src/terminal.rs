//! Text for people. It goes to standard error, and a closed one is no reason to stop.

use std::io::Write;
use std::path::Path;

pub use vmafcompare_core::printable;

pub fn name_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

pub fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}

pub fn complain(problem: &str) {
    say(&format!("vmafcompare: {problem}"));
}

pub fn warn(warning: &str) {
    complain(&format!("warning: {warning}"));
}

/// Formats a time as `1:02:03.456`, or `2:03.456` under an hour.
pub fn clock(nanoseconds: u64) -> String {
    let milliseconds = nanoseconds.saturating_add(500_000) / 1_000_000;
    let minutes = milliseconds / 60_000;
    let seconds = (milliseconds % 60_000) as f64 / 1000.0;
    match minutes / 60 {
        0 => format!("{minutes}:{seconds:06.3}"),
        hours => format!("{hours}:{:02}:{seconds:06.3}", minutes % 60),
    }
}

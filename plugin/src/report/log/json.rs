//! The JSON log: libvmaf's layout, written as the scores come.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::report::{PairInfo, Reason, Tally};
use crate::scoring::Column;

/// The libvmaf release whose numbers and layout these are.
const LIBVMAF_VERSION: &str = "3.2.0";

pub struct JsonLog {
    out: BufWriter<File>,
    path: PathBuf,
    frames: u64,
}

/// Writes `"key": value` members, one a line. serde escapes the keys, and makes non-finite numbers null.
fn write_members<'a>(
    out: &mut impl Write,
    indent: &str,
    members: impl Iterator<Item = (&'a str, Value)>,
) -> io::Result<()> {
    out.write_all(b"{")?;
    for (position, (key, value)) in members.enumerate() {
        write!(out, "{}\n{indent}  ", if position == 0 { "" } else { "," })?;
        serde_json::to_writer(&mut *out, key)?;
        write!(out, ": {value}")?;
    }
    write!(out, "\n{indent}}}")
}

impl JsonLog {
    pub fn new(file: File, path: &Path) -> Result<Self> {
        let mut log = Self { out: BufWriter::new(file), path: path.to_owned(), frames: 0 };
        log.attempt(|out| write!(out, "{{\n  \"version\": \"{LIBVMAF_VERSION}\",\n  \"frames\": ["))?;
        log.flush()?;
        Ok(log)
    }

    pub fn add(&mut self, pair: &PairInfo, columns: &[Column], scores: &[f64]) -> Result<()> {
        let separator = if self.frames == 0 { "" } else { "," };
        self.frames += 1;
        self.attempt(|out| {
            let PairInfo { index, ref_index, dist_index, times, .. } = pair;
            write!(out, "{separator}\n    {{\n      \"frameNum\": {index},\n")?;
            writeln!(out, "      \"refIndex\": {ref_index}, \"distIndex\": {dist_index},")?;
            writeln!(out, "      \"pts\": {}, \"runningTime\": {},", json!(times.pts), json!(times.running_time))?;
            out.write_all(b"      \"metrics\": ")?;
            write_members(
                out,
                "      ",
                columns.iter().zip(scores).map(|(column, &score)| (column.key.as_str(), score.into())),
            )?;
            out.write_all(b"\n    }")
        })
    }

    /// Every message but a frame's. This layout has no place for them.
    pub fn note(&mut self, _message: &gst::StructureRef) -> Result<()> {
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.attempt(Write::flush)
    }

    /// `fps` is pairs scored in a second of wall-clock time.
    pub fn close(mut self, tally: &Tally, fps: f64) -> Result<()> {
        let pooled = tally.pools.iter().map(|(column, pool)| {
            let statistics = pool.statistics();
            let pooled = json!({
                "min": statistics.map(|found| found.min.value),
                "max": statistics.map(|found| found.max.value),
                "mean": statistics.map(|found| found.mean),
                "harmonic_mean": statistics.map(|found| found.harmonic_mean),
            });
            (column.key.as_str(), pooled)
        });
        let run = json!({
            "version": env!("CARGO_PKG_VERSION"),
            "reason": tally.reason.map(Reason::name),
            "ref_unmatched": tally.counts.ref_unmatched,
            "dist_unmatched": tally.counts.dist_unmatched,
            "host_copies": tally.counts.host_copies,
        });
        self.attempt(|out| {
            out.write_all(b"\n  ],\n  \"pooled_metrics\": ")?;
            write_members(out, "  ", pooled)?;
            out.write_all(b",\n  \"aggregate_metrics\": ")?;
            write_members(out, "  ", tally.aggregates.iter().map(|(key, value)| (key.as_str(), (*value).into())))?;
            write!(out, ",\n  \"fps\": {},\n  \"vmafcompare\": {run}\n}}\n", json!((fps * 100.0).round() / 100.0))
        })?;
        self.flush()
    }

    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<()> {
        write(&mut self.out).with_context(|| format!("cannot write the log {:?}", self.path))
    }
}

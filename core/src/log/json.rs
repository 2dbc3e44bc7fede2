//! libvmaf's JSON layout, at full precision.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::Ending;
use super::layout::{LIBVMAF_VERSION, Layout, Out};
use crate::event::PairInfo;
use crate::model::Column;

#[derive(Default)]
pub struct Json {
    has_frames: bool,
}

/// Writes `"key": value` members, one a line. serde escapes the keys, and makes non-finite numbers null.
fn write_members<'a>(
    out: &mut Out,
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

impl Layout for Json {
    fn begin(&mut self, out: &mut Out) -> io::Result<()> {
        write!(
            out,
            "{{\n  \"version\": \"{LIBVMAF_VERSION}\",\n  \"frames\": ["
        )
    }

    fn frame(
        &mut self,
        out: &mut Out,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> io::Result<()> {
        let separator = if std::mem::replace(&mut self.has_frames, true) {
            ","
        } else {
            ""
        };
        let PairInfo {
            index,
            ref_index,
            dist_index,
            times,
            ..
        } = pair;
        write!(out, "{separator}\n    {{\n      \"frameNum\": {index},\n")?;
        writeln!(
            out,
            "      \"refIndex\": {ref_index}, \"distIndex\": {dist_index},"
        )?;
        writeln!(
            out,
            "      \"pts\": {}, \"runningTime\": {},",
            json!(times.pts),
            json!(times.running_time)
        )?;
        out.write_all(b"      \"metrics\": ")?;
        let metrics = columns
            .iter()
            .zip(scores)
            .map(|(column, &score)| (column.key.as_str(), score.into()));
        write_members(out, "      ", metrics)?;
        out.write_all(b"\n    }")
    }

    fn end(&mut self, out: &mut Out, ending: &Ending) -> io::Result<()> {
        let pooled = ending.pooled.iter().map(|(key, values)| {
            let named = Ending::STATISTICS
                .into_iter()
                .zip(values.unwrap_or([f64::NAN; 4]));
            (key.as_str(), named.collect())
        });
        out.write_all(b"\n  ],\n  \"pooled_metrics\": ")?;
        write_members(out, "  ", pooled)?;
        out.write_all(b",\n  \"aggregate_metrics\": ")?;
        write_members(
            out,
            "  ",
            ending
                .aggregates
                .iter()
                .map(|(key, value)| (key.as_str(), (*value).into())),
        )?;
        write!(
            out,
            ",\n  \"fps\": {},\n  \"vmafcompare\": ",
            json!((ending.fps * 100.0).round() / 100.0)
        )?;
        serde_json::to_writer(&mut *out, &ending.run)?;
        out.write_all(b"\n}\n")
    }
}

//! Logs exactly as libvmaf writes them, for programs that read nothing else. Unlike a session's they are written
//! at the end, and a picture may lack some scores.

use std::collections::BTreeSet;
use std::ffi::c_uint;
use std::fmt::Display;
use std::io::{self, Write};

use vmafcompare_core::log::{Decimal, LIBVMAF_VERSION, csv_cell, identifier};

use crate::abi;
use crate::failure::{Failure, Result};
use crate::scores::{Column, Pooling, Scores, sampled};
use vmafcompare_core::metrics::Average;

pub struct Output<'a> {
    pub scores: &'a Scores,
    pub subsample: u32,
    pub pictures: u32,
    pub size: [u32; 2],
    pub fps: f64,
}

type Writer = fn(&Output, &mut dyn Write) -> io::Result<()>;
type Named<'a> = (&'a str, f64);

pub fn writer(format: c_uint) -> Result<Writer> {
    match format {
        abi::OUTPUT_XML => Ok(xml),
        abi::OUTPUT_JSON => Ok(json),
        abi::OUTPUT_CSV => Ok(csv),
        abi::OUTPUT_SUB => Ok(subtitles),
        other => Err(Failure::invalid(format!(
            "there is no output format {other}"
        ))),
    }
}

impl Output<'_> {
    fn indices(&self) -> BTreeSet<u32> {
        let all = self
            .scores
            .columns
            .iter()
            .flat_map(|column| column.values.keys());
        all.copied()
            .filter(|index| index % self.subsample == 0)
            .collect()
    }

    fn row(&self, index: u32) -> impl Iterator<Item = Named<'_>> {
        let columns = self.scores.columns.iter();
        columns.filter_map(move |column| Some((column.key.as_str(), *column.values.get(&index)?)))
    }

    /// A column has statistics only if it has a score for every picture.
    fn pooled(&self, column: &Column) -> impl Iterator<Item = Named<'static>> {
        let all = sampled(0..=self.pictures.wrapping_sub(1), self.subsample);
        let values: Option<Vec<_>> = all
            .map(|index| column.values.get(&index).copied())
            .collect();
        let pool = move |(pooling, name): (Pooling, _)| Some((name, pooling.of(values.as_ref()?)?));
        Pooling::all(Average::of_key(&column.key))
            .into_iter()
            .filter_map(pool)
    }

    fn aggregates(&self) -> impl Iterator<Item = Named<'_>> {
        self.scores
            .aggregates
            .iter()
            .map(|(key, value)| (key.as_str(), *value))
    }
}

fn attributes<'a>(values: impl Iterator<Item = Named<'a>>) -> String {
    let attribute = |(key, value)| format!("{}=\"{}\" ", identifier(key), Decimal(value));
    values.map(attribute).collect()
}

fn xml(output: &Output, out: &mut dyn Write) -> io::Result<()> {
    let [width, height] = output.size;
    writeln!(out, "<VMAF version=\"{LIBVMAF_VERSION}\">")?;
    writeln!(
        out,
        "  <params qualityWidth=\"{width}\" qualityHeight=\"{height}\" />"
    )?;
    writeln!(out, "  <fyi fps=\"{:.2}\" />\n  <frames>", output.fps)?;
    for index in output.indices() {
        writeln!(
            out,
            "    <frame frameNum=\"{index}\" {}/>",
            attributes(output.row(index))
        )?;
    }
    writeln!(out, "  </frames>\n  <pooled_metrics>")?;
    for column in &output.scores.columns {
        let (name, pooled) = (identifier(&column.key), attributes(output.pooled(column)));
        writeln!(out, "    <metric name=\"{name}\" {pooled}/>")?;
    }
    writeln!(out, "  </pooled_metrics>")?;
    writeln!(
        out,
        "  <aggregate_metrics {}/>\n</VMAF>",
        attributes(output.aggregates())
    )
}

/// What lies between a pair of JSON's brackets that are indented by `depth` levels.
fn lines(depth: usize, items: impl Iterator<Item = String>) -> String {
    let indent = "  ".repeat(depth);
    let items = Vec::from_iter(items.map(|item| format!("\n{indent}  {item}")));
    format!("{}\n{indent}", items.join(","))
}

fn member(key: &str, value: impl Display) -> String {
    format!("{}: {value}", serde_json::Value::from(key))
}

fn object<'a>(depth: usize, values: impl Iterator<Item = Named<'a>>) -> String {
    let number = |(key, value): Named| match value.is_finite() {
        true => member(key, Decimal(value)),
        false => member(key, "null"),
    };
    format!("{{{}}}", lines(depth, values.map(number)))
}

fn json(output: &Output, out: &mut dyn Write) -> io::Result<()> {
    let frame = |index| {
        let members = [
            member("frameNum", index),
            member("metrics", object(3, output.row(index))),
        ];
        format!("{{{}}}", lines(2, members.into_iter()))
    };
    let pooled = |column: &Column| member(&column.key, object(2, output.pooled(column)));
    let fps = if output.fps.is_finite() {
        format!("{:.2}", output.fps)
    } else {
        "null".into()
    };
    let members = [
        member("version", format_args!("\"{LIBVMAF_VERSION}\"")),
        member("fps", fps),
        member(
            "frames",
            format_args!("[{}]", lines(1, output.indices().into_iter().map(frame))),
        ),
        member(
            "pooled_metrics",
            format_args!("{{{}}}", lines(1, output.scores.columns.iter().map(pooled))),
        ),
        member("aggregate_metrics", object(1, output.aggregates())),
    ];
    writeln!(out, "{{{}}}", lines(0, members.into_iter()))
}

fn csv(output: &Output, out: &mut dyn Write) -> io::Result<()> {
    let columns = &output.scores.columns;
    write!(out, "Frame,")?;
    for column in columns {
        write!(out, "{},", csv_cell(&column.key))?;
    }
    for index in output.indices() {
        write!(out, "\n{index},")?;
        for column in columns {
            // libvmaf leaves a missing score's cell out, which moves the rest under other headings.
            match column.values.get(&index) {
                Some(&value) => write!(out, "{},", Decimal(value))?,
                None => write!(out, ",")?,
            }
        }
    }
    writeln!(out)
}

fn subtitles(output: &Output, out: &mut dyn Write) -> io::Result<()> {
    for index in output.indices() {
        write!(
            out,
            "{{{index}}}{{{}}}frame: {index}|",
            u64::from(index) + 1
        )?;
        for (key, value) in output.row(index) {
            write!(out, "{}: {}|", identifier(key), Decimal(value))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

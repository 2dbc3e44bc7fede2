//! libvmaf's XML layout.

use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use rustix::fs::{OFlags, fcntl_getfl};

use super::Ending;
use super::layout::{LIBVMAF_VERSION, Layout, Out};
use super::text::{Decimal, identifier, identifiers, xml_value};
use crate::event::PairInfo;
use crate::model::Column;

/// This is enough for `params` and `fyi` at the largest size and any speed.
const HEAD_BYTES: usize = 96;

#[derive(Default)]
pub struct Xml {
    names: Vec<String>,
    /// libvmaf puts the speed before the frames. In a file, blanks here keep its place; in a pipe, it follows them.
    head_at: Option<u64>,
}

impl Layout for Xml {
    fn begin(&mut self, out: &mut Out) -> io::Result<()> {
        let root = format!("<VMAF version=\"{LIBVMAF_VERSION}\">\n");
        out.write_all(root.as_bytes())?;
        // A file that is appended to cannot be written anywhere else.
        if out.file().metadata()?.is_file() && !fcntl_getfl(out.file())?.contains(OFlags::APPEND) {
            self.head_at = Some(out.position());
            writeln!(out, "{:HEAD_BYTES$}", "")?;
        }
        writeln!(out, "  <frames>")
    }

    fn frame(
        &mut self,
        out: &mut Out,
        pair: &PairInfo,
        columns: &[Column],
        scores: &[f64],
    ) -> io::Result<()> {
        if self.names.is_empty() {
            self.names = identifiers(columns);
        }
        write!(out, "    <frame frameNum=\"{}\" ", pair.index)?;
        end_element(out, self.names.iter().zip(scores.iter().copied()))
    }

    fn end(&mut self, out: &mut Out, ending: &Ending) -> io::Result<()> {
        let Ending {
            pooled,
            aggregates,
            fps,
            run,
        } = ending;
        writeln!(out, "  </frames>")?;
        let [width, height] = [run.width, run.height].map(Option::unwrap_or_default);
        let head = format!(
            "  <params qualityWidth=\"{width}\" qualityHeight=\"{height}\" />\n  <fyi fps=\"{fps:.2}\" />"
        );
        match self.head_at.filter(|_| head.len() <= HEAD_BYTES) {
            Some(offset) => out.file().write_all_at(head.as_bytes(), offset)?,
            None => writeln!(out, "{head}")?,
        }
        writeln!(out, "  <pooled_metrics>")?;
        for (key, values) in pooled {
            write!(out, "    <metric name=\"{}\" ", xml_value(key))?;
            end_element(
                out,
                Ending::STATISTICS
                    .iter()
                    .zip(values.iter().flatten().copied()),
            )?;
        }
        write!(out, "  </pooled_metrics>\n  <aggregate_metrics ")?;
        end_element(
            out,
            aggregates
                .iter()
                .map(|(key, value)| (identifier(key), *value)),
        )?;
        for adjustment in &run.adjustments {
            writeln!(
                out,
                "  <adjustment text=\"{}\" />",
                xml_value(&adjustment.text)
            )?;
        }
        for warning in &run.warnings {
            writeln!(out, "  <warning text=\"{}\" />", xml_value(warning))?;
        }
        if !run.complete {
            writeln!(
                out,
                "  <incomplete reason=\"{}\" />",
                run.reason.as_deref().unwrap_or_default()
            )?;
        }
        writeln!(out, "</VMAF>")
    }
}

fn end_element(
    out: &mut Out,
    attributes: impl Iterator<Item = (impl AsRef<str>, f64)>,
) -> io::Result<()> {
    for (name, value) in attributes {
        write!(out, "{}=\"{}\" ", name.as_ref(), Decimal(value))?;
    }
    writeln!(out, "/>")
}

//! A table for programs: CSV, JSON and JUnit XML.

use anyhow::Result;
use vmafcompare_core::log::{csv_cell, xml_value};

use super::{Row, Standing, Table};
use crate::results::outcome::STATISTICS;

impl Table {
    pub(super) fn json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    pub(super) fn csv(&self) -> String {
        const HEADINGS: &str =
            "name,reference,distorted,result,series,codec,width,height,bitrate,frames,on-hull";
        let keys = self.keys().iter();
        let fields = Vec::from_iter(
            keys.flat_map(|key| STATISTICS.map(|(_, suffix)| format!("{key}{suffix}"))),
        );
        let mut text = HEADINGS.to_owned();
        text.extend(fields.iter().map(|field| format!(",{}", csv_cell(field))));
        text += ",problem\n";
        let words = |text: &str| (!text.is_empty()).then(|| csv_cell(text));
        for row in &self.rows {
            let described = [
                words(&row.name),
                words(&row.reference),
                words(&row.distorted),
                words(row.result.name()),
                row.series.as_deref().and_then(words),
                row.codec.as_deref().and_then(words),
                row.size.map(|[width, _]| width.to_string()),
                row.size.map(|[_, height]| height.to_string()),
                row.bitrate.map(|rate| format!("{rate:.3}")),
                Some(row.frames.to_string()),
                row.on_hull.map(|is_on| is_on.to_string()),
            ];
            let scores = fields
                .iter()
                .map(|field| row.scores.get(field).map(|score| format!("{score:.6}")));
            let cells = described
                .into_iter()
                .chain(scores)
                .chain([words(&complaint(row))]);
            text += &(Vec::from_iter(cells.map(Option::unwrap_or_default)).join(",") + "\n");
        }
        text
    }

    /// Each encode is a test.
    pub(super) fn junit(&self) -> String {
        let count = |standing| {
            self.rows
                .iter()
                .filter(|row| row.result == standing)
                .count()
        };
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n\
             <testsuite name=\"vmafcompare\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}</testsuite>\n</testsuites>\n",
            self.rows.len(),
            count(Standing::Failed),
            count(Standing::Error),
            String::from_iter(self.rows.iter().map(test_case)),
        )
    }
}

fn complaint(row: &Row) -> String {
    Vec::from_iter(row.complaints().map(String::as_str)).join("; ")
}

fn test_case(row: &Row) -> String {
    let message = xml_value(&complaint(row));
    let failure = match row.result {
        Standing::Failed => format!("<failure message=\"{message}\"/>"),
        Standing::Error => format!("<error message=\"{message}\"/>"),
        _ => String::new(),
    };
    let means = row
        .keys
        .iter()
        .filter_map(|key| Some(format!("{key}: {:.6}", row.scores.get(key)?)));
    let output = means
        .chain(row.thresholds.iter().map(ToString::to_string))
        .chain(row.remarks.clone());
    format!(
        "  <testcase classname=\"{}\" name=\"{}\" time=\"{:.3}\">{failure}<system-out>{}</system-out></testcase>\n",
        xml_value(&row.reference),
        xml_value(&row.name),
        row.seconds,
        xml_value(&Vec::from_iter(output).join("\n")),
    )
}

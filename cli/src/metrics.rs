//! `vmafcompare metrics`: what there is to choose from.

use std::io::{self, Write};

use anyhow::Result;
use vmafcompare::Direction;
use vmafcompare_core::metrics::Feature;
use vmafcompare_core::metrics::map::MAPPED;

const HEADINGS: [&str; 5] = ["Metric", "Better", "Range", "Also", "Use"];
const VMAF: [&str; 5] = [
    "vmaf",
    "higher",
    "0 to 100",
    "",
    "What viewers would say of an encode. It is a --model; `vmafcompare models` lists those",
];

fn row(name: &str) -> Result<[String; 5]> {
    let feature = Feature::new(name)?;
    let overview = feature.overview();
    let better = match overview.better {
        Direction::Higher => "higher",
        Direction::Lower => "lower",
        _ => "neither",
    };
    let abilities = [
        (MAPPED.contains(&name), "map"),
        (!feature.needs().reference, "alone"),
    ];
    let abilities = Vec::from_iter(
        abilities
            .into_iter()
            .filter_map(|(has, word)| has.then_some(word)),
    );
    Ok([
        name,
        better,
        overview.range,
        &abilities.join(", "),
        overview.purpose,
    ]
    .map(String::from))
}

pub fn list() -> Result<()> {
    let mut names = Vec::from_iter(Feature::names());
    names.sort_unstable();
    let mut rows = Vec::from([HEADINGS, VMAF].map(|row| row.map(String::from)));
    for name in names {
        rows.push(row(name)?);
    }
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .fold(0, usize::max)
    };
    let widths = [0, 1, 2, 3].map(width);
    let mut out = io::stdout().lock();
    for [padded @ .., purpose] in &rows {
        for (text, width) in padded.iter().zip(widths) {
            write!(out, "{text:width$}  ")?;
        }
        writeln!(out, "{purpose}")?;
    }
    writeln!(
        out,
        "\nAsk for one with --feature. map: --heatmap can draw it. alone: `vmafcompare analyze` takes it, with no reference."
    )?;
    Ok(())
}

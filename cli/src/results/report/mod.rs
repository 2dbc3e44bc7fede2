//! The HTML report: one page that needs no other file and no network.

mod chart;
mod frames;
mod overview;
mod series;
mod verdict;

use anyhow::Result;
pub use frames::{Still, WorstFrame};
use gst::glib::{self, markup_escape_text};
pub use overview::overview;
pub use series::Series;

use super::outcome::{Outcome, STATISTICS, alarm_text, score_text};
use crate::terminal::printable;

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!(include_str!("plots.js"), include_str!("viewer.js"));
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

fn text(plain: &str) -> String {
    markup_escape_text(&printable(plain)).into()
}

/// Each of `lines` is plain text.
fn list(class: &str, lines: impl IntoIterator<Item = String>) -> String {
    let items = String::from_iter(
        lines
            .into_iter()
            .map(|line| format!("<li>{}</li>", text(&line))),
    );
    if items.is_empty() {
        items
    } else {
        format!("<ul class=\"{class}\">{items}</ul>")
    }
}

/// The first line has the headings, and each line begins with one. All are plain text.
fn grid(lines: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |(row, cells): (usize, Vec<String>)| {
        let cell = |(column, cell): (usize, &String)| {
            let tag = if row == 0 || column == 0 { "th" } else { "td" };
            format!("<{tag}>{}</{tag}>", text(cell))
        };
        format!(
            "<tr>{}</tr>",
            String::from_iter(cells.iter().enumerate().map(cell))
        )
    };
    format!(
        "<div class=\"wide\"><table>{}</table></div>",
        String::from_iter(lines.into_iter().enumerate().map(line))
    )
}

/// `title` and `subtitle` are plain text.
fn document(title: &str, subtitle: &str, sections: &[String]) -> String {
    let (title, subtitle, sections) = (text(title), text(subtitle), sections.join("\n"));
    let date = glib::DateTime::now_local().and_then(|now| now.format("%F %R %Z"));
    let date = text(&date.unwrap_or_default());
    let version = env!("CARGO_PKG_VERSION");
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title} · vmafcompare</title>
<style>{STYLE}</style>
</head>
<body>
<header><h1>{title}</h1><p>{subtitle} · {date}</p></header>
{sections}
<footer>vmafcompare {version}</footer>
</body>
</html>
"#
    )
}

/// `stills` has one for each of `worst`.
pub fn page(
    outcome: &Outcome,
    series: &Series,
    worst: &[WorstFrame],
    stills: Result<Vec<Still>>,
) -> String {
    let mut sections = vec![verdict::section(outcome)];
    if outcome.frames > 0 {
        sections.extend([
            tiles(outcome),
            plots(outcome),
            alarms(outcome),
            frames::section(outcome, worst, stills),
            statistics(outcome),
            script(outcome, series),
        ]);
    }
    let name = Some(&*outcome.command.distorted.name).filter(|name| !name.is_empty());
    document(
        name.unwrap_or("Video quality"),
        &outcome.headline(),
        &sections,
    )
}

fn alarms(outcome: &Outcome) -> String {
    if outcome.alarms.is_empty() {
        return String::new();
    }
    let item = |change| format!("<li>{}</li>", text(&alarm_text(change)));
    let items: String = outcome.alarms.iter().map(item).collect();
    format!("<section><h2>Alarms</h2><ol>{items}</ol></section>")
}

fn tiles(outcome: &Outcome) -> String {
    let Some(key) = outcome.keys.first() else {
        return String::new();
    };
    let tile = |(heading, suffix)| {
        format!(
            "<div><b>{}</b>{} {heading}</div>",
            outcome.statistic(key, suffix),
            text(key)
        )
    };
    format!(
        "<section class=\"tiles\">{}</section>",
        STATISTICS.map(tile).concat()
    )
}

fn plots(outcome: &Outcome) -> String {
    let sizes = outcome
        .coding
        .as_ref()
        .map(|_| "frame size in kB, with key frames marked");
    let plot = |key: &str| {
        let key = text(key);
        format!(
            "<div class=\"plot\"><h3>{key} <output></output></h3><h3>distribution</h3>\
             <canvas class=\"timeline\" role=\"img\" aria-label=\"{key} over time\"></canvas>\
             <canvas class=\"histogram\" role=\"img\" aria-label=\"distribution of {key}\"></canvas></div>"
        )
    };
    format!(
        "<section><h2>Over time <small>The line is the mean, and the band reaches the lowest and highest frame. \
         Grey stretches were not scored, and red ones had an alarm. Drag to zoom.</small> <button id=\"whole\" hidden>Show all</button></h2>\
         <noscript>The plots need JavaScript.</noscript>{}</section>",
        String::from_iter(
            outcome
                .keys
                .iter()
                .map(String::as_str)
                .chain(sizes)
                .map(plot)
        )
    )
}

fn statistics(outcome: &Outcome) -> String {
    let statistics = || {
        STATISTICS
            .into_iter()
            .chain([("median", "-median"), ("deviation", "-stddev")])
    };
    let line = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
    let headings = line(
        "",
        statistics().map(|(heading, _)| heading.into()).collect(),
    );
    let pooled = (outcome.keys.iter()).map(|key| {
        line(
            key,
            statistics()
                .map(|(_, suffix)| outcome.statistic(key, suffix))
                .collect(),
        )
    });
    let aggregates =
        (outcome.aggregates.iter()).map(|(key, value)| line(key, vec![score_text(*value)]));
    let table = grid([headings].into_iter().chain(pooled).chain(aggregates));
    format!("<section><h2>Statistics</h2>{table}</section>")
}

/// The data holds only numbers, so no name can reach the script.
fn script(outcome: &Outcome, series: &Series) -> String {
    let data = series.to_json(outcome);
    format!(
        "<script id=\"data\" type=\"application/json\">{data}</script>\n<script>\n{SCRIPT}</script>"
    )
}

//! The HTML report: one page that needs no other file and no network.

mod series;

use anyhow::Result;
use gst::glib::{base64_encode, markup_escape_text};
pub use series::Series;
use vmafcompare::PerSide;

use super::Moment;
use super::outcome::{Outcome, STATISTICS, alarm_text, score_text};
use crate::terminal::printable;

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!(include_str!("plots.js"), include_str!("viewer.js"));
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// JPEG pictures of the worst moments: the reference's, if there is one, and the distorted video's.
pub type Stills = PerSide<Vec<Vec<u8>>>;

fn text(plain: &str) -> String {
    markup_escape_text(&printable(plain)).into()
}

pub fn page(outcome: &Outcome, series: &Series, stills: Result<Stills>) -> String {
    let reference = text(&outcome.command.reference.name);
    let distorted = text(&outcome.command.distorted.name);
    let (title, against) = if distorted.is_empty() {
        ("Video quality".into(), String::new())
    } else if reference.is_empty() {
        (distorted, String::new())
    } else {
        (distorted, format!("against <b>{reference}</b> · "))
    };
    let remarks = outcome
        .command
        .problem
        .iter()
        .cloned()
        .chain(verdicts(outcome))
        .chain(outcome.remarks());
    let remarks: String = remarks
        .map(|remark| format!("<p class=\"remark\">{}</p>", text(&remark)))
        .collect();
    let sections = if outcome.frames == 0 {
        String::new()
    } else {
        [
            tiles(outcome),
            plots(outcome),
            alarms(outcome),
            worst_frames(outcome, stills),
            table(outcome),
            script(outcome, series),
        ]
        .join("\n")
    };
    let headline = text(&outcome.headline());
    let version = env!("CARGO_PKG_VERSION");
    let model = text(outcome.run.model.as_deref().unwrap_or("unknown"));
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
<header><h1>{title}</h1><p>{against}{headline}</p></header>
{remarks}
{sections}
<footer>Model: {model} · vmafcompare {version}</footer>
</body>
</html>
"#
    )
}

fn verdicts(outcome: &Outcome) -> impl Iterator<Item = String> {
    let command = &outcome.command;
    let whole = command.passed.map(|has_passed| {
        if has_passed {
            "It passed its thresholds."
        } else {
            "It did not pass its thresholds."
        }
        .into()
    });
    let each = command.thresholds.iter().map(|verdict| {
        let value = verdict.value.map_or("undefined".into(), score_text);
        let not = if verdict.passed { "not " } else { "" };
        format!(
            "{} is {value}, {not}{} {}.",
            verdict.field, verdict.fails, verdict.limit
        )
    });
    whole.into_iter().chain(each)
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
    let plot = |key: &String| {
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
        outcome.keys.iter().map(plot).collect::<String>()
    )
}

fn worst_frames(outcome: &Outcome, stills: Result<Stills>) -> String {
    let Some(key) = outcome.keys.first() else {
        return String::new();
    };
    let figure = |name: &str, jpeg: &[u8]| {
        let image = format!(
            "<img alt=\"{name}\" tabindex=\"0\" src=\"data:image/jpeg;base64,{}\">",
            base64_encode(jpeg)
        );
        format!("<figure>{image}<figcaption>{name}</figcaption></figure>")
    };
    let entry = |(rank, moment): (usize, &Moment)| {
        let pictures = match &stills {
            Ok(stills) if stills.reference.is_empty() => figure("video", &stills.distorted[rank]),
            Ok(stills) => {
                figure("reference", &stills.reference[rank])
                    + &figure("distorted", &stills.distorted[rank])
            }
            Err(_) => String::new(),
        };
        let heading = format!(
            "<span class=\"rank\">{}</span> {} {}",
            rank + 1,
            text(key),
            score_text(moment.score)
        );
        format!(
            "<div class=\"moment\"><h3>{heading} <small>at {}</small></h3>{pictures}</div>",
            outcome.place(moment)
        )
    };
    let hint = match &stills {
        Ok(stills) if stills.reference.is_empty() => "Click a picture to enlarge it.".into(),
        Ok(_) => "Click a picture to enlarge it and to flip between the two.".into(),
        Err(cause) => text(&format!("There are no pictures: {cause:#}.")),
    };
    let entries: String = outcome.worst.iter().enumerate().map(entry).collect();
    format!(
        "<section><h2>Worst frames <small>{hint}</small></h2>{entries}</section><dialog id=\"viewer\"><p></p><img alt=\"\"></dialog>"
    )
}

fn table(outcome: &Outcome) -> String {
    let statistics: Vec<_> = STATISTICS
        .into_iter()
        .chain([("median", "-median"), ("deviation", "-stddev")])
        .collect();
    let headings: String = statistics
        .iter()
        .map(|(heading, _)| format!("<th>{heading}</th>"))
        .collect();
    let pooled = outcome.keys.iter().map(|key| {
        let cells = statistics
            .iter()
            .map(|(_, suffix)| format!("<td>{}</td>", outcome.statistic(key, suffix)));
        (key, cells.collect())
    });
    let aggregates = outcome
        .aggregates
        .iter()
        .map(|(key, value)| (key, format!("<td>{}</td>", score_text(*value))));
    let rows: String = pooled
        .chain(aggregates)
        .map(|(key, cells)| format!("<tr><th>{}</th>{cells}</tr>", text(key)))
        .collect();
    format!(
        "<section><h2>Statistics</h2><table><tr><th></th>{headings}</tr>{rows}</table></section>"
    )
}

/// The data holds only numbers, so no name can reach the script.
fn script(outcome: &Outcome, series: &Series) -> String {
    let data = series.to_json(outcome);
    format!(
        "<script id=\"data\" type=\"application/json\">{data}</script>\n<script>\n{SCRIPT}</script>"
    )
}

//! The report of several encodes: their table, curves, hull, BD-rates and timelines.

use super::chart::{Line, Scale, chart};
use super::{document, grid, list, text};
use crate::results::outcome::score_text;
use crate::results::table::{Row, Standing, Table};

fn curve<'a>(name: &str, key: &str, rows: impl Iterator<Item = &'a Row>) -> Line {
    let labelled = |row: &Row| {
        let point = [row.bitrate?, *row.scores.get(key)?];
        Some((
            point,
            format!(
                "{}: {} at {:.0} kbit/s",
                row.name,
                score_text(point[1]),
                point[0]
            ),
        ))
    };
    let mut points = Vec::from_iter(rows.filter_map(labelled));
    points.sort_by(|one, other| one.0[0].total_cmp(&other.0[0]));
    let (points, labels) = points.into_iter().unzip();
    Line {
        name: name.into(),
        points,
        labels,
        is_hull: false,
    }
}

fn curves(table: &Table) -> String {
    let of_key = |(position, key): (usize, &String)| {
        let mut lines = Vec::from_iter(
            table
                .series
                .iter()
                .map(|name| curve(name, key, table.rows_of(name))),
        );
        if position == 0 {
            lines.push(Line {
                labels: Vec::new(),
                is_hull: true,
                ..curve(
                    "convex hull",
                    key,
                    table.rows.iter().filter(|row| row.on_hull == Some(true)),
                )
            });
        }
        chart(&format!("{key} against kbit/s"), Scale::Logarithmic, &lines)
    };
    section(
        "Rate and quality",
        &String::from_iter(table.keys().iter().enumerate().map(of_key)),
    )
}

fn timelines(table: &Table) -> String {
    let rows = Vec::from_iter(
        table
            .rows
            .iter()
            .filter(|row| !row.timeline.points.is_empty()),
    );
    let key = table.keys().first().map_or("", String::as_str);
    let of_kind = |(is_timed, scale, unit): (bool, Scale, &str)| {
        let line = |row: &&Row| Line {
            name: row.name.clone(),
            points: row.timeline.points.clone(),
            labels: Vec::new(),
            is_hull: false,
        };
        let lines = Vec::from_iter(
            rows.iter()
                .filter(|row| row.timeline.is_timed == is_timed)
                .map(line),
        );
        chart(&format!("{key} against {unit}"), scale, &lines)
    };
    section(
        "Over time",
        &[
            (true, Scale::Seconds, "time"),
            (false, Scale::Linear, "frames"),
        ]
        .map(of_kind)
        .concat(),
    )
}

fn section(heading: &str, body: &str) -> String {
    if body.is_empty() {
        String::new()
    } else {
        format!("<section><h2>{heading}</h2>{body}</section>")
    }
}

pub fn overview(table: &Table) -> String {
    let class = match table.standing() {
        Standing::Scored => "",
        Standing::Passed => "passed",
        Standing::Failed | Standing::Error => "failed",
    };
    let rates = table.bd_rates.iter().map(ToString::to_string);
    let verdict = format!(
        "<section class=\"verdict {class}\"><p>{}</p>{}{}{}</section>",
        text(&table.verdict()),
        list("", table.complaints().chain(rates)),
        grid(table.cells()),
        list("remarks", table.remarks()),
    );
    let references = Vec::from_iter(table.rows.iter().map(|row| &row.reference));
    match references
        .first()
        .filter(|first| references.iter().all(|other| other == *first))
    {
        Some(reference) => document(
            reference,
            "Its encodes",
            &[verdict, curves(table), timelines(table)],
        ),
        None => document("Video quality", "A batch", &[verdict]),
    }
}

//! What a report opens with: the result in words, and what was compared.

use indicatif::DecimalBytes;
use vmafcompare::Side;

use super::{grid, list, text};
use crate::results::outcome::{Outcome, score_text};

/// The viewers' ratings that VMAF was fitted to stand at 20, 40, 60, 80 and 100.
fn rating(vmaf: f64) -> &'static str {
    match vmaf {
        90.0.. => "excellent",
        70.0.. => "good",
        50.0.. => "fair",
        30.0.. => "poor",
        _ => "bad",
    }
}

fn quality(outcome: &Outcome) -> Option<String> {
    let key = outcome.keys.first()?;
    let mean = outcome.statistics.number(key)?;
    let worst = outcome.worst.first()?.first()?;
    let (place, least) = (outcome.place(&worst.pair), score_text(worst.score));
    Some(if key.starts_with("vmaf") {
        format!(
            "On VMAF's scale it is {}, with a mean of {}. Its worst moment is {}, with {least} at {place}.",
            rating(mean),
            score_text(mean),
            rating(worst.score)
        )
    } else {
        format!(
            "The mean {key} is {}, and the worst is {least} at {place}.",
            score_text(mean)
        )
    })
}

fn inputs(outcome: &Outcome) -> String {
    let headings = ["", "file", "codec", "size", "kbit/s", "file size"].map(String::from);
    let line = |(side, label): (Side, &str)| {
        let input = Some(outcome.command.input(side)).filter(|input| !input.name.is_empty())?;
        let bitrate = outcome.bitrate.filter(|_| side == Side::Distorted);
        let facts = [
            outcome.codecs[side].clone(),
            input
                .size
                .map(|[width, height]| format!("{width}x{height}")),
            bitrate.map(|rate| format!("{rate:.0}")),
            input.bytes.map(|bytes| DecimalBytes(bytes).to_string()),
        ];
        let facts = facts.map(|fact| fact.unwrap_or("-".into()));
        Some([&[label.into(), input.name.clone()], &facts[..]].concat())
    };
    let sides = [(Side::Reference, "Reference"), (Side::Distorted, "Scored")];
    grid(
        [headings.into()]
            .into_iter()
            .chain(sides.into_iter().filter_map(line)),
    )
}

pub fn section(outcome: &Outcome) -> String {
    let command = &outcome.command;
    let (class, standing) = match (&command.problem, command.passed) {
        (Some(problem), _) => ("failed", Some(format!("The run is incomplete: {problem}."))),
        (_, Some(true)) => ("passed", Some("It passed its thresholds.".into())),
        (_, Some(false)) => ("failed", Some("It did not pass its thresholds.".into())),
        _ => ("", None),
    };
    let words = Vec::from_iter(standing.into_iter().chain(quality(outcome))).join(" ");
    let thresholds = command.thresholds.iter().map(|verdict| {
        format!(
            "{}: {verdict}.",
            if verdict.passed { "Passed" } else { "Missed" }
        )
    });
    let settings = command.settings.iter().filter(|(flag, _)| *flag != "model");
    let settings = String::from_iter(settings.map(|(flag, value)| format!(", {flag} {value}")));
    let model = outcome.run.model.as_deref().unwrap_or("unknown");
    format!(
        "<section class=\"verdict {class}\"><p>{}</p>{}{}<small>{}</small>{}</section>",
        text(&words),
        list("", thresholds),
        inputs(outcome),
        text(&format!("Scored with model {model}{settings}.")),
        list("remarks", outcome.remarks()),
    )
}

//! `vmafcompare search`: the cheapest setting of an encoder that meets a target, found on samples of the title.

mod encoder;
mod samples;
mod strategy;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use strategy::{Strategy, Try};
use vmafcompare::Direction;

use crate::args::{Arguments, Outputs, Score, Search, Threshold};
use crate::exit::Exit;
use crate::input::Input;
use crate::results::{Standing, score_text};
use crate::score::{Runner, Task, in_software, open_options};
use crate::terminal::{self, printable};

/// The most values that there are to choose from, unless `--step` says otherwise, and even then.
const USUAL_VALUES: f64 = 100.0;
const MAX_VALUES: f64 = 100_000.0;

struct Searcher<'a> {
    arguments: &'a Search,
    /// How a try is scored.
    scoring: Score,
    runner: Runner,
    folder: &'a Path,
    sample: PathBuf,
}

pub fn run(arguments: &Search) -> Result<Exit> {
    if let Some(placeholder) = encoder::missing_placeholder(&arguments.encoder) {
        Arguments::refuse(&format!("the encoder's arguments need {placeholder}"));
    }
    let values = values(arguments.range, arguments.step)
        .unwrap_or_else(|mistake| Arguments::refuse(mistake));
    let mut outputs = Outputs::default();
    outputs.quiet = true;
    match Direction::of_key(&arguments.target.field) {
        Direction::Lower => outputs.fail_above.push(arguments.target.clone()),
        _ => outputs.fail_below.push(arguments.target.clone()),
    }
    let (raw, settings) = (arguments.raw.clone(), arguments.settings.clone());
    let mut scoring = Score::new(
        [&arguments.video; 2].map(|of| &**of),
        arguments.decoding.clone(),
        raw,
        settings,
        outputs,
    );
    let title = Input::at(&arguments.video, &open_options(&scoring).reference)?;
    scoring.decoding = scoring.decoding.without_tracks();

    let folder = tempfile::Builder::new()
        .prefix("vmafcompare-")
        .tempdir()
        .context("cannot make a folder for the samples")?;
    let searcher = Searcher {
        arguments,
        runner: Runner::open(&scoring, &[], 1)?,
        scoring,
        folder: folder.path(),
        sample: folder.path().join("samples.y4m"),
    };
    let exit = searcher.search(&title, &values);
    searcher
        .runner
        .close()
        .map_or(exit, |number| Ok(Exit::Signal(number)))
}

/// As they are given to the encoder.
fn values([low, high]: [f64; 2], step: Option<f64>) -> Result<Vec<String>, &'static str> {
    let mut round_steps =
        (0..f64::MAX_10_EXP).flat_map(|power| [1.0, 2.0, 5.0].map(|of| of * 10f64.powi(power)));
    let step = step.or_else(|| round_steps.find(|step| (high - low) / step <= USUAL_VALUES));
    let step = step
        .filter(|step| (high - low) / step <= MAX_VALUES)
        .ok_or("--step is too small for --range")?;
    // Nine decimals hide the error of adding up steps such as 0.1.
    let rounded = |value: f64| (value * 1e9).round() / 1e9 + 0.0;
    let values = (0..)
        .map(|count| rounded(low + f64::from(count) * step))
        .take_while(|&value| value < high);
    Ok(values
        .chain([high])
        .map(|value| value.to_string())
        .collect())
}

/// How far `score` is past the target. Scores that level off below a ceiling are nearly linear in a quantiser once
/// the logarithm of their distance from it is taken.
fn margin(Threshold { field, limit }: &Threshold, score: f64) -> f64 {
    let ceiling = match field {
        _ if field.starts_with("vmaf") || field.starts_with("ssimulacra2") => 101.0,
        _ if field.contains("ssim") => 1.001,
        _ => f64::NEG_INFINITY,
    };
    match Direction::of_key(field) {
        Direction::Lower => limit - score,
        _ if *limit < ceiling => ((ceiling - limit) / (ceiling - score).max(ceiling * 1e-6)).ln(),
        _ => score - limit,
    }
}

impl Searcher<'_> {
    fn say(&self, line: &str) {
        if !self.arguments.quiet {
            // A reader that has seen enough is no reason to stop.
            let _ = writeln!(std::io::stdout(), "{}", printable(line));
        }
    }

    fn search(&self, title: &Input, values: &[String]) -> Result<Exit> {
        let frames = samples::write(
            title,
            self.arguments,
            &in_software(&self.scoring),
            &self.sample,
        );
        self.say(&format!(
            "Each try encodes {} frames of {}.",
            frames.context(title.name.clone())?,
            title.name
        ));
        let mut strategy = Strategy::new(values.len());
        let mut told = BTreeMap::new();
        while let Some(position) = strategy.next() {
            let value = &values[position];
            let (outcome, words) = self
                .try_value(value)
                .with_context(|| format!("with the value {value}"))?;
            let verdict = if outcome.has_met {
                "meets the target"
            } else {
                "misses"
            };
            self.say(&format!("{value:>8}: {words}, {verdict}"));
            strategy.add(position, outcome);
            told.insert(position, words);
        }
        let Some(best) = strategy.best() else {
            let (Threshold { field, limit }, dearest) =
                (&self.arguments.target, strategy.dearest());
            terminal::complain(&format!(
                "{field}={limit} is out of reach: even {} gives {}; widen --range",
                values[dearest], told[&dearest]
            ));
            return Ok(Exit::ThresholdMissed);
        };
        if self.arguments.quiet {
            writeln!(std::io::stdout(), "{}", values[best])?;
        }
        self.say(&format!("Use {}: {}.", values[best], told[&best]));
        if values.len() > 1 && best.abs_diff(strategy.dearest()) == values.len() - 1 {
            terminal::warn(
                "that is the end of --range, and a value beyond it may be cheaper still",
            );
        }
        Ok(Exit::Success)
    }

    /// Also gives the result in words.
    fn try_value(&self, value: &str) -> Result<(Try, String)> {
        let arguments = self.arguments;
        let output = self.folder.join(format!(
            "encode.{}",
            arguments.extension.trim_start_matches('.')
        ));
        let is_interrupted = || self.runner.signal().is_some();
        let bytes = encoder::encode(
            &arguments.encoder,
            [&self.sample, value.as_ref(), &output],
            is_interrupted,
        )?;
        let task = Task::new(&self.scoring, value.into(), [&self.sample, &output]);
        let row = self.runner.score(&[task], 0)?.remove(0);
        std::fs::remove_file(&output)?;
        if let Some(problem) = row.problem {
            bail!(problem);
        }
        ensure!(
            !row.is_short,
            "the encoder's output has fewer frames than its input"
        );
        let score = row
            .thresholds
            .first()
            .and_then(|verdict| verdict.value)
            .context("there is no score")?;
        let outcome = Try {
            margin: margin(&arguments.target, score),
            has_met: row.result == Standing::Passed,
            bytes,
        };
        let rate = row
            .bitrate
            .map_or_else(String::new, |rate| format!(" at {rate:.0} kbit/s"));
        Ok((
            outcome,
            format!("{} {}{rate}", arguments.target.field, score_text(score)),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_round_and_hold_both_ends() {
        assert_eq!(
            values([-0.2, 0.15], Some(0.1)).unwrap(),
            ["-0.2", "-0.1", "0", "0.1", "0.15"]
        );
        assert_eq!(values([18.0, 40.0], None).unwrap().len(), 23);
        assert_eq!(values([500.0, 8000.0], None).unwrap()[..2], ["500", "600"]);
        assert!(values([0.0, 1.0], Some(1e-9)).is_err());
    }
}

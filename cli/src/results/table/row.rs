//! One pair's line in a table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::results::outcome::{Outcome, STATISTICS};
use crate::results::record::Verdict;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// It had no thresholds.
    #[default]
    Scored,
    Passed,
    Failed,
    Error,
}

/// It is also a member of a JSON table's `encodes`.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Row {
    pub name: String,
    pub reference: String,
    pub distorted: String,
    pub result: Standing,
    pub codec: Option<String>,
    pub size: Option<[u32; 2]>,
    /// In kbit/s.
    pub bitrate: Option<f64>,
    pub frames: u64,
    pub seconds: f64,
    /// Those that were asked for, the main one first.
    pub keys: Vec<String>,
    /// Their statistics, by their fields in the summary message.
    pub scores: BTreeMap<String, f64>,
    pub thresholds: Vec<Verdict>,
    /// The encode has fewer frames than its reference.
    pub is_short: bool,
    pub misses: Vec<String>,
    pub problem: Option<String>,
    /// Adjustments and warnings.
    pub remarks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_hull: Option<bool>,
    /// The main score against seconds, or else frames.
    #[serde(skip)]
    pub timeline: Timeline,
}

#[derive(Clone, Default)]
pub struct Timeline {
    pub points: Vec<[f64; 2]>,
    pub is_timed: bool,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Scored => "scored",
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Error => "error",
        }
    }
}

impl Row {
    /// An incomplete run has no scores or remarks here, since nothing could be compared with them.
    pub fn new(name: &str, outcome: &Outcome) -> Self {
        let command = &outcome.command;
        let fields = outcome
            .keys
            .iter()
            .flat_map(|key| STATISTICS.map(|(_, suffix)| format!("{key}{suffix}")));
        let with_value = |field: String| {
            let value = outcome
                .statistics
                .number(&field)
                .filter(|value| value.is_finite())?;
            Some((field, value))
        };
        let mut row = Self {
            name: name.into(),
            reference: command.reference.name.clone(),
            distorted: command.distorted.name.clone(),
            result: match command.passed {
                None => Standing::Scored,
                Some(true) => Standing::Passed,
                Some(false) => Standing::Failed,
            },
            codec: outcome.codecs.distorted.clone(),
            size: command.distorted.size,
            bitrate: outcome.bitrate,
            frames: outcome.frames,
            seconds: outcome.seconds,
            keys: outcome.keys.clone(),
            scores: fields.filter_map(with_value).collect(),
            thresholds: command.thresholds.clone(),
            is_short: command.shortfall.is_some(),
            remarks: outcome.remarks(),
            ..Self::default()
        };
        if !outcome.run.complete {
            row.fail(command.problem.clone().unwrap_or("it is incomplete".into()));
        }
        row
    }

    /// For a pair that could not be scored.
    pub fn of_problem(name: &str, [reference, distorted]: [String; 2], problem: String) -> Self {
        let mut row = Self {
            name: name.into(),
            reference,
            distorted,
            ..Self::default()
        };
        row.fail(problem);
        row
    }

    pub(in crate::results) fn fail(&mut self, problem: String) {
        self.result = Standing::Error;
        self.scores.clear();
        self.remarks.clear();
        self.problem.get_or_insert(problem);
    }

    /// Why it has not passed.
    pub fn complaints(&self) -> impl Iterator<Item = &String> {
        self.problem.iter().chain(&self.misses)
    }

    pub fn size_text(&self) -> Option<String> {
        self.size.map(|[width, height]| format!("{width}x{height}"))
    }
}

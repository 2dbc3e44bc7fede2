//! What the command adds to a JSON log.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use vmafcompare::{PerSide, Side};

use super::outcome::score_text;

/// The JSON log's `vmafcompare.command` member.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct CommandRecord {
    pub reference: InputRecord,
    pub distorted: InputRecord,
    /// The flags that can change a pair's scores.
    pub settings: BTreeMap<String, String>,
    /// The reference goes on after the last pair that was asked for.
    pub continues: bool,
    /// Why the run is incomplete.
    pub problem: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortfall: Option<Shortfall>,
    /// One for each threshold, unless the run is incomplete.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub thresholds: Vec<Verdict>,
    /// Whether the run met its thresholds, if it had any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<bool>,
}

/// The lengths of a distorted video that is shorter than its reference.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Shortfall {
    pub reference_frames: u64,
    pub distorted_frames: u64,
    /// Otherwise the reference has more.
    pub is_reference_counted: bool,
}

impl fmt::Display for Shortfall {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            reference_frames,
            distorted_frames,
            ..
        } = self;
        let plural = if *distorted_frames == 1 { "" } else { "s" };
        let bound = if self.is_reference_counted {
            ""
        } else {
            "at least "
        };
        write!(
            out,
            "{distorted_frames} frame{plural} against the reference's {bound}{reference_frames}"
        )
    }
}

/// How a statistic fared against a threshold.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Verdict {
    pub field: String,
    /// `below` or `above`, as in the flag's name.
    pub fails: String,
    pub limit: f64,
    /// The earlier value that the limit comes of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
    /// It is absent if no frame had a finite score.
    pub value: Option<f64>,
    pub passed: bool,
}

impl Verdict {
    pub(super) fn limit_text(&self) -> String {
        match self.baseline {
            Some(baseline) => format!(
                "{} (the baseline has {})",
                score_text(self.limit),
                score_text(baseline)
            ),
            None => self.limit.to_string(),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let value = self.value.map_or("undefined".into(), score_text);
        let not = if self.passed { "not " } else { "" };
        write!(
            out,
            "{} is {value}, {not}{} {}",
            self.field,
            self.fails,
            self.limit_text()
        )
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct InputRecord {
    pub name: String,
    /// The file's length.
    pub bytes: Option<u64>,
    /// The width and height of its pictures, before any scaling.
    pub size: Option<[u32; 2]>,
}

impl CommandRecord {
    /// What turns the positions in a log into the frames' numbers in their files.
    pub fn skips(&self) -> PerSide<u64> {
        let flags = PerSide {
            reference: "ref-skip",
            distorted: "dist-skip",
        };
        flags.map(|flag| {
            self.settings
                .get(flag)
                .and_then(|text| text.parse().ok())
                .unwrap_or(0)
        })
    }

    pub fn input(&self, side: Side) -> &InputRecord {
        match side {
            Side::Reference => &self.reference,
            Side::Distorted => &self.distorted,
        }
    }
}

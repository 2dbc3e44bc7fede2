//! The names of values, and what the values mean.

use super::{Average, DESCRIPTORS, Feature, OptionSpec};

/// What a bootstrap model adds to its key for the standard deviation of its scores.
pub(crate) const DEVIATION_SUFFIX: &str = "_stddev";

/// A value that every scored pair has.
#[derive(Clone, Debug)]
pub struct Key {
    /// The name in libvmaf's logs, with its option suffixes.
    pub name: String,
    /// The position of the feature that yields it, among those given to [`Plan::new`](super::Plan::new).
    pub feature: usize,
    pub better: Direction,
    pub pooling: Pooling,
    pub unit: Unit,
    /// Whether libvmaf writes it once the stream has ended, which puts it after the other features' columns.
    pub is_late: bool,
}

/// Which way a value moves as quality improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    Higher,
    Lower,
    /// The value describes the content, or is one term of a ratio.
    Neither,
}

/// How the values of a run's pairs become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    Mean,
    /// Besides the mean, there is an aggregate of all pairs' raw sums, such as APSNR.
    MeanAndAggregate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Ratio,
    Decibels,
    /// Steps of a sample's value.
    Levels,
    SquaredLevels,
    /// A scale of the metric's own.
    Score,
}

/// Describes the keys that begin with one stem.
#[derive(Clone, Copy)]
pub(super) struct KeySpec {
    stem: &'static str,
    pub better: Direction,
    unit: Unit,
    average: Average,
    is_late: bool,
    decibel_flag: Option<OptionSpec>,
    aggregate_flag: Option<OptionSpec>,
}

impl KeySpec {
    pub const fn new(stem: &'static str, better: Direction, unit: Unit) -> Self {
        Self {
            stem,
            better,
            unit,
            average: Average::Arithmetic,
            is_late: false,
            decibel_flag: None,
            aggregate_flag: None,
        }
    }

    /// See [`Key::is_late`].
    pub const fn late(self) -> Self {
        Self {
            is_late: true,
            ..self
        }
    }

    pub const fn averaged(self, average: Average) -> Self {
        Self { average, ..self }
    }

    pub const fn in_decibels_with(self, flag: OptionSpec) -> Self {
        Self {
            decibel_flag: Some(flag),
            ..self
        }
    }

    pub const fn aggregated_with(self, flag: OptionSpec) -> Self {
        Self {
            aggregate_flag: Some(flag),
            ..self
        }
    }

    fn of_any_metric(name: &str) -> Option<&'static Self> {
        Self::find(
            DESCRIPTORS.iter().flat_map(|descriptor| descriptor.keys),
            name,
        )
    }

    /// The spec with the longest stem that begins `name` and does not end inside a word.
    fn find<'a>(specs: impl IntoIterator<Item = &'a Self>, name: &str) -> Option<&'a Self> {
        let begins_name = |spec: &&Self| {
            name.strip_prefix(spec.stem)
                .is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
        };
        specs
            .into_iter()
            .filter(begins_name)
            .max_by_key(|spec| spec.stem.len())
    }
}

impl Key {
    /// `position` is that of `feature` in the plan's list.
    pub(super) fn new(name: String, feature: &Feature, position: usize) -> Self {
        let spec = KeySpec::find(feature.descriptor().keys, &name)
            .expect("a descriptor lists all its metric's keys");
        let is_set = |flag: Option<OptionSpec>| flag.is_some_and(|flag| feature.flag(&flag));
        Self {
            name,
            feature: position,
            better: spec.better,
            pooling: if is_set(spec.aggregate_flag) {
                Pooling::MeanAndAggregate
            } else {
                Pooling::Mean
            },
            unit: if is_set(spec.decibel_flag) {
                Unit::Decibels
            } else {
                spec.unit
            },
            is_late: spec.is_late,
        }
    }
}

impl Direction {
    /// Looks up a key by its name alone, as a log has it. A key that no metric yields is taken for a model's score.
    pub fn of_key(name: &str) -> Self {
        match KeySpec::of_any_metric(name) {
            Some(spec) => spec.better,
            None if name.ends_with(DEVIATION_SUFFIX) => Self::Neither,
            None => Self::Higher,
        }
    }
}

impl Average {
    /// Looks up a key by its name alone, as a log has it.
    pub fn of_key(name: &str) -> Self {
        KeySpec::of_any_metric(name).map_or(Self::Arithmetic, |spec| spec.average)
    }
}

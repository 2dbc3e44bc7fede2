//! The numbers that Prometheus reads, in its text format.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Family {
    /// A counter's name ends in `_total`.
    name: &'static str,
    help: &'static str,
}

pub const UP: Family = Family {
    name: "up",
    help: "Whether the channel's pipeline is playing",
};
pub const RESTARTS: Family = Family {
    name: "restarts_total",
    help: "Restarts after an error or an end",
};
pub const SCORE: Family = Family {
    name: "score",
    help: "The scores of the latest window",
};
pub const FRAMES: Family = Family {
    name: "frames_total",
    help: "Frames, by what became of them",
};
pub const LOCKED: Family = Family {
    name: "locked",
    help: "Whether the two inputs are aligned",
};
pub const DELAY: Family = Family {
    name: "delay_seconds",
    help: "By how much the distorted input is later",
};
pub const ALARM: Family = Family {
    name: "alarm",
    help: "Whether the alarm is raised",
};
pub const ALARMS: Family = Family {
    name: "alarms_total",
    help: "How often the alarm has been raised",
};

/// Each family's values, by their labels.
type Series = BTreeMap<Family, BTreeMap<String, f64>>;

/// Every channel's series, by its name.
#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<String, Series>>);

/// One channel's series. Prometheus sees all the changes made through it, or none.
pub struct Update<'a> {
    channels: MutexGuard<'a, BTreeMap<String, Series>>,
    channel: &'a str,
}

impl Metrics {
    pub fn update<'a>(&'a self, channel: &'a str) -> Update<'a> {
        Update {
            channels: self.0.lock().unwrap_or_else(PoisonError::into_inner),
            channel,
        }
    }
}

impl Update<'_> {
    fn family(&mut self, family: Family) -> &mut BTreeMap<String, f64> {
        self.channels
            .entry(self.channel.into())
            .or_default()
            .entry(family)
            .or_default()
    }

    /// The value of the series with these labels. A new series starts at 0.
    pub fn value(&mut self, family: Family, labels: &[(&str, &str)]) -> &mut f64 {
        let escape = |text: &str| {
            text.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n")
        };
        let mut text = format!("channel=\"{}\"", escape(self.channel));
        text.extend(
            labels
                .iter()
                .map(|(name, value)| format!(",{name}=\"{}\"", escape(value))),
        );
        self.family(family).entry(text).or_default()
    }

    pub fn forget(&mut self, family: Family) {
        self.family(family).clear();
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let channels = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for family @ Family { name, help } in
            [UP, RESTARTS, SCORE, FRAMES, LOCKED, DELAY, ALARM, ALARMS]
        {
            let kind = if name.ends_with("_total") {
                "counter"
            } else {
                "gauge"
            };
            writeln!(
                out,
                "# HELP vmafcompare_{name} {help}\n# TYPE vmafcompare_{name} {kind}"
            )?;
            for (labels, value) in channels
                .values()
                .filter_map(|series| series.get(&family))
                .flatten()
            {
                writeln!(out, "vmafcompare_{name}{{{labels}}} {value}")?;
            }
        }
        Ok(())
    }
}

//! The numbers that Prometheus reads.

use std::collections::BTreeMap;

use anyhow::Result;
use parking_lot::Mutex;
use prometheus::TextEncoder;
use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType};
use vmafcompare::Lock;

use super::status::Status;

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// A name, which for a counter ends in `_total`, and its help.
type Family = (&'static str, &'static str);

const UP: Family = ("up", "Whether the channel is playing, with its inputs open");
const RESTARTS: Family = ("restarts_total", "Restarts of the channel or of an input");
const RESTART_CAUSES: Family = (
    "restart_causes_total",
    "Restarts, by what restarted and why",
);
const SCORE: Family = ("score", "The scores of the latest window");
const FRAMES: Family = ("frames_total", "Frames, by what became of them");
const LOCKED: Family = ("locked", "Whether the two inputs are aligned");
const DELAY: Family = ("delay_seconds", "By how much the distorted input is later");
const ALARM: Family = ("alarm", "Whether the alarm is raised");
const ALARMS: Family = ("alarms_total", "How often the alarm has been raised");
const ALARM_CAUSE: Family = ("alarm_cause", "Whether the alarm is raised for this cause");
const ALARM_CAUSES: Family = (
    "alarm_causes_total",
    "How often the alarm has been raised for this cause",
);

/// The series are made afresh for each scrape, so that none outlives what it tells of.
pub fn render(statuses: &[Mutex<Status>]) -> Result<String> {
    let mut families = BTreeMap::new();
    for status in statuses {
        let status = status.lock();
        let mut series = Series {
            families: &mut families,
            channel: &status.name,
        };
        series.add_running(&status);
        series.add_scores(&status);
        series.add_alarms(&status);
    }
    Ok(TextEncoder::new().encode_to_string(&Vec::from_iter(families.into_values()))?)
}

/// Adds one channel's series.
struct Series<'a> {
    families: &'a mut BTreeMap<&'static str, MetricFamily>,
    channel: &'a str,
}

impl Series<'_> {
    fn add(&mut self, (name, help): Family, labels: &[(&str, &str)], value: f64) {
        let label = |&(name, value): &(&str, &str)| {
            let mut label = LabelPair::default();
            label.set_name(name.into());
            label.set_value(value.into());
            label
        };
        let channel = ("channel", self.channel);
        let mut metric = Metric::from_label([channel].iter().chain(labels).map(label).collect());
        let family = self.families.entry(name).or_default();
        family.set_name(format!("vmafcompare_{name}"));
        family.set_help(help.into());
        if name.ends_with("_total") {
            let mut counter = Counter::default();
            counter.set_value(value);
            metric.set_counter(counter);
            family.set_field_type(MetricType::COUNTER);
        } else {
            let mut gauge = Gauge::default();
            gauge.set_value(value);
            metric.set_gauge(gauge);
            family.set_field_type(MetricType::GAUGE);
        }
        family.mut_metric().push(metric);
    }

    fn add_running(&mut self, status: &Status) {
        self.add(UP, &[], status.is_up.into());
        self.add(RESTARTS, &[], status.restarts.values().sum::<u64>() as f64);
        for (&(input, cause), &count) in &status.restarts {
            self.add(
                RESTART_CAUSES,
                &[("input", input), ("cause", cause)],
                count as f64,
            );
        }
        if let Some(alignment) = status.alignment {
            let is_locked = alignment.lock == Lock::Locked;
            self.add(LOCKED, &[], is_locked.into());
            if is_locked {
                self.add(DELAY, &[], alignment.delay as f64 / 1e9);
            }
        }
    }

    fn add_scores(&mut self, status: &Status) {
        for (key, statistics) in &status.scores {
            let values = [
                ("mean", statistics.mean),
                ("min", statistics.min.value),
                ("max", statistics.max.value),
            ];
            for (statistic, value) in values {
                self.add(SCORE, &[("key", key), ("statistic", statistic)], value);
            }
        }
        if let Some(counts) = status.counts {
            let outcomes = [
                ("scored", status.scored),
                ("skipped", counts.skipped),
                ("ref-unmatched", counts.ref_unmatched),
                ("dist-unmatched", counts.dist_unmatched),
            ];
            for (outcome, count) in outcomes {
                self.add(FRAMES, &[("outcome", outcome)], count as f64);
            }
        }
    }

    fn add_alarms(&mut self, status: &Status) {
        for (alarm, raised) in &status.alarms {
            self.add(ALARM, &[("alarm", alarm)], raised.is_some().into());
        }
        let mut totals = BTreeMap::<&str, u64>::new();
        for ((alarm, cause), &count) in &status.raisings {
            let labels = [("alarm", alarm.as_str()), ("cause", cause)];
            let raised = status.alarms.get(alarm).and_then(Option::as_ref);
            let is_raised = raised.is_some_and(|raised| raised.cause == *cause);
            self.add(ALARM_CAUSE, &labels, is_raised.into());
            self.add(ALARM_CAUSES, &labels, count as f64);
            *totals.entry(alarm).or_default() += count;
        }
        for (alarm, count) in totals {
            self.add(ALARMS, &[("alarm", alarm)], count as f64);
        }
    }
}

//! What is known of a channel now. The metrics and the status page both show this.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use vmafcompare::{
    Adjustment, AlarmChange, Alignment, Column, Counts, Direction, Event, LossCause, Side,
    Statistics, Summary, Vocabulary,
};
use vmafcompare_core::PadNames;

use super::channel::{Channel, input_name};
use super::restart::Breakdown;

pub const HISTORY: Duration = Duration::from_secs(300);
/// Windows that come closer together than this share a point, which shows the worst of them.
const POINT_SPACING: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Status {
    pub name: String,
    /// Each input's name and what may be shown of its source.
    pub inputs: Vec<(&'static str, String)>,
    pub pads: PadNames,
    pub is_up: bool,
    /// By the input, or `channel`, and the cause.
    pub restarts: BTreeMap<(&'static str, &'static str), u64>,
    pub scored: u64,
    /// What became of the other frames. It is known from the first window on.
    pub counts: Option<Counts>,
    /// Of the latest window.
    pub scores: Vec<(String, Statistics)>,
    /// The score that the page plots.
    pub main: Option<Column>,
    pub is_masked: bool,
    /// The device of the latest setup.
    pub device: Option<String>,
    /// When the running time was 0.
    pub run_start: Option<Instant>,
    pub history: VecDeque<Point>,
    pub alignment: Option<Alignment>,
    /// Those that have changed in this run, by their names.
    pub alarms: BTreeMap<String, Option<Raised>>,
    /// By the alarm and the cause.
    pub raisings: BTreeMap<(String, String), u64>,
    /// The latest warning or restart.
    pub last_trouble: Option<(Instant, String)>,
}

pub struct Point {
    pub time: Instant,
    /// The main score's mean, unless nothing was scored.
    pub score: Option<f64>,
}

pub struct Raised {
    pub since: Instant,
    pub cause: String,
}

/// As in the alarm message. A threshold, which has none there, has `score`.
pub fn cause_name(change: &AlarmChange, pads: PadNames) -> String {
    match change.cause {
        Some(LossCause::Silence(track) | LossCause::Picture(track)) => pads.track(track),
        Some(_) => "alignment".into(),
        None => "score".into(),
    }
}

impl Status {
    pub fn new(channel: &Channel) -> Self {
        let sources = channel.sources();
        Self {
            name: channel.name.clone(),
            inputs: sources
                .map(|(side, source)| (input_name(side), source.shown()))
                .collect(),
            pads: channel.pad_names(),
            ..Self::default()
        }
    }

    pub fn note(&mut self, event: &Event) {
        match event {
            Event::Setup(setup) => {
                let mut requested = setup.columns.iter().filter(|column| column.requested);
                let first = requested.clone().next();
                let vmaf = requested.find(|column| column.key == "vmaf");
                self.main = vmaf.or(first).cloned();
                let mut adjustments = setup.adjustments.iter();
                self.is_masked = adjustments.any(|each| matches!(each, Adjustment::Masked { .. }));
                self.device = Some(setup.device.clone());
            }
            Event::Window { span, summary, .. } => {
                self.note_window(summary);
                // The windows of a silent feed come late and in bursts, and those of a file early.
                let end = self
                    .run_start
                    .and_then(|start| start.checked_add(Duration::from_nanos(span.end)));
                let now = Instant::now();
                self.plot(end.map_or(now, |end| end.min(now)), self.main_score());
            }
            Event::Alignment { alignment, .. } => self.alignment = Some(*alignment),
            Event::Alarm { change, .. } => self.note_alarm(change),
            _ => {}
        }
    }

    fn note_window(&mut self, window: &Summary) {
        self.scored += window.frames;
        let counts = self.counts.get_or_insert_default();
        counts.skipped += window.counts.skipped;
        counts.ref_unmatched += window.counts.ref_unmatched;
        counts.dist_unmatched += window.counts.dist_unmatched;
        let requested = window.scores.iter().filter(|score| score.column.requested);
        self.scores = requested
            .filter_map(|score| Some((score.column.key.clone(), score.statistics?)))
            .collect();
    }

    pub fn main_score(&self) -> Option<f64> {
        let main = self.main.as_ref()?;
        let (_, statistics) = self.scores.iter().find(|(key, _)| *key == main.key)?;
        Some(statistics.mean)
    }

    fn plot(&mut self, time: Instant, score: Option<f64>) {
        let worse = match self.main.as_ref().map(|main| main.better) {
            Some(Direction::Lower) => f64::max,
            _ => f64::min,
        };
        match self.history.back_mut() {
            Some(last) if time < last.time + POINT_SPACING => {
                last.score = last.score.into_iter().chain(score).reduce(worse);
            }
            _ => self.history.push_back(Point { time, score }),
        }
        self.forget_old_points();
    }

    fn forget_old_points(&mut self) {
        self.history.retain(|point| point.time.elapsed() < HISTORY);
    }

    fn note_alarm(&mut self, change: &AlarmChange) {
        let raised = change.raised.then(|| Raised {
            since: Instant::now(),
            cause: cause_name(change, self.pads),
        });
        if let Some(Raised { cause, .. }) = &raised {
            let key = (change.name.clone(), cause.clone());
            *self.raisings.entry(key).or_default() += 1;
        }
        self.alarms.insert(change.name.clone(), raised);
    }

    pub fn count_restart(&mut self, input: Option<Side>, breakdown: &Breakdown) {
        let key = (input.map_or("channel", input_name), breakdown.cause());
        *self.restarts.entry(key).or_default() += 1;
    }

    /// Old scores must not pass for current ones.
    pub fn end_run(&mut self) {
        self.is_up = false;
        self.scores.clear();
        self.alignment = None;
        self.alarms.clear();
        self.device = None;
        let time = Instant::now();
        self.history.push_back(Point { time, score: None });
        self.forget_old_points();
    }
}

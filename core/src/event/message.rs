//! Events as named fields, for the bus and for JSON lines. docs/element.md describes every field.

use std::collections::HashSet;
use std::ops::Range;

use super::{EndReason, Event, PairInfo, Setup};
use crate::backend::Profile;
use crate::model::Column;
use crate::pairing::{Alignment, Lock};
use crate::stats::{AlarmChange, LossCause, PERCENTILES, RunStats, Summary};
use crate::{Error, PadNames, Side, Track, Vocabulary};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Flag(bool),
    Count(u64),
    Signed(i64),
    /// Nanoseconds, if the time is known.
    Time(Option<u64>),
    Number(f64),
    Text(String),
    Texts(Vec<String>),
    Nested(Message),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub name: &'static str,
    pub fields: Vec<(String, Value)>,
}

type ReadField = fn(&PairInfo) -> Value;

/// What a frame message has before its scores.
pub const PAIR_FIELDS: [(&str, ReadField); 9] = [
    ("index", |pair| Value::Count(pair.index)),
    ("ref-index", |pair| Value::Count(pair.ref_index)),
    ("dist-index", |pair| Value::Count(pair.dist_index)),
    ("pts", |pair| Value::Time(pair.times.pts)),
    ("ref-pts", |pair| Value::Time(pair.ref_pts)),
    ("running-time", |pair| Value::Time(pair.times.running_time)),
    ("stream-time", |pair| Value::Time(pair.times.stream_time)),
    ("duration", |pair| Value::Time(pair.times.duration)),
    ("discont", |pair| Value::Flag(pair.times.discont)),
];

impl Message {
    pub const FRAME: &str = "vmafcompare-frame";

    fn new(name: &'static str) -> Self {
        Self {
            name,
            fields: Vec::new(),
        }
    }

    fn add(&mut self, name: impl Into<String>, value: Value) {
        self.fields.push((name.into(), value));
    }

    /// The value of a field that holds a score or a count.
    pub fn number(&self, name: &str) -> Option<f64> {
        match self.fields.iter().find(|(known, _)| known == name)?.1 {
            Value::Number(number) => Some(number),
            Value::Count(count) => Some(count as f64),
            Value::Time(time) => Some(time.unwrap_or(u64::MAX) as f64),
            _ => None,
        }
    }

    /// Nothing for an event that has no message of its own.
    pub fn of(event: &Event, pads: PadNames) -> Option<Self> {
        Some(match event {
            Event::Setup(setup) => Self::setup(setup, pads),
            Event::Frame(frame) => Self::frame(&frame.pair, &frame.columns, &frame.scores),
            Event::Window { span, summary } => Self::window(span, summary),
            Event::Alarm { change, .. } => Self::alarm(change, pads),
            Event::Alignment { alignment, .. } => Self::alignment(alignment),
            Event::Profile { frames, profile } => Self::profile(profile, *frames),
            Event::Summary(summary) => Self::summary(summary),
            Event::Unscored { .. } | Event::Warning(_) | Event::Error(_) | Event::Finished(_) => {
                return None;
            }
        })
    }

    fn setup(setup: &Setup, pads: PadNames) -> Self {
        let mut message = Self::new("vmafcompare-setup");
        message.add("device", Value::Text(setup.device.clone()));
        message.add("backend", Value::Text(setup.backend.name().into()));
        let sides: &[_] = match pads {
            PadNames::Compare => &[("ref-", Side::Reference), ("dist-", Side::Distorted)],
            PadNames::Analyze => &[("dist-", Side::Distorted)],
        };
        for &(prefix, side) in sides {
            let route = setup.deliveries[side].route.name();
            message.add(format!("{prefix}import"), Value::Text(route.into()));
        }
        let sources = sides
            .iter()
            .map(|&(prefix, side)| (prefix, setup.sources[side]));
        for (prefix, format) in [("", setup.format)].into_iter().chain(sources) {
            message.add(format!("{prefix}width"), Value::Count(format.width.into()));
            message.add(
                format!("{prefix}height"),
                Value::Count(format.height.into()),
            );
            message.add(format!("{prefix}depth"), Value::Count(format.depth.into()));
        }
        let keys = setup.columns.iter().map(|column| column.key.clone());
        message.add("keys", Value::Texts(keys.collect()));
        let reason_of = |&(_, side): &(&str, Side)| {
            let reason = setup.deliveries[side].reason.as_ref()?;
            let pad = pads.track(Track::on(side, setup.track));
            Some(format!("{pad}: {reason}"))
        };
        let reasons: Vec<_> = sides.iter().filter_map(reason_of).collect();
        if !reasons.is_empty() {
            message.add("reason", Value::Text(reasons.join("; ")));
        }
        if !setup.adjustments.is_empty() {
            let sentences = setup.adjustments.iter().map(ToString::to_string);
            message.add("adjustments", Value::Texts(sentences.collect()));
        }
        message
    }

    pub fn frame(pair: &PairInfo, columns: &[Column], scores: &[f64]) -> Self {
        let mut message = Self::new(Self::FRAME);
        for (name, read) in PAIR_FIELDS {
            message.add(name, read(pair));
        }
        for (column, &score) in columns.iter().zip(scores) {
            message.add(&column.key, Value::Number(score));
        }
        message
    }

    pub fn summary(summary: &Summary) -> Self {
        let mut message = Self::new("vmafcompare-summary");
        if let Some(reason) = summary.reason {
            message.add("reason", Value::Text(reason.name().into()));
        }
        message.add_counts(summary);
        message.add_statistics(summary);
        message
    }

    /// An empty window has counts only.
    fn window(span: &Range<u64>, summary: &Summary) -> Self {
        let mut message = Self::new("vmafcompare-window");
        message.add_counts(summary);
        if summary.frames > 0 {
            message.add_statistics(summary);
        }
        message.add("start", Value::Count(span.start));
        message.add("end", Value::Time(Some(span.end)));
        message
    }

    fn add_counts(&mut self, Summary { frames, counts, .. }: &Summary) {
        self.add("frames", Value::Count(*frames));
        self.add("ref-unmatched", Value::Count(counts.ref_unmatched));
        self.add("dist-unmatched", Value::Count(counts.dist_unmatched));
        self.add("skipped", Value::Count(counts.skipped));
        self.add("host-copies", Value::Count(counts.host_copies));
    }

    fn add_statistics(&mut self, summary: &Summary) {
        for pooled in summary.scores.iter().filter(|of| of.column.requested) {
            let key = &pooled.column.key;
            if let Some(statistics) = pooled.statistics {
                self.add(key, Value::Number(statistics.mean));
                let moments = [
                    ("min", statistics.min.value),
                    ("max", statistics.max.value),
                    ("harmonic-mean", statistics.harmonic_mean),
                    ("stddev", statistics.standard_deviation),
                ];
                let percentiles = PERCENTILES
                    .iter()
                    .filter_map(|&(name, percent)| Some((name, pooled.percentile(percent)?)));
                for (name, value) in moments.into_iter().chain(percentiles) {
                    self.add(format!("{key}-{name}"), Value::Number(value));
                }
                self.add(format!("{key}-min-time"), Value::Time(statistics.min.time));
                self.add(format!("{key}-max-time"), Value::Time(statistics.max.time));
            }
            self.add(format!("{key}-non-finite"), Value::Count(pooled.non_finite));
        }
        for (key, value) in &summary.aggregates {
            self.add(key, Value::Number(*value));
        }
    }

    fn alarm(change: &AlarmChange, pads: PadNames) -> Self {
        let mut message = Self::new("vmafcompare-alarm");
        message.add("alarm", Value::Text(change.name.clone()));
        message.add("raised", Value::Flag(change.raised));
        message.add("running-time", Value::Time(Some(change.time)));
        message.add("worst", Value::Number(change.worst));
        message.add("worst-time", Value::Time(Some(change.worst_time)));
        match change.cause {
            Some(LossCause::Silence(track) | LossCause::Picture(track)) => {
                message.add("cause", Value::Text(pads.track(track)));
            }
            Some(LossCause::Alignment) => message.add("cause", Value::Text("alignment".into())),
            None => {}
        }
        message
    }

    fn alignment(alignment: &Alignment) -> Self {
        let state = match alignment.lock {
            Lock::Searching => "searching",
            Lock::Locked => "locked",
            Lock::Lost => "lost",
        };
        let mut message = Self::new("vmafcompare-alignment");
        message.add("state", Value::Text(state.into()));
        message.add("delay", Value::Signed(alignment.delay));
        message.add("dropped", Value::Count(alignment.dropped));
        message.add("repeated", Value::Count(alignment.repeated));
        message
    }

    fn profile(profile: &Profile, frames: u64) -> Self {
        let nanoseconds = |time: std::time::Duration| Value::Count(time.as_nanos() as u64);
        let mut passes = Self::new("passes");
        for (name, time) in &profile.passes {
            passes.add(&**name, nanoseconds(*time));
        }
        let mut message = Self::new("vmafcompare-profile");
        message.add("frames", Value::Count(frames));
        message.add("batches", Value::Count(profile.batches));
        message.add("result-bytes", Value::Count(profile.result_bytes));
        message.add("device-memory", Value::Count(profile.peak_bytes));
        message.add("copy-time", nanoseconds(profile.overlap.copying));
        message.add("copy-overlap", nanoseconds(profile.overlap.hidden));
        message.add("passes", Value::Nested(passes));
        message
    }

    /// A warning, for a log. The bus has a kind of message for those.
    pub fn warning(text: &str) -> Self {
        let mut message = Self::new("vmafcompare-warning");
        message.add("text", Value::Text(text.into()));
        message
    }

    /// Stands in a live log for the entries that it had to drop.
    pub fn gap(entries: u64) -> Self {
        let mut message = Self::new("vmafcompare-gap");
        message.add("entries", Value::Count(entries));
        message
    }

    /// A summary with every field that these columns can give it.
    pub fn example_summary(columns: &[Column]) -> Self {
        let mut stats = RunStats::default();
        stats.set_columns(columns);
        stats.add(&vec![0.0; columns.len()], None);
        Self::summary(&stats.summary(Some(EndReason::Eos)))
    }
}

/// Fails if a model's name would overwrite another field of a message.
pub fn check_keys(columns: &[Column], with_windows: bool) -> Result<(), Error> {
    let names_for = |columns: &[Column]| -> HashSet<String> {
        let fields = Message::example_summary(columns).fields;
        fields.into_iter().map(|(name, _)| name).collect()
    };
    let mut fixed = names_for(&[]);
    if with_windows {
        fixed.extend(["start".into(), "end".into()]);
    }
    let mut taken = fixed.clone();
    for column in columns {
        let own = &names_for(std::slice::from_ref(column)) - &fixed;
        let is_in_frames = PAIR_FIELDS.iter().any(|(name, _)| *name == column.key);
        if is_in_frames || fixed.contains(&column.key) || !taken.is_disjoint(&own) {
            return Err(Error::KeyClash(column.key.clone()));
        }
        taken.extend(own);
    }
    Ok(())
}

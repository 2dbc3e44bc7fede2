//! The element messages. docs/element.md describes every field.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use gst::Structure;
use gst::glib::{Quark, SendValue};
use gst::prelude::*;
use vmafcompare_core::backend::Profile;

use super::{Conditions, PairInfo, Reason, RunStats};
use crate::pairing::{Alignment, Lock};
use crate::scoring::{AlarmChange, Column, Statistics};

const PERCENTILES: [(&str, f64); 7] = [
    ("median", 50.0),
    ("p1", 1.0),
    ("p5", 5.0),
    ("p10", 10.0),
    ("p90", 90.0),
    ("p95", 95.0),
    ("p99", 99.0),
];

/// GStreamer's own value for an unknown time.
fn time_or_none(time: Option<u64>) -> u64 {
    time.unwrap_or(u64::MAX)
}

pub fn setup(conditions: &Conditions, columns: &[Column]) -> Structure {
    let Conditions {
        device,
        deliveries: [reference, distorted],
        shape,
        sources,
        ..
    } = conditions;
    let reasons = [("ref_sink", reference), ("dist_sink", distorted)];
    let reasons: Vec<_> = reasons
        .iter()
        .filter_map(|(pad, delivery)| Some(format!("{pad}: {}", delivery.reason.as_ref()?)))
        .collect();
    Structure::builder("vmafcompare-setup")
        .field("device", device)
        .field("ref-import", reference.route.name())
        .field("dist-import", distorted.route.name())
        .field("width", u64::from(shape.width))
        .field("height", u64::from(shape.height))
        .field("depth", u64::from(shape.depth))
        .field("ref-width", u64::from(sources[0].width))
        .field("ref-height", u64::from(sources[0].height))
        .field("ref-depth", u64::from(sources[0].depth))
        .field("dist-width", u64::from(sources[1].width))
        .field("dist-height", u64::from(sources[1].height))
        .field("dist-depth", u64::from(sources[1].depth))
        .field(
            "keys",
            gst::Array::new(columns.iter().map(|column| column.key.as_str())),
        )
        .field_if("reason", reasons.join("; "), !reasons.is_empty())
        .build()
}

type ReadField = fn(&PairInfo) -> SendValue;

/// What a frame message has before its scores.
const PAIR_FIELDS: [(&str, ReadField); 9] = [
    ("index", |pair| pair.index.to_send_value()),
    ("ref-index", |pair| pair.ref_index.to_send_value()),
    ("dist-index", |pair| pair.dist_index.to_send_value()),
    ("pts", |pair| time_or_none(pair.times.pts).to_send_value()),
    ("ref-pts", |pair| time_or_none(pair.ref_pts).to_send_value()),
    ("running-time", |pair| {
        time_or_none(pair.times.running_time).to_send_value()
    }),
    ("stream-time", |pair| {
        time_or_none(pair.times.stream_time).to_send_value()
    }),
    ("duration", |pair| {
        time_or_none(pair.times.duration).to_send_value()
    }),
    ("discont", |pair| pair.times.discont.to_send_value()),
];

/// The names in a run's frame messages, interned once.
pub struct FrameFields(Vec<Quark>);

impl FrameFields {
    pub fn new(columns: &[Column]) -> Self {
        let keys = columns.iter().map(|column| column.key.as_str());
        Self(
            PAIR_FIELDS
                .iter()
                .map(|(name, _)| *name)
                .chain(keys)
                .map(Quark::from_str)
                .collect(),
        )
    }

    pub fn message(&self, pair: &PairInfo, scores: &[f64]) -> Structure {
        let mut message = Structure::new_empty(gst::glib::gstr!("vmafcompare-frame"));
        let values = PAIR_FIELDS
            .iter()
            .map(|(_, read)| read(pair))
            .chain(scores.iter().map(f64::to_send_value));
        for (&name, value) in self.0.iter().zip(values) {
            #[expect(
                deprecated,
                reason = "its successor needs GStreamer 1.26, and a plain name is looked up or copied"
            )]
            message.set_value_by_quark(name, value);
        }
        message
    }
}

pub fn summary(tally: &RunStats) -> Structure {
    let mut message = Structure::builder("vmafcompare-summary")
        .field_if_some("reason", tally.reason.map(Reason::name))
        .field("frames", tally.frames)
        .field("ref-unmatched", tally.counts.ref_unmatched)
        .field("dist-unmatched", tally.counts.dist_unmatched)
        .field("skipped", tally.counts.skipped)
        .field("host-copies", tally.counts.host_copies)
        .build();
    for (Column { key, .. }, pool) in tally.pools.iter().filter(|(column, _)| column.requested) {
        if let Some(Statistics {
            mean,
            harmonic_mean,
            standard_deviation,
            min,
            max,
        }) = pool.statistics()
        {
            message.set(key.as_str(), mean);
            let moments = [
                ("min", min.value),
                ("max", max.value),
                ("harmonic-mean", harmonic_mean),
                ("stddev", standard_deviation),
            ];
            let percentiles = PERCENTILES
                .iter()
                .filter_map(|&(name, percent)| Some((name, pool.percentile(percent)?)));
            for (name, value) in moments.into_iter().chain(percentiles) {
                message.set(format!("{key}-{name}"), value);
            }
            message.set(format!("{key}-min-time"), time_or_none(min.time));
            message.set(format!("{key}-max-time"), time_or_none(max.time));
        }
        message.set(format!("{key}-non-finite"), pool.non_finite);
    }
    for (key, value) in &tally.aggregates {
        message.set(key.as_str(), value);
    }
    message
}

/// An empty window has counts only.
pub fn window(span: Range<u64>, tally: &RunStats) -> Structure {
    let counts_only = RunStats {
        counts: tally.counts,
        ..RunStats::default()
    };
    let mut message = summary(if tally.frames == 0 {
        &counts_only
    } else {
        tally
    });
    message.set_name("vmafcompare-window");
    message.set("start", span.start);
    message.set("end", span.end);
    message
}

pub fn alarm(change: &AlarmChange) -> Structure {
    Structure::builder("vmafcompare-alarm")
        .field("alarm", &change.name)
        .field("raised", change.raised)
        .field("running-time", change.time)
        .field("worst", change.worst)
        .field("worst-time", change.worst_time)
        .field_if_some("cause", change.cause)
        .build()
}

pub fn alignment(
    Alignment {
        lock,
        delay,
        dropped,
        repeated,
    }: Alignment,
) -> Structure {
    let state = match lock {
        Lock::Searching => "searching",
        Lock::Locked => "locked",
        Lock::Lost => "lost",
    };
    Structure::builder("vmafcompare-alignment")
        .field("state", state)
        .field("delay", delay)
        .field("dropped", dropped)
        .field("repeated", repeated)
        .build()
}

pub fn profile(profile: &Profile, frames: u64) -> Structure {
    let mut passes = Structure::new_empty("passes");
    for (name, time) in &profile.passes {
        passes.set(&**name, time.as_nanos() as u64);
    }
    Structure::builder("vmafcompare-profile")
        .field("frames", frames)
        .field("batches", profile.batches)
        .field("result-bytes", profile.result_bytes)
        .field("device-memory", profile.peak_bytes)
        .field("copy-time", profile.overlap.copying.as_nanos() as u64)
        .field("copy-overlap", profile.overlap.hidden.as_nanos() as u64)
        .field("passes", passes)
        .build()
}

/// Fails if a model's name would overwrite another field of a message.
pub fn check_keys(columns: &[Column], with_windows: bool) -> Result<()> {
    let fields_of = |columns: &[Column]| {
        let mut tally = RunStats {
            reason: Some(Reason::Eos),
            ..RunStats::default()
        };
        tally.set_columns(columns);
        tally.add(&vec![0.0; columns.len()], None);
        if with_windows {
            window(0..0, &tally)
        } else {
            summary(&tally)
        }
        .fields()
        .map(|name| name.to_string())
        .collect::<HashSet<_>>()
    };
    let (fixed, frame) = (
        fields_of(&[]),
        FrameFields::new(&[]).message(&PairInfo::default(), &[]),
    );
    let mut taken = fixed.clone();
    for column in columns {
        let own = &fields_of(std::slice::from_ref(column)) - &fixed;
        let free = !frame.has_field(column.key.as_str())
            && !fixed.contains(&column.key)
            && taken.is_disjoint(&own);
        ensure!(
            free,
            "the name {:?} clashes with another field of the messages; choose another with name=",
            column.key
        );
        taken.extend(own);
    }
    Ok(())
}

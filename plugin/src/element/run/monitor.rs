//! Feeds the alarms: with scores, with what the pictures show, and with whether the inputs and the lock are there.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::prelude::*;
use vmafcompare_core::Side;

use super::Setup;
use super::lineup::Outcome;
use super::publisher::Publisher;
use super::shelf::Sighting;
use super::upstream::Upstream;
use crate::element::fault::{Blame, Cause};
use crate::element::pad_name;
use crate::pairing::{Alignment, Lock, Stamp};
use crate::report::{FrameTimes, messages};
use crate::scoring::{AlarmRule, Alarms, Column, PictureWatch, Reading, Trigger, check_alarm_keys};

/// More than any delay that fits the store.
const MAX_REMEMBERED: usize = 4096;
/// Networks deliver frames in bursts, so a shorter silence is none.
const JITTER: Duration = Duration::from_millis(200);
const LOCK: &str = "alignment";

pub struct Monitor<'a> {
    setup: &'a Setup,
    rules: Option<Arc<[AlarmRule]>>,
    alarms: Alarms,
    keys: Vec<String>,
    /// The recent reference frames, in order.
    pub references: VecDeque<Stamp>,
    /// Distorted frames whose pictures have not been examined.
    unexamined: VecDeque<Sighting>,
    pictures: PictureWatch,
    /// Of the latest pair.
    delay: i64,
    lock: Option<Lock>,
    /// The lock was lost, or frames have given up waiting for the first one.
    adrift: bool,
    /// Loss is judged by the clock, and not by the frames' times.
    live: bool,
    last_tick: Option<u64>,
}

impl<'a> Monitor<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            rules: None,
            alarms: Alarms::default(),
            keys: Vec::new(),
            references: VecDeque::new(),
            unexamined: VecDeque::new(),
            pictures: PictureWatch::default(),
            delay: 0,
            lock: None,
            adrift: false,
            live: false,
            last_tick: None,
        }
    }

    pub fn set_columns(&mut self, columns: &[Column]) -> Result<()> {
        let is_first = self.keys.is_empty();
        self.keys = columns.iter().map(|column| column.key.clone()).collect();
        self.rules
            .as_ref()
            .filter(|_| is_first)
            .map_or(Ok(()), |rules| check_alarm_keys(rules, &self.keys))
    }

    /// Takes up a new `alarms` setting. A bad one is an error on the bus, and changes nothing.
    pub fn update_alarms(&mut self, publisher: &mut Publisher) {
        let rules = self.setup.alarms.lock().clone();
        if self
            .rules
            .as_ref()
            .is_some_and(|old| Arc::ptr_eq(old, &rules))
        {
            return;
        }
        match (
            check_alarm_keys(&rules, &self.keys).blame(Cause::Settings),
            &self.rules,
        ) {
            (Err(fault), Some(good)) if !self.keys.is_empty() => {
                // The run after a seek starts from the setting, unless that has changed again meanwhile.
                let mut setting = self.setup.alarms.lock();
                if Arc::ptr_eq(&setting, &rules) {
                    *setting = good.clone();
                }
                drop(setting);
                fault.post(&self.setup.element);
            }
            _ => {
                self.alarms
                    .replace(rules.to_vec())
                    .iter()
                    .for_each(|change| publisher.post(messages::alarm(change)));
                self.rules = Some(rules);
            }
        }
    }

    fn observe(
        &mut self,
        publisher: &mut Publisher,
        read: impl Fn(&Trigger, &[String]) -> Option<Reading>,
    ) {
        for change in self.alarms.observe(|trigger| read(trigger, &self.keys)) {
            publisher.post(messages::alarm(&change));
        }
    }

    pub fn see(&mut self, side: Side, sighting: Sighting) {
        match side {
            Side::Reference => self.references.push_back(sighting.stamp()),
            Side::Distorted => self.unexamined.push_back(sighting),
        }
    }

    pub fn forget_references(&mut self, first_needed: u64) {
        let old = self
            .references
            .partition_point(|stamp| stamp.index < first_needed);
        self.references
            .drain(..old.max(self.references.len().saturating_sub(MAX_REMEMBERED)));
    }

    pub fn aligned(&mut self, alignment: Alignment, publisher: &mut Publisher) {
        (self.lock, self.adrift) = (Some(alignment.lock), alignment.lock == Lock::Lost);
        let offset = if alignment.lock == Lock::Searching {
            0
        } else {
            self.setup.settings.offset
        };
        publisher.post(messages::alignment(Alignment {
            delay: alignment.delay.saturating_add(offset),
            ..alignment
        }));
    }

    pub fn settled(
        &mut self,
        Outcome {
            distorted, pair, ..
        }: &Outcome,
        scores: Option<&[f64]>,
        publisher: &mut Publisher,
    ) {
        if let Some((_, reference, _)) = pair {
            self.delay = distorted.timing.time.saturating_sub(reference.timing.time);
        }
        while self
            .unexamined
            .front()
            .is_some_and(|next| next.index <= distorted.index)
        {
            self.examine(
                pair.as_ref().map(|(_, reference, _)| reference.stamp()),
                publisher,
            );
        }
        self.adrift |= self.lock == Some(Lock::Searching);
        let (frame, lost) = (
            reading(&distorted.times),
            (!self.live).then_some(self.adrift),
        );
        self.observe(publisher, |trigger, keys| match trigger {
            Trigger::Threshold { key, limit, below } => {
                let score = scores?[keys.iter().position(|known| known == key)?];
                let bad = if *below {
                    score < *limit
                } else {
                    score > *limit
                };
                (!score.is_nan()).then_some(Reading {
                    bad,
                    score: Some(score),
                    ..frame
                })
            }
            Trigger::Loss => Some(Reading {
                bad: lost?,
                cause: Some(LOCK),
                ..frame
            }),
            Trigger::Freeze | Trigger::Black => None,
        });
    }

    /// While the lock is lost, frames wait for a partner. Why it was lost should not wait with them.
    pub fn catch_up(&mut self, publisher: &mut Publisher) {
        let newest = self
            .references
            .back()
            .map_or(i64::MIN, |stamp| stamp.timing.time);
        while self.lock == Some(Lock::Lost)
            && self
                .unexamined
                .front()
                .is_some_and(|next| next.timing.time.saturating_sub(self.delay) <= newest)
        {
            self.examine(None, publisher);
        }
    }

    /// Examines the oldest distorted picture, beside its partner or else the reference frame that was due.
    fn examine(&mut self, partner: Option<Stamp>, publisher: &mut Publisher) -> Option<()> {
        let distorted = self.unexamined.pop_front()?;
        if !self.alarms.has(&Trigger::Freeze) && !self.alarms.has(&Trigger::Black) {
            return None;
        }
        let due = distorted.timing.time.saturating_sub(self.delay);
        let is_due = |stamp: &&Stamp| {
            stamp.timing.time.abs_diff(due) <= stamp.timing.duration.unwrap_or(u64::MAX)
        };
        let nearest = || {
            self.references
                .iter()
                .filter(is_due)
                .min_by_key(|stamp| stamp.timing.time.abs_diff(due))
                .cloned()
        };
        let faults = self.pictures.examine(
            &partner.or_else(nearest)?.signature?,
            &distorted.stamp().signature?,
        );
        let frame = reading(&distorted.times);
        self.observe(publisher, |trigger, _| match trigger {
            Trigger::Freeze => Some(Reading {
                bad: faults.frozen,
                ..frame
            }),
            Trigger::Black => Some(Reading {
                bad: faults.black,
                ..frame
            }),
            _ => None,
        });
        Some(())
    }

    /// For a live run that is playing. Returns the running time that the distorted stream should have reached.
    pub fn watch_inputs(&mut self, upstream: &Upstream, publisher: &mut Publisher) -> u64 {
        self.live = upstream.any_live();
        let (instant, nanoseconds) = (Instant::now(), |time: Duration| time.as_nanos() as u64);
        let by_stream = upstream.heard[Side::Distorted as usize].and_then(|heard| {
            let since = upstream
                .playing_since
                .map_or(heard.at, |since| since.max(heard.at));
            Some(
                heard
                    .running_time?
                    .saturating_add(nanoseconds(instant - since)),
            )
        });
        let now = by_stream
            .or_else(|| {
                self.setup
                    .element
                    .current_running_time()
                    .map(gst::ClockTime::nseconds)
            })
            .unwrap_or(0);
        let silent = Side::BOTH.into_iter().find_map(|side| {
            upstream
                .silence(side, instant)
                .filter(|&silence| silence > JITTER)
                .map(|silence| (pad_name(side), silence))
        });
        let since = self
            .last_tick
            .replace(now)
            .map_or(now, |last| last.min(now));
        let reading = Reading {
            start: silent.map_or(since, |(_, silence)| {
                now.saturating_sub(nanoseconds(silence))
            }),
            end: now,
            bad: silent.is_some() || self.adrift,
            score: None,
            cause: Some(silent.map_or(LOCK, |(pad, _)| pad)),
        };
        self.observe(publisher, |trigger, _| {
            (*trigger == Trigger::Loss).then_some(reading)
        });
        now
    }
}

fn reading(times: &FrameTimes) -> Reading {
    let start = times.running_time.unwrap_or(0);
    Reading {
        start,
        end: start.saturating_add(times.duration.unwrap_or(0)),
        bad: false,
        score: None,
        cause: None,
    }
}

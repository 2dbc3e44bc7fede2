//! Feeds the alarms: with scores, with what the pictures show, and with whether the inputs and the lock are there.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::event::Event;
use crate::model::Column;
use crate::pairing::{Alignment, Lock, Stamp};
use crate::session::FrameMeta;
use crate::session::pair_queue::Outcome;
use crate::session::timeouts::Timeouts;
use crate::stats::{
    AlarmError, AlarmRule, Alarms, InputWatch, LossCause, PictureWatch, Reading, Trigger,
    check_alarm_keys,
};
use crate::{FrameTimes, PerSide, Side, Track, Tracks};

/// More reference frames than any delay that fits the store.
const MAX_REMEMBERED: usize = 4096;
/// Networks deliver frames in bursts, so a shorter silence is none.
const JITTER: Duration = Duration::from_millis(200);

pub struct Monitor {
    tracks: Tracks,
    track: usize,
    offset: i64,
    /// Rules that have been set, but are not in force yet.
    pub next_rules: Option<Vec<AlarmRule>>,
    alarms: Alarms,
    /// Empty until the first pair.
    keys: Vec<String>,
    /// The recent reference frames, in order.
    pub references: VecDeque<Stamp>,
    /// Distorted frames whose pictures have not been examined.
    unexamined: VecDeque<FrameMeta>,
    pictures: PictureWatch,
    inputs: PerSide<InputWatch>,
    /// The changes of the alarms that go by one input's pictures, until events are next taken.
    input_changes: Vec<Event>,
    /// How much later the latest pair's distorted frame is.
    delay: i64,
    lock: Option<Lock>,
    /// The lock was lost, or frames have given up waiting for the first one.
    is_adrift: bool,
    /// Loss is judged by the clock, and not by the frames' times.
    is_live: bool,
    last_tick: Option<u64>,
}

impl Monitor {
    pub fn new(tracks: Tracks, track: usize, offset: i64, rules: &[AlarmRule]) -> Self {
        Self {
            tracks,
            track,
            offset,
            next_rules: Some(rules.to_vec()),
            alarms: Alarms::default(),
            keys: Vec::new(),
            references: VecDeque::new(),
            unexamined: VecDeque::new(),
            pictures: PictureWatch::default(),
            inputs: PerSide::default(),
            input_changes: Vec::new(),
            delay: 0,
            lock: None,
            is_adrift: false,
            is_live: false,
            last_tick: None,
        }
    }

    /// Fails if a threshold that is in force names none of them.
    pub fn set_columns(&mut self, columns: &[Column]) -> Result<(), AlarmError> {
        self.keys = columns.iter().map(|column| column.key.clone()).collect();
        check_alarm_keys(self.alarms.rules(), &self.keys)
    }

    pub fn check(&self, rules: &[AlarmRule]) -> Result<(), AlarmError> {
        if self.keys.is_empty() {
            return Ok(());
        }
        check_alarm_keys(rules, &self.keys)
    }

    pub fn update_rules(&mut self, events: &mut Vec<Event>) {
        if let Some(rules) = self.next_rules.take() {
            let track = self.track;
            let cleared = self.alarms.replace(rules).into_iter();
            events.extend(cleared.map(|change| Event::Alarm { track, change }));
        }
    }

    fn observe(
        &mut self,
        events: &mut Vec<Event>,
        read: impl Fn(&Trigger, &[String]) -> Option<Reading>,
    ) {
        let track = self.track;
        for change in self.alarms.observe(|trigger| read(trigger, &self.keys)) {
            events.push(Event::Alarm { track, change });
        }
    }

    pub fn see(&mut self, side: Side, frame: &FrameMeta) {
        let mut changes = std::mem::take(&mut self.input_changes);
        self.update_rules(&mut changes);
        self.examine_alone(side, frame, &mut changes);
        self.input_changes = changes;
        match side {
            Side::Reference => {
                self.references.push_back(frame.stamp());
                if self.references.len() > MAX_REMEMBERED {
                    self.references.pop_front();
                }
            }
            Side::Distorted => self.unexamined.push_back(frame.clone()),
        }
    }

    /// This waits for no partner.
    fn examine_alone(&mut self, side: Side, frame: &FrameMeta, events: &mut Vec<Event>) {
        let [freeze, black] = [Trigger::InputFreeze(side), Trigger::InputBlack(side)];
        if !(self.alarms.has(&freeze) || self.alarms.has(&black)) {
            return;
        }
        let Some(picture) = frame.stamp().signature else {
            return;
        };
        let faults = self.inputs[side].examine(&picture);
        self.observe(events, |trigger, _| {
            let bad = if *trigger == freeze {
                faults.frozen
            } else {
                (*trigger == black).then_some(faults.black)?
            };
            Some(Reading {
                bad,
                ..reading(&frame.times)
            })
        });
    }

    pub fn forget_references(&mut self, first_needed: u64) {
        let is_old = |stamp: &Stamp| stamp.index < first_needed;
        self.references
            .drain(..self.references.partition_point(is_old));
    }

    pub fn aligned(&mut self, mut alignment: Alignment, events: &mut Vec<Event>) {
        log::debug!("track {}: {alignment:?}", self.track);
        self.lock = Some(alignment.lock);
        self.is_adrift = alignment.lock == Lock::Lost;
        if alignment.lock != Lock::Searching {
            alignment.delay = alignment.delay.saturating_add(self.offset);
        }
        let track = self.track;
        events.push(Event::Alignment { track, alignment });
    }

    pub fn frame_decided(
        &mut self,
        outcome: &Outcome,
        scores: Option<&[f64]>,
        events: &mut Vec<Event>,
    ) {
        let distorted = &outcome.distorted;
        let reference = outcome.partner.as_ref().map(|partner| &partner.reference);
        if let Some(reference) = reference {
            self.delay = distorted.timing.time.saturating_sub(reference.timing.time);
        }
        let is_due = |next: &FrameMeta| next.index <= distorted.index;
        while self.unexamined.front().is_some_and(is_due) {
            self.examine(reference, events);
        }
        self.is_adrift |= self.lock == Some(Lock::Searching);
        let frame = reading(&distorted.times);
        let is_lost = (!self.is_live).then_some(self.is_adrift);
        self.observe(events, |trigger, keys| match trigger {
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
            Trigger::Loss | Trigger::Mismatch => Some(Reading {
                bad: is_lost?,
                cause: Some(LossCause::Alignment),
                ..frame
            }),
            _ => None,
        });
    }

    /// While the lock is lost, frames wait for a partner. Why it was lost should not wait with them.
    pub fn catch_up(&mut self, events: &mut Vec<Event>) {
        events.append(&mut self.input_changes);
        let newest = self.references.back().map_or(i64::MIN, |of| of.timing.time);
        let delay = self.delay;
        let is_due = |next: &FrameMeta| next.timing.time.saturating_sub(delay) <= newest;
        while self.lock == Some(Lock::Lost) && self.unexamined.front().is_some_and(is_due) {
            self.examine(None, events);
        }
    }

    /// Examines the oldest distorted picture, beside its partner or else the reference frame that was due.
    fn examine(&mut self, partner: Option<&FrameMeta>, events: &mut Vec<Event>) {
        let is_watched = self.alarms.has(&Trigger::Freeze) || self.alarms.has(&Trigger::Black);
        let Some(distorted) = self.unexamined.pop_front().filter(|_| is_watched) else {
            return;
        };
        let reference = partner
            .map(FrameMeta::stamp)
            .or_else(|| self.reference_at(distorted.timing.time.saturating_sub(self.delay)));
        let (Some(reference), Some(picture)) = (
            reference.and_then(|stamp| stamp.signature),
            distorted.stamp().signature,
        ) else {
            return;
        };
        let faults = self.pictures.examine(&reference, &picture);
        let frame = reading(&distorted.times);
        self.observe(events, |trigger, _| {
            let bad = match trigger {
                Trigger::Freeze => faults.frozen,
                Trigger::Black => faults.black,
                _ => return None,
            };
            Some(Reading { bad, ..frame })
        });
    }

    /// The nearest reference frame, if it is within a frame of `time`.
    fn reference_at(&self, time: i64) -> Option<Stamp> {
        let distance = |stamp: &&Stamp| stamp.timing.time.abs_diff(time);
        let references = self.references.iter();
        references
            .filter(|stamp| distance(stamp) <= stamp.timing.duration.unwrap_or(u64::MAX))
            .min_by_key(distance)
            .cloned()
    }

    /// For a live run that is playing. Returns the running time that the distorted stream should have reached.
    pub fn watch_inputs(
        &mut self,
        timeouts: &Timeouts,
        now: Instant,
        clock: Option<u64>,
        events: &mut Vec<Event>,
    ) -> u64 {
        self.is_live = timeouts.any_live();
        let nanoseconds = |time: Duration| time.as_nanos() as u64;
        let by_stream = timeouts.last_frames.distorted.and_then(|last| {
            let since = last.arrived.max(timeouts.playing_since?);
            Some(last.running_time?.saturating_add(nanoseconds(now - since)))
        });
        let running_time = by_stream.or(clock).unwrap_or(0);
        let last_tick = self.last_tick.replace(running_time).unwrap_or(running_time);
        let lock = Reading {
            start: last_tick.min(running_time),
            end: running_time,
            bad: self.is_adrift,
            score: None,
            cause: Some(LossCause::Alignment),
        };
        let silences = PerSide::from_fn(|side| {
            let silence = timeouts.silence(side, now).filter(|&time| time > JITTER)?;
            let track = Track::on(side, self.track);
            self.tracks.contains(track).then_some(Reading {
                start: running_time.saturating_sub(nanoseconds(silence)),
                bad: true,
                cause: Some(LossCause::Silence(track)),
                ..lock
            })
        });
        let silence = silences.reference.or(silences.distorted);
        let all_well = Reading { bad: false, ..lock };
        // An outage loses the lock too. It neither raises this alarm nor clears it.
        let mismatch = match silence {
            Some(_) => Reading {
                bad: self.alarms.is_raised(&Trigger::Mismatch),
                ..lock
            },
            None => lock,
        };
        self.observe(events, |trigger, _| match trigger {
            Trigger::Loss => Some(silence.unwrap_or(lock)),
            Trigger::InputLoss(side) => Some(silences[*side].unwrap_or(all_well)),
            Trigger::Mismatch => Some(mismatch),
            _ => None,
        });
        running_time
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

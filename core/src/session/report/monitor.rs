//! Feeds the alarms: with scores, with what the pictures show, and with whether the inputs and the lock are there.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use smallvec::{SmallVec, smallvec};

use crate::event::Event;
use crate::model::Column;
use crate::pairing::{Alignment, Cells, Lock, Stamp};
use crate::session::FrameMeta;
use crate::session::pair_queue::Outcome;
use crate::session::timeouts::Timeouts;
use crate::stats::{
    AlarmError, AlarmOrder, AlarmRule, Alarms, InputWatch, LossCause, PictureFaults, PictureWatch,
    Reading, Trigger, check_alarm_keys,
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
    /// A ticker that runs over a frozen picture must not hide that.
    ignored: Cells,
    pictures: PictureWatch,
    inputs: PerSide<InputWatch>,
    changes: AlarmOrder,
    /// The running time up to which each side's frames have had their say.
    judged_until: PerSide<u64>,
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
            ignored: Cells::NONE,
            pictures: PictureWatch::default(),
            inputs: PerSide::default(),
            changes: AlarmOrder::default(),
            judged_until: PerSide::default(),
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

    /// Alarms that were raised at the end of the `last` run stay so until they are cleared.
    pub fn follow(&mut self, last: &Self) {
        self.alarms = last.alarms.clone();
        self.is_adrift = last.is_adrift;
    }

    pub fn ignore(&mut self, cells: Cells) {
        self.ignored = cells;
    }

    pub fn update_rules(&mut self) {
        if let Some(rules) = self.next_rules.take() {
            for change in self.alarms.replace(rules) {
                self.changes.add(change);
            }
        }
    }

    fn observe(&mut self, read: impl Fn(&Trigger, &[String]) -> Option<Reading>) {
        for change in self.alarms.observe(|trigger| read(trigger, &self.keys)) {
            self.changes.add(change);
        }
    }

    /// Gives the changes that no earlier one can follow, or `all`. A live run keeps none back, since an operator is waiting.
    pub fn post_alarms(&mut self, all: bool, events: &mut Vec<Event>) {
        let watches_reference = self
            .own_triggers(Side::Reference)
            .iter()
            .any(|of| self.alarms.has(of));
        let until = if all || self.is_live {
            u64::MAX
        } else if watches_reference {
            self.judged_until.distorted.min(self.judged_until.reference)
        } else {
            self.judged_until.distorted
        };
        let track = self.track;
        let changes = self.changes.take_until(until);
        events.extend(changes.map(|change| Event::Alarm { track, change }));
    }

    pub fn see(&mut self, side: Side, frame: &FrameMeta) {
        self.update_rules();
        self.examine_alone(side, frame);
        match side {
            Side::Reference => {
                self.judged_until.reference = reading(&frame.times).end;
                self.references.push_back(frame.stamp());
                if self.references.len() > MAX_REMEMBERED {
                    self.references.pop_front();
                }
            }
            Side::Distorted => self.unexamined.push_back(frame.clone()),
        }
    }

    /// The alarms that go by one side's pictures alone.
    fn own_triggers(&self, side: Side) -> SmallVec<[Trigger; 4]> {
        let mut triggers = smallvec![Trigger::InputFreeze(side), Trigger::InputBlack(side)];
        if side == Side::Distorted && !self.tracks.has_reference {
            triggers.extend([Trigger::Freeze, Trigger::Black]);
        }
        triggers
    }

    /// This waits for no partner.
    fn examine_alone(&mut self, side: Side, frame: &FrameMeta) {
        let own = self.own_triggers(side);
        if !own.iter().any(|trigger| self.alarms.has(trigger)) {
            return;
        }
        let Some(picture) = frame.stamp().signature else {
            return;
        };
        let faults = self.inputs[side].examine(&picture, &self.ignored);
        self.observe_picture(side, frame, faults, &own);
    }

    fn observe_picture(
        &mut self,
        side: Side,
        frame: &FrameMeta,
        faults: PictureFaults,
        triggers: &[Trigger],
    ) {
        let cause = Some(LossCause::Picture(Track::on(side, self.track)));
        self.observe(|trigger, _| {
            let is_freeze = matches!(trigger, Trigger::Freeze | Trigger::InputFreeze(_));
            triggers.contains(trigger).then(|| Reading {
                bad: if is_freeze {
                    faults.frozen
                } else {
                    faults.black
                },
                cause,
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
        if alignment.lock != Lock::Searching {
            self.is_adrift = alignment.lock == Lock::Lost;
            alignment.delay = alignment.delay.saturating_add(self.offset);
        }
        let track = self.track;
        events.push(Event::Alignment { track, alignment });
    }

    pub fn frame_decided(&mut self, outcome: &Outcome, scores: Option<&[f64]>) {
        let distorted = &outcome.distorted;
        let reference = outcome.partner.as_ref().map(|partner| &partner.reference);
        if let Some(reference) = reference {
            self.delay = distorted.timing.time.saturating_sub(reference.timing.time);
        }
        let is_due = |next: &FrameMeta| next.index <= distorted.index;
        while self.unexamined.front().is_some_and(is_due) {
            self.examine(reference);
        }
        self.is_adrift |= self.lock == Some(Lock::Searching);
        let frame = reading(&distorted.times);
        self.judged_until.distorted = frame.end;
        let is_lost = (!self.is_live).then_some(self.is_adrift);
        self.observe(|trigger, keys| match trigger {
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
    pub fn catch_up(&mut self) {
        let newest = self.references.back().map_or(i64::MIN, |of| of.timing.time);
        let delay = self.delay;
        let is_due = |next: &FrameMeta| next.timing.time.saturating_sub(delay) <= newest;
        while self.lock == Some(Lock::Lost) && self.unexamined.front().is_some_and(is_due) {
            self.examine(None);
        }
    }

    /// Examines the oldest distorted picture, beside its partner or else the reference frame that was due.
    fn examine(&mut self, partner: Option<&FrameMeta>) {
        let triggers = [Trigger::Freeze, Trigger::Black];
        let is_watched = self.tracks.has_reference && triggers.iter().any(|of| self.alarms.has(of));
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
        let faults = self.pictures.examine(&reference, &picture, &self.ignored);
        self.observe_picture(Side::Distorted, &distorted, faults, &triggers);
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
    pub fn watch_inputs(&mut self, timeouts: &Timeouts, now: Instant, clock: Option<u64>) -> u64 {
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
        // Only a frame clears a loss that the last run has left raised.
        let is_heard = timeouts.last_frames.map(|last| last.is_some());
        // An outage loses the lock too. It neither raises this alarm nor clears it.
        let mismatch = match silence {
            Some(_) => Reading {
                bad: self.alarms.is_raised(&Trigger::Mismatch),
                ..lock
            },
            None => lock,
        };
        self.observe(|trigger, _| match trigger {
            Trigger::Loss => silence.or((is_heard.reference && is_heard.distorted).then_some(lock)),
            Trigger::InputLoss(side) => silences[*side].or(is_heard[*side].then_some(all_well)),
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

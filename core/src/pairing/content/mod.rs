//! Pairing by content: finding the delay from fingerprints, and following it through drops, repeats and jumps.
//!
//! docs/alignment.md describes what users see.

mod history;
mod registration;
mod residue;
mod sample;
mod scene;
mod search;
mod table;
#[cfg(test)]
mod tests;
mod view;
mod viterbi;

use std::collections::VecDeque;
use std::time::Duration;

use crate::PerSide;
use crate::Side::{self, Distorted, Reference};
use history::History;
use registration::Registration;
use residue::Residue;
use table::{DistortedFrame, Frame, Table, seconds};
pub(super) use view::View;
use viterbi::{Anchor, Choice, JUMP, SURE};

use super::{Cells, Stamp};

/// Frames are kept this much longer than the greatest delay, because a search needs a stretch of them.
pub const SEARCH_MARGIN: Duration = Duration::from_secs(1);
/// The margin that a choice needs once it has waited: the pictures must say next to nothing against it.
const LIKELY: f32 = 0.9 * JUMP;
/// How long a frame waits for later ones to decide its partner, in seconds.
const TIMEOUT: f64 = 0.4;
/// The lock is lost if the reference moves this much, and the distorted picture does not follow for the most part.
const TELLING_MOTION: f32 = 4.0;
const MAX_DRIFT: f32 = 0.9;
const PAIRS_TO_TRUST_A_VIEW: u64 = 20;

/// Whether pairing by content knows the streams' delay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lock {
    /// It has not found it yet.
    #[default]
    Searching,
    /// It follows it.
    Locked,
    /// The pictures have stopped matching.
    Lost,
}

/// What pairing by content has found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alignment {
    /// Whether it knows the delay.
    pub lock: Lock,
    /// Nanoseconds by which the distorted stream is later, or was when it was last locked.
    pub delay: i64,
    /// Reference frames that the distorted stream has left out, so far.
    pub dropped: u64,
    /// Distorted frames that have shown a picture again, so far.
    pub repeated: u64,
}

/// Something that pairing by content has seen, and that a setting would mend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    /// The pictures match at this delay, in nanoseconds, which is beyond the greatest that is searched.
    DelayBeyondSearch(i64),
    /// The pictures match once this side's bars are taken off.
    Bars(Side),
    /// The pictures match once one of them is moved.
    Shifted,
}

pub enum Finding {
    /// The frames with these indices are a pair. Earlier frames are unmatched.
    Pair(PerSide<u64>),
    /// The side's frames before this one are unmatched, unless they have been paired.
    Past(Side, u64),
    Aligned(Alignment),
    Advice(Advice),
}

/// The state of a lock.
struct Tracking {
    delay: f64,
    /// The leading rows that have been given up as uncertain, but still bear on the next ones.
    given_up: usize,
}

pub struct Aligner {
    pub findings: VecDeque<Finding>,
    max_delay: f64,
    table: Table,
    registration: Registration,
    pairs_in_view: u64,
    history: History,
    /// There has been advice about the delay since the last lock.
    has_advised: bool,
    tracking: Option<Tracking>,
    reported: Alignment,
    /// The indices of the last pair's frames.
    last_pair: Option<PerSide<u64>>,
    ended: PerSide<bool>,
}

impl Aligner {
    pub fn new(max_delay: u64) -> Self {
        Self {
            findings: [Finding::Aligned(Alignment::default())].into(),
            max_delay: max_delay as f64 * 1e-9,
            table: Table::new(),
            registration: Registration::new(max_delay as f64 * 1e-9),
            pairs_in_view: 0,
            history: History::default(),
            has_advised: false,
            tracking: None,
            reported: Alignment::default(),
            last_pair: None,
            ended: PerSide::default(),
        }
    }

    pub fn delay(&self) -> i64 {
        self.reported.delay
    }

    pub fn show(&mut self, side: Side, stamp: Stamp) {
        let now = seconds(stamp.timing.time);
        match side {
            Reference => self.table.add_reference(stamp),
            Distorted => self.table.add_distorted(stamp),
        }
        if let Some(frame) = self.table.newest(side) {
            self.history.add(side, frame);
            self.registration.add(side, frame);
        }
        if side == Distorted {
            self.register();
            self.look_further(now);
        }
        if self.tracking.is_none() {
            // A late stream's newest frames have their partners already, and an early one's have just got them.
            let last = match side {
                Reference => self.table.nearest_to_newest(),
                Distorted => self.table.distorted.len().checked_sub(1),
            };
            self.search(last);
        }
        self.follow(None);
        self.forget_before(
            side.other(),
            now - self.max_delay - SEARCH_MARGIN.as_secs_f64(),
        );
    }

    pub(super) fn view(&self) -> View {
        self.table.view
    }

    /// Leaves these cells out of every comparison.
    pub fn ignore(&mut self, cells: Cells) {
        self.table.ignore(cells);
    }

    fn register(&mut self) {
        let delay = self.tracking.as_ref().map(|tracking| tracking.delay);
        if let Some(view) = self.registration.attempt(&self.table, delay) {
            log::debug!("the pictures are compared in {view:?}");
            self.table.set_view(view);
            self.pairs_in_view = 0;
        }
    }

    /// Comes for each pair.
    fn advise_of_view(&mut self) {
        let view = self.table.view;
        self.pairs_in_view += 1;
        if self.pairs_in_view == PAIRS_TO_TRUST_A_VIEW && view != View::AS_IS {
            let advice = if view.has_bars() {
                Advice::Bars(view.side)
            } else {
                Advice::Shifted
            };
            self.findings.push_back(Finding::Advice(advice));
        }
    }

    fn look_further(&mut self, now: f64) {
        self.has_advised &= self.tracking.is_none();
        if self.tracking.is_none()
            && !self.has_advised
            && let Some(delay) = self.history.search(&self.table, now)
            && !self.is_in_range(delay)
        {
            self.has_advised = true;
            let advice = Advice::DelayBeyondSearch((delay * 1e9).round() as i64);
            self.findings.push_back(Finding::Advice(advice));
        }
    }

    /// Says of each side whether all its frames have been shown.
    pub fn set_ended(&mut self, ended: PerSide<bool>) {
        if std::mem::replace(&mut self.ended, ended) != ended {
            if self.tracking.is_none() {
                self.search(self.table.distorted.len().checked_sub(1));
            }
            self.follow(None);
        }
    }

    /// Pairs or gives up the frames of `side` before `end`, however unsure that is.
    pub fn expire(&mut self, side: Side, end: u64) {
        self.follow(Some(end).filter(|_| side == Distorted));
        self.forget(
            side,
            self.table.count_old(side, |frame| frame.stamp.index < end),
        );
    }

    fn forget_before(&mut self, side: Side, time: f64) {
        let count = self.table.count_old(side, |frame| frame.time < time);
        if side == Distorted && count > 0 {
            self.expire(side, self.table.distorted[count - 1].frame.stamp.index + 1);
        } else {
            self.forget(side, count);
        }
    }

    /// Gives up a side's oldest frames. A lock would have paired them in time.
    fn forget(&mut self, side: Side, count: usize) {
        let Some(last) = count.checked_sub(1) else {
            return;
        };
        let index = match side {
            Reference => self.table.references[last].stamp.index,
            Distorted => self.table.distorted[last].frame.stamp.index,
        };
        let given_up = self
            .tracking
            .as_ref()
            .map_or(0, |tracking| tracking.given_up);
        let was_decided = match side {
            Reference => self.last_pair.is_some_and(|last| index <= last.reference),
            Distorted => count <= given_up,
        };
        if !was_decided && !self.ended[side.other()] {
            self.lose();
        }
        self.findings.push_back(Finding::Past(side, index + 1));
        match side {
            Reference => self.table.forget_references(count),
            Distorted => self.forget_rows(
                self.table
                    .count_old(side, |frame| frame.stamp.index <= index),
            ),
        }
    }

    fn forget_rows(&mut self, count: usize) {
        self.table.distorted.drain(..count);
        if let Some(tracking) = &mut self.tracking {
            tracking.given_up = tracking.given_up.saturating_sub(count);
        }
    }

    fn search(&mut self, last: Option<usize>) {
        let found =
            last.and_then(|last| search::try_stretch(&self.table, last, self.ended[Reference]));
        let Some(found) = found.filter(|found| self.is_in_range(found.delay)) else {
            return;
        };
        let may_wait = self.last_pair.is_none() && self.ended == PerSide::default();
        if may_wait && self.registration.doubts(&self.table, found.delay) {
            return;
        }
        self.forget(Distorted, found.row);
        self.tracking = Some(Tracking {
            delay: found.delay,
            given_up: 0,
        });
    }

    fn is_in_range(&self, delay: f64) -> bool {
        let newest = self.table.references.back();
        delay.abs() <= self.max_delay + newest.map_or(0.0, |frame| frame.period / 2.0)
    }

    fn lose(&mut self) {
        let Some(tracking) = self.tracking.take() else {
            return;
        };
        self.forget_rows(tracking.given_up);
        if self.reported.lock == Lock::Locked {
            self.report(Alignment {
                lock: Lock::Lost,
                ..self.reported
            });
        }
    }

    fn report(&mut self, alignment: Alignment) {
        self.reported = alignment;
        self.findings.push_back(Finding::Aligned(alignment));
    }

    /// How many rows have seen the reference go past their partner.
    fn count_ready(&self, tracking: &Tracking) -> usize {
        let table = &self.table;
        let Some(newest) = table.references.back() else {
            return 0;
        };
        let is_ready = |row: &&DistortedFrame| {
            let expected = row.frame.time - tracking.delay;
            let is_open = row.nearest() == Some(table.references.len() - 1);
            if self.ended.reference {
                expected < newest.time + newest.period / 2.0 || row.nearest().is_some()
            } else {
                !is_open && expected < newest.time - newest.period / 2.0
            }
        };
        tracking.given_up
            + table
                .distorted
                .range(tracking.given_up..)
                .take_while(is_ready)
                .count()
    }

    /// Decides the rows that are sure enough, and the ready ones before the index `due` in any case.
    fn follow(&mut self, due: Option<u64>) {
        while let Some(tracking) = &self.tracking {
            let ready = self.count_ready(tracking);
            let next = tracking.given_up;
            let is_last_pair = |frame: &Frame| {
                self.last_pair
                    .is_some_and(|last| last.reference == frame.stamp.index)
            };
            let anchor = Anchor {
                delay: tracking.delay,
                column: self.table.references.iter().position(is_last_pair),
            };

            if next >= ready || self.table.references.is_empty() {
                return;
            }
            let choices = self.table.solve(0..ready, Some(anchor));
            if !self.decide_row(&choices, next, due) {
                return;
            }
        }
    }

    /// Returns whether it could decide the row `next`.
    fn decide_row(&mut self, choices: &[Choice], next: usize, due: Option<u64>) -> bool {
        let rows = &self.table.distorted;
        let last = choices.len() - 1;
        let choice = choices[next];
        let frame = &rows[next].frame;
        let fits = |row: usize| rows[row].may_show(choices[row].column);
        // A frame that is damaged beyond recognition counts if a later one shows that the delay has held.
        let is_confirmed = (next..=last).any(fits);
        if choice.margin < SURE || !is_confirmed {
            let no_more = self.ended.distorted && (self.ended.reference || last + 1 == rows.len());
            let is_due = due.is_some_and(|due| frame.stamp.index < due);
            if rows[last].frame.time - frame.time < TIMEOUT && !no_more && !is_due {
                return false;
            }
            let motion = self
                .table
                .motion([next, last].map(|row| (row, choices[row].column)));
            let strays = motion.is_some_and(|(motion, drift)| {
                motion > TELLING_MOTION && drift > MAX_DRIFT * motion
            });
            if !is_confirmed || fits(next) && fits(last) && strays {
                return self.give_up_lock(next);
            }
        }
        let delay = frame.time - self.table.references[choice.column].time;
        if choice.margin < LIKELY || self.overshoots_reference(choice.column, delay) {
            self.give_up_row(next, choices);
        } else if self.is_in_range(delay) {
            self.accept(next, choice.column, delay);
        } else {
            return self.give_up_lock(next);
        }
        true
    }

    /// A frame whose own partner lies beyond the reference's end still resembles the last one.
    fn overshoots_reference(&self, column: usize, delay: f64) -> bool {
        let references = &self.table.references;
        let growth = delay - seconds(self.reported.delay);
        self.ended.reference
            && self.reported.lock == Lock::Locked
            && column + 1 == references.len()
            && growth > 0.9 * references[column].period
    }

    /// If the row that broke the lock resembles a reference, it goes too, so that the search cannot lead back to it.
    fn give_up_lock(&mut self, row: usize) -> bool {
        let misleads = self.table.distorted[row].nearest().is_some();
        self.lose();
        self.forget(Distorted, misleads.into());
        false
    }

    fn give_up_row(&mut self, row: usize, choices: &[Choice]) {
        let rows = &self.table.distorted;
        self.findings
            .push_back(Finding::Past(Distorted, rows[row].frame.stamp.index + 1));
        let Some(tracking) = &mut self.tracking else {
            return;
        };
        tracking.given_up = row + 1;
        // Doubt that nothing resolves must not pile up.
        if rows[row].frame.time - rows[0].frame.time > TIMEOUT {
            tracking.delay = rows[0].frame.time - self.table.references[choices[0].column].time;
            self.forget_rows(1);
        }
    }

    fn accept(&mut self, row: usize, column: usize, delay: f64) {
        self.table.learn(row, column, Residue::RECENT_PAIRS);
        self.advise_of_view();
        let distorted = &self.table.distorted[row].frame;
        let reference = &self.table.references[column];
        let indices = PerSide {
            reference: reference.stamp.index,
            distorted: distorted.stamp.index,
        };
        if self
            .last_pair
            .is_some_and(|last| indices.reference <= last.reference)
        {
            self.findings
                .push_back(Finding::Past(Distorted, indices.distorted + 1));
        } else {
            let mut alignment = Alignment {
                lock: Lock::Locked,
                ..self.reported
            };
            if let Some(last) = self.last_pair {
                let references = indices.reference - last.reference;
                let frames = indices.distorted - last.distorted;
                // Frame rates that differ leave out or repeat frames by design.
                const ROUNDING: f64 = 0.1;
                let due = frames as f64 * distorted.period / reference.period;
                alignment.dropped +=
                    references.saturating_sub((due - ROUNDING).ceil().max(1.0) as u64);
                let surplus = ((due + ROUNDING) as u64).saturating_sub(references);
                if self.reported.lock == Lock::Locked {
                    alignment.repeated += surplus;
                }
            }
            let moved = (delay - seconds(self.reported.delay)).abs() > 0.9 * reference.period;
            if moved || alignment != self.reported {
                let delay = distorted
                    .stamp
                    .timing
                    .time
                    .saturating_sub(reference.stamp.timing.time);
                self.report(Alignment { delay, ..alignment });
            }
            self.findings.push_back(Finding::Pair(indices));
            self.last_pair = Some(indices);
        }
        if let Some(tracking) = &mut self.tracking {
            tracking.delay = delay;
        }
        self.forget_rows(row + 1);
        self.table.forget_references(column);
    }
}

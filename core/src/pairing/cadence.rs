//! The reference frames that a stream of a lower rate kept, over which motion then runs.
//!
//! Each slot of the lower rate shows the last reference frame that is at most some lead later than the slot. The
//! pairs tell that lead, and it tells which frame a slot would have shown if its own has been lost.

use std::collections::VecDeque;

use super::Stamp;
use crate::PerSide;
use crate::metrics::FrameWindow;

/// Containers round times to milliseconds.
const ROUNDING: i64 = 1_500_000;
/// Rates that differ by less are paired as if they were the same.
const MIN_RATIO: f64 = 1.01;
/// These bound the frames that wait, and keep sums of periods from overflowing.
const MAX_RATIO: f64 = 300.0;
const MAX_PERIOD: u64 = 3_600_000_000_000;
/// Motion reads no more slots than this before a pair's own.
const SLOTS_BACK: i64 = FrameWindow::MAX_PAST as i64;

/// The latest slot that has been given a reference frame.
#[derive(Clone, Copy)]
struct Slot {
    /// Its time in the distorted stream.
    time: i64,
    /// The time that it shows of the reference.
    shown: i64,
    /// The time of the latest frame that was kept.
    frame_time: i64,
}

pub(super) struct Cadence {
    pub periods: PerSide<i64>,
    pub lead: i64,
    last: Option<Slot>,
    /// The indices and times of the frames without a partner that a lost slot may yet claim.
    passed: VecDeque<(u64, i64)>,
    /// The indices of the frames that were kept, from position `forgotten` on.
    kept: VecDeque<u64>,
    forgotten: u64,
}

impl Cadence {
    /// There is one only if the distorted stream's rate is the lower.
    pub fn new(periods: PerSide<u64>) -> Option<Self> {
        let ratio = periods.distorted as f64 / periods.reference as f64;
        let is_lower = (MIN_RATIO..=MAX_RATIO).contains(&ratio) && periods.distorted <= MAX_PERIOD;
        let periods = periods.map(|period| period as i64);
        is_lower.then(|| Self {
            periods,
            // This is the choice of FFmpeg's `fps` filter.
            lead: (periods.distorted / 2 - ROUNDING).max(0),
            last: None,
            passed: VecDeque::new(),
            kept: VecDeque::new(),
            forgotten: 0,
        })
    }

    /// The most reference frames in this many of the distorted stream's periods.
    pub fn frames_in(&self, slots: usize) -> usize {
        (slots as i64 * self.periods.distorted / self.periods.reference) as usize + 1
    }

    /// Moves the lead as little as makes a slot at `time` show the reference frame at `frame_time`.
    pub fn learn(&mut self, frame_time: i64, time: i64) {
        let least = frame_time.saturating_sub(time);
        let beyond = least.saturating_add(self.periods.reference);
        if !(least..beyond).contains(&self.lead) {
            let margin = ROUNDING.min(self.periods.reference / 4);
            let lead = self.lead.max(least.saturating_add(margin));
            self.lead = lead.min(beyond.saturating_sub(margin));
        }
    }

    /// A reference frame has got no partner.
    pub fn pass(&mut self, frame: &Stamp) {
        let period = self.periods.distorted;
        let time = frame.timing.time;
        self.passed.push_back((frame.index, time));
        // No later pair can belong to a slot that lies a whole period back.
        self.fill_slots_before(time.saturating_sub(period));
        let most = self.frames_in(SLOTS_BACK as usize + 1);
        self.passed.drain(..self.passed.len().saturating_sub(most));
    }

    /// The reference has ended, and all its frames are paired or passed.
    pub fn finish(&mut self) {
        if let Some(&(_, time)) = self.passed.back() {
            self.fill_slots_before(time.saturating_add(self.periods.reference));
        }
        self.passed.clear();
    }

    /// Takes the slots after the last for lost, as far as they show a time before `end`.
    fn fill_slots_before(&mut self, end: i64) {
        let period = self.periods.distorted;
        while let Some((last, &(_, next))) = self.last.zip(self.passed.front()) {
            // Slots with no frame to show are stepped over at once.
            let slots = (next.saturating_sub(last.shown).saturating_sub(1) / period).max(0) + 1;
            let step = slots.saturating_mul(period);
            let shown = last.shown.saturating_add(step);
            if shown >= end {
                return;
            }
            let Some(frame_time) = self.keep_for(shown) else {
                return;
            };
            self.last = Some(Slot {
                time: last.time.saturating_add(step),
                shown,
                frame_time,
            });
        }
    }

    /// Keeps the passed frame that a lost slot shows, if there is one, and returns its time.
    fn keep_for(&mut self, shown: i64) -> Option<i64> {
        let count = self
            .passed
            .iter()
            .take_while(|(_, time)| *time <= shown)
            .count();
        let (index, time) = self.passed.drain(..count).next_back()?;
        self.kept.push_back(index);
        Some(time)
    }

    /// A reference frame has got a partner at `time`. Unless the stream's times can be trusted, only the gap in
    /// the reference tells of lost slots.
    pub fn pair(&mut self, frame: &Stamp, time: i64, trusts_times: bool) {
        let period = self.periods.distorted;
        let frame_time = frame.timing.time;
        self.learn(frame_time, time);
        let shown = time.saturating_add(self.lead);
        let lost = self.last.map_or(SLOTS_BACK, |last| {
            let gap = match frame_time.saturating_sub(last.frame_time) {
                _ if trusts_times => time.saturating_sub(last.time),
                gap if gap < period + self.periods.reference - ROUNDING => period,
                gap => gap,
            };
            gap.saturating_add(period / 2) / period - 1
        });
        for slots in (1..=lost.min(SLOTS_BACK)).rev() {
            self.keep_for(shown.saturating_sub(slots * period));
        }
        self.passed.clear();
        self.kept.push_back(frame.index);
        self.last = Some(Slot {
            time,
            shown,
            frame_time,
        });
    }

    /// How many frames have been kept.
    pub fn kept_count(&self) -> u64 {
        self.forgotten + self.kept.len() as u64
    }

    /// Where a reference frame is among those that were kept.
    pub fn position_of(&self, index: u64) -> Option<u64> {
        Some(self.forgotten + self.kept.binary_search(&index).ok()? as u64)
    }

    pub fn kept_at(&self, position: u64) -> Option<u64> {
        let position = usize::try_from(position.checked_sub(self.forgotten)?).ok()?;
        self.kept.get(position).copied()
    }

    /// The first frame that has been passed, and may yet be kept.
    pub fn first_open(&self) -> Option<u64> {
        Some(self.passed.front()?.0)
    }

    pub fn open_count(&self) -> usize {
        self.passed.len()
    }

    pub fn forget_before(&mut self, position: u64) {
        while self.forgotten < position && self.kept.pop_front().is_some() {
            self.forgotten += 1;
        }
    }
}

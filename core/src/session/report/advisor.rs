//! Warnings about streams whose scores may mislead, each given once, with the setting that would help.

use std::collections::VecDeque;
use std::time::Duration;

use crate::event::{Event, Warning};
use crate::pairing::{Advice, Pairing, Rule, SAME_TIME, ShiftWatch, Stamp, StreamCounts};
use crate::session::pair_queue::{Outcome, PairStatus};
use crate::session::{FrameMeta, Settings, TrackState};
use crate::stats::Counts;
use crate::{Cropping, NoScores, PerSide, Setting, Side};

/// Frame periods that differ by a smaller share are one rate, rounded differently.
const SAME_RATE: f64 = 0.0005;

pub struct Advisor {
    track: usize,
    settings: Settings,
    given: Vec<Warning>,
    shifts: ShiftWatch,
    /// Pairing is by time, and no pair has been apart yet.
    watches_gaps: bool,
    last_reference: u64,
    /// Each side's latest time, until one has come out of order.
    last_times: PerSide<Option<i64>>,
    disorders: PerSide<Option<Warning>>,
}

impl Advisor {
    pub fn new(track: usize, settings: &Settings) -> Self {
        Self {
            track,
            settings: settings.clone(),
            given: Vec::new(),
            shifts: ShiftWatch::default(),
            watches_gaps: settings.rule() == Rule::Time,
            last_reference: 0,
            last_times: PerSide::default(),
            disorders: PerSide::default(),
        }
    }

    pub fn warn_once(&mut self, warning: Warning, events: &mut Vec<Event>) {
        if !self.given.contains(&warning) {
            self.given.push(warning.clone());
            events.push(Event::Warning(warning));
        }
    }

    pub fn pass_on(&mut self, advice: Advice, events: &mut Vec<Event>) {
        let track = self.track;
        match advice {
            // It comes once for each loss of the lock.
            Advice::DelayBeyondSearch(delay) => {
                events.push(Event::Warning(Warning::DelayBeyondSearch {
                    track,
                    delay: delay.saturating_add(self.settings.offset),
                    max_delay: Duration::from_secs(
                        delay.unsigned_abs().div_ceil(1_000_000_000) + 1,
                    ),
                }))
            }
            Advice::Bars(side) if self.settings.crops[side] == Cropping::Auto => {}
            Advice::Bars(side) => self.warn_once(Warning::Bars { track, side }, events),
            Advice::Shifted => self.warn_once(Warning::Shifted { track }, events),
        }
    }

    /// Takes each side's frames in order.
    pub fn see(&mut self, side: Side, frame: &FrameMeta) {
        let time = frame.timing.time;
        let last = self.last_times[side].replace(time);
        if let Some(last) = last.filter(|&last| time <= last && self.settings.rule() == Rule::Time)
        {
            self.disorders[side].get_or_insert(Warning::TimesRepeat {
                track: self.track,
                side,
                index: frame.index,
                time,
                last,
            });
        }
    }

    pub fn warn_of_disorder(&mut self, events: &mut Vec<Event>) {
        for warning in self.disorders.clone().into_iter().flatten() {
            self.warn_once(warning, events);
        }
    }

    pub fn consider(&mut self, outcome: &Outcome, events: &mut Vec<Event>) {
        let Some(partner) = &outcome.partner else {
            return;
        };
        let track = self.track;
        let reference = &partner.reference;
        let distorted = &outcome.distorted;
        self.last_reference = reference.index;
        if let Some((one, other)) = reference.times.period.zip(distorted.times.period)
            && (one as f64 / other as f64 - 1.0).abs() > SAME_RATE
        {
            // Frames of different rates are seldom at the same time.
            self.watches_gaps = false;
            self.shifts.may_drift = true;
        }
        if self.settings.pairing != Pairing::Content {
            self.shifts.add(distorted.stamp(), reference.index);
        }
        // A remux can delay a stream by over half a frame, and then every frame is nearest to its neighbour.
        let gap = distorted.timing.time.abs_diff(reference.timing.time);
        if self.watches_gaps && gap > SAME_TIME {
            self.watches_gaps = false;
            events.push(Event::Warning(Warning::TimesApart {
                track,
                ref_index: reference.index,
                dist_index: distorted.index,
                gap: Duration::from_nanos(gap),
                remedy: match self.settings.pairing {
                    Pairing::Timestamp => Pairing::Elapsed,
                    _ => Pairing::Content,
                },
            }));
        }
        match partner.status {
            PairStatus::Late => self.warn_once(Warning::SkippedLate { track }, events),
            PairStatus::NoRoom => self.warn_once(Warning::SkippedNoRoom { track }, events),
            PairStatus::Scored
            | PairStatus::Aggregated
            | PairStatus::Unwanted
            | PairStatus::Refused => {}
        }
    }

    /// The first reference frame that [`Self::look_for_shift`] may still want.
    pub fn first_needed(&self) -> u64 {
        self.shifts.first_needed(self.last_reference)
    }

    /// `is_complete` says that no more `references` will come.
    pub fn look_for_shift(
        &mut self,
        references: &VecDeque<Stamp>,
        is_complete: bool,
        events: &mut Vec<Event>,
    ) {
        let Some(shift) = self.shifts.examine(references, is_complete) else {
            return;
        };
        let Settings { skip, offset, .. } = self.settings;
        let count = shift.frames.unsigned_abs();
        let remedy = match self.settings.pairing {
            Pairing::Index if shift.drifts => Some(Setting::Pairing(Pairing::Elapsed)),
            // The frames are all there, and only their times have parted.
            _ if shift.fits_index && (shift.drifts || shift.began_midway) => {
                Some(Setting::Pairing(Pairing::Index))
            }
            _ if shift.drifts || shift.began_midway => None,
            Pairing::Index if shift.frames > 0 => {
                Some(Setting::ReferenceSkip(skip.reference + count))
            }
            Pairing::Index => Some(Setting::DistortedSkip(skip.distorted + count)),
            _ => Some(Setting::Offset(offset.saturating_add(shift.delay))),
        };
        events.push(Event::Warning(Warning::Misaligned {
            track: self.track,
            dist_index: shift.distorted,
            shift: shift.frames,
            remedy,
        }));
    }

    pub fn warn_of_lengths(&self, streams: PerSide<StreamCounts>, events: &mut Vec<Event>) {
        let track = self.track;
        for side in Side::BOTH.into_iter().filter(|&side| streams[side].longer) {
            events.push(Event::Warning(Warning::Longer { track, side }));
        }
    }

    /// Whether the range has pairs, but subsampling takes none of them, as in the last chunk of a title.
    pub fn is_empty_chunk(&self, state: &TrackState, counts: Counts) -> bool {
        let range = &self.settings.range;
        let end = range.end.min(state.pairs);
        let first_taken = range
            .start
            .checked_next_multiple_of(self.settings.subsample);
        counts.skipped == 0 && range.start < end && first_taken.is_none_or(|first| first >= end)
    }

    pub fn explain_no_scores(&self, state: &TrackState, counts: Counts) -> NoScores {
        if counts.skipped > 0 {
            return NoScores::AllSkipped(counts.skipped);
        }
        if state.pairs > 0 {
            return NoScores::NoneSelected(state.pairs);
        }
        let streams = state.streams;
        let distorted_start = streams.distorted.first_time;
        let distorted_start = distorted_start.map(|time| time.saturating_add(self.settings.offset));
        let starts = streams.reference.first_time.zip(distorted_start);
        match (starts, self.settings.rule()) {
            (Some((reference, distorted)), Rule::Time) => NoScores::TimesNeverMeet {
                reference,
                distorted,
            },
            (Some((reference, distorted)), Rule::Content { .. }) => NoScores::NoMatch {
                reference,
                distorted,
                max_delay: self.settings.max_delay,
            },
            _ => NoScores::TooFewFrames {
                reference: streams.reference.received,
                distorted: streams.distorted.received,
            },
        }
    }
}

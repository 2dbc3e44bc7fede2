//! Warnings about streams whose scores may mislead, each given once, with the setting that would help.

use std::collections::{HashSet, VecDeque};

use super::Setup;
use super::lineup::{Fate, Outcome};
use crate::element::settings::{Pairing, Settings};
use crate::pairing::{Rule, SAME_TIME, Shift, ShiftWatch, Stamp, StreamCounts};

pub struct Advisor<'a> {
    setup: &'a Setup,
    given: HashSet<String>,
    shifts: ShiftWatch,
    /// Pairing is by time, and no pair has been apart yet.
    watching_skew: bool,
    last_reference: u64,
}

impl<'a> Advisor<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        let watching_skew = setup.settings.rule() == Rule::Time;
        Self {
            setup,
            given: HashSet::new(),
            shifts: ShiftWatch::default(),
            watching_skew,
            last_reference: 0,
        }
    }

    pub fn warn_once(&mut self, text: &str) {
        if !self.given.contains(text) {
            self.given.insert(text.to_owned());
            gst::element_warning!(self.setup.element, gst::StreamError::Failed, ("{text}"));
        }
    }

    pub fn consider(
        &mut self,
        Outcome {
            distorted, pair, ..
        }: &Outcome,
    ) {
        let Some((_, reference, fate)) = pair else {
            return;
        };
        self.last_reference = reference.index;
        if self.setup.settings.pairing != Pairing::Content {
            self.shifts.add(distorted.stamp(), reference.index);
        }
        // A remux can delay a stream by over half a frame, and then every frame is nearest to its neighbour.
        let skew = distorted.timing.time.abs_diff(reference.timing.time);
        if self.watching_skew && skew > SAME_TIME {
            self.watching_skew = false;
            let pairing = format!(
                "distorted frame {} was paired with reference frame {}",
                distorted.index, reference.index
            );
            let remedy = if self.setup.settings.pairing == Pairing::Timestamp {
                "elapsed"
            } else {
                "index"
            };
            let advice =
                format!("if both streams begin with the same picture, set pairing={remedy}");
            self.warn_once(&format!(
                "{pairing}, {:.1} ms away; {advice}",
                skew as f64 * 1e-6
            ));
        }
        match fate {
            Fate::Late => {
                self.warn_once("pairs are being skipped: the device cannot keep up, or the reference is silent")
            }
            Fate::Crowded => {
                self.warn_once("pairs are being skipped: their frames came faster than the device could read them, or did not fit max-memory")
            }
            Fate::Scored | Fate::Totalled | Fate::Unwanted => {}
        }
    }

    /// The first reference frame that [`Self::look_for_shift`] may still want.
    pub fn first_needed(&self) -> u64 {
        self.shifts.first_needed(self.last_reference)
    }

    pub fn look_for_shift(&mut self, references: &VecDeque<Stamp>, complete: bool) {
        let Some(Shift {
            distorted,
            frames,
            delay,
            began_midway,
        }) = self.shifts.examine(references, complete)
        else {
            return;
        };
        let settings = &self.setup.settings;
        let (count, direction) = (
            frames.unsigned_abs(),
            if frames > 0 { "later" } else { "earlier" },
        );
        let remedy = match settings.pairing {
            _ if began_midway => "frames were lost or repeated, so set pairing=content".to_owned(),
            Pairing::Index if frames > 0 => format!(
                "set ref-skip={} or pairing=content",
                settings.ref_skip + count
            ),
            Pairing::Index => format!(
                "set dist-skip={} or pairing=content",
                settings.dist_skip + count
            ),
            _ => format!(
                "set offset={} or pairing=content",
                settings.offset.saturating_add(delay)
            ),
        };
        let shift = format!(
            "{count} frame{} {direction}",
            if count == 1 { "" } else { "s" }
        );
        self.warn_once(&format!(
            "the streams look misaligned: around frame {distorted}, distorted frames match the reference {shift} far better than their partners; {remedy}"
        ));
    }

    pub fn warn_of_lengths(&mut self, [reference, distorted]: [StreamCounts; 2]) {
        let names = ["reference", "distorted stream"];
        for (counts, longer, shorter) in [
            (reference, names[0], names[1]),
            (distorted, names[1], names[0]),
        ] {
            if counts.longer {
                self.warn_once(&format!(
                    "the {longer} was longer than the {shorter}; its end was not scored"
                ));
            }
        }
    }
}

pub fn explain_no_scores(
    settings: &Settings,
    [reference, distorted]: [StreamCounts; 2],
    pairs: u64,
    skipped: u64,
) -> String {
    if skipped > 0 {
        return format!("no pair was scored: all {skipped} were skipped");
    } else if pairs > 0 {
        return format!(
            "no pair was scored: start-frame, num-frames and subsample select none of the {pairs}"
        );
    }
    let seconds = |nanoseconds: i64| nanoseconds as f64 * 1e-9;
    let starts = reference
        .first_time
        .zip(distorted.first_time)
        .map(|(reference, distorted)| {
            let distorted = distorted.saturating_add(settings.offset);
            format!(
                "ref_sink starts at {:.3} s, dist_sink at {:.3} s",
                seconds(reference),
                seconds(distorted)
            )
        });
    let cause = match (starts, settings.rule()) {
        (Some(starts), Rule::Time) => {
            format!(
                "their times never meet ({starts}); pairing=elapsed or offset aligns them, and pairing=index ignores times"
            )
        }
        (Some(starts), Rule::Content { max_delay }) => {
            format!(
                "no moving pictures matched within the max-delay of {} s ({starts})",
                max_delay as f64 / 1e9
            )
        }
        _ => format!(
            "ref_sink received {} and dist_sink {}",
            reference.received, distorted.received
        ),
    };
    format!("no frames were paired: {cause}")
}

//! What the first pairs' pictures tell of two streams: their framing, and a range that one does not state.

use super::{Settings, StreamFormat};
use crate::event::Warning;
use crate::format::{ColourModel, ColourRange, Crop, ProjectionProfiles};
use crate::framing::{Framing, Shape, is_flat, stretched};
use crate::{Cropping, Matching, PerSide, Side};

/// What this many pairs leave open, flat ones aside, stays a guess.
const MAX_PAIRS: u32 = 50;

/// What a survey is of. It stands for as long as this does.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Subject {
    shapes: PerSide<Shape>,
    may_crop: PerSide<bool>,
    /// The side that states no range, where the other is to be brought to it from full range.
    untagged: Option<Side>,
}

#[derive(Clone, Debug)]
pub struct Survey {
    subject: Subject,
    framing: Framing,
    /// The untagged side's range, once the pictures have shown it.
    range: Option<ColourRange>,
    /// The last pair that was examined.
    examined: Option<u64>,
    /// How many of those were not flat.
    telling_pairs: u32,
    /// How many of those were scored with another framing than the one that was found later.
    misframed_pairs: u32,
}

impl Subject {
    fn new(streams: PerSide<&StreamFormat>, settings: &Settings) -> Self {
        let shapes = streams.map(StreamFormat::shape);
        let differ = shapes.reference.size != shapes.distorted.size
            || !shapes.reference.is_like(shapes.distorted);
        let may_crop = settings.crops.map(|cropping| match cropping {
            Cropping::Auto => true,
            Cropping::AutoIfSizesDiffer => differ,
            Cropping::None | Cropping::Fixed(_) => false,
        });
        let converts = settings.colour == Matching::Match
            && streams.into_iter().all(|of| of.model != ColourModel::Rgb);
        let untagged = Side::BOTH.into_iter().find(|&side| {
            converts
                && streams[side].display.range.is_none()
                && streams[side.other()].display.range == Some(ColourRange::Full)
        });
        Self {
            shapes,
            may_crop,
            untagged,
        }
    }
}

impl Survey {
    /// Goes on with the `last` survey, if it is of streams like these.
    pub(super) fn of(
        streams: PerSide<&StreamFormat>,
        settings: &Settings,
        last: Option<&Self>,
    ) -> Self {
        let subject = Subject::new(streams, settings);
        let last = last.filter(|last| last.subject == subject);
        last.cloned().unwrap_or_else(|| Self {
            subject,
            framing: Framing::new(subject.shapes, subject.may_crop),
            range: None,
            examined: None,
            telling_pairs: 0,
            misframed_pairs: 0,
        })
    }

    /// Whether pictures could still change it.
    pub(super) fn is_open(&self) -> bool {
        let lacks_range = self.subject.untagged.is_some() && self.range.is_none();
        (lacks_range || !self.framing.is_settled()) && self.telling_pairs < MAX_PAIRS
    }

    /// Whether the pair with this number must be examined before it is scored.
    pub(super) fn wants(&self, pair: u64) -> bool {
        self.is_open() && self.examined != Some(pair)
    }

    pub(super) fn examine(&mut self, pair: u64, profiles: PerSide<&ProjectionProfiles>) {
        let before = self.windows();
        self.framing.examine(profiles);
        if self.windows() != before {
            self.misframed_pairs = self.telling_pairs;
        }
        if let Some(side) = self.subject.untagged.filter(|_| self.range.is_none()) {
            let lines = self.framing.matching_lines(profiles);
            self.range = lines.and_then(|lines| range_of(side, lines));
        }
        self.examined = Some(pair);
        self.telling_pairs += u32::from(!profiles.into_iter().all(is_flat));
        log::debug!("after pair {pair}: {self:?}");
    }

    pub(super) fn windows(&self) -> PerSide<Option<Crop>> {
        PerSide::from_fn(|side| self.framing.window(side))
    }

    /// The side that states no range, if its pictures have shown full range.
    pub(super) fn found_full_range(&self) -> Option<Side> {
        (self.subject.untagged).filter(|_| self.range == Some(ColourRange::Full))
    }

    /// Why the framing may be wrong. `is_over` says that no more pairs will come.
    pub(super) fn doubt(&self, track: usize, is_over: bool) -> Option<Warning> {
        let windows = self.windows();
        if self.framing.is_settled() {
            return (self.misframed_pairs > 0).then_some(Warning::FramedLate {
                track,
                pairs: self.misframed_pairs,
                windows,
            });
        }
        let is_final = is_over || !self.is_open();
        (is_final && !self.framing.is_plain()).then_some(Warning::FramingUnsettled { track })
    }
}

/// The range of one side's lines, given that the other's are the same lines in full range.
fn range_of(side: Side, lines: PerSide<&[f64]>) -> Option<ColourRange> {
    const CLEAR_MARGIN: f64 = 2.0;
    /// A smaller mean square is an encoder's noise.
    const NOISE: f64 = 0.25;
    let lines = stretched(lines);
    let misfit = |from_full: fn(f64) -> f64| {
        let pairs = lines[side].iter().zip(&lines[side.other()]);
        let squares = pairs.map(|(own, &full)| (own - from_full(full)).powi(2));
        NOISE + squares.sum::<f64>() / lines[side].len() as f64
    };
    let as_full = misfit(|level| level);
    let as_limited = misfit(|level| 16.0 + level * 219.0 / 255.0);
    if as_full * CLEAR_MARGIN < as_limited {
        Some(ColourRange::Full)
    } else {
        (as_limited * CLEAR_MARGIN < as_full).then_some(ColourRange::Limited)
    }
}

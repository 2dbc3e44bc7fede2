//! The ways in which two pictures may line up along one axis, and the choice among them.

use std::ops::Range;

use super::Spans;
use super::fit::{is_even, misfit, variance};
use crate::{PerSide, Side};

/// A bar is no brighter than limited range's black, give or take an encoder's noise.
const BAR_LEVEL: f64 = 20.0;
const BAR_NOISE: f64 = 3.0;
/// Scaling and ringing blur a bar's edge over this many lines.
const EDGE_LINES: usize = 3;
/// The best way wins if it leaves no more than this share of the variance, and every rival this many times as much.
const MAX_UNEXPLAINED: f64 = 0.1;
const CLEAR_MARGIN: f64 = 1.3;
/// The margins by which a simple crop, and any other, must beat the whole pictures where those are presumed to match.
const WIDE_MARGIN: f64 = 3.0;
const OVERWHELMING_MARGIN: f64 = 8.0;
const LIKE_OTHER_HANDICAP: f64 = 2.0;

/// The most lines that count as padding or a trim, whatever they show, on a side of this length.
pub(super) fn few_lines(length: usize) -> usize {
    (length / 8).min(32)
}

/// What a pair of pictures shows.
pub(super) enum Finding {
    Settled(Spans),
    /// These fit far better than the guess, but not well, or others fit as well.
    Likelier(Spans),
    Open,
}

pub(super) struct Axis<'a> {
    pub means: PerSide<&'a [f64]>,
    pub may_crop: PerSide<bool>,
    /// The length at which each side would have the other's shape.
    pub like_other: PerSide<usize>,
    /// The sizes are those of a plain copy or a plain scaling, so only bars and what rounding has trimmed are looked for.
    pub is_plain: bool,
    pub presumes_whole: bool,
    /// One of the pictures is flat along both axes.
    pub is_blank: bool,
}

impl Axis<'_> {
    fn whole(&self) -> Spans {
        self.means.map(|means| 0..means.len())
    }

    /// The black lines at a side's start, and at its end.
    fn bars(&self, side: Side) -> [usize; 2] {
        fn count<'a>(mut lines: impl Iterator<Item = &'a f64>) -> usize {
            let Some(outermost) = lines.next().filter(|&&level| level <= BAR_LEVEL) else {
                return 0;
            };
            1 + lines
                .take_while(|level| (*level - outermost).abs() <= BAR_NOISE)
                .count()
        }
        let means = self.means[side];
        [count(means.iter()), count(means.iter().rev())]
    }

    /// Every span of `length` that leaves out only bars and a few lines.
    fn slides(&self, side: Side, length: usize) -> Vec<Range<usize>> {
        let total = self.means[side].len();
        let [before, after] = self.bars(side).map(|bar| bar + few_lines(total));
        let excess = total.saturating_sub(length);
        let starts = excess.saturating_sub(after)..=excess.min(before);
        let starts = starts.filter(|_| excess > 0);
        starts.map(|start| start..start + length).collect()
    }

    /// The spans that end near a side's bars, if those are wider than the other side's.
    fn insides(&self, side: Side) -> Vec<Range<usize>> {
        let total = self.means[side].len();
        let [before, after] = self.bars(side);
        let other_total = self.means[side.other()].len();
        let other_bars: usize = self.bars(side.other()).iter().sum();
        let alike = match other_bars {
            0 => 0,
            lines => (lines + 2 * EDGE_LINES) * total / other_total,
        };
        if before + after <= alike || before + after + 4 * EDGE_LINES >= total {
            return Vec::new();
        }
        let near = |bar: usize| bar.saturating_sub(EDGE_LINES)..=bar + EDGE_LINES.min(bar);
        let spans = near(before).flat_map(|start| near(after).map(move |end| start..total - end));
        spans.filter(|span| span.len() < total).collect()
    }

    /// The span between a side's bars, if it may lose them and has something between them.
    fn inside(&self, side: Side) -> Option<Range<usize>> {
        let [before, after] = self.bars(side);
        let span = before..self.means[side].len() - after;
        (self.may_crop[side] && before + after > 0 && !span.is_empty()).then_some(span)
    }

    /// Every way but that of the whole pictures.
    fn crops(&self) -> Vec<Spans> {
        let mut crops = Vec::new();
        for side in Side::BOTH.into_iter().filter(|&side| self.may_crop[side]) {
            let other = side.other();
            let mut add = |own: Vec<Range<usize>>, others: Range<usize>| {
                for span in own {
                    let mut spans = self.whole();
                    spans[side] = span;
                    spans[other] = others.clone();
                    crops.push(spans);
                }
            };
            let all = 0..self.means[other].len();
            if !self.is_plain {
                add(self.slides(side, all.len()), all.clone());
            }
            add(self.slides(side, self.like_other[side]), all.clone());
            add(self.insides(side), all);
            if let Some(inside) = self.inside(other) {
                add(self.insides(side), inside);
            }
        }
        // Nobody crops a picture, and then scales it by a line or two.
        crops.retain(|spans| {
            !(1..=EDGE_LINES).contains(&spans.reference.len().abs_diff(spans.distorted.len()))
        });
        crops
    }

    /// How many times better a crop must fit than the simplest would. Dark lines pass for bars, and with enough
    /// freedom something fits them by chance.
    fn handicap(&self, spans: &Spans) -> f64 {
        let whole = self.whole();
        let mut cropped = Side::BOTH
            .into_iter()
            .filter(|&side| spans[side] != whole[side]);
        match (cropped.next(), cropped.next()) {
            (Some(_), None) if spans.reference.len() == spans.distorted.len() => 1.0,
            (Some(side), None) if spans[side].len() == self.like_other[side] => LIKE_OTHER_HANDICAP,
            (_, None) => 4.0,
            (_, Some(_)) => 16.0,
        }
    }

    fn lines(&self, spans: &Spans) -> PerSide<&[f64]> {
        PerSide::from_fn(|side| &self.means[side][spans[side].clone()])
    }

    /// `guess` is what has been scored so far.
    pub fn judge(&self, guess: &Spans) -> Finding {
        let crops = self.crops();
        let whole = self.whole();
        // A blank picture hides the bars that later ones may have, but not that it is too bright for any.
        if crops.is_empty() && !(self.is_blank && self.is_plain) {
            return Finding::Settled(whole);
        }
        if self.is_blank {
            return Finding::Open;
        }
        // Of two bars, any part fits any other.
        let is_telling = |spans: &Spans| !self.lines(spans).into_iter().any(is_even);
        let rate = |spans: Spans| (self.misfit(&spans) * self.handicap(&spans), spans);
        let crops: Vec<_> = crops.into_iter().filter(is_telling).map(rate).collect();
        let best = crops.iter().min_by(|one, other| one.0.total_cmp(&other.0));
        let whole_misfit = self.misfit(&whole);
        let may_win = |(_, spans): &&(f64, Spans)| self.misfit(spans) < whole_misfit * CLEAR_MARGIN;
        let Some((rating, best)) = best.filter(may_win) else {
            let is_whole = self.presumes_whole || self.fits(&whole);
            return if is_whole {
                Finding::Settled(whole)
            } else {
                Finding::Open
            };
        };
        let least = self.misfit(best);
        let is_simple = self.handicap(best) <= LIKE_OTHER_HANDICAP;
        let margin = if is_simple {
            WIDE_MARGIN
        } else {
            OVERWHELMING_MARGIN
        };
        if self.presumes_whole && !(self.fits(best) && least * margin < whole_misfit) {
            return Finding::Settled(whole);
        }
        let mut rivals = crops.iter().filter(|(_, spans)| !is_variant(spans, best));
        let is_clear = least * CLEAR_MARGIN < whole_misfit
            && rivals.all(|(other, _)| rating * CLEAR_MARGIN < *other);
        if is_clear && self.fits(best) {
            Finding::Settled(best.clone())
        } else if is_simple && rating * WIDE_MARGIN < self.misfit(guess) {
            Finding::Likelier(best.clone())
        } else {
            Finding::Open
        }
    }

    fn misfit(&self, spans: &Spans) -> f64 {
        misfit(self.lines(spans))
    }

    /// The last line does not count: padding an odd side of 4:2:0 blacks it out.
    fn fits(&self, spans: &Spans) -> bool {
        let lines = self
            .lines(spans)
            .map(|lines| &lines[..(lines.len() - 1).max(1)]);
        misfit(lines) <= MAX_UNEXPLAINED * variance(lines.distorted)
    }
}

/// Whether two ways differ only in how they round the edges of a scaled picture, or in how much they trim.
fn is_variant(one: &Spans, other: &Spans) -> bool {
    let shift = |spans: &Spans| {
        let is_scaled = spans.reference.len() != spans.distorted.len();
        (!is_scaled).then_some(spans.reference.start as isize - spans.distorted.start as isize)
    };
    if let (Some(one), Some(other)) = (shift(one), shift(other)) {
        return one == other;
    }
    Side::BOTH.into_iter().all(|side| {
        one[side].start.abs_diff(other[side].start) <= EDGE_LINES
            && one[side].end.abs_diff(other[side].end) <= EDGE_LINES
    })
}

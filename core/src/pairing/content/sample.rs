//! Fitting a [`View`] to a few distorted frames, which are laid over the references at one delay.

use std::collections::VecDeque;
use std::ops::Range;

use super::table::Frame;
use super::view::View;
use crate::PerSide;
use crate::Side::{Distorted, Reference};
use crate::pairing::{Allowance, Cells, Signature, covered_cells};

/// A sample has at most this many frames, which span this many seconds. Only bars can be told from fewer.
const FRAMES: usize = 4;
pub const SPAN: f64 = 0.9;
/// A cell counts as wrong from about this many levels. A view that leaves more than this share wrong is no start.
const WRONG_LEVELS: f32 = 6.0;
const HOPELESS: f32 = 0.7;
/// The pictures may be this many cells out of line at the start.
const ROUGH_SLACK: f32 = 1.5;
/// The first and the last step of a refinement, in cells.
const STEPS: (f32, f32) = (0.2, 0.01);
/// A view must bring the pictures this many times nearer than they are as they come, and in the view that is in use.
const GAIN_OVER_AS_IS: f32 = 2.5;
const GAIN_OVER_CURRENT: f32 = 1.5;
/// A shift has rivals in those that suit the partners this many frames away. Each must be the same within
/// this many cells, or have this many times the misfit.
const RIVAL_FRAMES: isize = 2;
const SAME_SHIFT: f32 = 0.1;
const RIVAL_MARGIN: f32 = 1.3;

pub struct Sample<'a> {
    /// The newest comes first.
    rows: Vec<&'a Frame>,
    references: &'a VecDeque<Frame>,
    /// The references that the first row may show, while every row has a partner.
    columns: Range<usize>,
    /// The cells that no fit counts. A view could otherwise gain by pushing an overlay out of the picture.
    left_out: Cells,
}

#[derive(Clone, Copy)]
struct Fit {
    view: View,
    /// The partner of the first row.
    column: usize,
    misfit: f32,
}

/// A view in which a sample matches clearly better.
pub struct Proposal {
    pub view: View,
    /// The sample rules out the others.
    pub is_sure: bool,
}

fn best_of(fits: impl IntoIterator<Item = Fit>) -> Option<Fit> {
    fits.into_iter()
        .min_by(|one, other| one.misfit.total_cmp(&other.misfit))
}

impl<'a> Sample<'a> {
    /// Takes the newest distorted frames whose partners have come, at any of these `delays`.
    pub fn new(frames: &'a PerSide<VecDeque<Frame>>, delays: Range<f64>) -> Option<Self> {
        let references = &frames.reference;
        let latest = references.back()?.time + delays.start;
        let earliest = frames.distorted.front()?.time + SPAN / FRAMES as f64;
        let mut rows: Vec<&Frame> = Vec::new();
        for row in frames
            .distorted
            .iter()
            .rev()
            .filter(|row| row.time <= latest)
        {
            let is_due = |last: &&Frame| last.time - row.time >= SPAN / (FRAMES - 1) as f64;
            if rows.len() < FRAMES && row.time >= earliest && rows.last().is_none_or(is_due) {
                rows.push(row);
            }
        }
        let time = rows.first()?.time;
        let span = time - rows.last()?.time;
        let first = (time - delays.end).max(references.front()?.time + span);
        let column_at = |time: f64| references.partition_point(|of| of.time < time);
        Some(Self {
            rows,
            references,
            columns: column_at(first)..column_at(time - delays.start),
            left_out: Cells::NONE,
        })
    }

    /// The pictures that meet in a view, if the first row shows the reference in `column`: each row's, and its reference's.
    fn pairs(&self, view: View, column: usize) -> impl Iterator<Item = (Signature, Signature)> {
        let lenses = PerSide::from_fn(|side| view.lens(side));
        let references = self.references;
        let delay = self.rows[0].time - references[column].time;
        self.rows.iter().filter_map(move |row| {
            let partner =
                references.partition_point(|of| of.time + of.period / 2.0 < row.time - delay);
            let reference = references.get(partner)?.as_it_came()?;
            Some((
                lenses.distorted.show(row.as_it_came()?),
                lenses.reference.show(reference),
            ))
        })
    }

    fn fit(&self, view: View, column: usize) -> Fit {
        let left_out = view.margin() | self.left_out;
        let misfits = self
            .pairs(view, column)
            .map(|(ours, theirs)| ours.misfit_without(&theirs, WRONG_LEVELS, &left_out));
        Fit {
            view,
            column,
            misfit: mean(misfits),
        }
    }

    /// The best partner in a view, by the first row alone.
    fn start(&self, view: View) -> Option<Fit> {
        let ours = view.lens(Distorted).show(self.rows[0].as_it_came()?);
        let lens = view.lens(Reference);
        let left_out = view.margin();
        let fits = self.columns.clone().filter_map(|column| {
            let theirs = lens.show(self.references[column].as_it_came()?);
            Some(Fit {
                view,
                column,
                misfit: ours.misfit_without(&theirs, WRONG_LEVELS, &left_out),
            })
        });
        Some(self.fit(view, best_of(fits)?.column))
    }

    /// Moves the view, by ever smaller steps, for as long as that helps.
    fn refine(&self, view: View, column: usize, mut step: f32) -> Fit {
        let mut best = self.fit(view, column);
        while step >= STEPS.1 {
            let mut tried = best
                .view
                .neighbours(step)
                .map(|view| self.fit(view, column));
            match tried.find(|fit| fit.misfit < best.misfit) {
                Some(fit) => best = fit,
                None => step /= 2.0,
            }
        }
        best
    }

    fn column_after(&self, column: usize, frames: isize) -> Option<usize> {
        column
            .checked_add_signed(frames)
            .filter(|column| self.columns.contains(column))
    }

    /// In a pan a shift looks much like a delay, so each partner gets the view that suits it. The true one may lie
    /// beyond either end, and then there is no answer.
    fn refine_with_partner(&self, start: Fit) -> Option<Fit> {
        let mut best = self.refine(start.view, start.column, STEPS.0);
        for way in [-1, 1] {
            loop {
                let next = self.refine(
                    best.view,
                    self.column_after(best.column, way)?,
                    STEPS.0 / 4.0,
                );
                if next.misfit >= best.misfit {
                    break;
                }
                best = next;
            }
        }
        Some(best)
    }

    /// A view that is clearly better than the `current` one.
    pub fn better_view(mut self, current: View) -> Option<Proposal> {
        let as_is = self.start(View::AS_IS)?;
        let in_use = if current == View::AS_IS {
            as_is
        } else {
            self.start(current)?
        };
        let pictures = [
            (Distorted, self.rows[0]),
            (Reference, &self.references[as_is.column]),
        ];
        let guesses = pictures.into_iter().flat_map(|(side, frame)| {
            [0, 1].map(|axis| View::of_bars(side, frame.as_it_came()?, axis))
        });
        let starts = guesses.flatten().filter_map(|view| self.start(view));
        let start =
            best_of(starts.chain([as_is, in_use])).filter(|start| start.misfit <= HOPELESS)?;
        self.left_out = self.covered(
            start,
            Allowance {
                slack: ROUGH_SLACK,
                ..start.view.allowance()
            },
        );
        let best = self.refine_with_partner(start)?;

        // The first row alone may have given these a poor partner.
        let [as_is, in_use] = [as_is, in_use].map(|fit| {
            let [own, other] = [fit.column, best.column].map(|column| self.fit(fit.view, column));
            if own.misfit < other.misfit {
                own
            } else {
                other
            }
        });
        let left_out = self.covered(best, best.view.allowance()) | best.view.margin();
        let distance =
            |fit: Fit| {
                let pairs = self.pairs(fit.view, fit.column);
                mean(pairs.map(|(ours, theirs)| {
                    ours.without(&left_out).distance(&theirs.without(&left_out))
                }))
            };
        let is_needed = best.view.distance(View::AS_IS) > SAME_SHIFT
            && GAIN_OVER_AS_IS * distance(best) < distance(as_is);
        let found = if is_needed { best } else { as_is };
        let is_better = GAIN_OVER_CURRENT * distance(found) < distance(in_use);
        let is_shift = found.view.shift != View::AS_IS.shift;
        is_better.then(|| Proposal {
            view: found.view,
            is_sure: !is_shift || self.is_pinned(found),
        })
    }

    /// Whether the pictures rule out any other shift. In a steady pan, another does as well with another partner.
    fn is_pinned(&self, best: Fit) -> bool {
        let is_ruled_out = |column: usize| {
            let rival = self.refine(best.view, column, STEPS.0);
            rival.view.distance(best.view) <= SAME_SHIFT
                || rival.misfit > RIVAL_MARGIN * best.misfit
        };
        let rivals =
            [-RIVAL_FRAMES, RIVAL_FRAMES].map(|frames| self.column_after(best.column, frames));
        self.rows.len() + 1 >= FRAMES
            && rivals
                .into_iter()
                .all(|column| column.is_some_and(is_ruled_out))
    }

    /// The cells in which any of a fit's pairs has an overlay, and those that it has been blurred into.
    fn covered(&self, Fit { view, column, .. }: Fit, allowance: Allowance) -> Cells {
        let each = self
            .pairs(view, column)
            .map(|(ours, theirs)| covered_cells(&ours, &theirs, &view.margin(), allowance));
        each.fold(Cells::NONE, |all, more| all | more).grown()
    }
}

/// The mean of none is infinite, so that it loses to any other.
fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (total, count) = values.fold((0.0, 0.0), |(total, count), value| {
        (total + value, count + 1.0)
    });
    if count > 0.0 {
        total / count
    } else {
        f32::INFINITY
    }
}

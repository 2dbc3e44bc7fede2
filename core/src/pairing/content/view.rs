//! Looking at two streams' fingerprints in one framing, where one has bars or is shifted.

use std::sync::Arc;

use crate::Side;
use crate::format::Fingerprint;
use crate::pairing::{Allowance, Cells, NOISE_LEVELS, Signature};

const COLUMNS: usize = Fingerprint::COLUMNS;
const ROWS: usize = Fingerprint::ROWS;
const GRID: [usize; 2] = [COLUMNS, ROWS];
/// The deviation of the blur in the common framing, the greatest shift, and how far two pictures may be out of line
/// as they come and in another view. All are in cells.
const BLUR: f32 = 1.0;
const MAX_SHIFT: f32 = 1.5;
const SLACK: (f32, f32) = (0.1, 0.3);
/// Bars are darker than this level, and leave at least this share of the picture.
const BAR_LEVEL: f32 = 24.0;
const MIN_SCALE: f32 = 0.5;

/// Where the other side's picture lies in that of one `side`. Each member has a value for across, and one for down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub side: Side,
    /// The share that it takes up. The rest is bars.
    pub scale: [f32; 2],
    /// How far its middle is from that of the picture, in cells.
    pub shift: [f32; 2],
}

type Taps = [(usize, f32); 5];

/// What brings one side's pictures to the common framing.
pub struct Lens {
    columns: [Taps; COLUMNS],
    rows: [Taps; ROWS],
}

impl Lens {
    pub fn show(&self, picture: &Signature) -> Signature {
        let levels = picture.levels();
        let mut shown = [0.0; Fingerprint::CELLS];
        for (target, taps) in shown.chunks_exact_mut(COLUMNS).zip(&self.rows) {
            let mut row = [0.0; COLUMNS];
            for &(source, weight) in taps {
                for (total, level) in row.iter_mut().zip(&levels[source * COLUMNS..]) {
                    *total += weight * level;
                }
            }
            for (target, taps) in target.iter_mut().zip(&self.columns) {
                *target = taps
                    .iter()
                    .map(|&(source, weight)| weight * row[source])
                    .sum();
            }
        }
        picture.with_levels(&shown)
    }
}

impl View {
    pub const AS_IS: Self = Self {
        side: Side::Distorted,
        scale: [1.0; 2],
        shift: [0.0; 2],
    };

    /// A guess for a side whose first or last line along an axis is dark.
    pub fn of_bars(side: Side, picture: &Signature, axis: usize) -> Option<Self> {
        let levels = picture.levels();
        let median = |line: usize| {
            let cell = |along| {
                if axis == 0 {
                    along * COLUMNS + line
                } else {
                    line * COLUMNS + along
                }
            };
            let mut line = Vec::from_iter((0..GRID[1 - axis]).map(|along| levels[cell(along)]));
            line.sort_by(f32::total_cmp);
            line[line.len() / 2]
        };
        // A ticker may lie in one of the two bars.
        let level = |line: usize| median(line).min(median(GRID[axis] - 1 - line));
        let most = ((1.0 - MIN_SCALE) * GRID[axis] as f32 / 2.0) as usize;
        let dark = (0..=most)
            .find(|&line| level(line) > BAR_LEVEL)
            .filter(|&dark| dark > 0)?;
        // The next line is partly bar, and would otherwise be about as bright as the one after it.
        let lit = (level(dark) - level(0)) / (level(dark + 1) - level(0)).max(1.0);
        let bar = dark as f32 + (1.0 - lit).clamp(0.0, 1.0);
        let mut view = Self {
            side,
            ..Self::AS_IS
        };
        view.scale[axis] = 1.0 - 2.0 * bar / GRID[axis] as f32;
        Some(view)
    }

    /// The views that are `step` cells away. Bars lie evenly on both sides, so they only grow or shrink.
    pub fn neighbours(self, step: f32) -> impl Iterator<Item = Self> {
        let moves = [0, 1]
            .into_iter()
            .flat_map(move |axis| [(axis, -step), (axis, step)]);
        moves.filter_map(move |(axis, step)| {
            let mut moved = self;
            if self.has_bars() {
                moved.scale[axis] += 2.0 * step / GRID[axis] as f32;
                (self.scale[axis] < 1.0 && (MIN_SCALE..1.0).contains(&moved.scale[axis]))
                    .then_some(moved)
            } else {
                moved.shift[axis] += step;
                (moved.shift[axis].abs() <= MAX_SHIFT).then_some(moved)
            }
        })
    }

    pub fn has_bars(self) -> bool {
        self.scale != Self::AS_IS.scale
    }

    pub fn allowance(self) -> Allowance {
        Allowance {
            levels: NOISE_LEVELS,
            slack: if self == Self::AS_IS {
                SLACK.0
            } else {
                SLACK.1
            },
        }
    }

    /// The most by which two views disagree about a place in the picture, in cells.
    pub fn distance(self, other: Self) -> f32 {
        if self.side != other.side {
            return f32::INFINITY;
        }
        let along = |axis: usize| {
            (self.shift[axis] - other.shift[axis]).abs()
                + (self.scale[axis] - other.scale[axis]).abs() * GRID[axis] as f32 / 2.0
        };
        along(0).max(along(1))
    }

    /// A side's picture in the common framing.
    pub fn show(self, side: Side, picture: &Arc<Signature>) -> Arc<Signature> {
        if self == Self::AS_IS {
            return picture.clone();
        }
        Arc::new(self.lens(side).show(picture))
    }

    /// Both sides are blurred alike, which hides the detail that a grid this coarse cannot move.
    pub fn lens(self, side: Side) -> Lens {
        let view = if side == self.side { self } else { Self::AS_IS };
        Lens {
            columns: std::array::from_fn(|column| view.taps(0, column)),
            rows: std::array::from_fn(|row| view.taps(1, row)),
        }
    }

    /// The cells that one of the common framing is made from, with their weights.
    fn taps(self, axis: usize, cell: usize) -> Taps {
        let scale = self.scale[axis];
        let last = GRID[axis] as f32 - 1.0;
        let centre = last / 2.0 + (cell as f32 - last / 2.0) * scale + self.shift[axis];
        // A cell's mean is a blur of its own, and the cells that are stretched have had more of it.
        let variance = (BLUR * scale).powi(2) + (scale * scale - 1.0) / 12.0;
        let taps = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|step| {
            let source = centre.round() + step;
            (
                source.clamp(0.0, last) as usize,
                (-(source - centre).powi(2) / (2.0 * variance)).exp(),
            )
        });
        let total: f32 = taps.iter().map(|(_, weight)| weight).sum();
        taps.map(|(source, weight)| (source, weight / total))
    }

    /// The cells at the edges, into which bars or the picture's end have bled.
    pub fn margin(self) -> Cells {
        let is_outer = |axis: usize, cell: usize| {
            let width = if self.scale[axis] < 1.0 { 2 } else { 1 };
            cell < width || cell >= GRID[axis] - width
        };
        Cells::from_fn(|column, row| is_outer(0, column) || is_outer(1, row))
    }
}

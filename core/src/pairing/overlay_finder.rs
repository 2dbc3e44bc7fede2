//! `ignore=auto`: the rectangles in which pair after pair has an overlay on one side alone.

use std::sync::Arc;

use super::content::View;
use super::{Allowance, Cells, Signature, covered_cells};
use crate::PerSide;
use crate::format::{Crop, Fingerprint, Mask};
use crate::ignoring::MAX_REGIONS;

/// An overlay moves a cell by more levels than this. Less may be damage, which must not be hidden.
const MIN_LEVELS: f32 = 10.0;
/// Each pair in which a cell is covered adds one to its count, up to the greatest, and each other takes a share off.
/// The cell is ignored from this count on, or from the start if every pair has covered it, and until the count is 0.
const COUNT_TO_IGNORE: f32 = 12.0;
const MAX_COUNT: f32 = 24.0;
const DECAY: f32 = 0.25;
/// Two rectangles become one if that covers at most this many times their cells.
const CHEAP_MERGE: f32 = 1.35;
/// The rectangles stay until they miss a cell, or those that are needed cover less than this share of their cells.
const WORTH_SHRINKING: f32 = 0.75;
/// Overlays are in units of half a cell. They reach that far beyond their cells, for edges too thin to show.
const GRID: [u32; 2] = [
    2 * Fingerprint::COLUMNS as u32,
    2 * Fingerprint::ROWS as u32,
];

/// Rectangles, whatever the picture's size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Overlays(Mask);

impl Overlays {
    pub fn mask(&self, size: [u32; 2]) -> Mask {
        self.0.scaled(GRID, size)
    }
}

pub struct OverlayFinder {
    counts: [f32; Fingerprint::CELLS],
    pairs: u64,
    ignored: Cells,
    /// In cells.
    rectangles: Mask,
}

impl OverlayFinder {
    pub fn new() -> Self {
        Self {
            counts: [0.0; Fingerprint::CELLS],
            pairs: 0,
            ignored: Cells::NONE,
            rectangles: Mask::NONE,
        }
    }

    /// Takes each pair in turn, and gives the overlays from this pair on, if they change.
    pub fn examine(&mut self, pictures: PerSide<&Arc<Signature>>, view: View) -> Option<Overlays> {
        let pictures = PerSide::from_fn(|side| view.show(side, pictures[side]));
        let allowance = Allowance {
            levels: MIN_LEVELS,
            ..view.allowance()
        };
        let covered = covered_cells(
            &pictures.distorted,
            &pictures.reference,
            &Cells::NONE,
            allowance,
        );
        let rest = pictures.distorted.without(&covered);
        // Pictures that do not match, as in a freeze, say nothing of overlays.
        if rest.distance(&pictures.reference.without(&covered)) > rest.tolerance() {
            return None;
        }
        self.pairs += 1;
        let needed = COUNT_TO_IGNORE.min(self.pairs as f32);
        let before = self.ignored;
        for (cell, count) in self.counts.iter_mut().enumerate() {
            let step = if covered.0[cell] { 1.0 } else { -DECAY };
            *count = (*count + step).clamp(0.0, MAX_COUNT);
            self.ignored.0[cell] = *count >= needed || self.ignored.0[cell] && *count > 0.0;
        }
        if self.ignored == before {
            return None;
        }
        let rectangles = rectangles_over(&self.ignored);
        let [old, new] =
            [&self.rectangles, &rectangles].map(|of| Cells::under(of, GRID.map(|side| side / 2)));
        if old | self.ignored == old && new.count() as f32 >= WORTH_SHRINKING * old.count() as f32 {
            return None;
        }
        self.rectangles = rectangles;
        Some(Overlays(
            rectangles.rectangles().iter().map(with_margin).collect(),
        ))
    }
}

fn with_margin(cells: &Crop) -> Crop {
    let along = |axis: usize, start: u32, length: u32| {
        let first = (2 * start).saturating_sub(1);
        (first, (2 * (start + length) + 1).min(GRID[axis]) - first)
    };
    let (x, width) = along(0, cells.x, cells.width);
    let (y, height) = along(1, cells.y, cells.height);
    Crop {
        x,
        y,
        width,
        height,
    }
}

fn around(one: Crop, other: Crop) -> Crop {
    let x = one.x.min(other.x);
    let y = one.y.min(other.y);
    Crop {
        x,
        y,
        width: (one.x + one.width).max(other.x + other.width) - x,
        height: (one.y + one.height).max(other.y + other.height) - y,
    }
}

/// Starts from each row's runs of cells, and merges the two that waste least for as long as that is cheap or needed.
fn rectangles_over(cells: &Cells) -> Mask {
    let mut rectangles = Vec::new();
    for (y, row) in (0..).zip(cells.0.chunks(Fingerprint::COLUMNS)) {
        let mut x = 0;
        for run in row.chunk_by(PartialEq::eq) {
            let width = run.len() as u32;
            rectangles.extend(run[0].then_some(Crop {
                x,
                y,
                width,
                height: 1,
            }));
            x += width;
        }
    }
    let area = |of: Crop| (of.width * of.height) as f32;
    loop {
        let couples =
            (0..rectangles.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        let waste = |&(earlier, later): &(usize, usize)| {
            let [one, other] = [rectangles[earlier], rectangles[later]];
            area(around(one, other)) / (area(one) + area(other))
        };
        match couples.min_by(|one, other| waste(one).total_cmp(&waste(other))) {
            Some(couple @ (earlier, later))
                if waste(&couple) <= CHEAP_MERGE || rectangles.len() > MAX_REGIONS =>
            {
                let merged = rectangles.remove(later);
                rectangles[earlier] = around(rectangles[earlier], merged);
            }
            _ => return rectangles.into_iter().collect(),
        }
    }
}

//! How the restored and the added detail hide each other.

use vmafcompare_core::metrics::float_adm::{BANDS, MASK_SHARES, Settings};

use super::{BandRows, band_rows};
use crate::scratch::Scratch;

/// The last three rows of the restored or the added detail. Each has a margin of one position at both ends.
pub(super) struct Part<'a> {
    weights: [f32; BANDS],
    neighbour_share: f64,
    centre_share: f64,
    /// The weighted magnitudes of the middle row and the last.
    weighted: [BandRows<'a>; 2],
    /// What each position adds to its neighbours' thresholds.
    masks: [BandRows<'a>; 3],
    thresholds: &'a mut [f32],
}

impl<'a> Part<'a> {
    pub fn new(settings: &Settings, length: usize, scratch: &'a Scratch) -> Self {
        let [neighbour_share, centre_share] = if settings.masked {
            MASK_SHARES
        } else {
            [0.0; 2]
        };
        Self {
            weights: settings.weights,
            neighbour_share,
            centre_share,
            weighted: std::array::from_fn(|_| band_rows(scratch, length)),
            masks: std::array::from_fn(|_| band_rows(scratch, length)),
            thresholds: scratch.zeroed(length - 2),
        }
    }

    pub fn push(&mut self, details: &BandRows) {
        self.weighted.rotate_left(1);
        self.masks.rotate_left(1);
        let share = self.neighbour_share;
        for (band, details) in details.iter().enumerate() {
            let weighted = &mut *self.weighted[1][band];
            weigh(details, self.weights[band], weighted);
            for (mask, &weighted) in self.masks[2][band].iter_mut().zip(&*weighted) {
                *mask = (share * f64::from(weighted)) as f32;
            }
        }
    }

    /// What still shows of each band's middle row beside the `other` part.
    pub fn unmasked(&self, other: &mut Self, visible: &mut [&mut [f32]]) {
        let thresholds = other.find_thresholds();
        for (visible, weighted) in visible.iter_mut().zip(&self.weighted[0]) {
            let excesses = weighted[1..].iter().zip(thresholds);
            for (visible, (weighted, threshold)) in visible.iter_mut().zip(excesses) {
                *visible = (weighted - threshold).max(0.0);
            }
        }
    }

    fn find_thresholds(&mut self) -> &[f32] {
        let thresholds = &mut *self.thresholds;
        let length = thresholds.len();
        let share = self.centre_share;
        thresholds.fill(0.0);
        for band in 0..BANDS {
            let masks =
                |row: usize| [0, 1, 2].map(|start| &self.masks[row][band][start..][..length]);
            let [above, beside, below] = [masks(0), masks(1), masks(2)];
            let centres = &self.weighted[0][band][1..][..length];
            for x in 0..length {
                let before = above[0][x] + above[1][x] + above[2][x] + beside[0][x];
                let with_centre = (f64::from(before) + share * f64::from(centres[x])) as f32;
                thresholds[x] +=
                    with_centre + beside[2][x] + below[0][x] + below[1][x] + below[2][x];
            }
        }
        thresholds
    }
}

pub(super) fn weigh(details: &[f32], weight: f32, weighted: &mut [f32]) {
    for (weighted, detail) in weighted.iter_mut().zip(details) {
        *weighted = weight * detail.abs();
    }
}

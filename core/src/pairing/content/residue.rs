//! What a [`View`](super::view::View) leaves of the difference between two pictures that match.
//!
//! A grid this coarse cannot be moved exactly. The error stays for as long as the scene does, and would drown a small motion.

use crate::format::Fingerprint;
use crate::pairing::{Cells, Signature};

pub struct Residue([f32; Fingerprint::CELLS]);

impl Residue {
    pub const NONE: Self = Self([0.0; Fingerprint::CELLS]);
    /// It is the mean of at least this many pairs when a view is new, and then of about the last this many.
    pub const MIN_PAIRS: usize = 4;
    pub const RECENT_PAIRS: usize = 32;

    pub fn taken_from(&self, picture: &Signature) -> Signature {
        let levels = picture.levels();
        picture.with_levels(&std::array::from_fn(|cell| levels[cell] - self.0[cell]))
    }

    /// Adds what remains between a picture that it has been taken from and its reference, as one of this many `pairs`.
    pub fn add(
        &mut self,
        picture: &Signature,
        reference: &Signature,
        left_out: &Cells,
        pairs: usize,
    ) {
        let [ours, theirs] = [picture, reference].map(Signature::levels);
        for cell in (0..Fingerprint::CELLS).filter(|&cell| !left_out.0[cell]) {
            self.0[cell] += (ours[cell] - theirs[cell]) / pairs as f32;
        }
    }
}

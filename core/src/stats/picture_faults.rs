//! Whether a picture is frozen or black: by itself, or while its reference is not.

use std::sync::Arc;

use crate::PerSide;
use crate::pairing::{Cells, Signature};

/// These are luma in 8-bit levels. Between the two, a dark scene is neither black nor clearly not.
const BLACK_LEVEL: f32 = 26.0;
const LIT_LEVEL: f32 = 36.0;
/// A logo may stay on a black picture.
const LOGO_SHARE: f32 = 0.02;
/// A picture that has changed this much has surely moved. Grain and an encoder's noise stay below it.
const CLEAR_MOTION: f32 = 1.0;
/// The distorted picture has moved if it changed by this share of the reference's change, within these bounds.
/// An encoder refines a frozen picture by less than the upper one.
const MOVED_SHARE: f32 = 0.05;
const MOVED_BOUNDS: (f32, f32) = (0.1, 4.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PictureFaults {
    pub frozen: bool,
    pub black: bool,
}

#[derive(Default)]
pub struct PictureWatch {
    /// The reference and the distorted picture when the latter last moved.
    last_move: Option<PerSide<Arc<Signature>>>,
    frozen: bool,
}

impl PictureWatch {
    /// Takes each distorted picture in turn, with the reference that it should show.
    pub fn examine(
        &mut self,
        reference: &Arc<Signature>,
        distorted: &Arc<Signature>,
        ignored: &Cells,
    ) -> PictureFaults {
        let is_dark = is_dark(&distorted.without(ignored));
        let changes = self.last_move.as_ref().map(|then| {
            (
                change(reference, &then.reference, ignored),
                change(distorted, &then.distorted, ignored),
            )
        });
        match changes {
            Some((due, seen))
                if seen < (MOVED_SHARE * due).clamp(MOVED_BOUNDS.0, MOVED_BOUNDS.1) =>
            {
                self.frozen |= due > CLEAR_MOTION;
            }
            _ => {
                self.last_move = Some(PerSide {
                    reference: reference.clone(),
                    distorted: distorted.clone(),
                });
                self.frozen = false;
            }
        }
        PictureFaults {
            frozen: self.frozen && !is_dark,
            black: is_dark && reference.without(ignored).share_above(LIT_LEVEL) > 2.0 * LOGO_SHARE,
        }
    }
}

/// Watches one input, with nothing to compare it with.
#[derive(Default)]
pub struct InputWatch {
    /// The picture when it last moved, so that a slow change adds up.
    last_move: Option<Arc<Signature>>,
}

impl InputWatch {
    /// Takes each picture in turn. A black one does not count as frozen too.
    pub fn examine(&mut self, picture: &Arc<Signature>, ignored: &Cells) -> PictureFaults {
        let is_still = self
            .last_move
            .as_ref()
            .is_some_and(|then| change(picture, then, ignored) <= CLEAR_MOTION);
        if !is_still {
            self.last_move = Some(picture.clone());
        }
        let black = is_dark(&picture.without(ignored));
        PictureFaults {
            frozen: is_still && !black,
            black,
        }
    }
}

fn change(now: &Signature, then: &Signature, ignored: &Cells) -> f32 {
    now.without(ignored).change(&then.without(ignored))
}

fn is_dark(picture: &Signature) -> bool {
    picture.share_above(BLACK_LEVEL) <= LOGO_SHARE
}

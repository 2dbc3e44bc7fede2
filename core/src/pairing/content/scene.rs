//! What the reference's latest pictures say of its scene: whether it is still, fades or dissolves.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::pairing::Signature;

/// Motion adds up over frames and grain does not. A scene is still while the change over several frames is hardly more
/// than over one, and the picture stays near where it began.
pub const STILL_FRAMES: usize = 4;
const STILL_GROWTH: f32 = 1.5;
pub const STILL_CHANGE: f32 = 0.5;
/// In a fade or a dissolve, each picture lies halfway between those this many frames before and after it.
pub const BLEND_FRAMES: usize = 4;
/// It may miss that by a share of their difference, and by what rounding to 8 bits does.
const BLEND_SHARE: f32 = 0.01;
const BLEND_ROUNDING: f32 = 0.06;

/// What the latest frames have in common. That shows only after some of them.
#[derive(Clone, Copy, Default)]
pub struct Scene {
    /// The last [`STILL_FRAMES`] steps show the same picture.
    pub is_still: bool,
    /// The last [`BLEND_FRAMES`] steps, and as many before them, fade or dissolve.
    pub is_blend: bool,
    /// A still scene has just ended, and it is too soon to tell how.
    pub follows_still: bool,
}

#[derive(Default)]
pub struct SceneWatch {
    /// The newest comes first.
    recent: VecDeque<Arc<Signature>>,
    /// The picture that the current still scene began with.
    still_since: Option<Arc<Signature>>,
    /// How many frames are left that count as following a still scene.
    after_still: usize,
}

impl SceneWatch {
    pub fn examine(&mut self, picture: &Arc<Signature>) -> Scene {
        let before = |frames: usize| self.recent.get(frames - 1);
        let change_since = |frames: usize| Some(picture.change(before(frames)?));
        let is_grain = change_since(STILL_FRAMES)
            .zip(change_since(1))
            .is_some_and(|(long, short)| long <= STILL_GROWTH * short);
        let is_blend = before(2 * BLEND_FRAMES)
            .zip(before(BLEND_FRAMES))
            .is_some_and(|(first, middle)| {
                // The two halves' changes differ by twice what the middle misses.
                let miss = Signature::drift([first, middle], [middle, picture]) / 4.0;
                miss <= BLEND_SHARE * picture.change(first) + BLEND_ROUNDING
            });
        let oldest = before(STILL_FRAMES).or(self.recent.back()).cloned();
        let first = self.still_since.take().or(oldest);
        self.still_since = first.filter(|first| is_grain && picture.change(first) <= STILL_CHANGE);
        self.recent.push_front(picture.clone());
        self.recent.truncate(2 * BLEND_FRAMES);
        let is_still = self.still_since.is_some();
        self.after_still = if is_still {
            2 * BLEND_FRAMES + 1
        } else {
            self.after_still.saturating_sub(1)
        };
        Scene {
            is_still,
            is_blend: is_blend && !is_still,
            follows_still: !is_still && self.after_still > 0,
        }
    }
}

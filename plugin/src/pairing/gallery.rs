//! Makes likenesses in the memory of earlier ones, since allocating one takes longer than computing it.

use std::collections::VecDeque;
use std::sync::Arc;

use vk_shaders::frame::Fingerprint;

use super::Likeness;

/// More than are in use at once, unless frames wait long for a partner.
const MOST_WATCHED: usize = 128;

#[derive(Default)]
pub struct Gallery {
    /// The oldest first.
    made: VecDeque<Arc<Likeness>>,
}

impl Gallery {
    pub fn likeness_of(&mut self, fingerprint: &Fingerprint) -> Arc<Likeness> {
        let redrawn = self
            .made
            .front_mut()
            .and_then(Arc::get_mut)
            .map(|unused| unused.redraw(fingerprint))
            .is_some();
        let oldest = (redrawn || self.made.len() == MOST_WATCHED)
            .then(|| self.made.pop_front())
            .flatten();
        let likeness = oldest
            .filter(|_| redrawn)
            .unwrap_or_else(|| Arc::new(fingerprint.into()));
        self.made.push_back(likeness.clone());
        likeness
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_likeness_that_nobody_holds_is_redrawn() {
        let fingerprint =
            |seed: usize| Fingerprint(std::array::from_fn(|cell| (cell * seed) as u16));
        let mut gallery = Gallery::default();
        let held = gallery.likeness_of(&fingerprint(1));
        for seed in 2..3 * MOST_WATCHED {
            let (made, fresh) = (
                gallery.likeness_of(&fingerprint(seed)),
                Likeness::from(&fingerprint(seed)),
            );
            assert_eq!(
                (made.identity, made.distance(&held)),
                (fresh.identity, fresh.distance(&held))
            );
        }
        assert_eq!(held.change(&Likeness::from(&fingerprint(1))), 0.0);
        assert_eq!(gallery.made.len(), MOST_WATCHED);
    }
}

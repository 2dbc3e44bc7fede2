//! Makes signatures in the memory of earlier ones, since allocating one takes longer than computing it.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::format::Fingerprint;

use super::Signature;

/// This is more signatures than are in use at once, unless frames wait long for a partner.
const MAX_WATCHED: usize = 128;

#[derive(Default)]
pub struct SignaturePool {
    /// The signatures that were handed out, oldest first.
    made: VecDeque<Arc<Signature>>,
}

impl SignaturePool {
    pub fn signature_of(&mut self, fingerprint: &Fingerprint) -> Arc<Signature> {
        let signature = self
            .reuse_oldest(fingerprint)
            .unwrap_or_else(|| Arc::new(fingerprint.into()));
        if self.made.len() == MAX_WATCHED {
            self.made.pop_front();
        }
        self.made.push_back(signature.clone());
        signature
    }

    /// Returns `None` if somebody still holds the oldest signature.
    fn reuse_oldest(&mut self, fingerprint: &Fingerprint) -> Option<Arc<Signature>> {
        Arc::get_mut(self.made.front_mut()?)?.update(fingerprint);
        self.made.pop_front()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_signature_that_nobody_holds_is_reused() {
        let fingerprint =
            |seed: usize| Fingerprint(std::array::from_fn(|cell| (cell * seed) as u16));
        let mut signature_pool = SignaturePool::default();
        let held = signature_pool.signature_of(&fingerprint(1));
        for seed in 2..3 * MAX_WATCHED {
            let made = signature_pool.signature_of(&fingerprint(seed));
            let fresh = Signature::from(&fingerprint(seed));
            assert_eq!(
                (made.identity, made.distance(&held)),
                (fresh.identity, fresh.distance(&held))
            );
        }
        assert_eq!(held.change(&Signature::from(&fingerprint(1))), 0.0);
        assert_eq!(signature_pool.made.len(), MAX_WATCHED);
    }
}

//! Makes signatures in the memory of earlier ones, since allocating one takes longer than computing it.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::format::Fingerprint;

use super::Signature;

/// More than are in use at once, unless frames wait long for a partner.
const MAX_WATCHED: usize = 128;

#[derive(Default)]
pub struct SignaturePool {
    /// The oldest first.
    made: VecDeque<Arc<Signature>>,
}

impl SignaturePool {
    pub fn signature_of(&mut self, fingerprint: &Fingerprint) -> Arc<Signature> {
        let reused = self
            .made
            .front_mut()
            .and_then(Arc::get_mut)
            .map(|unused| unused.update(fingerprint))
            .is_some();
        let oldest = (reused || self.made.len() == MAX_WATCHED)
            .then(|| self.made.pop_front())
            .flatten();
        let signature = oldest
            .filter(|_| reused)
            .unwrap_or_else(|| Arc::new(fingerprint.into()));
        self.made.push_back(signature.clone());
        signature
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
            let (made, fresh) = (
                signature_pool.signature_of(&fingerprint(seed)),
                Signature::from(&fingerprint(seed)),
            );
            assert_eq!(
                (made.identity, made.distance(&held)),
                (fresh.identity, fresh.distance(&held))
            );
        }
        assert_eq!(held.change(&Signature::from(&fingerprint(1))), 0.0);
        assert_eq!(signature_pool.made.len(), MAX_WATCHED);
    }
}

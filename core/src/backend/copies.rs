//! A stored frame's converted copies.

use smallvec::SmallVec;

use crate::format::Conversion;

/// One for each [`Reading`](super::Reading).
const MAX_COPIES: usize = 2;

/// The latest copies that were made of one frame.
pub struct Copies<T>(SmallVec<[(Conversion, T); 1]>);

impl<T> Default for Copies<T> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<T: Clone> Copies<T> {
    pub fn get_or_make<E>(
        &mut self,
        conversion: Conversion,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some((_, copy)) = self.0.iter().find(|(known, _)| *known == conversion) {
            return Ok(copy.clone());
        }
        if self.0.len() == MAX_COPIES {
            self.0.remove(0);
        }
        let copy = make()?;
        self.0.push((conversion, copy.clone()));
        Ok(copy)
    }
}

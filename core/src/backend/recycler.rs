//! A free list, so that steady state creates no Vulkan object and allocates no frame.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use parking_lot::Mutex;

pub struct Recycler<T> {
    idle: Arc<Mutex<Vec<T>>>,
}

/// An item on loan, which returns to its [`Recycler`] when dropped.
pub struct Lease<T> {
    item: Option<T>,
    idle: Arc<Mutex<Vec<T>>>,
}

impl<T> Default for Recycler<T> {
    fn default() -> Self {
        Self {
            idle: Arc::default(),
        }
    }
}

impl<T> Recycler<T> {
    /// Lends the most recently returned item. One that does not fit is discarded for a new one.
    pub fn lease<E>(
        &self,
        fits: impl Fn(&T) -> bool,
        create: impl FnOnce() -> Result<T, E>,
    ) -> Result<Lease<T>, E> {
        let recycled = self.idle.lock().pop();
        let item = recycled.filter(fits).map_or_else(create, Ok)?;
        Ok(Lease {
            item: Some(item),
            idle: self.idle.clone(),
        })
    }
}

impl<T> Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.item.as_ref().expect("only drop takes the item")
    }
}

impl<T> DerefMut for Lease<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.item.as_mut().expect("only drop takes the item")
    }
}

impl<T> Drop for Lease<T> {
    fn drop(&mut self) {
        self.idle.lock().extend(self.item.take());
    }
}

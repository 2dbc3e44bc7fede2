//! Handles to what a back end holds. Only the back end that made one can look inside it.

use std::any::Any;
use std::sync::Arc;

use crate::format::FrameFormat;

/// Counts the [`Ticket`]s that are alive, on whichever thread they are dropped.
#[derive(Default)]
pub struct Counter(Arc<()>);

pub struct Ticket {
    _counted: Arc<()>,
}

impl Counter {
    pub fn ticket(&self) -> Ticket {
        Ticket {
            _counted: self.0.clone(),
        }
    }

    pub fn count(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}

/// A back end's memory for one frame. Dropping it gives the memory back to its store.
pub type Storage = Box<dyn Any + Send + Sync>;

/// A place in a back end's store, in the one layout that metrics read. It is freed with the last clone.
#[derive(Clone)]
pub struct StoredFrame(Arc<Slot>);

struct Slot {
    format: FrameFormat,
    storage: Storage,
    // Declared last, so that the memory is back in the store before the count says so.
    _ticket: Ticket,
}

impl StoredFrame {
    pub fn new(format: FrameFormat, storage: Storage, ticket: Ticket) -> Self {
        Self(Arc::new(Slot {
            format,
            storage,
            _ticket: ticket,
        }))
    }

    pub fn format(&self) -> FrameFormat {
        self.0.format
    }

    /// Nothing if another kind of back end made it.
    pub fn storage<T: Any>(&self) -> Option<&T> {
        self.0.storage.downcast_ref()
    }
}

/// A picture that a back end can read, on its way to the store. Dropping it may wait for a copy.
pub struct Source {
    pixels: Box<dyn Any + Send>,
    is_staged: bool,
    // Declared last, so that the staging buffer is free before the count says so.
    ticket: Option<Ticket>,
}

impl Source {
    /// `is_staged` says that it takes a staging buffer of the back end's besides its place in the store.
    pub fn new(pixels: impl Any + Send, is_staged: bool) -> Self {
        Self {
            pixels: Box::new(pixels),
            is_staged,
            ticket: None,
        }
    }

    pub fn is_staged(&self) -> bool {
        self.is_staged
    }

    /// Has `counter` count its staging buffer, if it has one.
    pub fn count_staging(&mut self, counter: &Counter) {
        self.ticket = self.is_staged.then(|| counter.ticket());
    }

    /// Nothing if another kind of back end made it.
    pub fn pixels<T: Any>(&self) -> Option<&T> {
        self.pixels.downcast_ref()
    }

    pub fn pixels_mut<T: Any>(&mut self) -> Option<&mut T> {
        self.pixels.downcast_mut()
    }
}

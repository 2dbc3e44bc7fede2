//! The producer's buffers that the device has yet to read.

use std::sync::Arc;
use std::time::Duration;

use gst::prelude::*;
use parking_lot::{Condvar, Mutex};

/// Buffers come back as batches end. After this long the device has hung, which the run reports.
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Loans {
    count: Mutex<u32>,
    returned: Condvar,
}

/// Gives the buffer back when dropped.
pub struct Loan {
    // Declared first, so that the buffer is back in its pool before the count says so.
    _buffer: gst::Buffer,
    _receipt: Receipt,
}

struct Receipt(Arc<Loans>);

impl Loans {
    pub fn borrow(self: &Arc<Self>, buffer: &gst::Buffer) -> Loan {
        *self.count.lock() += 1;
        Loan {
            _buffer: buffer.clone(),
            _receipt: Receipt(self.clone()),
        }
    }

    pub fn wait_until_at_most(&self, most: u32) {
        self.is_at_most_within(most, TIMEOUT);
    }

    pub fn is_at_most_within(&self, most: u32, timeout: Duration) -> bool {
        let mut count = self.count.lock();
        self.returned
            .wait_while_for(&mut count, |count| *count > most, timeout);
        *count <= most
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        *self.0.count.lock() -= 1;
        self.0.returned.notify_all();
    }
}

/// How many buffers the pool that this one came from may grow to. None if it has no pool.
pub fn pool_capacity(buffer: &gst::BufferRef) -> Option<u32> {
    // SAFETY: a buffer holds its pool, if it has one, until it goes back to it.
    let pool: Option<gst::BufferPool> =
        unsafe { gst::glib::translate::from_glib_none((*buffer.as_ptr()).pool) };
    let (.., most) = pool?.config().params()?;
    Some(if most == 0 { u32::MAX } else { most })
}

//! The producer's buffers that the device has yet to read.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use vmafcompare_core::backend::Lender;

/// Buffers come back as batches end. After this long the device has hung, which the run reports.
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct HeldBuffers {
    count: Mutex<u32>,
    returned: Condvar,
}

/// Gives the buffer back when dropped.
pub struct HeldBuffer {
    // This field comes first, so that the buffer is back in its pool before the count says so.
    _buffer: Box<dyn Send>,
    _counted: Counted,
}

struct Counted(Arc<HeldBuffers>);

impl HeldBuffers {
    pub fn hold(self: &Arc<Self>, lender: &dyn Lender) -> HeldBuffer {
        let buffer = lender.hold();
        *self.count.lock() += 1;
        HeldBuffer {
            _buffer: buffer,
            _counted: Counted(self.clone()),
        }
    }

    pub fn wait_until_at_most(&self, limit: u32) {
        self.is_at_most_within(limit, TIMEOUT);
    }

    pub fn is_at_most_within(&self, limit: u32, timeout: Duration) -> bool {
        let mut count = self.count.lock();
        self.returned
            .wait_while_for(&mut count, |count| *count > limit, timeout);
        *count <= limit
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        *self.0.count.lock() -= 1;
        self.0.returned.notify_all();
    }
}

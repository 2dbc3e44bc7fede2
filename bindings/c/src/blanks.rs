//! Zeroed memory for `vmaf_picture_alloc`.
//!
//! Zeroing a picture takes half as long as filling it. FFmpeg allocates and fills on one thread, which limits its
//! rate on a GPU, so another thread zeroes the next pictures meanwhile.

use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use parking_lot::Mutex;
use vmafcompare::host::{Buffer, BufferPool};
use vmafcompare_core::backend::Lease;

use crate::failure::{Failure, Result};

/// One pair for the caller to take while the next is zeroed.
const STOCK: usize = 4;

#[derive(Default)]
pub struct Blanks {
    pool: BufferPool,
    stock: Mutex<Vec<Lease<Buffer>>>,
}

/// The thread that zeroes ahead. It ends with its owner, so that none is in a GPU's memory while the process exits.
pub struct Stocker(Option<(SyncSender<()>, JoinHandle<()>)>);

impl Blanks {
    pub fn new(pool: BufferPool) -> Self {
        Self {
            pool,
            stock: Mutex::default(),
        }
    }

    pub fn take(&self, length: usize) -> Lease<Buffer> {
        let stocked = self.stock.lock().pop();
        let fitting = stocked.filter(|buffer| buffer.len() == length);
        fitting.unwrap_or_else(|| self.zeroed(length))
    }

    fn zeroed(&self, length: usize) -> Lease<Buffer> {
        let mut buffer = self.pool.take(length);
        buffer.fill(0);
        buffer
    }

    fn fill_stock(&self, length: usize) {
        let stocked = self.stock.lock().len();
        for _ in stocked..STOCK {
            let buffer = self.zeroed(length);
            self.stock.lock().push(buffer);
        }
    }
}

impl Stocker {
    pub fn start(blanks: Arc<Blanks>, length: usize) -> Result<Self> {
        let (sender, requests) = mpsc::sync_channel(1);
        let thread = thread::Builder::new()
            .name("vmaf-blanks".into())
            .spawn(move || requests.iter().for_each(|()| blanks.fill_stock(length)))
            .map_err(|error| Failure::new(libc::ENOMEM, error))?;
        Ok(Self(Some((sender, thread))))
    }

    /// It does not wait.
    pub fn restock(&self) {
        if let Some((requests, _)) = &self.0 {
            // A request that is still waiting serves for this one too.
            _ = requests.try_send(());
        }
    }
}

impl Drop for Stocker {
    fn drop(&mut self) {
        if let Some((requests, thread)) = self.0.take() {
            drop(requests);
            _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn used_memory_is_stocked_as_zeros_and_serves_only_its_own_length() {
        let blanks = Arc::new(Blanks::default());
        let mut used = [(); STOCK].map(|()| blanks.take(100));
        used.iter_mut().for_each(|buffer| buffer.fill(7));
        drop(used);
        let stocker = Stocker::start(blanks.clone(), 100).ok().unwrap();
        stocker.restock();
        stocker.restock();
        drop(stocker);

        assert_eq!(blanks.stock.lock().len(), STOCK);
        assert_eq!(blanks.take(100)[..], [0; 100]);
        assert_eq!(blanks.stock.lock().len(), STOCK - 1);
        assert_eq!(blanks.take(200)[..], [0; 200]);
    }
}

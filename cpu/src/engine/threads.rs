//! The pools of threads that a process's sessions share.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use vmafcompare_core::backend::BackendError;

/// The pool of each size, by the process too, since a fork inherits no threads. They end with the pool's last user.
static POOLS: Mutex<BTreeMap<(u32, NonZeroUsize), Weak<ThreadPool>>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub(crate) struct Threads(Arc<ThreadPool>);

impl Threads {
    pub fn shared(count: Option<NonZeroUsize>) -> Result<Self, BackendError> {
        // This heeds the affinity mask and a container's quota.
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let count = count.unwrap_or_else(cores);
        let key = (std::process::id(), count);
        let mut pools = POOLS.lock();
        if let Some(pool) = pools.get(&key).and_then(Weak::upgrade) {
            return Ok(Self(pool));
        }
        let pool = ThreadPoolBuilder::new()
            .num_threads(count.get())
            .thread_name(|number| format!("vmaf-cpu-{number}"))
            .build()
            .map_err(|cause| {
                BackendError::Device(format!("cannot start {count} threads: {cause}"))
            })?;
        log::debug!("started a pool of {count} threads");
        let pool = Arc::new(pool);
        pools.insert(key, Arc::downgrade(&pool));
        Ok(Self(pool))
    }

    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Tasks start in the order in which they come, from whichever session.
    pub fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        self.0.spawn_fifo(task);
    }
}

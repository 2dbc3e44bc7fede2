//! Runs batches on a pool of threads. Each pass of each job is a task, so no result depends on the threads.

mod executor;
mod inputs;
mod store;
mod tasks;
mod threads;

pub(crate) use executor::CpuExecutor;
pub(crate) use store::Store;
pub(crate) use threads::Threads;

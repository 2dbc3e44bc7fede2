//! The frame store, and the executor that runs a plan's passes in batches.

mod batch;
mod combiner;
mod conversions;
mod jobs;
mod outputs;
mod program;
mod recording;
mod store;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod twins;
mod work;

pub(crate) use batch::VulkanExecutor;
pub(crate) use store::Store;

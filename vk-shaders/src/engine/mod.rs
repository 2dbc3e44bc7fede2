//! The frame store, and the executor that runs a plan's passes in batches.

mod batch;
mod conversions;
mod jobs;
mod program;
mod recording;
mod store;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod twins;

pub(crate) use batch::VulkanExecutor;
pub(crate) use store::Store;

//! A Vulkan device as a back end.

use std::sync::Arc;

use vmafcompare_core::backend::{
    Backend, BackendError, BackendKind, Executor, FrameStore, ImportPolicy, Importer,
};
use vmafcompare_core::format::Filter;

use crate::engine::{Store, VulkanExecutor};
use crate::gpu::Device;
use crate::import::VulkanImporter;

pub struct VulkanBackend {
    pub device: Arc<Device>,
}

impl Backend for VulkanBackend {
    fn kind(&self) -> BackendKind {
        BackendKind::Vulkan
    }

    fn name(&self) -> &str {
        &self.device.adapter.name
    }

    fn is_lost(&self) -> bool {
        self.device.is_lost()
    }

    fn check_loss(&self) -> Result<(), BackendError> {
        Ok(self.device.check_loss()?)
    }

    fn store(&self, max_bytes: u64) -> Box<dyn FrameStore> {
        Box::new(Store::new(&self.device, max_bytes))
    }

    fn executor(&self, filter: Filter, profiling: bool) -> Result<Box<dyn Executor>, BackendError> {
        let executor = VulkanExecutor::new(&self.device, filter, profiling)?;
        Ok(Box::new(executor))
    }

    fn has_passed(&self, test: &'static str, variant: u32) -> bool {
        self.device.has_passed(test, variant)
    }

    fn record_pass(&self, test: &'static str, variant: u32) {
        self.device.record_pass(test, variant);
    }

    fn importer(
        &self,
        policy: ImportPolicy,
        profiling: bool,
    ) -> Result<Box<dyn Importer>, BackendError> {
        let importer = VulkanImporter::new(&self.device, policy, profiling);
        Ok(Box::new(importer?))
    }
}

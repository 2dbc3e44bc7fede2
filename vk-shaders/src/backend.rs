//! A Vulkan device as a back end.

use std::sync::Arc;

use vmafcompare_core::backend::{Backend, BackendError, ImportPolicy, Importer};

use crate::error::backend_error;
use crate::gpu::Device;
use crate::import::VulkanImporter;

pub struct VulkanBackend {
    pub device: Arc<Device>,
}

impl Backend for VulkanBackend {
    fn name(&self) -> &str {
        &self.device.adapter.name
    }

    fn is_lost(&self) -> bool {
        self.device.is_lost()
    }

    fn check_loss(&self) -> Result<(), BackendError> {
        self.device.check_loss().map_err(backend_error)
    }

    fn importer(
        &self,
        policy: ImportPolicy,
        profiling: bool,
    ) -> Result<Box<dyn Importer>, BackendError> {
        let importer = VulkanImporter::new(&self.device, policy, profiling);
        Ok(Box::new(importer.map_err(backend_error)?))
    }
}

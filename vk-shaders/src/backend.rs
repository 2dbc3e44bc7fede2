//! A Vulkan device as a back end.

use std::sync::Arc;

use vmafcompare_core::backend::{Backend, BackendError};

use crate::gpu::Device;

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
}

/// A failed Vulkan call is the device's fault, whatever it was made for.
pub(crate) fn backend_error(error: anyhow::Error) -> BackendError {
    if Device::has_caused(&error) {
        BackendError::Device(format!("{error:#}"))
    } else {
        BackendError::Refused(format!("{error:#}"))
    }
}

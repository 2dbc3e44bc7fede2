//! This crate's errors, as the library is told of them.

use vmafcompare_core::backend::BackendError;

use crate::gpu::Device;

/// A failed Vulkan call is the device's fault, whatever it was made for.
pub fn backend_error(error: anyhow::Error) -> BackendError {
    if Device::has_caused(&error) {
        BackendError::Device(format!("{error:#}"))
    } else {
        BackendError::Refused(format!("{error:#}"))
    }
}

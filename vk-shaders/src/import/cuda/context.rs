//! The handle to a CUDA context, through which every driver call is made.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use vmafcompare_core::backend::MemoryError;

use super::driver::{CudaStream, DRIVER, Driver, Status};
use super::interop::wait_for_stream;
use crate::error::{Error, Result};
use crate::gpu::{Device, DeviceChoice};
use crate::import::handle::unavailable;
use crate::import::loader::Loaded;

/// A context of the CUDA driver API.
#[derive(Clone)]
pub struct CudaContext {
    /// The address of the `CUcontext`.
    raw: usize,
    driver: &'static Loaded<Driver>,
    _keep_alive: Arc<dyn Send + Sync>,
}

impl PartialEq for CudaContext {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl CudaContext {
    /// `context` is a `CUcontext`. `keep_alive` is dropped with the last clone, and scoring keeps one.
    ///
    /// # Safety
    /// The context must not be destroyed before `keep_alive` is dropped.
    pub unsafe fn from_raw(context: *mut c_void, keep_alive: impl Send + Sync + 'static) -> Self {
        Self {
            raw: context.expose_provenance(),
            driver: &DRIVER,
            _keep_alive: Arc::new(keep_alive),
        }
    }

    /// The context that CUDA's runtime uses for the device with this number. It then stays until the process ends.
    pub fn primary(ordinal: u16) -> Result<Self, MemoryError> {
        let retain = || {
            let driver = DRIVER.get()?;
            let (mut device, mut context) = (0, ptr::null_mut());
            // SAFETY: the pointers are to locals. The context is never released, so it outlives the handle.
            unsafe {
                driver.check("cuInit", (driver.init)(0))?;
                driver.check("cuDeviceGet", (driver.device)(&mut device, ordinal.into()))?;
                let status = (driver.retain_primary_context)(&mut context, device);
                driver.check("cuDevicePrimaryCtxRetain", status)?;
                Ok(Self::from_raw(context, ()))
            }
        };
        retain().map_err(unavailable)
    }

    /// Returns when the work that is queued on `stream` has run.
    #[doc(hidden)]
    pub fn wait_for(&self, stream: CudaStream) -> Result<(), MemoryError> {
        wait_for_stream(self, stream).map_err(unavailable)
    }

    #[cfg(test)]
    pub(super) fn with_driver(driver: &'static Loaded<Driver>) -> Self {
        Self {
            raw: 0,
            driver,
            _keep_alive: Arc::new(()),
        }
    }

    /// The Vulkan device that can import this context's memory.
    pub fn device(&self) -> Result<DeviceChoice, MemoryError> {
        self.device_uuid()
            .map(DeviceChoice::Uuid)
            .map_err(unavailable)
    }

    pub(super) fn device_uuid(&self) -> Result<[u8; 16]> {
        let mut device = 0;
        let mut uuid = [0; 16];
        // SAFETY: the pointer is to a local.
        self.call("cuCtxGetDevice", |driver| unsafe {
            (driver.current_device)(&mut device)
        })?;
        // SAFETY: likewise.
        self.call("cuDeviceGetUuid", |driver| unsafe {
            (driver.device_uuid)(&mut uuid, device)
        })?;
        Ok(uuid)
    }

    /// Makes one driver call with the context current.
    pub(super) fn call(
        &self,
        what: &'static str,
        function: impl FnOnce(&Driver) -> Status,
    ) -> Result<()> {
        let driver = self.driver.get()?;
        // SAFETY: the context is alive, as its maker has promised.
        let pushed = unsafe { (driver.push_context)(ptr::with_exposed_provenance_mut(self.raw)) };
        driver.check("cuCtxPushCurrent", pushed)?;
        let status = function(driver);
        // SAFETY: this pops what was pushed above, into a temporary.
        unsafe { (driver.pop_context)(&mut ptr::null_mut()) };
        driver.check(what, status)
    }
}

/// CUDA's number for the device, if it can share memory with it.
pub fn cuda_ordinal(device: &Device) -> Result<usize, MemoryError> {
    let driver = DRIVER.get().map_err(unavailable)?;
    (driver.uuids().iter())
        .position(|uuid| *uuid == device.adapter.uuid)
        .ok_or_else(|| Error::refused("it is not a CUDA device"))
        .map_err(unavailable)
}

/// The UUIDs of the GPUs that `CUDA_VISIBLE_DEVICES` leaves, in its order. Nothing if that is not set, or there is
/// no CUDA driver to say what it means.
pub fn visible_cuda_devices() -> Option<Vec<[u8; 16]>> {
    std::env::var_os("CUDA_VISIBLE_DEVICES")?;
    Some(DRIVER.get().ok()?.uuids())
}

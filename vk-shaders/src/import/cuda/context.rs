//! The handle to a CUDA context, through which every driver call is made.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use vmafcompare_core::backend::MemoryError;

use super::driver::{DRIVER, Driver, SUCCESS, Status};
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
    let uuid_at = |ordinal| {
        let mut device = 0;
        let mut uuid = [0; 16];
        // SAFETY: the pointers are to locals, and none of these calls needs a context.
        let found = unsafe {
            (driver.init)(0) == SUCCESS
                && (driver.device)(&mut device, ordinal) == SUCCESS
                && (driver.device_uuid)(&mut uuid, device) == SUCCESS
        };
        found.then_some(uuid)
    };
    (0..)
        .map_while(uuid_at)
        .position(|uuid| uuid == device.adapter.uuid)
        .ok_or_else(|| Error::refused("it is not a CUDA device"))
        .map_err(unavailable)
}

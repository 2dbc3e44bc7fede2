//! The device that does the scoring.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use vk_shaders::VulkanBackend;
use vk_shaders::frame::{HostBuffer, importable_modifiers};
use vk_shaders::gpu::{self, DeviceChoice};
use vmafcompare_core::Error;
use vmafcompare_core::backend::{Backend, BackendError};
use vmafcompare_core::format::NamedFormat as PixelFormat;

/// An open GPU, or a software Vulkan device.
///
/// Everything in a process that opens the same GPU shares one Vulkan device and its compiled kernels. If that is
/// lost and opened again, every clone of this handle follows.
#[derive(Clone)]
pub struct Device(Arc<Mutex<Arc<VulkanBackend>>>);

impl Device {
    /// Opens the chosen device. Fails if there is none, or if it lacks what the kernels need.
    pub fn open(choice: &DeviceChoice) -> Result<Self, Error> {
        Self::open_backend(choice).map_err(|cause| Error::NoDevice {
            choice: choice.to_string(),
            cause: cause.to_string(),
        })
    }

    pub(crate) fn open_backend(choice: &DeviceChoice) -> Result<Self, BackendError> {
        let device = gpu::Device::open(choice).map_err(BackendError::from)?;
        log::debug!("{choice:?} is {}", device.adapter.name);
        let backend = Arc::new(VulkanBackend { device });
        Ok(Self(Arc::new(Mutex::new(backend))))
    }

    /// What its driver calls it.
    pub fn name(&self) -> String {
        self.vulkan().adapter.name.clone()
    }

    /// Whether it runs on the CPU, where scores are exact but slow.
    pub fn is_software(&self) -> bool {
        self.vulkan().adapter.is_software()
    }

    /// Whether another device could do the scoring, so that a producer's frames might be on that one.
    pub fn has_rivals(&self) -> bool {
        self.vulkan().adapter.has_rivals
    }

    /// Whether DMA-BUFs can be imported at all. A given one may still be refused.
    pub fn imports_dma_bufs(&self) -> bool {
        self.vulkan().imports_dma_bufs()
    }

    /// The DRM format modifiers under which the device imports DMA-BUFs of this format as images.
    /// Those with auxiliary planes are left out.
    pub fn importable_modifiers(&self, format: PixelFormat) -> Vec<u64> {
        importable_modifiers(&self.vulkan(), &format.into())
    }

    /// Allocates `size` bytes of host memory that the device reads directly. Such memory is scarce.
    pub fn host_buffer(&self, size: usize) -> Result<Arc<HostBuffer>, Error> {
        let buffer = HostBuffer::new(&self.vulkan(), size as u64);
        Ok(Arc::new(buffer.map_err(BackendError::from)?))
    }

    /// The back end stays the same until [`Self::reopen`] replaces it.
    pub(crate) fn backend(&self) -> Arc<dyn Backend> {
        if std::env::var("VMAFCOMPARE_BACKEND").is_ok_and(|backend| backend == "cpu") {
            let set = vmafcompare_cpu::InstructionSet::best(0);
            if let Ok(backend) = vmafcompare_cpu::CpuBackend::new(set, None) {
                return Arc::new(backend);
            }
        }
        self.0.lock().clone()
    }

    pub(crate) fn vulkan(&self) -> Arc<gpu::Device> {
        self.0.lock().device.clone()
    }

    /// Opens the same GPU again, if the device is lost.
    pub(crate) fn reopen(&self) -> Result<(), BackendError> {
        let last = self.vulkan();
        if !last.is_lost() {
            return Ok(());
        }
        let gpu::Adapter { uuid, name, .. } = &last.adapter;
        let mut device =
            gpu::Device::open(&DeviceChoice::Uuid(*uuid)).map_err(BackendError::from)?;
        // A second driver for the GPU has the same UUID, but may not import the modifiers that were negotiated.
        if device.adapter.name != *name
            && let Ok(namesake) = gpu::Device::open(&DeviceChoice::NameFragment(name.clone()))
            && namesake.adapter.uuid == *uuid
        {
            device = namesake;
        }
        log::info!("{name} was lost, and {} takes over", device.adapter.name);
        *self.0.lock() = Arc::new(VulkanBackend { device });
        Ok(())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Device").field(&self.name()).finish()
    }
}

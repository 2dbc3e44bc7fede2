//! The device that does the scoring.

mod builder;
mod report;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use vk_shaders::VulkanBackend;
use vk_shaders::frame::{HostBuffer, importable_modifiers};
use vk_shaders::gpu::{self, DeviceChoice};
use vmafcompare_core::backend::{Backend, BackendError};
use vmafcompare_cpu::CpuBackend;

use crate::{BackendKind, Error, PixelFormat, Warning};
use builder::CpuOptions;
pub use builder::DeviceBuilder;
pub use report::{DeviceReport, RouteSupport, probe_devices};

/// An open GPU, a software Vulkan device, or the CPU.
///
/// Everything in a process that opens the same GPU shares one Vulkan device and its compiled kernels. If that is
/// lost and opened again, or the CPU takes its place, every clone of this handle follows.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Mutex<AnyBackend>,
    /// How the CPU would score, if it may take a lost GPU's place.
    stand_in: Option<CpuOptions>,
    warnings: Vec<Warning>,
}

#[derive(Clone)]
enum AnyBackend {
    Vulkan(Arc<VulkanBackend>),
    Cpu(Arc<CpuBackend>),
}

impl From<Arc<gpu::Device>> for AnyBackend {
    fn from(device: Arc<gpu::Device>) -> Self {
        Self::Vulkan(Arc::new(VulkanBackend { device }))
    }
}

impl Device {
    /// Starts from the best GPU, or else the CPU.
    pub fn builder() -> DeviceBuilder {
        DeviceBuilder::new()
    }

    /// Opens the chosen device. Fails if there is none, or if it lacks what the kernels need.
    pub fn open(choice: &DeviceChoice) -> Result<Self, Error> {
        Self::builder().device(choice.clone()).open()
    }

    fn new(backend: AnyBackend, stand_in: Option<CpuOptions>, warnings: Vec<Warning>) -> Self {
        let device = Self(Arc::new(Shared {
            backend: Mutex::new(backend),
            stand_in,
            warnings,
        }));
        log::debug!("opened {}", device.name());
        device
    }

    /// What its driver calls it. The CPU's name gives its instruction set and its threads.
    pub fn name(&self) -> String {
        self.backend().name().into()
    }

    /// Which back end scores on it.
    pub fn kind(&self) -> BackendKind {
        self.backend().kind()
    }

    /// What the user should hear of how it was chosen, such as that a GPU was passed over.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// Whether it is the CPU, with either back end.
    pub fn is_software(&self) -> bool {
        self.vulkan()
            .is_none_or(|device| device.adapter.is_software())
    }

    /// Whether another device could do the scoring, so that a producer's frames might be on that one.
    pub fn has_rivals(&self) -> bool {
        self.vulkan()
            .is_some_and(|device| device.adapter.has_rivals)
    }

    /// The bytes of memory that a Vulkan device has.
    pub fn memory(&self) -> Option<u64> {
        Some(self.vulkan()?.adapter.memory)
    }

    /// The UUID of a Vulkan device, as [`DeviceChoice::Uuid`] takes it.
    pub fn uuid(&self) -> Option<[u8; 16]> {
        Some(self.vulkan()?.adapter.uuid)
    }

    /// CUDA's number for the GPU, on which a decoder must work for its frames to be imported.
    pub fn cuda_ordinal(&self) -> Option<usize> {
        vk_shaders::import::cuda_ordinal(&*self.vulkan()?).ok()
    }

    /// Whether a DRM node, such as `/dev/dri/renderD128`, is the GPU's.
    pub fn owns_drm_node(&self, node: &Path) -> bool {
        self.vulkan()
            .is_some_and(|device| device.adapter.owns(node))
    }

    /// Whether DMA-BUFs can be imported at all. A given one may still be refused.
    pub fn imports_dma_bufs(&self) -> bool {
        self.vulkan()
            .is_some_and(|device| device.imports_dma_bufs())
    }

    /// The DRM format modifiers under which the device imports DMA-BUFs of this format as images.
    /// Those with auxiliary planes are left out.
    pub fn importable_modifiers(&self, format: PixelFormat) -> Vec<u64> {
        self.vulkan()
            .map(|device| importable_modifiers(&device, &format.into()))
            .unwrap_or_default()
    }

    /// Allocates `size` bytes of host memory that a Vulkan device reads directly. Such memory is scarce.
    pub fn host_buffer(&self, size: usize) -> Result<Arc<HostBuffer>, Error> {
        let needless = || Error::Device("the CPU reads ordinary memory, and has no other".into());
        let buffer = HostBuffer::new(&self.vulkan().ok_or_else(needless)?, size as u64);
        Ok(Arc::new(buffer.map_err(BackendError::from)?))
    }

    /// The back end stays the same until [`Self::reopen`] or [`Self::move_to_cpu`] replaces it.
    pub(crate) fn backend(&self) -> Arc<dyn Backend> {
        match &*self.0.backend.lock() {
            AnyBackend::Vulkan(backend) => backend.clone(),
            AnyBackend::Cpu(backend) => backend.clone(),
        }
    }

    pub(crate) fn vulkan(&self) -> Option<Arc<gpu::Device>> {
        match &*self.0.backend.lock() {
            AnyBackend::Vulkan(backend) => Some(backend.device.clone()),
            AnyBackend::Cpu(_) => None,
        }
    }

    /// Opens the same GPU again, if the device is lost.
    pub(crate) fn reopen(&self) -> Result<(), BackendError> {
        let Some(last) = self.vulkan().filter(|device| device.is_lost()) else {
            return Ok(());
        };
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
        *self.0.backend.lock() = device.into();
        Ok(())
    }

    /// Has the CPU take the place of a lost GPU, unless that one was asked for.
    pub(crate) fn move_to_cpu(&self) -> Result<(), BackendError> {
        if let Some(options) = self.0.stand_in
            && self.backend().is_lost()
        {
            *self.0.backend.lock() = options.open()?;
        }
        Ok(())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Device").field(&self.name()).finish()
    }
}

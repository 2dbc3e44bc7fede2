//! A Vulkan device that a producer has opened, and keeps its images on.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use ash::vk::{self, Handle};
use parking_lot::Mutex;
use vmafcompare_core::backend::MemoryError;

use super::image_reader::ImageReader;
use super::instance::Instance;

/// The Vulkan handles of a producer.
#[derive(Clone, Copy, Debug)]
pub struct VulkanHandles {
    /// A `VkInstance`.
    pub instance: *mut c_void,
    /// A `VkPhysicalDevice`.
    pub physical_device: *mut c_void,
    /// A `VkDevice`.
    pub device: *mut c_void,
    /// A `VkQueue` that can compute, and whose family may use the images.
    pub queue: *mut c_void,
    /// That queue's family.
    pub queue_family: u32,
}

/// Keeps a producer's handles valid, and shares its queue.
pub trait VulkanOwner: Send + Sync {
    /// Calls `submit` once, while nobody else uses the queue.
    fn with_queue(&self, submit: &mut dyn FnMut());

    /// Whether the instance is for Vulkan 1.2 or later, and the device was opened with all the features that it has
    /// in that version. If not, this says why, and its images are read back.
    fn check_features(&self) -> Result<(), String>;
}

/// A producer's Vulkan device. Its images are read in place if it does the scoring, by
/// [`DeviceChoice::Producers`](super::DeviceChoice::Producers).
///
/// A handle keeps the buffer that it reads images back through, so do not make one for each frame.
#[derive(Clone)]
pub struct VulkanDevice(pub(super) Arc<Shared>);

pub(super) struct Shared {
    // It is declared first, so that it goes before the device does.
    pub reader: Mutex<Option<ImageReader>>,
    pub raw: ash::Device,
    pub physical_device: vk::PhysicalDevice,
    pub queue: vk::Queue,
    pub queue_family: u32,
    pub instance: Arc<Instance>,
    pub owner: Box<dyn VulkanOwner>,
}

impl VulkanDevice {
    /// Fails if the Vulkan loader cannot be loaded.
    ///
    /// # Safety
    /// The handles must be as [`VulkanHandles`] says, come from the system's Vulkan loader, and stay valid until
    /// `owner` is dropped. `owner` must do what [`VulkanOwner`] says.
    pub unsafe fn from_raw(
        handles: VulkanHandles,
        owner: impl VulkanOwner + 'static,
    ) -> Result<Self, MemoryError> {
        fn handle<T: Handle>(pointer: *mut c_void) -> T {
            T::from_raw(pointer.expose_provenance() as u64)
        }
        // SAFETY: the caller's promise.
        let instance = unsafe { Instance::borrow(handle(handles.instance)) }
            .map_err(|cause| MemoryError::Unavailable(cause.to_string()))?;
        Ok(Self(Arc::new(Shared {
            reader: Mutex::default(),
            // SAFETY: the caller's promise.
            raw: unsafe { ash::Device::load(instance.raw.fp_v1_0(), handle(handles.device)) },
            physical_device: handle(handles.physical_device),
            queue: handle(handles.queue),
            queue_family: handles.queue_family,
            instance: Arc::new(instance),
            owner: Box::new(owner),
        })))
    }

    pub(crate) fn check_features(&self) -> Result<(), String> {
        self.0.owner.check_features()
    }

    pub(super) fn with_queue(
        &self,
        mut call: impl FnMut(vk::Queue) -> Result<(), vk::Result>,
    ) -> Result<(), vk::Result> {
        let mut result = Err(vk::Result::ERROR_UNKNOWN);
        self.0.owner.with_queue(&mut || result = call(self.0.queue));
        result
    }
}

/// Handles to one `VkDevice` are equal.
impl PartialEq for VulkanDevice {
    fn eq(&self, other: &Self) -> bool {
        self.0.raw.handle() == other.0.raw.handle()
    }
}

impl Eq for VulkanDevice {}

impl fmt::Debug for VulkanDevice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let handle = self.0.raw.handle();
        out.debug_tuple("VulkanDevice").field(&handle).finish()
    }
}

//! GStreamer's Vulkan images, and the queue that their producer uses. Its library is loaded at run time.

use std::ffi::c_void;
use std::sync::{Arc, LazyLock};

use ash::vk::{self, Handle};
use gst::ffi::{GstMemory, GstObject};
use gst::prelude::*;
use libloading::Library;
use parking_lot::Mutex;
use vmafcompare::memory::{
    MemoryError, VulkanDevice, VulkanFrame, VulkanHandles, VulkanImage, VulkanImages, VulkanOwner,
};

use super::attachment::attached;
use super::vulkan_decoder::decodes_on_another_thread;

const MEMORY_TYPE: &str = "VulkanImage";
const QUEUE_CONTEXT: &str = "gst.vulkan.queue";
const SHARED_CONTEXTS: [&str; 3] = ["gst.vulkan.instance", "gst.vulkan.device", QUEUE_CONTEXT];
/// From this version, images have timeline semaphores and devices are opened with all their features.
const MINOR_WITH_SEMAPHORES: u32 = 24;
/// Later versions keep an image's semaphore out of reach.
const LAST_KNOWN_MINOR: u32 = 28;

/// The start of `GstVulkanInstance`.
#[repr(C)]
struct RawInstance {
    object: GstObject,
    handle: *mut c_void,
}

/// The start of `GstVulkanPhysicalDevice`.
#[repr(C)]
struct RawPhysicalDevice {
    object: GstObject,
    instance: *const RawInstance,
    index: u32,
    handle: *mut c_void,
}

/// The start of `GstVulkanDevice`.
#[repr(C)]
struct RawDevice {
    object: GstObject,
    instance: *const RawInstance,
    physical_device: *const RawPhysicalDevice,
    handle: *mut c_void,
}

/// The start of `GstVulkanQueue`.
#[repr(C)]
struct RawQueue {
    object: GstObject,
    device: *const RawDevice,
    handle: *mut c_void,
    family: u32,
}

/// The start of `GstVulkanImageMemory`, as far as its barrier's layout.
#[repr(C)]
struct RawMemory<LastUse> {
    memory: GstMemory,
    device: *const RawDevice,
    image: vk::Image,
    backing: *mut c_void,
    create_info: vk::ImageCreateInfo<'static>,
    requirements: vk::MemoryRequirements,
    format_properties: vk::ImageFormatProperties,
    usage: vk::ImageUsageFlags,
    barrier: Barrier<LastUse>,
}

/// The start of `GstVulkanBarrierImageInfo`.
#[repr(C)]
struct Barrier<LastUse> {
    kind_and_flags: [u32; 2],
    queue: *mut c_void,
    last_use: LastUse,
    reserved: [*mut c_void; 4],
    layout: vk::ImageLayout,
}

/// The stages and the accesses.
type LastUse122 = [u32; 2];

#[repr(C)]
struct LastUse124 {
    stages_and_accesses: [u64; 2],
    semaphore: vk::Semaphore,
    value: u64,
}

struct Api {
    lock: unsafe extern "C" fn(*mut GstObject),
    unlock: unsafe extern "C" fn(*mut GstObject),
    has_version:
        unsafe extern "C" fn(*const RawInstance, u32, u32, u32) -> gst::glib::ffi::gboolean,
    _library: Library,
}

static API: LazyLock<Result<Api, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: the types above are the signatures in the library's headers, and it is never unloaded.
    unsafe {
        let library = Library::new("libgstvulkan-1.0.so.0")?;
        Ok(Api {
            lock: *library.get(b"gst_vulkan_queue_submit_lock")?,
            unlock: *library.get(b"gst_vulkan_queue_submit_unlock")?,
            has_version: *library.get(b"gst_vulkan_instance_check_version")?,
            _library: library,
        })
    }
});

/// Whether the images of the GStreamer that is running can be read.
pub fn is_known_version() -> bool {
    gst::version().1 <= LAST_KNOWN_MINOR
}

fn has_semaphores() -> bool {
    gst::version().1 >= MINOR_WITH_SEMAPHORES
}

/// Whether the producers of both sinks should get the same answer. With two devices, one side is read back, and
/// two handles to one queue do not share a lock.
pub fn is_shared_context(query: &gst::query::Context) -> bool {
    SHARED_CONTEXTS.contains(&query.context_type())
}

/// A `GstVulkanQueue`, which holds its device and instance.
struct Queue {
    object: gst::Object,
    api: &'static Api,
}

impl Queue {
    /// That of the producer on `sink`, or else the one that the application has given the element.
    fn upstream_of(sink: &gst::Pad) -> Result<Self, MemoryError> {
        let mut query = gst::query::Context::new(QUEUE_CONTEXT);
        let answer = sink.peer_query(&mut query).then(|| query.context_owned());
        let object = (answer.flatten())
            .or_else(|| sink.parent_element()?.context(QUEUE_CONTEXT))
            .and_then(|context| context.structure().get::<gst::Object>(QUEUE_CONTEXT).ok())
            .filter(|object| object.type_().name() == "GstVulkanQueue")
            .ok_or_else(|| {
                unavailable(format!(
                    "the producer of Vulkan images has no {QUEUE_CONTEXT} context"
                ))
            })?;
        let api = API.as_ref().map_err(unavailable)?;
        Ok(Self { object, api })
    }

    fn raw(&self) -> (&RawQueue, &RawDevice) {
        // SAFETY: the object is a queue, which holds its device. Neither changes once it is open.
        unsafe {
            let queue = &*self.object.as_ptr().cast::<RawQueue>();
            (queue, &*queue.device)
        }
    }

    fn into_device(self) -> Result<VulkanDevice, MemoryError> {
        let (queue, device) = self.raw();
        // SAFETY: a device holds its instance and its physical device, and the queue keeps them all.
        unsafe {
            let handles = VulkanHandles {
                instance: (*device.instance).handle,
                physical_device: (*device.physical_device).handle,
                device: device.handle,
                queue: queue.handle,
                queue_family: queue.family,
            };
            VulkanDevice::from_raw(handles, self)
        }
    }
}

impl VulkanOwner for Queue {
    fn with_queue(&self, submit: &mut dyn FnMut()) {
        // SAFETY: the object is a queue.
        unsafe { (self.api.lock)(self.object.as_ptr()) };
        submit();
        // SAFETY: it was locked above.
        unsafe { (self.api.unlock)(self.object.as_ptr()) };
    }

    fn check_features(&self) -> Result<(), String> {
        if !has_semaphores() {
            return Err("GStreamer before 1.24 opens Vulkan devices without the features that scoring needs".into());
        }
        // SAFETY: the instance is alive and open.
        match unsafe { (self.api.has_version)(self.raw().1.instance, 1, 2, 0) } {
            0 => Err("the producer's Vulkan instance is older than 1.2".into()),
            _ => Ok(()),
        }
    }
}

fn unavailable(cause: impl ToString) -> MemoryError {
    MemoryError::Unavailable(cause.to_string())
}

/// The device that the producer on `sink` works on.
pub fn device_upstream_of(sink: &gst::Pad) -> Option<VulkanDevice> {
    Queue::upstream_of(sink).ok()?.into_device().ok()
}

/// The `GstVulkanImageMemory`s of a buffer.
struct Memories(Vec<gst::Memory>);

fn raw<LastUse>(memory: &gst::MemoryRef) -> *mut RawMemory<LastUse> {
    memory.as_mut_ptr().cast()
}

// SAFETY: `images_of` has checked each memory's type, device and usage, and GStreamer's elements keep the barrier up to date.
unsafe impl VulkanFrame for Memories {
    fn images(&self) -> Vec<VulkanImage> {
        /// # Safety
        /// `LastUse` must be that of the GStreamer that is running.
        unsafe fn image<LastUse>(memory: *const RawMemory<LastUse>) -> VulkanImage {
            // SAFETY: the caller's promise.
            let (image, info, layout) = unsafe {
                (
                    (*memory).image,
                    (*memory).create_info,
                    (*memory).barrier.layout,
                )
            };
            let vk::Extent3D { width, height, .. } = info.extent;
            VulkanImage::new(
                image.as_raw(),
                info.format.as_raw(),
                width,
                height,
                layout.as_raw(),
            )
        }
        // SAFETY: the layout is chosen by the version.
        let describe = |memory: &gst::Memory| unsafe {
            if !has_semaphores() {
                return image(raw::<LastUse122>(memory));
            }
            let memory = raw::<LastUse124>(memory);
            match (*memory).barrier.last_use.semaphore.as_raw() {
                0 => image(memory),
                semaphore => image(memory).ready_at(semaphore, (*memory).barrier.last_use.value),
            }
        };
        self.0.iter().map(describe).collect()
    }

    fn advance_semaphores(&self) {
        for memory in self.0.iter().filter(|_| has_semaphores()) {
            // SAFETY: this is the version's layout. Every user of an image does this after it has submitted.
            unsafe { (*raw::<LastUse124>(memory)).barrier.last_use.value += 1 };
        }
    }
}

/// The images in a buffer that has come to `sink`, if it has such memory.
pub fn images_of(
    buffer: &gst::BufferRef,
    sink: &gst::Pad,
) -> Result<Option<VulkanImages>, MemoryError> {
    if buffer.n_memory() == 0
        || !buffer
            .iter_memories()
            .all(|memory| memory.is_type(MEMORY_TYPE))
    {
        return Ok(None);
    }
    if !is_known_version() {
        return Err(unavailable(
            "the Vulkan images of this version of GStreamer cannot be read",
        ));
    }
    let memories: Vec<_> = buffer.iter_memories_owned().collect();
    let known = attached(
        &memories[0],
        Arc::<Mutex<Option<(VulkanDevice, usize)>>>::default,
    );
    let mut known = known.lock();
    let (device, address) = match &mut *known {
        Some(known) => known,
        unknown => {
            let queue = Queue::upstream_of(sink)?;
            let address = queue.raw().0.device.addr();
            unknown.insert((queue.into_device()?, address))
        }
    };
    for memory in &memories {
        // SAFETY: these members are the same in every version, and never change.
        let (owner, usage) = unsafe { ((*raw::<()>(memory)).device, (*raw::<()>(memory)).usage) };
        if owner.addr() != *address {
            return Err(unavailable(
                "a Vulkan image is not on the device of its producer's queue",
            ));
        }
        if usage.contains(vk::ImageUsageFlags::VIDEO_DECODE_DPB_KHR)
            && decodes_on_another_thread(sink)
        {
            return Err(unavailable(
                "a Vulkan decoder's images can be read only on its own thread; put the queue before the decoder",
            ));
        }
        if !usage.contains(vk::ImageUsageFlags::TRANSFER_SRC) {
            return Err(unavailable(
                "a Vulkan image lacks VK_IMAGE_USAGE_TRANSFER_SRC_BIT",
            ));
        }
    }
    Ok(Some(VulkanImages::new(device.clone(), Memories(memories))))
}

#[cfg(test)]
mod tests {
    use c_layout::{Checks, mirror, pkg_config};

    use super::*;

    #[test]
    fn structs_are_laid_out_as_in_the_headers() {
        let mut checks = Checks::new("gstreamer-vulkan-1.0", &["gst/vulkan/vulkan.h"]);
        mirror!(checks, RawInstance = start of "GstVulkanInstance" { object: "parent", handle: "instance" });
        mirror!(checks, RawPhysicalDevice = start of "GstVulkanPhysicalDevice" {
            object: "parent", instance: "instance", index: "device_index", handle: "device",
        });
        mirror!(checks, RawDevice = start of "GstVulkanDevice" {
            object: "parent", instance: "instance", physical_device: "physical_device", handle: "device",
        });
        mirror!(checks, RawQueue = start of "GstVulkanQueue" {
            object: "parent", device: "device", handle: "queue", family: "family",
        });
        let mut at = |member: &str, offset: usize| {
            checks.equal(
                &format!("offsetof(GstVulkanImageMemory, {member})"),
                offset as i64,
            );
        };
        use std::mem::offset_of;
        at("device", offset_of!(RawMemory<()>, device));
        at("image", offset_of!(RawMemory<()>, image));
        at("create_info", offset_of!(RawMemory<()>, create_info));
        at("usage", offset_of!(RawMemory<()>, usage));
        if pkg_config("gstreamer-vulkan-1.0", "--modversion").starts_with("1.22.") {
            at(
                "barrier.image_layout",
                offset_of!(RawMemory<LastUse122>, barrier.layout),
            );
        } else {
            at(
                "barrier.image_layout",
                offset_of!(RawMemory<LastUse124>, barrier.layout),
            );
            at(
                "barrier.parent.semaphore",
                offset_of!(RawMemory<LastUse124>, barrier.last_use.semaphore),
            );
            at(
                "barrier.parent.semaphore_value",
                offset_of!(RawMemory<LastUse124>, barrier.last_use.value),
            );
        }
        checks.compile();
    }
}

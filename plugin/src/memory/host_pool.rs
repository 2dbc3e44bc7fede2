//! A pool of mapped Vulkan memory. What a producer draws in it is uploaded without a staging copy.

use std::sync::{Arc, OnceLock};

use gst::glib::{self, translate::IntoGlibPtr};
use gst::prelude::*;
use gst::subclass::prelude::*;
use vmafcompare::Device;
use vmafcompare::memory::HostBuffer;

use super::attachment::attached;
use super::error::PoolError;

/// The Vulkan buffer that a memory lies in.
#[derive(Clone)]
struct Home(Option<Arc<HostBuffer>>);

pub fn home_of(memory: &gst::MemoryRef) -> Option<Arc<HostBuffer>> {
    attached(memory, || Home(None)).0
}

/// A pool of buffers of `size` bytes, and its allocator.
pub fn new(
    device: &Device,
    caps: &gst::Caps,
    size: u32,
) -> Result<(gst::BufferPool, gst::Allocator), PoolError> {
    let allocator: HostAllocator = glib::Object::new();
    allocator.imp().device.get_or_init(|| device.clone());
    let pool = gst_video::VideoBufferPool::new();
    let mut config = pool.config();
    config.set_params(Some(caps), size, 0, 0);
    config.set_allocator(Some(&allocator), None);
    pool.set_config(config)?;
    Ok((pool.upcast(), allocator.upcast()))
}

/// Wraps Vulkan's mapping as ordinary system memory.
fn allocate(
    device: &Device,
    size: usize,
    params: &gst::AllocationParams,
) -> Result<gst::Memory, vmafcompare::Error> {
    unsafe extern "C" fn release(buffer: glib::ffi::gpointer) {
        // SAFETY: this is the reference leaked below, and GStreamer calls once.
        drop(unsafe { Arc::from_raw(buffer.cast::<HostBuffer>()) });
    }
    let whole = params.prefix() + size + params.padding();
    // GStreamer gives alignment as a mask.
    let mask = params.align() | gst::Memory::default_alignment();
    let buffer = device.host_buffer(whole + mask)?;
    // SAFETY: the mapping has room for `whole` bytes after any alignment, and the memory owns a
    // reference to it. Zeroing honours the flags that ask for a zeroed prefix or padding.
    let memory: gst::Memory = unsafe {
        let start = buffer.start().add(buffer.start().align_offset(mask + 1));
        start.write_bytes(0, whole);
        let owner = Arc::into_raw(buffer.clone()).cast_mut().cast();
        let flags = params.flags().bits();
        let wrapped = gst::ffi::gst_memory_new_wrapped(
            flags,
            start.as_ptr().cast(),
            whole,
            params.prefix(),
            size,
            owner,
            Some(release),
        );
        (*wrapped).align = mask;
        glib::translate::from_glib_full(wrapped)
    };
    attached(&memory, || Home(Some(buffer)));
    Ok(memory)
}

glib::wrapper! {
    pub struct HostAllocator(ObjectSubclass<Allocator>) @extends gst::Allocator, gst::Object;
}

#[derive(Default)]
pub struct Allocator {
    device: OnceLock<Device>,
}

#[glib::object_subclass]
impl ObjectSubclass for Allocator {
    const NAME: &str = "GstVmafCompareHostAllocator";
    const ALLOW_NAME_CONFLICT: bool = true;
    type Type = HostAllocator;
    type ParentType = gst::Allocator;
}

impl ObjectImpl for Allocator {}
impl GstObjectImpl for Allocator {}

// SAFETY: every memory returned is GStreamer's own system memory, which frees itself.
unsafe impl AllocatorImpl for Allocator {
    unsafe fn alloc(
        &self,
        size: usize,
        params: &gst::AllocationParams,
    ) -> *mut gst::ffi::GstMemory {
        // Pinned memory is scarce. Ordinary memory only costs the copy that this would have saved.
        let pinned = self
            .device
            .get()
            .and_then(|device| allocate(device, size, params).ok());
        pinned
            .unwrap_or_else(|| gst::Memory::with_size_and_params(size, params))
            .into_glib_ptr()
    }
}

#[cfg(test)]
mod tests {
    use vmafcompare::{DeviceChoice, Scorer};

    use super::*;
    use crate::memory::Description;

    #[test]
    fn only_pool_buffers_skip_the_host_copy() -> Result<(), Box<dyn std::error::Error>> {
        gst::init()?;
        let device = Device::open(&DeviceChoice::Best)?;
        let caps = gst_video::VideoInfo::builder(gst_video::VideoFormat::I420, 66, 34)
            .build()?
            .to_caps()?;
        let description = Description::new(&caps)?;
        let (pool, _) = new(&device, &caps, description.frame_bytes())?;
        pool.set_active(true)?;
        let pooled = pool.acquire_buffer(None)?;
        let sink = gst::Pad::new(gst::PadDirection::Sink);
        let host_copies = |buffer: &gst::Buffer| -> Result<u64, vmafcompare::Error> {
            let builder = Scorer::builder().model("none").feature("psnr");
            let mut scorer = builder.device(device.clone()).build()?;
            scorer.push(
                &description.frame(buffer, &sink),
                &description.frame(buffer, &sink),
            )?;
            Ok(scorer.finish()?.summary.counts.host_copies)
        };
        assert_eq!(host_copies(&pooled)?, 0);
        assert_eq!(host_copies(&pooled.copy_deep()?)?, 2);
        Ok(pool.set_active(false)?)
    }
}

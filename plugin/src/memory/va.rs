//! The surfaces behind the `va` plugin's memories. Its library is loaded at run time.

use std::ffi::c_void;
use std::sync::LazyLock;

use gst::ffi::{GstMemory, GstObject};
use gst::glib::translate::from_glib_none;
use gst::prelude::*;
use libloading::Library;
use vmafcompare::DeviceChoice;
use vmafcompare::memory::{MemoryError, VaSurface};

use super::attachment::attached;
use super::upstream::producer_of;

const MEMORY_TYPE: &str = "VAMemory";
const DMA_BUF_ALLOCATOR: &str = "GstVaDmabufAllocator";
const CONTEXT_TYPE: &str = "gst.va.display.handle";
const INVALID_ID: u32 = u32::MAX;

struct Api {
    surface_of: unsafe extern "C" fn(*const GstMemory) -> u32,
    display_of: unsafe extern "C" fn(*const GstMemory) -> *mut GstObject,
    raw_display: unsafe extern "C" fn(*mut GstObject) -> *mut c_void,
    _library: Library,
}

static API: LazyLock<Result<Api, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: the types above are the signatures in the library's headers, and it is never unloaded.
    unsafe {
        let library = Library::new("libgstva-1.0.so.0")?;
        Ok(Api {
            surface_of: *library.get(b"gst_va_memory_get_surface")?,
            display_of: *library.get(b"gst_va_memory_peek_display")?,
            raw_display: *library.get(b"gst_va_display_get_va_dpy")?,
            _library: library,
        })
    }
});

/// VA memory has a surface, and so have the DMA-BUFs that the `va` plugin makes.
pub fn is_va(memory: &gst::MemoryRef) -> bool {
    memory.is_type(MEMORY_TYPE)
        || memory
            .allocator()
            .is_some_and(|by| by.type_().name() == DMA_BUF_ALLOCATOR)
}

/// Whether the `va` plugin makes the buffers that come to `sink`, so that each has a surface behind it.
pub fn is_producer(sink: &gst::Pad) -> bool {
    let plugin = || {
        producer_of(sink)?
            .parent_element()?
            .factory()?
            .plugin_name()
    };
    plugin().is_some_and(|name| name == "va")
}

/// A memory that has a surface.
struct VaMemory<'a> {
    memory: &'a gst::MemoryRef,
    api: &'static Api,
    /// A `GstVaDisplay`.
    display: gst::Object,
    id: u32,
}

impl<'a> VaMemory<'a> {
    fn of(buffer: &'a gst::BufferRef) -> Result<Option<Self>, MemoryError> {
        let Some(memory) = buffer.iter_memories().next().filter(|memory| is_va(memory)) else {
            return Ok(None);
        };
        let memory = memory.parent().unwrap_or(memory);
        let api = API
            .as_ref()
            .map_err(|error| MemoryError::Unavailable(error.to_string()))?;
        // SAFETY: the call takes any memory.
        let id = unsafe { (api.surface_of)(memory.as_ptr()) };
        // SAFETY: likewise, and it gives null or a display that the memory's allocator holds.
        let display: Option<gst::Object> =
            unsafe { from_glib_none((api.display_of)(memory.as_ptr())) };
        let display = display.filter(|_| id != INVALID_ID);
        Ok(display.map(|display| Self {
            memory,
            api,
            display,
            id,
        }))
    }
}

/// The handle dies with the memory, as the surface does, so a reused id never finds an old export.
pub fn surface_of(buffer: &gst::BufferRef) -> Result<Option<VaSurface>, MemoryError> {
    let Some(VaMemory {
        memory,
        api,
        display,
        id,
    }) = VaMemory::of(buffer)?
    else {
        return Ok(None);
    };
    // SAFETY: the handle is used only for frames that borrow this memory, which keeps the surface and its display.
    let create = || unsafe { VaSurface::from_raw((api.raw_display)(display.as_ptr()), id, ()) };
    Ok(Some(attached(memory, create)))
}

/// The device that the buffer is on.
pub fn device_of(buffer: &gst::BufferRef) -> Option<DeviceChoice> {
    node_of(&VaMemory::of(buffer).ok()??.display)
}

/// The device that the producer on `pad` works on.
pub fn device_upstream_of(pad: &gst::Pad) -> Option<DeviceChoice> {
    let mut query = gst::query::Context::new(CONTEXT_TYPE);
    let answer = pad.peer_query(&mut query).then(|| query.context())??;
    node_of(&answer.structure().get("gst-display").ok()?)
}

/// A display that the application made itself names no DRM node.
fn node_of(display: &gst::Object) -> Option<DeviceChoice> {
    let path = display
        .has_property("path")
        .then(|| display.property_value("path"))?;
    Some(DeviceChoice::DrmNode(path.get::<String>().ok()?.into()))
}

//! GStreamer's CUDA library, loaded at run time. What 1.22 lacks is optional.

use std::ffi::{c_int, c_void};
use std::os::fd::BorrowedFd;

use anyhow::{Context as _, Result, ensure};
use gst::ffi::{GstBufferPool, GstMemory, GstObject, GstStructure};
use gst::glib::{ffi::gboolean, translate};
use gst::prelude::*;
use libloading::Library;

use super::driver::Stream;
use crate::memory::library::{Loaded, symbol};

const MEMORY_TYPE: &str = "gst.cuda.memory";
const CONTEXT_TYPE: &str = "gst.cuda.context";
/// Makes a map give the device pointer.
const MAP_CUDA: gst::ffi::GstMapFlags = gst::ffi::GST_MAP_FLAG_LAST << 1;
const NEED_SYNC: u32 = gst::ffi::GST_MEMORY_FLAG_LAST << 2;
/// Allocation by `cuMemCreate`, which can be exported.
const ALLOC_MMAP: c_int = 2;

/// The start of `GstCudaMemory`, the same in every version.
#[repr(C)]
struct RawMemory {
    memory: GstMemory,
    context: *mut GstObject,
}

struct Api {
    push: unsafe extern "C" fn(*mut GstObject) -> gboolean,
    pop: unsafe extern "C" fn(*mut c_void) -> gboolean,
    new_pool: unsafe extern "C" fn(*mut GstObject) -> *mut GstBufferPool,
    since_1_24: Option<Api124>,
    _library: Library,
}

struct Api124 {
    memory_stream: unsafe extern "C" fn(*const GstMemory) -> *mut c_void,
    stream_handle: unsafe extern "C" fn(*mut c_void) -> Stream,
    export: unsafe extern "C" fn(*const GstMemory, *mut c_int) -> gboolean,
    set_alloc_method: unsafe extern "C" fn(*mut GstStructure, c_int),
}

static API: Loaded<Api> = Loaded::new(Api::load);

impl Api {
    fn load() -> Result<Self> {
        // SAFETY: the types above are the signatures in the library's headers, and it is never unloaded.
        unsafe {
            let library = Library::new("libgstcuda-1.0.so.0")?;
            let since_1_24 = || -> Result<_> {
                Ok(Api124 {
                    memory_stream: symbol(&library, "gst_cuda_memory_get_stream")?,
                    stream_handle: symbol(&library, "gst_cuda_stream_get_handle")?,
                    export: symbol(&library, "gst_cuda_memory_export")?,
                    set_alloc_method: symbol(
                        &library,
                        "gst_buffer_pool_config_set_cuda_alloc_method",
                    )?,
                })
            };
            Ok(Self {
                push: symbol(&library, "gst_cuda_context_push")?,
                pop: symbol(&library, "gst_cuda_context_pop")?,
                new_pool: symbol(&library, "gst_cuda_buffer_pool_new")?,
                since_1_24: since_1_24().ok(),
                _library: library,
            })
        }
    }
}

pub fn check() -> Result<()> {
    API.get().map(drop)
}

/// A `GstCudaContext`.
#[derive(Clone, PartialEq)]
pub struct Context(gst::Object);

impl Context {
    /// The one that the producer on `pad` uses.
    pub fn upstream_of(pad: &gst::Pad) -> Result<Self> {
        let mut query = gst::query::Context::new(CONTEXT_TYPE);
        let answer = pad
            .peer_query(&mut query)
            .then(|| query.context())
            .flatten()
            .context("upstream shares no CUDA context")?;
        let object: gst::Object = answer.structure().get(CONTEXT_TYPE)?;
        ensure!(
            object.type_().name() == "GstCudaContext",
            "upstream's CUDA context is a {}",
            object.type_()
        );
        Ok(Self(object))
    }

    pub fn while_current<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let api = API.get()?;
        // SAFETY: the object is a CUDA context.
        ensure!(
            unsafe { (api.push)(self.0.as_ptr()) } != 0,
            "cannot make the CUDA context current"
        );
        let result = work();
        // SAFETY: pops what was pushed above; the argument is optional.
        unsafe { (api.pop)(std::ptr::null_mut()) };
        Ok(result)
    }

    /// A pool of memory that [`Memory::export`] can lend.
    pub fn exportable_pool(&self, caps: &gst::Caps, size: u32) -> Result<gst::BufferPool> {
        let api = API.get()?;
        let newer = api
            .since_1_24
            .as_ref()
            .context("exporting CUDA memory needs GStreamer 1.24")?;
        let capable = |name| self.0.has_property(name) && self.0.property::<bool>(name);
        ensure!(
            capable("virtual-memory") && capable("os-handle"),
            "this CUDA device cannot export memory"
        );
        // SAFETY: the object is a CUDA context, and the new pool is ours.
        let pool: gst::BufferPool =
            unsafe { translate::from_glib_full((api.new_pool)(self.0.as_ptr())) };
        let mut config = pool.config();
        config.set_params(Some(caps), size, 0, 0);
        // SAFETY: the configuration is ours alone.
        unsafe { (newer.set_alloc_method)(config.as_mut_ptr(), ALLOC_MMAP) };
        pool.set_config(config)?;
        Ok(pool)
    }
}

/// A `GstCudaMemory`.
#[derive(Clone, Copy)]
pub struct Memory<'a>(&'a gst::MemoryRef);

impl<'a> Memory<'a> {
    pub fn new(memory: &'a gst::MemoryRef) -> Option<Self> {
        memory.is_type(MEMORY_TYPE).then_some(Self(memory))
    }

    pub fn plain(self) -> &'a gst::MemoryRef {
        self.0
    }

    pub fn context(self) -> Context {
        // SAFETY: the memory is a `GstCudaMemory`, which always holds its context.
        Context(unsafe {
            translate::from_glib_none((*self.0.as_ptr().cast::<RawMemory>()).context)
        })
    }

    /// Where its producer's work may still be queued. Producers without a stream finish before they push.
    pub fn stream(self) -> Result<Option<Stream>> {
        let Some(api) = &API.get()?.since_1_24 else {
            return Ok(None);
        };
        // SAFETY: the memory is a `GstCudaMemory`, which keeps its stream alive.
        Ok(unsafe {
            (api.memory_stream)(self.0.as_ptr())
                .as_mut()
                .map(|stream| (api.stream_handle)(stream))
        })
    }

    /// Whether work on [`Self::stream`] may not have finished.
    pub fn is_being_written(self) -> bool {
        // SAFETY: the memory is alive. Its own flags are beyond the ones that the bindings name.
        unsafe { (*self.0.as_ptr()).mini_object.flags & NEED_SYNC != 0 }
    }

    /// The device pointer, valid while the memory lives. Queues the upload of anything that the CPU wrote.
    pub fn address(self) -> Result<u64> {
        let mut map = std::mem::MaybeUninit::uninit();
        // SAFETY: a successful map fills `map` in, and is undone at once.
        unsafe {
            let mapped = gst::ffi::gst_memory_map(
                self.0.as_mut_ptr(),
                map.as_mut_ptr(),
                gst::ffi::GST_MAP_READ | MAP_CUDA,
            );
            ensure!(mapped != 0, "cannot map the CUDA memory");
            let address = map.assume_init_ref().data as u64;
            gst::ffi::gst_memory_unmap(self.0.as_mut_ptr(), map.as_mut_ptr());
            Ok(address)
        }
    }

    pub fn export(self) -> Result<BorrowedFd<'a>> {
        let mut fd = -1;
        // SAFETY: the memory is a `GstCudaMemory`, and on Linux the handle is an int.
        let exported = API
            .get()?
            .since_1_24
            .as_ref()
            .is_some_and(|api| unsafe { (api.export)(self.0.as_ptr(), &mut fd) } != 0);
        ensure!(exported && fd >= 0, "the memory is not exportable");
        // SAFETY: the memory keeps the fd open while it lives.
        Ok(unsafe { BorrowedFd::borrow_raw(fd) })
    }
}

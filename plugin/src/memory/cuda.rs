//! GStreamer's CUDA memories and pools. Its library is loaded at run time, and what 1.22 lacks is optional.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use gst::ffi::{GstBufferPool, GstMemory, GstObject, GstStructure};
use gst::glib::{ffi::gboolean, translate};
use gst::prelude::*;
use libloading::Library;
use vmafcompare::DeviceChoice;
use vmafcompare::memory::{
    CudaBuffer, CudaContext, CudaExport, CudaPlanes, CudaStream, MemoryError,
};

use super::attachment::attached;
use super::error::PoolError;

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
    context_handle: unsafe extern "C" fn(*mut GstObject) -> *mut c_void,
    new_pool: unsafe extern "C" fn(*mut GstObject) -> *mut GstBufferPool,
    since_1_24: Option<Api124>,
    _library: Library,
}

struct Api124 {
    memory_stream: unsafe extern "C" fn(*const GstMemory) -> *mut c_void,
    stream_handle: unsafe extern "C" fn(*mut c_void) -> *mut c_void,
    export: unsafe extern "C" fn(*const GstMemory, *mut c_int) -> gboolean,
    set_alloc_method: unsafe extern "C" fn(*mut GstStructure, c_int),
}

impl Api {
    fn get() -> Result<&'static Self, MemoryError> {
        static API: LazyLock<Result<Api, libloading::Error>> = LazyLock::new(Api::load);
        API.as_ref()
            .map_err(|error| MemoryError::Unavailable(error.to_string()))
    }

    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: the types above are the signatures in the library's headers, and it is never unloaded.
        unsafe {
            let library = Library::new("libgstcuda-1.0.so.0")?;
            let since_1_24 = || -> Result<_, libloading::Error> {
                Ok(Api124 {
                    memory_stream: *library.get(b"gst_cuda_memory_get_stream")?,
                    stream_handle: *library.get(b"gst_cuda_stream_get_handle")?,
                    export: *library.get(b"gst_cuda_memory_export")?,
                    set_alloc_method: *library
                        .get(b"gst_buffer_pool_config_set_cuda_alloc_method")?,
                })
            };
            Ok(Self {
                context_handle: *library.get(b"gst_cuda_context_get_handle")?,
                new_pool: *library.get(b"gst_cuda_buffer_pool_new")?,
                since_1_24: since_1_24().ok(),
                _library: library,
            })
        }
    }
}

/// A `GstCudaContext`.
struct Context(gst::Object);

impl Context {
    /// The context that the producer on `pad` uses.
    fn upstream_of(pad: &gst::Pad) -> Result<Self, PoolError> {
        let mut query = gst::query::Context::new(CONTEXT_TYPE);
        let answer = pad
            .peer_query(&mut query)
            .then(|| query.context())
            .flatten()
            .ok_or(PoolError::NoCudaContext)?;
        let object: gst::Object = answer.structure().get(CONTEXT_TYPE)?;
        if object.type_().name() != "GstCudaContext" {
            return Err(PoolError::WrongContextType(object.type_()));
        }
        Ok(Self(object))
    }

    fn handle(self) -> Result<CudaContext, MemoryError> {
        let api = Api::get()?;
        // SAFETY: the object is a CUDA context, and the driver's context lives as long as it does.
        Ok(unsafe { CudaContext::from_raw((api.context_handle)(self.0.as_ptr()), self.0) })
    }

    fn device(self) -> Option<DeviceChoice> {
        self.handle().ok()?.device().ok()
    }
}

/// The device that the buffer is on.
pub fn device_of(buffer: &gst::BufferRef) -> Option<DeviceChoice> {
    CudaMemory::of(buffer)?.context().device()
}

/// The device that the producer on `pad` works on.
pub fn device_upstream_of(pad: &gst::Pad) -> Option<DeviceChoice> {
    Context::upstream_of(pad).ok()?.device()
}

/// A pool, in the context of the producer on `pad`, whose memory can be exported and so is read in place.
pub fn exportable_pool(
    pad: &gst::Pad,
    caps: &gst::Caps,
    size: u32,
) -> Result<gst::BufferPool, PoolError> {
    let Context(context) = Context::upstream_of(pad)?;
    let api = Api::get()?;
    let newer = api.since_1_24.as_ref().ok_or(PoolError::OldGstreamer)?;
    let capable = |name| context.has_property(name) && context.property::<bool>(name);
    if !(capable("virtual-memory") && capable("os-handle")) {
        return Err(PoolError::NotExportable);
    }
    // SAFETY: the object is a CUDA context, and the new pool is ours.
    let pool: gst::BufferPool =
        unsafe { translate::from_glib_full((api.new_pool)(context.as_ptr())) };
    let mut config = pool.config();
    config.set_params(Some(caps), size, 0, 0);
    // SAFETY: the configuration is ours alone.
    unsafe { (newer.set_alloc_method)(config.as_mut_ptr(), ALLOC_MMAP) };
    pool.set_config(config)?;
    Ok(pool)
}

/// A `GstCudaMemory`.
pub struct CudaMemory(gst::Memory);

impl CudaMemory {
    pub fn of(buffer: &gst::BufferRef) -> Option<Self> {
        let is_cuda = buffer.n_memory() == 1 && buffer.peek_memory(0).is_type(MEMORY_TYPE);
        is_cuda.then(|| buffer.memory(0).map(Self))?
    }

    /// The planes that start at `offsets`. This queues the upload of anything that the CPU wrote.
    pub fn planes(&self, offsets: &[usize]) -> Result<CudaPlanes, MemoryError> {
        let api = Api::get()?;
        let range = (self.address()?, self.0.size());
        let stream = self.stream(api);
        let (known_range, known) = attached(&self.0, || (range, self.handle(api, range.0)));
        // A memory may have been resized since its first frame.
        let buffer = if known_range == range {
            known?
        } else {
            self.handle(api, range.0)?
        };
        // Producers without a stream finish before they push.
        let is_finished = stream.is_none() || !self.is_being_written();
        let planes = offsets
            .iter()
            .map(|&offset| (buffer.clone(), offset as u64));
        Ok(CudaPlanes::new(planes, stream.unwrap_or_default()).finished(is_finished))
    }

    /// The library's handle to this memory, which starts at `address`.
    fn handle(&self, api: &Api, address: u64) -> Result<CudaBuffer, MemoryError> {
        let context = self.context().handle()?;
        // SAFETY: the range is the memory's, and what is held for its frame is the buffer that has it.
        let buffer = unsafe { CudaBuffer::from_raw(&context, address, self.0.size() as u64, ()) };
        Ok(match self.export(api) {
            Some(export) => buffer.exported_as(&export, self.0.offset() as u64),
            None => buffer,
        })
    }

    fn context(&self) -> Context {
        // SAFETY: the memory is a `GstCudaMemory`, which always holds its context.
        Context(unsafe {
            translate::from_glib_none((*self.0.as_ptr().cast::<RawMemory>()).context)
        })
    }

    /// The stream on which the producer's work may still be queued.
    fn stream(&self, api: &Api) -> Option<CudaStream> {
        let api = api.since_1_24.as_ref()?;
        // SAFETY: the memory is a `GstCudaMemory`, which keeps its stream alive.
        unsafe {
            (api.memory_stream)(self.0.as_ptr())
                .as_mut()
                .map(|stream| CudaStream::from_raw((api.stream_handle)(stream)))
        }
    }

    /// Whether work on [`Self::stream`] may not have finished.
    fn is_being_written(&self) -> bool {
        // SAFETY: the memory is alive. Its own flags are beyond the ones that the bindings name.
        unsafe { (*self.0.as_ptr()).mini_object.flags & NEED_SYNC != 0 }
    }

    /// The device pointer, valid while the memory lives.
    fn address(&self) -> Result<u64, MemoryError> {
        let mut map = std::mem::MaybeUninit::uninit();
        // SAFETY: a successful map fills `map` in, and is undone at once.
        unsafe {
            let flags = gst::ffi::GST_MAP_READ | MAP_CUDA;
            if gst::ffi::gst_memory_map(self.0.as_mut_ptr(), map.as_mut_ptr(), flags) == 0 {
                return Err(MemoryError::Unavailable(
                    "cannot map the CUDA memory".into(),
                ));
            }
            let address = map.assume_init_ref().data as u64;
            gst::ffi::gst_memory_unmap(self.0.as_mut_ptr(), map.as_mut_ptr());
            Ok(address)
        }
    }

    fn export(&self, api: &Api) -> Option<CudaExport> {
        let api = api.since_1_24.as_ref()?;
        let mut fd = -1;
        // SAFETY: the memory is a `GstCudaMemory`, and on Linux the handle is an int.
        if unsafe { (api.export)(self.0.as_ptr(), &mut fd) } == 0 || fd < 0 {
            gst::debug!(crate::CAT, "{:?} is not exportable", self.0);
            return None;
        }
        // SAFETY: the handle is used only for frames that borrow this memory, which keeps the fd open.
        Some(unsafe { CudaExport::borrow_raw(fd, self.0.maxsize() as u64) })
    }
}

#[cfg(test)]
mod tests {
    use c_layout::{Checks, mirror, pkg_config};

    use super::*;

    #[test]
    fn the_memory_is_laid_out_as_in_the_header() {
        // The header includes CUDA's own, which Debian's main archive lacks, so only the definition is compiled.
        let folder = pkg_config("gstreamer-cuda-1.0", "--variable=includedir");
        let header =
            std::fs::read_to_string(format!("{folder}/gstreamer-1.0/gst/cuda/gstcudamemory.h"))
                .unwrap();
        let (_, rest) = header.split_once("struct _GstCudaMemory\n").unwrap();
        let (members, _) = rest.split_once("};").unwrap();
        let mut checks = Checks::new("gstreamer-video-1.0", &["gst/video/video.h"]);
        checks.declare("typedef struct _GstCudaContext GstCudaContext;");
        checks.declare("typedef struct _GstCudaMemoryPrivate GstCudaMemoryPrivate;");
        checks.declare(&format!("typedef struct {members}}} GstCudaMemory;"));
        mirror!(checks, RawMemory = start of "GstCudaMemory" { memory: "mem", context: "context" });
        checks.equal(
            "offsetof(GstCudaMemory, info)",
            size_of::<RawMemory>() as i64,
        );
        checks.declare(
            header
                .lines()
                .find(|line| line.starts_with("#define GST_MAP_CUDA "))
                .unwrap(),
        );
        checks.equal("GST_MAP_CUDA", MAP_CUDA);
        checks.compile();
    }
}

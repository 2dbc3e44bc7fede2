//! The handles to CUDA memory.

use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::sync::Arc;

use vmafcompare_core::backend::MemoryError;
use vmafcompare_core::format::{PerPlane, PlaneWindow};

use super::context::CudaContext;
use super::driver::{CudaStream, SUCCESS};
use crate::error::Result;
use crate::frame::Import;
use crate::gpu::Device;
use crate::import::cache::{ImportCache, View};
use crate::import::handle::unavailable;

/// An allocation by `cuMemCreate` that has been exported as an fd, with its imports.
///
/// Importing is slow and is done once for each handle, so keep one for each allocation. Clones share the imports.
#[derive(Clone)]
pub struct CudaExport(Arc<Export>);

struct Export {
    imports: ImportCache,
    fd: BorrowedFd<'static>,
    size: u64,
}

impl CudaExport {
    /// # Safety
    /// `fd` must come from `cuMemExportToShareableHandle`, for an allocation of at least `size` bytes. It must be
    /// open whenever this handle, or a frame made of it, is used.
    pub unsafe fn borrow_raw(fd: RawFd, size: u64) -> Self {
        Self(Arc::new(Export {
            imports: ImportCache::default(),
            // SAFETY: the caller's promise.
            fd: unsafe { BorrowedFd::borrow_raw(fd) },
            size,
        }))
    }
}

/// A range of CUDA device memory. Keep one for each buffer of a pool, and clone it freely.
#[derive(Clone)]
pub struct CudaBuffer(pub(super) Arc<DeviceRange>);

#[derive(Clone)]
pub(super) struct DeviceRange {
    pub(super) context: CudaContext,
    pub(super) address: u64,
    pub(super) size: u64,
    /// The allocation that the range lies in, and the range's offset in it.
    export: Option<(CudaExport, u64)>,
    _keep_alive: Arc<dyn Send + Sync>,
}

/// Memory from `cuMemAlloc`.
struct Allocation {
    context: CudaContext,
    address: u64,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the memory is ours. After a failure it goes with its context.
        let _ = self
            .context
            .call("cuMemFree", |driver| unsafe { (driver.free)(self.address) });
    }
}

impl CudaBuffer {
    /// New memory, which is freed with the last clone.
    #[doc(hidden)]
    pub fn zeroed(context: &CudaContext, size: usize) -> Result<Self, MemoryError> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        let allocated = context.call("cuMemAlloc", |driver| unsafe {
            (driver.allocate)(&mut address, size)
        });
        allocated.map_err(unavailable)?;
        let allocation = Allocation {
            context: context.clone(),
            address,
        };
        // SAFETY: that many bytes were just allocated.
        let filled = context.call("cuMemsetD8", |driver| unsafe {
            (driver.fill)(address, 0, size)
        });
        filled.map_err(unavailable)?;
        // The caller may write to it from any stream.
        context.wait_for(CudaStream::default())?;
        // SAFETY: the allocation keeps the memory.
        Ok(unsafe { Self::from_raw(context, address, size as u64, allocation) })
    }

    /// The `CUdeviceptr` of its start.
    pub fn address(&self) -> u64 {
        self.0.address
    }

    /// `address` is a `CUdeviceptr`. `keep_alive` is dropped with the last clone, and scoring keeps one until
    /// the device has read the frame.
    ///
    /// # Safety
    /// `address` must be the start of `size` bytes of the context's device memory. They must stay allocated
    /// until both `keep_alive` and whatever is held for a frame made of them have been dropped.
    pub unsafe fn from_raw(
        context: &CudaContext,
        address: u64,
        size: u64,
        keep_alive: impl Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(DeviceRange {
            context: context.clone(),
            address,
            size,
            export: None,
            _keep_alive: Arc::new(keep_alive),
        }))
    }

    /// Says that the range starts at `offset` in an exported allocation. It is then read in place, and not
    /// copied on the device.
    pub fn exported_as(mut self, export: &CudaExport, offset: u64) -> Self {
        Arc::make_mut(&mut self.0).export = Some((export.clone(), offset));
        self
    }

    /// The import of the exported allocation, and the range's offset in it.
    /// Vulkan promises to import only its own allocations. NVIDIA's driver takes CUDA's too.
    pub(super) fn import(&self, device: &Arc<Device>) -> Option<(Arc<Import>, u64)> {
        let (CudaExport(export), offset) = self.0.export.as_ref()?;
        let import = || Import::shared(device, export.fd.as_fd(), export.size);
        let import = export.imports.get(device, View::Whole, import).ok()?;
        Some((import, *offset))
    }

    /// Copies a plane's window to the host, once the work on `stream` has run. Row 0 starts at `offset`.
    #[doc(hidden)]
    pub fn download(
        &self,
        window: &PlaneWindow,
        offset: u64,
        stream: CudaStream,
    ) -> Result<Vec<u8>, MemoryError> {
        let range = window.bytes(offset, self.0.size)?;
        let mut bytes = vec![0; (range.end - range.start) as usize];
        let source = self.0.address + range.start;
        // SAFETY: both ranges are in bounds. A copy to pageable memory has ended when the call returns.
        let copied = self.0.context.call("cuMemcpyDtoHAsync", |driver| unsafe {
            match (driver.download)(bytes.as_mut_ptr(), source, bytes.len(), stream) {
                SUCCESS => (driver.synchronize)(stream),
                failure => failure,
            }
        });
        copied.map(|()| bytes).map_err(unavailable)
    }
}

/// The planes of one frame.
pub struct CudaPlanes {
    pub(super) planes: PerPlane<(CudaBuffer, u64)>,
    pub(super) stream: CudaStream,
    pub(super) is_finished: bool,
}

impl CudaPlanes {
    /// Each plane is a buffer and the offset of its row 0. They are read after the work that is queued on `stream`.
    pub fn new(planes: impl IntoIterator<Item = (CudaBuffer, u64)>, stream: CudaStream) -> Self {
        Self {
            planes: planes.into_iter().collect(),
            stream,
            is_finished: false,
        }
    }

    /// Says whether the work that writes the planes is known to have run, which saves waiting for the stream.
    pub fn finished(mut self, is_finished: bool) -> Self {
        self.is_finished = is_finished;
        self
    }
}

//! Vulkan's memory and timelines, as a CUDA context sees them.

use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::ptr;
use std::time::{Duration, Instant};

use super::context::CudaContext;
use super::driver::{
    BufferDescription, CudaStream, Driver, EVENT_DISABLE_TIMING, Handle, MEMORY_DEDICATED,
    MEMORY_OPAQUE_FD, MemoryDescription, NOT_READY, OsHandle, SEMAPHORE_TIMELINE_FD, SUCCESS,
    SemaphoreDescription, SignalParameters, Status,
};
use crate::error::Result;
use vmafcompare_core::backend::PRODUCER_TIMEOUT;

const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A dedicated Vulkan allocation, mapped into a CUDA context.
pub struct MappedMemory {
    context: CudaContext,
    handle: Handle,
    address: u64,
    size: u64,
}

// SAFETY: driver handles may be used from any thread.
unsafe impl Send for MappedMemory {}

impl MappedMemory {
    pub fn import(context: &CudaContext, fd: OwnedFd, size: u64) -> Result<Self> {
        let os_handle = OsHandle {
            fd: fd.as_raw_fd(),
            rest: 0,
        };
        let whole = MemoryDescription {
            kind: MEMORY_OPAQUE_FD,
            handle: os_handle,
            size,
            flags: MEMORY_DEDICATED,
            ..Default::default()
        };
        let mut handle = ptr::null_mut();
        // SAFETY: the fd is an opaque allocation of this size.
        context.call("cuImportExternalMemory", |driver| unsafe {
            (driver.import_memory)(&mut handle, &whole)
        })?;
        // A successful import takes the fd over.
        let _ = fd.into_raw_fd();
        let mut memory = Self {
            context: context.clone(),
            handle,
            address: 0,
            size,
        };
        let range = BufferDescription {
            size,
            ..Default::default()
        };
        // SAFETY: the range is the whole of the memory just imported.
        context.call("cuExternalMemoryGetMappedBuffer", |driver| unsafe {
            (driver.map_memory)(&mut memory.address, handle, &range)
        })?;
        Ok(memory)
    }

    /// Queues a copy to `offset` in this memory.
    ///
    /// # Safety
    /// `source` must be `length` bytes of device memory, and both must live until the stream has copied them.
    pub unsafe fn copy_from(
        &self,
        offset: u64,
        source: u64,
        length: usize,
        stream: CudaStream,
    ) -> Result<()> {
        assert!(offset + length as u64 <= self.size);
        // SAFETY: the target is in bounds, and the source is the caller's promise.
        self.context.call("cuMemcpyDtoDAsync", |driver| unsafe {
            (driver.copy)(self.address + offset, source, length, stream)
        })
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        // SAFETY: freeing waits for the copies into it, and does nothing for a null address.
        let _ = self
            .context
            .call("cuDestroyExternalMemory", |driver| unsafe {
                (driver.free)(self.address);
                (driver.destroy_memory)(self.handle)
            });
    }
}

/// A Vulkan timeline semaphore, imported into a CUDA context.
pub struct Semaphore {
    context: CudaContext,
    handle: Handle,
    /// An event that follows the last signal. Vulkan cannot tell of that once its device is lost.
    signalled: Handle,
}

// SAFETY: driver handles may be used from any thread.
unsafe impl Send for Semaphore {}

impl Semaphore {
    pub fn import(context: &CudaContext, fd: OwnedFd) -> Result<Self> {
        let os_handle = OsHandle {
            fd: fd.as_raw_fd(),
            rest: 0,
        };
        let description = SemaphoreDescription {
            kind: SEMAPHORE_TIMELINE_FD,
            handle: os_handle,
            ..Default::default()
        };
        let mut handle = ptr::null_mut();
        // SAFETY: the fd is an exported timeline.
        context.call("cuImportExternalSemaphore", |driver| unsafe {
            (driver.import_semaphore)(&mut handle, &description)
        })?;
        // A successful import takes the fd over.
        let _ = fd.into_raw_fd();
        let mut semaphore = Self {
            context: context.clone(),
            handle,
            signalled: ptr::null_mut(),
        };
        // SAFETY: the pointer is to a local.
        context.call("cuEventCreate", |driver| unsafe {
            (driver.create_event)(&mut semaphore.signalled, EVENT_DISABLE_TIMING)
        })?;
        Ok(semaphore)
    }

    /// Sets the timeline to `value` once everything queued on `stream` so far has run.
    pub fn signal(&self, value: u64, stream: CudaStream) -> Result<()> {
        let parameters = SignalParameters {
            value,
            ..Default::default()
        };
        // SAFETY: one handle and one set of parameters, as the count says. The event is of the stream's context.
        self.context
            .call("cuSignalExternalSemaphoresAsync", |driver| unsafe {
                let status = (driver.signal)(&self.handle, &parameters, 1, stream);
                // The caller has to learn that the signal is queued, whatever becomes of this.
                (driver.record_event)(self.signalled, stream);
                status
            })
    }
}

impl Drop for Semaphore {
    /// It must outlive its queued signals, so a stream that never gets to them keeps it.
    fn drop(&mut self) {
        // SAFETY: both handles are ours, and no signal is outstanding when they go. A null event is only refused.
        let destroyed = self
            .context
            .call("destroying a CUDA semaphore", |driver| unsafe {
                if poll_event(driver, self.signalled) == NOT_READY {
                    return NOT_READY;
                }
                (driver.destroy_event)(self.signalled);
                (driver.destroy_semaphore)(self.handle)
            });
        if let Err(error) = destroyed {
            log::warn!("{error}");
        }
    }
}

/// Waits, for a bounded time, until everything queued on `stream` so far has run.
pub fn wait_for_stream(context: &CudaContext, stream: CudaStream) -> Result<()> {
    let mut event = ptr::null_mut();
    // SAFETY: the pointer is to a local.
    context.call("cuEventCreate", |driver| unsafe {
        (driver.create_event)(&mut event, EVENT_DISABLE_TIMING)
    })?;
    // SAFETY: the event is ours, and may be destroyed even if it has not happened.
    context.call("waiting for a CUDA stream", |driver| unsafe {
        let status = match (driver.record_event)(event, stream) {
            SUCCESS => poll_event(driver, event),
            failure => failure,
        };
        (driver.destroy_event)(event);
        status
    })
}

/// Gives [`NOT_READY`] if the event has not happened in time. The driver's own waits have no bound.
///
/// # Safety
/// `event` must be null or an event of the current context.
unsafe fn poll_event(driver: &Driver, event: Handle) -> Status {
    let deadline = Instant::now() + PRODUCER_TIMEOUT;
    loop {
        // SAFETY: the caller's promise. A null event is only refused.
        let status = unsafe { (driver.query_event)(event) };
        if status != NOT_READY || Instant::now() > deadline {
            return status;
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

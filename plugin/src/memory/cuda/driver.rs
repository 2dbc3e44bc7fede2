//! The few calls of the CUDA driver that sharing memory with Vulkan needs, loaded at run time.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd};
use std::ptr;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use libloading::Library;

use super::library::Context;
use crate::memory::PRODUCER_TIMEOUT;
use crate::memory::library::{Loaded, symbol};

type Status = c_int;
type Handle = *mut c_void;

const MEMORY_OPAQUE_FD: u32 = 1;
const MEMORY_DEDICATED: u32 = 1;
const SEMAPHORE_TIMELINE_FD: u32 = 9;
const EVENT_DISABLE_TIMING: u32 = 2;
const NOT_READY: Status = 600;
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A `CUstream`. Null is the default stream.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Stream(pub usize);

/// The union of an fd and two Windows pointers.
#[repr(C)]
#[derive(Default)]
struct OsHandle {
    fd: c_int,
    rest: usize,
}

#[repr(C)]
#[derive(Default)]
struct MemoryDescription {
    kind: u32,
    handle: OsHandle,
    size: u64,
    flags: u32,
    reserved: [u32; 16],
}

#[repr(C)]
#[derive(Default)]
struct BufferDescription {
    offset: u64,
    size: u64,
    flags: u32,
    reserved: [u32; 16],
}

#[repr(C)]
#[derive(Default)]
struct SemaphoreDescription {
    kind: u32,
    handle: OsHandle,
    flags: u32,
    reserved: [u32; 16],
}

#[repr(C)]
#[derive(Default)]
struct SignalParameters {
    value: u64,
    other_kinds: [u64; 8],
    flags: u32,
    reserved: [u32; 16],
}

struct Driver {
    error_name: unsafe extern "C" fn(Status, *mut *const c_char) -> Status,
    init: unsafe extern "C" fn(u32) -> Status,
    device: unsafe extern "C" fn(*mut c_int, c_int) -> Status,
    current_device: unsafe extern "C" fn(*mut c_int) -> Status,
    device_uuid: unsafe extern "C" fn(*mut [u8; 16], c_int) -> Status,
    import_memory: unsafe extern "C" fn(*mut Handle, *const MemoryDescription) -> Status,
    map_memory: unsafe extern "C" fn(*mut u64, Handle, *const BufferDescription) -> Status,
    free: unsafe extern "C" fn(u64) -> Status,
    destroy_memory: unsafe extern "C" fn(Handle) -> Status,
    import_semaphore: unsafe extern "C" fn(*mut Handle, *const SemaphoreDescription) -> Status,
    signal: unsafe extern "C" fn(*const Handle, *const SignalParameters, u32, Stream) -> Status,
    destroy_semaphore: unsafe extern "C" fn(Handle) -> Status,
    copy: unsafe extern "C" fn(u64, u64, usize, Stream) -> Status,
    create_event: unsafe extern "C" fn(*mut Handle, u32) -> Status,
    record_event: unsafe extern "C" fn(Handle, Stream) -> Status,
    query_event: unsafe extern "C" fn(Handle) -> Status,
    destroy_event: unsafe extern "C" fn(Handle) -> Status,
    _library: Library,
}

static DRIVER: Loaded<Driver> = Loaded::new(Driver::load);

impl Driver {
    fn load() -> Result<Self> {
        // SAFETY: the types above are the signatures in cuda.h, and the library is never unloaded.
        unsafe {
            let library = Library::new("libcuda.so.1")?;
            Ok(Self {
                error_name: symbol(&library, "cuGetErrorName")?,
                init: symbol(&library, "cuInit")?,
                device: symbol(&library, "cuDeviceGet")?,
                current_device: symbol(&library, "cuCtxGetDevice")?,
                device_uuid: symbol(&library, "cuDeviceGetUuid")?,
                import_memory: symbol(&library, "cuImportExternalMemory")?,
                map_memory: symbol(&library, "cuExternalMemoryGetMappedBuffer")?,
                free: symbol(&library, "cuMemFree_v2")?,
                destroy_memory: symbol(&library, "cuDestroyExternalMemory")?,
                import_semaphore: symbol(&library, "cuImportExternalSemaphore")?,
                signal: symbol(&library, "cuSignalExternalSemaphoresAsync")?,
                destroy_semaphore: symbol(&library, "cuDestroyExternalSemaphore")?,
                copy: symbol(&library, "cuMemcpyDtoDAsync_v2")?,
                create_event: symbol(&library, "cuEventCreate")?,
                record_event: symbol(&library, "cuEventRecord")?,
                query_event: symbol(&library, "cuEventQuery")?,
                destroy_event: symbol(&library, "cuEventDestroy_v2")?,
                _library: library,
            })
        }
    }
}

/// Makes one driver call with `context` current.
fn call(context: &Context, what: &str, function: impl FnOnce(&Driver) -> Status) -> Result<()> {
    let driver = DRIVER.get()?;
    let status = context.while_current(|| function(driver))?;
    if status == 0 {
        return Ok(());
    }
    let mut name = ptr::null();
    // SAFETY: on success the driver points `name` at a static string.
    let name =
        unsafe { ((driver.error_name)(status, &mut name) == 0).then(|| CStr::from_ptr(name)) };
    bail!(
        "{what}: {} ({status})",
        name.unwrap_or(c"CUDA error").to_string_lossy()
    )
}

pub fn device_uuid(context: &Context) -> Result<[u8; 16]> {
    let (mut device, mut uuid) = (0, [0; 16]);
    // SAFETY: the pointer is to a local.
    call(context, "cuCtxGetDevice", |driver| unsafe {
        (driver.current_device)(&mut device)
    })?;
    // SAFETY: likewise.
    call(context, "cuDeviceGetUuid", |driver| unsafe {
        (driver.device_uuid)(&mut uuid, device)
    })?;
    Ok(uuid)
}

/// Of every device, by ordinal.
pub fn device_uuids() -> Result<Vec<[u8; 16]>> {
    let driver = DRIVER.get()?;
    let uuid_at = |ordinal| {
        let (mut device, mut uuid) = (0, [0; 16]);
        // SAFETY: the pointers are to locals, and none of these calls needs a context.
        let found = unsafe {
            (driver.init)(0) == 0
                && (driver.device)(&mut device, ordinal) == 0
                && (driver.device_uuid)(&mut uuid, device) == 0
        };
        found.then_some(uuid)
    };
    Ok((0..).map_while(uuid_at).collect())
}

/// A dedicated Vulkan allocation, mapped into a CUDA context.
pub struct MappedMemory {
    context: Context,
    handle: Handle,
    address: u64,
    size: u64,
}

// SAFETY: driver handles may be used from any thread.
unsafe impl Send for MappedMemory {}

impl MappedMemory {
    pub fn import(context: &Context, fd: OwnedFd, size: u64) -> Result<Self> {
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
        call(context, "cuImportExternalMemory", |driver| unsafe {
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
        call(
            context,
            "cuExternalMemoryGetMappedBuffer",
            |driver| unsafe { (driver.map_memory)(&mut memory.address, handle, &range) },
        )?;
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
        stream: Stream,
    ) -> Result<()> {
        assert!(offset + length as u64 <= self.size);
        // SAFETY: the target is in bounds, and the source is the caller's promise.
        call(&self.context, "cuMemcpyDtoDAsync", |driver| unsafe {
            (driver.copy)(self.address + offset, source, length, stream)
        })
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        // SAFETY: freeing waits for the copies into it, and does nothing for a null address.
        let _ = call(&self.context, "cuDestroyExternalMemory", |driver| unsafe {
            (driver.free)(self.address);
            (driver.destroy_memory)(self.handle)
        });
    }
}

/// A Vulkan timeline semaphore, imported into a CUDA context.
pub struct Semaphore {
    context: Context,
    handle: Handle,
    /// An event that follows the last signal. Vulkan cannot tell of that once its device is lost.
    signalled: Handle,
}

// SAFETY: driver handles may be used from any thread.
unsafe impl Send for Semaphore {}

impl Semaphore {
    pub fn import(context: &Context, fd: OwnedFd) -> Result<Self> {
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
        call(context, "cuImportExternalSemaphore", |driver| unsafe {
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
        call(context, "cuEventCreate", |driver| unsafe {
            (driver.create_event)(&mut semaphore.signalled, EVENT_DISABLE_TIMING)
        })?;
        Ok(semaphore)
    }

    /// Sets the timeline to `value` once everything queued on `stream` so far has run.
    pub fn signal(&self, value: u64, stream: Stream) -> Result<()> {
        let parameters = SignalParameters {
            value,
            ..Default::default()
        };
        // SAFETY: one handle and one set of parameters, as the count says. The event is of the stream's context.
        call(
            &self.context,
            "cuSignalExternalSemaphoresAsync",
            |driver| unsafe {
                let status = (driver.signal)(&self.handle, &parameters, 1, stream);
                // The caller has to learn that the signal is queued, whatever becomes of this.
                (driver.record_event)(self.signalled, stream);
                status
            },
        )
    }
}

impl Drop for Semaphore {
    /// It must outlive its queued signals, so a stream that never gets to them keeps it.
    fn drop(&mut self) {
        let deadline = Instant::now() + PRODUCER_TIMEOUT;
        // SAFETY: both handles are ours, and no signal is outstanding when they go. A null event is only refused.
        let destroyed = call(
            &self.context,
            "destroying a CUDA semaphore",
            |driver| unsafe {
                while (driver.query_event)(self.signalled) == NOT_READY {
                    if Instant::now() > deadline {
                        return NOT_READY;
                    }
                    std::thread::sleep(POLL_INTERVAL);
                }
                (driver.destroy_event)(self.signalled);
                (driver.destroy_semaphore)(self.handle)
            },
        );
        if let Err(error) = destroyed {
            gst::warning!(crate::CAT, "{error:#}");
        }
    }
}

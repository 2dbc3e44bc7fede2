//! The few calls of the CUDA driver that sharing memory with Vulkan needs, loaded at run time.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;

use libloading::Library;

use crate::error::{Error, Result};
use crate::import::loader::{Loaded, symbol};

pub type Status = c_int;
pub type Handle = *mut c_void;

pub const MEMORY_OPAQUE_FD: u32 = 1;
pub const MEMORY_DEDICATED: u32 = 1;
pub const SEMAPHORE_TIMELINE_FD: u32 = 9;
pub const EVENT_DISABLE_TIMING: u32 = 2;
pub const SUCCESS: Status = 0;
pub const NOT_READY: Status = 600;

/// A stream of the CUDA driver API. The default is the context's default stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct CudaStream(usize);

impl CudaStream {
    /// `stream` is a `CUstream`.
    ///
    /// # Safety
    /// It must be a live stream of the memory's context whenever a frame that names it is used.
    pub unsafe fn from_raw(stream: *mut c_void) -> Self {
        Self(stream.expose_provenance())
    }
}

/// The union of an fd and two Windows pointers.
#[repr(C)]
#[derive(Default)]
pub struct OsHandle {
    pub fd: c_int,
    pub rest: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct MemoryDescription {
    pub kind: u32,
    pub handle: OsHandle,
    pub size: u64,
    pub flags: u32,
    pub reserved: [u32; 16],
}

#[repr(C)]
#[derive(Default)]
pub struct BufferDescription {
    pub offset: u64,
    pub size: u64,
    pub flags: u32,
    pub reserved: [u32; 16],
}

#[repr(C)]
#[derive(Default)]
pub struct SemaphoreDescription {
    pub kind: u32,
    pub handle: OsHandle,
    pub flags: u32,
    pub reserved: [u32; 16],
}

#[repr(C)]
#[derive(Default)]
pub struct SignalParameters {
    pub value: u64,
    pub other_kinds: [u64; 8],
    pub flags: u32,
    pub reserved: [u32; 16],
}

pub struct Driver {
    pub error_name: unsafe extern "C" fn(Status, *mut *const c_char) -> Status,
    pub init: unsafe extern "C" fn(u32) -> Status,
    pub device: unsafe extern "C" fn(*mut c_int, c_int) -> Status,
    pub retain_primary_context: unsafe extern "C" fn(*mut Handle, c_int) -> Status,
    pub push_context: unsafe extern "C" fn(Handle) -> Status,
    pub pop_context: unsafe extern "C" fn(*mut Handle) -> Status,
    pub current_device: unsafe extern "C" fn(*mut c_int) -> Status,
    pub device_uuid: unsafe extern "C" fn(*mut [u8; 16], c_int) -> Status,
    pub import_memory: unsafe extern "C" fn(*mut Handle, *const MemoryDescription) -> Status,
    pub map_memory: unsafe extern "C" fn(*mut u64, Handle, *const BufferDescription) -> Status,
    pub allocate: unsafe extern "C" fn(*mut u64, usize) -> Status,
    pub fill: unsafe extern "C" fn(u64, u8, usize) -> Status,
    pub free: unsafe extern "C" fn(u64) -> Status,
    pub destroy_memory: unsafe extern "C" fn(Handle) -> Status,
    pub import_semaphore: unsafe extern "C" fn(*mut Handle, *const SemaphoreDescription) -> Status,
    pub signal:
        unsafe extern "C" fn(*const Handle, *const SignalParameters, u32, CudaStream) -> Status,
    pub destroy_semaphore: unsafe extern "C" fn(Handle) -> Status,
    pub copy: unsafe extern "C" fn(u64, u64, usize, CudaStream) -> Status,
    pub download: unsafe extern "C" fn(*mut u8, u64, usize, CudaStream) -> Status,
    pub synchronize: unsafe extern "C" fn(CudaStream) -> Status,
    pub create_event: unsafe extern "C" fn(*mut Handle, u32) -> Status,
    pub record_event: unsafe extern "C" fn(Handle, CudaStream) -> Status,
    pub query_event: unsafe extern "C" fn(Handle) -> Status,
    pub destroy_event: unsafe extern "C" fn(Handle) -> Status,
}

/// It names another file for the driver.
const LIBRARY_VARIABLE: &str = "VMAFCOMPARE_LIBCUDA";

pub static DRIVER: Loaded<Driver> = Loaded::new(Driver::load);

impl Driver {
    fn load() -> Result<Self> {
        let name = std::env::var_os(LIBRARY_VARIABLE).unwrap_or("libcuda.so.1".into());
        // SAFETY: the types above are the signatures in cuda.h, and the library is never unloaded.
        unsafe {
            let library = ManuallyDrop::new(Library::new(name)?);
            Ok(Self {
                error_name: symbol(&library, "cuGetErrorName")?,
                init: symbol(&library, "cuInit")?,
                device: symbol(&library, "cuDeviceGet")?,
                retain_primary_context: symbol(&library, "cuDevicePrimaryCtxRetain")?,
                push_context: symbol(&library, "cuCtxPushCurrent_v2")?,
                pop_context: symbol(&library, "cuCtxPopCurrent_v2")?,
                current_device: symbol(&library, "cuCtxGetDevice")?,
                device_uuid: symbol(&library, "cuDeviceGetUuid")?,
                import_memory: symbol(&library, "cuImportExternalMemory")?,
                map_memory: symbol(&library, "cuExternalMemoryGetMappedBuffer")?,
                allocate: symbol(&library, "cuMemAlloc_v2")?,
                fill: symbol(&library, "cuMemsetD8_v2")?,
                free: symbol(&library, "cuMemFree_v2")?,
                destroy_memory: symbol(&library, "cuDestroyExternalMemory")?,
                import_semaphore: symbol(&library, "cuImportExternalSemaphore")?,
                signal: symbol(&library, "cuSignalExternalSemaphoresAsync")?,
                destroy_semaphore: symbol(&library, "cuDestroyExternalSemaphore")?,
                copy: symbol(&library, "cuMemcpyDtoDAsync_v2")?,
                download: symbol(&library, "cuMemcpyDtoHAsync_v2")?,
                synchronize: symbol(&library, "cuStreamSynchronize")?,
                create_event: symbol(&library, "cuEventCreate")?,
                record_event: symbol(&library, "cuEventRecord")?,
                query_event: symbol(&library, "cuEventQuery")?,
                destroy_event: symbol(&library, "cuEventDestroy_v2")?,
            })
        }
    }

    /// The devices' UUIDs, by CUDA's numbers. Those that `CUDA_VISIBLE_DEVICES` hides are left out.
    pub fn uuids(&self) -> Vec<[u8; 16]> {
        let uuid_at = |ordinal| {
            let mut device = 0;
            let mut uuid = [0; 16];
            // SAFETY: the pointers are to locals, and none of these calls needs a context.
            let found = unsafe {
                (self.init)(0) == SUCCESS
                    && (self.device)(&mut device, ordinal) == SUCCESS
                    && (self.device_uuid)(&mut uuid, device) == SUCCESS
            };
            found.then_some(uuid)
        };
        (0..).map_while(uuid_at).collect()
    }

    pub fn check(&self, call: &'static str, status: Status) -> Result<()> {
        if status == SUCCESS {
            return Ok(());
        }
        let mut name = ptr::null();
        // SAFETY: on success the driver points `name` at a static string.
        let name = unsafe {
            ((self.error_name)(status, &mut name) == SUCCESS).then(|| CStr::from_ptr(name))
        };
        Err(Error::Cuda {
            call,
            name: name.unwrap_or(c"CUDA error").to_string_lossy().into_owned(),
            status,
        })
    }
}

#[cfg(test)]
mod tests {
    use c_layout::{Checks, mirror};

    use super::*;

    /// NVIDIA's own cuda.h is not free. FFmpeg's copy of these declarations is.
    #[test]
    fn structs_and_constants_are_the_headers() {
        let mut checks = Checks::new("ffnvcodec", &["ffnvcodec/dynlink_cuda.h"]);
        checks.declare(
            "typedef __typeof__(((CUDA_EXTERNAL_MEMORY_HANDLE_DESC *) 0)->handle) OsHandle;",
        );
        mirror!(checks, OsHandle = "OsHandle" { fd: "fd", rest: "win32.name" });
        mirror!(checks, MemoryDescription = "CUDA_EXTERNAL_MEMORY_HANDLE_DESC" {
            kind: "type", handle: "handle", size: "size", flags: "flags", reserved: "reserved",
        });
        mirror!(checks, BufferDescription = "CUDA_EXTERNAL_MEMORY_BUFFER_DESC" {
            offset: "offset", size: "size", flags: "flags", reserved: "reserved",
        });
        mirror!(checks, SemaphoreDescription = "CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC" {
            kind: "type", handle: "handle", flags: "flags", reserved: "reserved",
        });
        mirror!(checks, SignalParameters = "CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS" {
            value: "params.fence.value", other_kinds: "params.reserved", flags: "flags", reserved: "reserved",
        });
        checks.equal("sizeof(CUstream)", size_of::<CudaStream>() as i64);
        checks.equal("CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD", MEMORY_OPAQUE_FD);
        checks.equal(
            "CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD",
            SEMAPHORE_TIMELINE_FD,
        );
        checks.equal("CU_EVENT_DISABLE_TIMING", EVENT_DISABLE_TIMING);
        checks.equal("CUDA_SUCCESS", SUCCESS);
        checks.equal("CUDA_ERROR_NOT_READY", NOT_READY);
        checks.compile();
    }
}

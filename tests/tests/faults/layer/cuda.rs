//! The CUDA driver's calls, for a process that names this library as its driver. They go on to the real one.

use std::ffi::c_int;
use std::sync::LazyLock;

use libloading::Library;

use crate::rules::failure;

const OUT_OF_MEMORY: c_int = 2;

/// No call has more than four arguments, and each of those is passed as an integer.
type Call = unsafe extern "C" fn(usize, usize, usize, usize) -> c_int;

// SAFETY: it is the system's driver.
static DRIVER: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::new("libcuda.so.1") }.unwrap());

macro_rules! pass_on {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(first: usize, second: usize, third: usize, fourth: usize) -> c_int {
            let name = stringify!($name);
            if failure(name.trim_end_matches("_v2")).is_some() {
                return OUT_OF_MEMORY;
            }
            // SAFETY: the arguments are passed on as they came.
            unsafe { DRIVER.get::<Call>(name.as_bytes()).unwrap()(first, second, third, fourth) }
        }
    )*};
}

pass_on! {
    cuGetErrorName cuInit cuDeviceGet cuDeviceGetUuid
    cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 cuCtxGetDevice cuDevicePrimaryCtxRetain
    cuMemAlloc_v2 cuMemsetD8_v2
    cuImportExternalMemory cuExternalMemoryGetMappedBuffer cuMemFree_v2 cuDestroyExternalMemory
    cuImportExternalSemaphore cuSignalExternalSemaphoresAsync cuDestroyExternalSemaphore
    cuMemcpyDtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuStreamSynchronize
    cuEventCreate cuEventRecord cuEventQuery cuEventDestroy_v2
}

//! Frames that the test allocates with the CUDA driver.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use libloading::Library;
use needs::needs;
use vmafcompare::memory::{CudaBuffer, CudaContext, CudaStream};
use vmafcompare::{Device, Frame, ImportPolicy, PixelFormat, Plane, Route};

use crate::psnr::{CHROMA_OFFSET, HEIGHT, STRIDE, WIDTH, assert_psnr_of, noise, padded, score};

/// Calls a function of the driver, which must succeed. The types must be its signature.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr => $kind:ty),*)) => {{
        let name = stringify!($name);
        let function = $driver.get::<unsafe extern "C" fn($($kind),*) -> c_int>(name.as_bytes()).unwrap();
        assert_eq!(function($($argument),*), 0, "{name}");
    }};
}

/// Copies `bytes` to the first GPU's primary context. Nothing is ever freed.
fn upload(bytes: &[u8]) -> (CudaContext, CudaBuffer) {
    let mut device = 0;
    let mut context = null_mut();
    let mut address = 0;
    // SAFETY: the signatures are those of cuda.h, and the driver, the context and the memory are kept for good.
    unsafe {
        let driver = Box::leak(Box::new(Library::new("libcuda.so.1").unwrap()));
        call!(driver, cuInit(0 => u32));
        call!(driver, cuDeviceGet(&mut device => *mut c_int, 0 => c_int));
        call!(driver, cuDevicePrimaryCtxRetain(&mut context => *mut *mut c_void, device => c_int));
        call!(driver, cuCtxPushCurrent_v2(context => *mut c_void));
        call!(driver, cuMemAlloc_v2(&mut address => *mut u64, bytes.len() => usize));
        call!(driver, cuMemcpyHtoD_v2(address => u64, bytes.as_ptr() => *const u8, bytes.len() => usize));
        call!(driver, cuCtxPopCurrent_v2(&mut null_mut() => *mut *mut c_void));
        let context = CudaContext::from_raw(context, ());
        let buffer = CudaBuffer::from_raw(&context, address, bytes.len() as u64, ());
        (context, buffer)
    }
}

#[needs("cuda")]
#[test]
fn cuda_frames_are_copied_on_the_device_or_read_back() {
    let packed = noise(3);
    let bytes = padded(&packed);
    let (context, whole) = upload(&bytes);
    let (_, chroma) = upload(&bytes[CHROMA_OFFSET..]);
    let device = Device::open(&context.device().unwrap()).unwrap();
    let plane = |buffer| Plane::new(buffer, STRIDE as i32);
    let together = [plane(&whole), plane(&whole).offset(CHROMA_OFFSET)];
    let apart = [plane(&whole), plane(&chroma)];
    for planes in [together, apart] {
        for (policy, route) in [
            (ImportPolicy::Auto, Route::Cuda),
            (ImportPolicy::Readback, Route::Readback),
        ] {
            let owner = Arc::new(());
            let frame = Frame::from_cuda(
                PixelFormat::Nv12,
                WIDTH,
                HEIGHT,
                &planes,
                CudaStream::default(),
                owner.clone(),
            );
            let scored = score(&device, policy, &frame).unwrap();
            assert_eq!(scored.delivery.route, route);
            assert_psnr_of(&packed, &scored);
            drop(frame);
            assert_eq!(Arc::strong_count(&owner), 1);
        }
    }
}

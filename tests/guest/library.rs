//! The library's own frames, made of a bare DMA-BUF and of a bare VA surface.

#[path = "drivers/va/abi.rs"]
#[allow(dead_code, reason = "shared with the driver")]
mod abi;
#[path = "../../library/tests/frames/psnr.rs"]
mod psnr;

use std::ffi::{c_int, c_void};
use std::os::fd::IntoRawFd;
use std::os::unix::fs::FileExt;
use std::ptr::null_mut;
use std::sync::Arc;

use libloading::Library;
use vmafcompare::memory::{DmaBuf, LINEAR_MODIFIER, VaSurface};
use vmafcompare::{Device, DeviceChoice, Frame, ImportPolicy, PixelFormat, Plane, Route};

use crate::control::Behaviour;
use crate::kernel::{open, udmabuf};
use crate::modifiers::TILED;
use crate::surfaces;
use abi::{Id, Image, ImageFormat, NV12, RT_FORMAT_YUV420};
use psnr::{CHROMA_OFFSET, HEIGHT, STRIDE, WIDTH, assert_psnr_of, noise, padded, score};

const NODE: &str = "/dev/dri/renderD128";

type Display = *mut c_void;

/// Calls a function of libva, which must succeed. The types must be its signature.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $kind:ty),*)) => {{
        let name = stringify!($name);
        let function = $library.get::<unsafe extern "C" fn($($kind),*) -> c_int>(name.as_bytes()).unwrap();
        assert_eq!(function($($argument),*), 0, "{name}");
    }};
}

fn stand_in() -> Device {
    Device::open(&DeviceChoice::DrmNode(NODE.into())).unwrap()
}

#[test]
fn a_dma_buf_is_imported_or_read_back_each_time_that_it_is_filled() {
    let device = stand_in();
    let (fd, pages) = udmabuf(CHROMA_OFFSET * 3 / 2);
    let buffer = DmaBuf::new(fd);
    let planes = [0, CHROMA_OFFSET].map(|offset| Plane::new(&buffer, STRIDE as i32).offset(offset));
    let cases = [
        (1, ImportPolicy::Auto, Route::DmaBuf),
        (2, ImportPolicy::Auto, Route::DmaBuf),
        (3, ImportPolicy::Readback, Route::Readback),
    ];
    for (seed, policy, route) in cases {
        let packed = noise(seed);
        pages.write_all_at(&padded(&packed), 0).unwrap();
        let owner = Arc::new(());
        let frame = Frame::from_dma_bufs(
            PixelFormat::Nv12,
            WIDTH,
            HEIGHT,
            &planes,
            LINEAR_MODIFIER,
            owner.clone(),
        );
        let scored = score(&device, policy, &frame).unwrap();
        assert_eq!(scored.delivery.route, route);
        assert_psnr_of(&packed, &scored);
        drop(frame);
        assert_eq!(Arc::strong_count(&owner), 1);
    }
}

/// An NV12 surface, on a display that is never closed.
struct Surface {
    libva: &'static Library,
    display: Display,
    id: Id,
}

impl Surface {
    fn new() -> Self {
        let mut id = 0;
        // SAFETY: the signatures are those of va.h and va_drm.h. libva-drm brings libva with it.
        unsafe {
            let libva = Box::leak(Box::new(Library::new("libva-drm.so.2").unwrap()));
            let open_display = libva.get::<extern "C" fn(c_int) -> Display>(b"vaGetDisplayDRM");
            let display = open_display.unwrap()(open(NODE).into_raw_fd());
            call!(libva, vaInitialize(display => Display, &mut 0 => *mut c_int, &mut 0 => *mut c_int));
            call!(libva, vaCreateSurfaces(
                display => Display, RT_FORMAT_YUV420 => u32, WIDTH => u32, HEIGHT => u32,
                &mut id => *mut Id, 1 => u32, null_mut() => *mut c_void, 0 => u32
            ));
            Self { libva, display, id }
        }
    }

    fn fill(&self, packed: &[u8]) {
        let Self { libva, display, id } = *self;
        let format = ImageFormat {
            fourcc: NV12,
            ..Default::default()
        };
        let mut image = Image::default();
        let mut start = null_mut();
        // SAFETY: the signatures are those of va.h, and the mapping's size is checked.
        unsafe {
            call!(libva, vaCreateImage(
                display => Display, &format => *const ImageFormat, WIDTH => u32, HEIGHT => u32,
                &mut image => *mut Image
            ));
            assert_eq!(image.size as usize, packed.len());
            call!(libva, vaMapBuffer(display => Display, image.buffer => Id, &mut start => *mut *mut u8));
            start.copy_from(packed.as_ptr(), packed.len());
            call!(libva, vaUnmapBuffer(display => Display, image.buffer => Id));
            call!(libva, vaPutImage(
                display => Display, id => Id, image.id => Id, 0 => c_int, 0 => c_int, WIDTH => u32, HEIGHT => u32,
                0 => c_int, 0 => c_int, WIDTH => u32, HEIGHT => u32
            ));
            call!(libva, vaDestroyImage(display => Display, image.id => Id));
        }
    }
}

impl Drop for Surface {
    fn drop(&mut self) {
        // SAFETY: the signature is that of va.h.
        unsafe {
            call!(self.libva, vaDestroySurfaces(self.display => Display, &self.id => *const Id, 1 => c_int))
        };
    }
}

#[test]
fn a_tiled_va_surface_is_exported_once_or_read_back() {
    surfaces::behave(Behaviour {
        modifier: TILED,
        ..Behaviour::default()
    });
    let device = stand_in();
    let surface = Surface::new();
    // SAFETY: the surface outlives the handle.
    let handle = unsafe { VaSurface::from_raw(surface.display, surface.id, ()) };
    let cases = [
        (1, ImportPolicy::Auto, Route::Va),
        (2, ImportPolicy::Auto, Route::Va),
        (3, ImportPolicy::Readback, Route::Readback),
    ];
    for (seed, policy, route) in cases {
        let packed = noise(seed);
        surface.fill(&packed);
        let frame = Frame::from_va_surface(PixelFormat::Nv12, WIDTH, HEIGHT, &handle, ());
        let scored = score(&device, policy, &frame).unwrap();
        assert_eq!(scored.delivery.route, route);
        assert_psnr_of(&packed, &scored);
    }
    let census = surfaces::census();
    assert_eq!((census.exports, census.downloads), (1, 1));
}

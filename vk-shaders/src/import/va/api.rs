//! The few calls of libva that reading a surface needs, loaded at run time.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::fd::{FromRawFd, OwnedFd};
use std::time::Duration;

use libloading::Library;
use vmafcompare_core::backend::MemoryError;

use super::prime::Descriptor;
use crate::error::{Error, Result, require};
use crate::import::handle::unavailable;
use crate::import::loader::{Loaded, symbol};

const DRM_PRIME_2: u32 = 0x4000_0000;
const EXPORT_READ_ONLY: u32 = 1;
const EXPORT_SEPARATE_LAYERS: u32 = 4;
const EXPORT_COMPOSED_LAYERS: u32 = 8;

const SUCCESS: Status = 0;
const UNIMPLEMENTED: Status = 0x14;
const DECODING_ERROR: Status = 0x17;
const TIMED_OUT: Status = 0x26;

type Status = c_int;
type Id = u32;
type Display = *mut c_void;

/// `VAImageFormat`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct ImageFormat {
    fourcc: u32,
    rest: [u32; 11],
}

/// `VAImage`.
#[repr(C)]
#[derive(Default)]
struct RawImage {
    id: Id,
    format: ImageFormat,
    buffer: Id,
    width: u16,
    height: u16,
    size: u32,
    plane_count: u32,
    pitches: [u32; 3],
    offsets: [u32; 3],
    palette_and_reserved: [u32; 7],
}

struct Api {
    error_text: unsafe extern "C" fn(Status) -> *const c_char,
    vendor: unsafe extern "C" fn(Display) -> *const c_char,
    sync: unsafe extern "C" fn(Display, Id) -> Status,
    /// This function came with libva 2.9.
    sync_within: Option<unsafe extern "C" fn(Display, Id, u64) -> Status>,
    export: unsafe extern "C" fn(Display, Id, u32, u32, *mut Descriptor) -> Status,
    max_image_formats: unsafe extern "C" fn(Display) -> c_int,
    image_formats: unsafe extern "C" fn(Display, *mut ImageFormat, *mut c_int) -> Status,
    create_image:
        unsafe extern "C" fn(Display, *mut ImageFormat, c_int, c_int, *mut RawImage) -> Status,
    get_image: unsafe extern "C" fn(Display, Id, c_int, c_int, u32, u32, Id) -> Status,
    destroy_image: unsafe extern "C" fn(Display, Id) -> Status,
    map: unsafe extern "C" fn(Display, Id, *mut *const u8) -> Status,
    unmap: unsafe extern "C" fn(Display, Id) -> Status,
    _library: Library,
}

static API: Loaded<Api> = Loaded::new(Api::load);

impl Api {
    fn load() -> Result<Self> {
        // SAFETY: the types above are the signatures in va.h, and the library is never unloaded.
        unsafe {
            let va = Library::new("libva.so.2")?;
            Ok(Self {
                error_text: symbol(&va, "vaErrorStr")?,
                vendor: symbol(&va, "vaQueryVendorString")?,
                sync: symbol(&va, "vaSyncSurface")?,
                sync_within: symbol(&va, "vaSyncSurface2").ok(),
                export: symbol(&va, "vaExportSurfaceHandle")?,
                max_image_formats: symbol(&va, "vaMaxNumImageFormats")?,
                image_formats: symbol(&va, "vaQueryImageFormats")?,
                create_image: symbol(&va, "vaCreateImage")?,
                get_image: symbol(&va, "vaGetImage")?,
                destroy_image: symbol(&va, "vaDestroyImage")?,
                map: symbol(&va, "vaMapBuffer")?,
                unmap: symbol(&va, "vaUnmapBuffer")?,
                _library: va,
            })
        }
    }

    fn check(&self, call: &'static str, status: Status) -> Result<()> {
        if status == SUCCESS {
            return Ok(());
        }
        // SAFETY: libva gives a static string for any value.
        let text = unsafe { CStr::from_ptr((self.error_text)(status)) };
        Err(Error::Va {
            call,
            text: text.to_string_lossy().into_owned(),
        })
    }
}

/// Fails if libva cannot be loaded.
pub fn check_libva() -> Result<(), MemoryError> {
    API.get().map(drop).map_err(unavailable)
}

pub struct RawSurface {
    display: Display,
    id: Id,
}

// SAFETY: libva's calls may be made from any thread.
unsafe impl Send for RawSurface {}
// SAFETY: likewise.
unsafe impl Sync for RawSurface {}

impl RawSurface {
    /// # Safety
    /// The surface and its display must be alive whenever a method is called.
    pub unsafe fn new(display: Display, id: Id) -> Self {
        Self { display, id }
    }

    /// Fails if the surface may be unfinished after [`Self::sync`].
    pub fn check_sync(&self) -> Result<()> {
        // SAFETY: the display is alive, and keeps the string that it gives, if it has one.
        let vendor = unsafe {
            let vendor = (API.get()?.vendor)(self.display);
            vendor.as_ref().map(|start| CStr::from_ptr(start))
        };
        super::vendor::check_sync(&vendor.unwrap_or_default().to_string_lossy())
            .map_err(Error::Refused)
    }

    /// Decoders push a surface before it is finished, and exporting does not wait either.
    pub fn sync(&self, timeout: Duration) -> Result<()> {
        let Self { display, id } = *self;
        let api = API.get()?;
        // SAFETY: the surface and its display are alive.
        let status = unsafe {
            let bounded = api
                .sync_within
                .map(|sync| sync(display, id, timeout.as_nanos() as u64));
            bounded
                .filter(|&status| status != UNIMPLEMENTED)
                .unwrap_or_else(|| (api.sync)(display, id))
        };
        match status {
            // A damaged stream still gives a finished picture, which is what a viewer would see.
            DECODING_ERROR => Ok(()),
            TIMED_OUT => Err(Error::ProducerTimeout(format!(
                "the producer did not finish its VA surface in {timeout:?}"
            ))),
            _ => api.check("vaSyncSurface", status),
        }
    }

    /// Returns an fd for each of the descriptor's objects. Some formats have only one arrangement of layers.
    pub fn export(&self) -> Result<(Descriptor, Vec<OwnedFd>)> {
        let api = API.get()?;
        let attempt = |layers| {
            let mut descriptor = Descriptor::default();
            let flags = EXPORT_READ_ONLY | layers;
            // SAFETY: the descriptor is of the type that this kind of memory asks for.
            let status =
                unsafe { (api.export)(self.display, self.id, DRM_PRIME_2, flags, &mut descriptor) };
            api.check("vaExportSurfaceHandle", status)
                .map(|()| descriptor)
        };
        let descriptor =
            attempt(EXPORT_SEPARATE_LAYERS).or_else(|_| attempt(EXPORT_COMPOSED_LAYERS))?;
        // SAFETY: a successful export hands each object's fd over.
        Ok((descriptor, unsafe { take_fds(&descriptor) }?))
    }

    /// Has the driver copy the surface's top left corner to linear host memory.
    pub fn download(&self, fourcc: u32, width: u32, height: u32) -> Result<Image<'_>> {
        let Self { display, id } = *self;
        let api = API.get()?;
        let mut format = self.image_format(api, fourcc)?;
        let mut raw = RawImage::default();
        // SAFETY: the pointers are to locals, and from here on `image` destroys what was created.
        unsafe {
            api.check(
                "vaCreateImage",
                (api.create_image)(display, &mut format, width as _, height as _, &mut raw),
            )?;
            let mut image = Image {
                api,
                surface: self,
                raw,
                start: std::ptr::null(),
            };
            api.check(
                "vaGetImage",
                (api.get_image)(display, id, 0, 0, width, height, image.raw.id),
            )?;
            api.check(
                "vaMapBuffer",
                (api.map)(display, image.raw.buffer, &mut image.start),
            )?;
            require!(!image.start.is_null(), "vaMapBuffer gave null");
            Ok(image)
        }
    }

    fn image_format(&self, api: &Api, fourcc: u32) -> Result<ImageFormat> {
        let mut count = 0;
        // SAFETY: the list has room for as many formats as the driver can name.
        let formats = unsafe {
            let mut formats =
                vec![ImageFormat::default(); (api.max_image_formats)(self.display) as usize];
            let status = (api.image_formats)(self.display, formats.as_mut_ptr(), &mut count);
            api.check("vaQueryImageFormats", status).map(|()| formats)?
        };
        let found = formats
            .into_iter()
            .take(count as usize)
            .find(|format| format.fourcc == fourcc);
        found.ok_or_else(|| {
            Error::Refused(format!(
                "the VA driver has no {} images",
                fourcc.to_le_bytes().escape_ascii()
            ))
        })
    }
}

/// Takes every fd before it looks for a missing one, so that a failure closes them all.
///
/// # Safety
/// Nothing else may own the fds of the descriptor's objects.
unsafe fn take_fds(descriptor: &Descriptor) -> Result<Vec<OwnedFd>> {
    let objects = descriptor
        .objects
        .iter()
        .take(descriptor.object_count as usize);
    let count = objects.len();
    let fds: Vec<_> = objects
        .filter(|object| object.fd >= 0)
        // SAFETY: the caller's promise.
        .map(|object| unsafe { OwnedFd::from_raw_fd(object.fd) })
        .collect();
    require!(fds.len() == count, "vaExportSurfaceHandle gave no fd");
    Ok(fds)
}

/// A surface's pixels in host memory.
pub struct Image<'a> {
    api: &'a Api,
    surface: &'a RawSurface,
    raw: RawImage,
    start: *const u8,
}

impl Image<'_> {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the image's buffer is this long, and stays mapped while `self` lives.
        unsafe { std::slice::from_raw_parts(self.start, self.raw.size as usize) }
    }

    pub fn offsets(&self) -> [u32; 3] {
        self.raw.offsets
    }

    pub fn strides(&self) -> [i32; 3] {
        self.raw.pitches.map(|pitch| pitch as i32)
    }
}

impl Drop for Image<'_> {
    fn drop(&mut self) {
        let api = self.api;
        let display = self.surface.display;
        // SAFETY: the image is ours, and no borrow of its bytes is left.
        unsafe {
            if !self.start.is_null() {
                (api.unmap)(display, self.raw.buffer);
            }
            (api.destroy_image)(display, self.raw.id);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::fd::IntoRawFd;
    use std::os::unix::net::UnixStream;

    use c_layout::{Checks, mirror};

    use super::*;
    use crate::import::va::prime::{Layer, Object};

    #[test]
    fn an_export_that_lacks_an_fd_closes_the_others() {
        let mut descriptor = Descriptor {
            object_count: 3,
            ..Default::default()
        };
        descriptor.objects[1].fd = -1;
        // One end of a socket pair reads an end of file once the other is closed.
        let peers = [0, 2].map(|index| {
            let (exported, peer) = UnixStream::pair().unwrap();
            descriptor.objects[index].fd = exported.into_raw_fd();
            peer
        });
        // SAFETY: the fds were given up above.
        let refusal = unsafe { take_fds(&descriptor) }.unwrap_err();
        assert_eq!(refusal.to_string(), "vaExportSurfaceHandle gave no fd");
        for mut peer in peers {
            // Another test's child process may hold a copy until it has started.
            peer.set_read_timeout(Some(Duration::from_secs(10)))
                .unwrap();
            assert_eq!(peer.read(&mut [0]).expect("the fd is closed"), 0);
        }
    }

    #[test]
    fn structs_and_constants_are_the_headers() {
        let mut checks = Checks::new("libva", &["va/va.h", "va/va_drmcommon.h"]);
        mirror!(checks, ImageFormat = "VAImageFormat" { fourcc: "fourcc", rest: "byte_order" });
        mirror!(checks, RawImage = "VAImage" {
            id: "image_id", format: "format", buffer: "buf", width: "width", height: "height",
            size: "data_size", plane_count: "num_planes", pitches: "pitches", offsets: "offsets",
            palette_and_reserved: "num_palette_entries",
        });
        mirror!(checks, Descriptor = "VADRMPRIMESurfaceDescriptor" {
            fourcc: "fourcc", width: "width", height: "height", object_count: "num_objects",
            objects: "objects", layer_count: "num_layers", layers: "layers",
        });
        checks.declare("extern VADRMPRIMESurfaceDescriptor prime;");
        mirror!(checks, Object = "__typeof__(prime.objects[0])" {
            fd: "fd", size: "size", modifier: "drm_format_modifier",
        });
        mirror!(checks, Layer = "__typeof__(prime.layers[0])" {
            drm_format: "drm_format", plane_count: "num_planes", objects: "object_index",
            offsets: "offset", pitches: "pitch",
        });
        checks.equal("VA_SURFACE_ATTRIB_MEM_TYPE_DRM_PRIME_2", DRM_PRIME_2);
        checks.equal("VA_EXPORT_SURFACE_READ_ONLY", EXPORT_READ_ONLY);
        checks.equal("VA_EXPORT_SURFACE_SEPARATE_LAYERS", EXPORT_SEPARATE_LAYERS);
        checks.equal("VA_EXPORT_SURFACE_COMPOSED_LAYERS", EXPORT_COMPOSED_LAYERS);
        checks.equal("VA_STATUS_SUCCESS", SUCCESS);
        checks.equal("VA_STATUS_ERROR_UNIMPLEMENTED", UNIMPLEMENTED);
        checks.equal("VA_STATUS_ERROR_DECODING_ERROR", DECODING_ERROR);
        checks.equal("VA_STATUS_ERROR_TIMEDOUT", TIMED_OUT);
        checks.compile();
    }
}

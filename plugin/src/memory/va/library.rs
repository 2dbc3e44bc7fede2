//! The few calls of libva and of GStreamer's VA library that reading a surface needs.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::fd::{FromRawFd, OwnedFd};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use gst::ffi::{GstMemory, GstObject};
use gst::glib::translate::from_glib_none;
use gst::prelude::*;
use libloading::Library;

use super::prime::Descriptor;
use crate::memory::library::{Loaded, symbol};

const MEMORY_TYPE: &str = "VAMemory";
const DMA_BUF_ALLOCATOR: &str = "GstVaDmabufAllocator";

const INVALID_ID: Id = Id::MAX;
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
    surface_of: unsafe extern "C" fn(*const GstMemory) -> Id,
    display_of: unsafe extern "C" fn(*const GstMemory) -> *mut GstObject,
    raw_display: unsafe extern "C" fn(*mut GstObject) -> Display,
    error_text: unsafe extern "C" fn(Status) -> *const c_char,
    sync: unsafe extern "C" fn(Display, Id) -> Status,
    /// Since libva 2.9.
    sync_within: Option<unsafe extern "C" fn(Display, Id, u64) -> Status>,
    export: unsafe extern "C" fn(Display, Id, u32, u32, *mut Descriptor) -> Status,
    most_image_formats: unsafe extern "C" fn(Display) -> c_int,
    image_formats: unsafe extern "C" fn(Display, *mut ImageFormat, *mut c_int) -> Status,
    create_image:
        unsafe extern "C" fn(Display, *mut ImageFormat, c_int, c_int, *mut RawImage) -> Status,
    get_image: unsafe extern "C" fn(Display, Id, c_int, c_int, u32, u32, Id) -> Status,
    destroy_image: unsafe extern "C" fn(Display, Id) -> Status,
    map: unsafe extern "C" fn(Display, Id, *mut *const u8) -> Status,
    unmap: unsafe extern "C" fn(Display, Id) -> Status,
    _libraries: [Library; 2],
}

static API: Loaded<Api> = Loaded::new(Api::load);

impl Api {
    fn load() -> Result<Self> {
        // SAFETY: the types above are the signatures in the libraries' headers, and neither is ever unloaded.
        unsafe {
            let (gst, va) = (
                Library::new("libgstva-1.0.so.0")?,
                Library::new("libva.so.2")?,
            );
            Ok(Self {
                surface_of: symbol(&gst, "gst_va_memory_get_surface")?,
                display_of: symbol(&gst, "gst_va_memory_peek_display")?,
                raw_display: symbol(&gst, "gst_va_display_get_va_dpy")?,
                error_text: symbol(&va, "vaErrorStr")?,
                sync: symbol(&va, "vaSyncSurface")?,
                sync_within: symbol(&va, "vaSyncSurface2").ok(),
                export: symbol(&va, "vaExportSurfaceHandle")?,
                most_image_formats: symbol(&va, "vaMaxNumImageFormats")?,
                image_formats: symbol(&va, "vaQueryImageFormats")?,
                create_image: symbol(&va, "vaCreateImage")?,
                get_image: symbol(&va, "vaGetImage")?,
                destroy_image: symbol(&va, "vaDestroyImage")?,
                map: symbol(&va, "vaMapBuffer")?,
                unmap: symbol(&va, "vaUnmapBuffer")?,
                _libraries: [gst, va],
            })
        }
    }

    fn check(&self, call: &str, status: Status) -> Result<()> {
        // SAFETY: libva gives a static string for any value.
        let text = || unsafe { CStr::from_ptr((self.error_text)(status)) }.to_string_lossy();
        ensure!(status == SUCCESS, "{call}: {}", text());
        Ok(())
    }
}

pub fn check_libraries() -> Result<()> {
    API.get().map(drop)
}

/// VA memory has a surface, and so have the DMA-BUFs that the `va` plugin makes.
pub fn is_va(memory: &gst::MemoryRef) -> bool {
    memory.is_type(MEMORY_TYPE)
        || memory
            .allocator()
            .is_some_and(|by| by.type_().name() == DMA_BUF_ALLOCATOR)
}

/// The VA surface behind a memory, which keeps it and its display alive.
pub struct Surface<'a> {
    pub memory: &'a gst::MemoryRef,
    /// A `GstVaDisplay`.
    pub owner: gst::Object,
    api: &'static Api,
    display: Display,
    id: Id,
}

impl<'a> Surface<'a> {
    pub fn of(buffer: &'a gst::BufferRef) -> Result<Option<Self>> {
        let Some(memory) = buffer.iter_memories().next().filter(|memory| is_va(memory)) else {
            return Ok(None);
        };
        let (memory, api) = (memory.parent().unwrap_or(memory), API.get()?);
        // SAFETY: both calls take any memory.
        let (id, owner) = unsafe {
            (
                (api.surface_of)(memory.as_ptr()),
                (api.display_of)(memory.as_ptr()),
            )
        };
        if id == INVALID_ID || owner.is_null() {
            return Ok(None);
        }
        // SAFETY: `owner` is a display, which the memory's allocator holds.
        let (display, owner) = unsafe { ((api.raw_display)(owner), from_glib_none(owner)) };
        Ok(Some(Self {
            memory,
            owner,
            api,
            display,
            id,
        }))
    }

    /// Decoders push a surface before it is finished, and exporting does not wait either.
    pub fn sync(&self, timeout: Duration) -> Result<()> {
        let Self {
            api, display, id, ..
        } = *self;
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
            TIMED_OUT => bail!("the producer did not finish its VA surface in {timeout:?}"),
            _ => api.check("vaSyncSurface", status),
        }
    }

    /// Returns an fd for each of the descriptor's objects. Some formats have only one arrangement of layers.
    pub fn export(&self) -> Result<(Descriptor, Vec<OwnedFd>)> {
        let attempt = |layers| {
            let (mut descriptor, flags) = (Descriptor::default(), EXPORT_READ_ONLY | layers);
            // SAFETY: the descriptor is of the type that this kind of memory asks for.
            let status = unsafe {
                (self.api.export)(self.display, self.id, DRM_PRIME_2, flags, &mut descriptor)
            };
            self.api
                .check("vaExportSurfaceHandle", status)
                .map(|()| descriptor)
        };
        let descriptor =
            attempt(EXPORT_SEPARATE_LAYERS).or_else(|_| attempt(EXPORT_COMPOSED_LAYERS))?;
        let objects = descriptor
            .objects
            .iter()
            .take(descriptor.object_count as usize);
        // SAFETY: a successful export hands each object's fd over.
        let fds = objects
            .map(|object| (object.fd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(object.fd) }));
        Ok((
            descriptor,
            fds.collect::<Option<_>>()
                .context("vaExportSurfaceHandle gave no fd")?,
        ))
    }

    /// Has the driver copy the surface's top left corner to linear host memory.
    pub fn download(&self, fourcc: u32, width: u32, height: u32) -> Result<Image<'_>> {
        let Self {
            api, display, id, ..
        } = *self;
        let (mut format, mut raw) = (self.image_format(fourcc)?, RawImage::default());
        // SAFETY: the pointers are to locals, and from here on `image` destroys what was created.
        unsafe {
            api.check(
                "vaCreateImage",
                (api.create_image)(display, &mut format, width as _, height as _, &mut raw),
            )?;
            let mut image = Image {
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
            ensure!(!image.start.is_null(), "vaMapBuffer gave null");
            Ok(image)
        }
    }

    fn image_format(&self, fourcc: u32) -> Result<ImageFormat> {
        let mut count = 0;
        // SAFETY: the list has room for as many formats as the driver can name.
        let formats = unsafe {
            let mut formats =
                vec![ImageFormat::default(); (self.api.most_image_formats)(self.display) as usize];
            let status = (self.api.image_formats)(self.display, formats.as_mut_ptr(), &mut count);
            self.api
                .check("vaQueryImageFormats", status)
                .map(|()| formats)?
        };
        let found = formats
            .into_iter()
            .take(count as usize)
            .find(|format| format.fourcc == fourcc);
        found.with_context(|| {
            format!(
                "the VA driver has no {} images",
                fourcc.to_le_bytes().escape_ascii()
            )
        })
    }
}

/// A surface's pixels in host memory.
pub struct Image<'a> {
    surface: &'a Surface<'a>,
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
        let Surface { api, display, .. } = *self.surface;
        // SAFETY: the image is ours, and no borrow of its bytes is left.
        unsafe {
            if !self.start.is_null() {
                (api.unmap)(display, self.raw.buffer);
            }
            (api.destroy_image)(display, self.raw.id);
        }
    }
}

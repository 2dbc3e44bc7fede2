//! The parts of va.h, va_backend.h and va_drmcommon.h that the driver needs.

use std::ffi::{c_char, c_int, c_void};

pub type Id = u32;
pub type Status = c_int;

pub const SUCCESS: Status = 0;
pub const OPERATION_FAILED: Status = 1;
pub const UNIMPLEMENTED: Status = 0x14;
pub const DECODING_ERROR: Status = 0x17;
pub const UNSUPPORTED_MEMORY_TYPE: Status = 0x24;
pub const TIMED_OUT: Status = 0x26;

pub const NV12: u32 = u32::from_le_bytes(*b"NV12");
pub const P010: u32 = u32::from_le_bytes(*b"P010");
pub const RT_FORMAT_YUV420: u32 = 1;
/// Constrained baseline and main. GStreamer mishandles a decoder with only one.
pub const H264_PROFILES: [c_int; 2] = [13, 6];
pub const ENTRYPOINT_DECODE: c_int = 1;
pub const CONFIG_RT_FORMAT: u32 = 0;
pub const NOT_SUPPORTED: u32 = 0x8000_0000;
pub const SURFACE_PIXEL_FORMAT: u32 = 1;
pub const SURFACE_MEMORY_TYPE: u32 = 6;
pub const MEMORY_VA: u32 = 1;
pub const MEMORY_DRM_PRIME_2: u32 = 0x4000_0000;
pub const EXPORT_WRITABLE: u32 = 2;
pub const EXPORT_COMPOSED_LAYERS: u32 = 8;
pub const BUFFER_SLICE_PARAMETERS: u32 = 4;
pub const BUFFER_SLICE_DATA: u32 = 5;
pub const BUFFER_IMAGE: u32 = 9;
/// Of `slice_data_bit_offset`, in `VASliceParameterBufferH264`.
pub const SLICE_BIT_OFFSET_AT: usize = 12;

/// Positions in `VADriverVTable`.
pub enum Slot {
    Terminate = 0,
    QueryConfigProfiles = 1,
    QueryConfigEntrypoints = 2,
    GetConfigAttributes = 3,
    CreateConfig = 4,
    DestroyConfig = 5,
    QueryConfigAttributes = 6,
    DestroySurfaces = 8,
    CreateContext = 9,
    DestroyContext = 10,
    CreateBuffer = 11,
    MapBuffer = 13,
    UnmapBuffer = 14,
    DestroyBuffer = 15,
    BeginPicture = 16,
    RenderPicture = 17,
    EndPicture = 18,
    SyncSurface = 19,
    QueryImageFormats = 23,
    CreateImage = 24,
    DestroyImage = 26,
    GetImage = 28,
    PutImage = 29,
    CreateSurfaces2 = 45,
    QuerySurfaceAttributes = 46,
    ExportSurfaceHandle = 55,
    SyncSurface2 = 56,
}

/// libva insists on a function in most slots up to `vaSetDisplayAttributes`.
pub const MANDATORY_SLOTS: usize = 41;

/// The start of `VADriverContext`.
#[repr(C)]
pub struct Context {
    pub driver_data: *mut c_void,
    pub vtable: *mut *const (),
    pub window_systems: [*mut c_void; 4],
    pub screen_and_version: [c_int; 3],
    /// The most profiles, entry points, attributes, image formats, subpicture formats and display attributes.
    pub maxima: [c_int; 6],
    pub vendor: *const c_char,
}

#[repr(C)]
pub struct ConfigAttribute {
    pub kind: u32,
    pub value: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SurfaceAttribute {
    pub kind: u32,
    pub flags: u32,
    pub value_type: u64,
    /// A union, whose integer member comes first.
    pub value: [u32; 2],
}

impl SurfaceAttribute {
    pub fn integer(kind: u32, value: u32) -> Self {
        const GETTABLE_AND_SETTABLE: u32 = 3;
        Self {
            kind,
            flags: GETTABLE_AND_SETTABLE,
            value_type: 1,
            value: [value, 0],
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ImageFormat {
    pub fourcc: u32,
    pub byte_order: u32,
    pub bits_per_pixel: u32,
    pub rest: [u32; 9],
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Image {
    pub id: Id,
    pub format: ImageFormat,
    pub buffer: Id,
    pub width: u16,
    pub height: u16,
    pub size: u32,
    pub plane_count: u32,
    pub pitches: [u32; 3],
    pub offsets: [u32; 3],
    pub rest: [u32; 7],
}

#[repr(C)]
#[derive(Default)]
pub struct PrimeDescriptor {
    pub fourcc: u32,
    pub width: u32,
    pub height: u32,
    pub object_count: u32,
    pub objects: [PrimeObject; 4],
    pub layer_count: u32,
    pub layers: [PrimeLayer; 4],
}

#[repr(C)]
#[derive(Default)]
pub struct PrimeObject {
    pub fd: c_int,
    pub size: u32,
    pub modifier: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct PrimeLayer {
    pub drm_format: u32,
    pub plane_count: u32,
    pub objects: [u32; 4],
    pub offsets: [u32; 4],
    pub pitches: [u32; 4],
}

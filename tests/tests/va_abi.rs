//! The guest's VA driver declares libva's structures itself. They must be those of the real headers.

#[path = "../guest/drivers/va/abi.rs"]
#[allow(dead_code, reason = "shared with the driver")]
mod abi;

use c_layout::{Checks, mirror};

use abi::*;

#[test]
fn the_drivers_structs_are_the_headers() {
    let mut checks = Checks::new("libva", &["va/va_backend.h", "va/va_drmcommon.h"]);
    mirror!(checks, Context = start of "struct VADriverContext" {
        driver_data: "pDriverData", vtable: "vtable", window_systems: "vtable_glx",
        screen_and_version: "x11_screen", maxima: "max_profiles", vendor: "str_vendor",
    });
    mirror!(checks, ConfigAttribute = "VAConfigAttrib" { kind: "type", value: "value" });
    mirror!(checks, SurfaceAttribute = "VASurfaceAttrib" {
        kind: "type", flags: "flags", value_type: "value.type", value: "value.value.i",
    });
    mirror!(checks, ImageFormat = "VAImageFormat" {
        fourcc: "fourcc", byte_order: "byte_order", bits_per_pixel: "bits_per_pixel", rest: "depth",
    });
    mirror!(checks, Image = "VAImage" {
        id: "image_id", format: "format", buffer: "buf", width: "width", height: "height",
        size: "data_size", plane_count: "num_planes", pitches: "pitches", offsets: "offsets",
        rest: "num_palette_entries",
    });
    mirror!(checks, PrimeDescriptor = "VADRMPRIMESurfaceDescriptor" {
        fourcc: "fourcc", width: "width", height: "height", object_count: "num_objects",
        objects: "objects", layer_count: "num_layers", layers: "layers",
    });
    checks.declare("extern VADRMPRIMESurfaceDescriptor prime;");
    mirror!(checks, PrimeObject = "__typeof__(prime.objects[0])" {
        fd: "fd", size: "size", modifier: "drm_format_modifier",
    });
    mirror!(checks, PrimeLayer = "__typeof__(prime.layers[0])" {
        drm_format: "drm_format", plane_count: "num_planes", objects: "object_index",
        offsets: "offset", pitches: "pitch",
    });
    checks.compile();
}

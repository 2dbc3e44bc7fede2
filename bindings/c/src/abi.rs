//! libvmaf's structures and constants. An enum is a plain integer here, since a caller may pass any value.

use std::ffi::{c_char, c_uint, c_void};

pub const LOG_NONE: c_uint = 0;
pub const LOG_ERROR: c_uint = 1;
pub const LOG_WARNING: c_uint = 2;
pub const LOG_INFO: c_uint = 3;

pub const OUTPUT_XML: c_uint = 1;
pub const OUTPUT_JSON: c_uint = 2;
pub const OUTPUT_CSV: c_uint = 3;
pub const OUTPUT_SUB: c_uint = 4;

pub const POOL_MIN: c_uint = 1;
pub const POOL_MAX: c_uint = 2;
pub const POOL_MEAN: c_uint = 3;
pub const POOL_HARMONIC_MEAN: c_uint = 4;

pub const YUV420P: c_uint = 1;
pub const YUV422P: c_uint = 2;
pub const YUV444P: c_uint = 3;
pub const YUV400P: c_uint = 4;

pub const MODEL_DISABLE_CLIP: u64 = 1;
pub const MODEL_ENABLE_TRANSFORM: u64 = 2;

pub const SCORE_BOOTSTRAP: c_uint = 1;

pub const PREALLOCATE_NONE: c_uint = 0;
pub const PREALLOCATE_DEVICE: c_uint = 1;
pub const PREALLOCATE_HOST: c_uint = 2;
pub const PREALLOCATE_HOST_PINNED: c_uint = 3;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Configuration {
    pub log_level: c_uint,
    pub threads: c_uint,
    pub subsample: c_uint,
    pub cpu_mask: u64,
    /// It is never read, since some callers leave it unset.
    pub gpu_mask: u64,
}

/// The start of a `VmafPicture`. What follows it differs between releases of libvmaf that have one soname, so that
/// is neither read nor written.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct PictureHead {
    pub pixel_format: c_uint,
    pub depth: c_uint,
    pub widths: [c_uint; 3],
    pub heights: [c_uint; 3],
    pub strides: [isize; 3],
    /// Pointers to the host's memory or the device's.
    pub planes: [usize; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct PictureParameters {
    pub width: c_uint,
    pub height: c_uint,
    pub depth: c_uint,
    pub pixel_format: c_uint,
}

#[repr(C)]
pub struct PictureConfiguration {
    pub parameters: PictureParameters,
    pub count: c_uint,
}

#[repr(C)]
pub struct CudaPictureConfiguration {
    pub parameters: PictureParameters,
    pub method: c_uint,
}

#[repr(C)]
pub struct CudaConfiguration {
    pub context: *mut c_void,
}

#[repr(C)]
pub struct ModelConfig {
    pub name: *const c_char,
    pub flags: u64,
}

#[repr(C)]
pub struct CollectionScore {
    pub kind: c_uint,
    /// The bagging score, the standard deviation, and the two ends of the 95% interval.
    pub bootstrap: [f64; 4],
}

#[cfg(test)]
mod tests {
    use c_layout::{Checks, mirror};

    use super::*;

    #[test]
    fn structs_and_constants_are_the_headers() {
        let mut checks = Checks::of_file(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/include/libvmaf/libvmaf_cuda.h"
        ));
        checks.declare(
            "typedef __typeof__(((VmafPictureConfiguration *) 0)->pic_params) Parameters;",
        );
        mirror!(checks, Configuration = "VmafConfiguration" {
            log_level: "log_level", threads: "n_threads", subsample: "n_subsample", cpu_mask: "cpumask", gpu_mask: "gpumask",
        });
        mirror!(checks, PictureParameters = "Parameters" { width: "w", height: "h", depth: "bpc", pixel_format: "pix_fmt" });
        mirror!(checks, PictureConfiguration = "VmafPictureConfiguration" { parameters: "pic_params", count: "pic_cnt" });
        mirror!(checks, CudaPictureConfiguration = "VmafCudaPictureConfiguration" {
            parameters: "pic_params", method: "pic_prealloc_method",
        });
        mirror!(checks, CudaConfiguration = "VmafCudaConfiguration" { context: "cu_ctx" });
        mirror!(checks, ModelConfig = "VmafModelConfig" { name: "name", flags: "flags" });
        mirror!(checks, CollectionScore = "VmafModelCollectionScore" { kind: "type", bootstrap: "bootstrap" });
        mirror!(checks, PictureHead = start of "VmafPicture" {
            pixel_format: "pix_fmt", depth: "bpc", widths: "w", heights: "h", strides: "stride", planes: "data",
        });
        checks.equal(
            "offsetof(VmafPicture, ref)",
            size_of::<PictureHead>() as i64,
        );
        checks.equal(
            "VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_DEVICE",
            PREALLOCATE_DEVICE,
        );
        checks.equal(
            "VMAF_CUDA_PICTURE_PREALLOCATION_METHOD_HOST_PINNED",
            PREALLOCATE_HOST_PINNED,
        );
        checks.compile();
    }
}

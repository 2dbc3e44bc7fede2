//! The caps that the pads offer, and `drm-format` strings, which GStreamer 1.22 cannot handle for us.

use vmafcompare::memory::LINEAR_MODIFIER;
use vmafcompare::{BackendKind, Device, PixelFormat};
use vmafcompare_core::format::ColourModel;

use super::error::CapsError;
use super::formats::{known_formats, video_format};
use super::policy::ImportPolicy;

pub(super) const DMA_DRM: &str = "DMA_DRM";
const CUDA_FEATURE: &str = "memory:CUDAMemory";
const VA_FEATURE: &str = "memory:VAMemory";
const DMA_BUF_FEATURE: &str = "memory:DMABuf";

/// The kind of memory that caps announce.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    System,
    DmaBuf,
    Va,
    Cuda,
}

impl Family {
    pub fn of(caps: &gst::CapsRef) -> Self {
        caps.features(0).map_or(Self::System, Self::with)
    }

    pub fn with(features: &gst::CapsFeaturesRef) -> Self {
        let families = [
            (CUDA_FEATURE, Self::Cuda),
            (VA_FEATURE, Self::Va),
            (DMA_BUF_FEATURE, Self::DmaBuf),
        ];
        families
            .into_iter()
            .find(|(name, _)| features.contains(*name))
            .map_or(Self::System, |(_, family)| family)
    }
}

/// Any size is accepted here, so that one that cannot be scored gets an error that says why. RGB comes last and
/// apart, so that a producer which can give either gives YUV.
fn raw_video(feature: Option<&str>) -> gst::Caps {
    let caps = |is_rgb: bool| {
        let formats = known_formats().filter(|of| (of.model() == ColourModel::Rgb) == is_rgb);
        gst_video::VideoCapsBuilder::new()
            .features(feature)
            .format_list(formats.map(video_format))
            .build()
    };
    // Only linear RGB is imported, and these caps do not tell the tiling.
    let kinds = [false]
        .into_iter()
        .chain((feature != Some(DMA_BUF_FEATURE)).then_some(true));
    kinds.map(caps).collect()
}

fn va_surfaces() -> gst::Caps {
    let formats = PixelFormat::ALL
        .iter()
        .copied()
        .filter(|format| format.va_fourcc().is_some())
        .map(video_format);
    gst_video::VideoCapsBuilder::new()
        .features([VA_FEATURE])
        .format_list(formats)
        .build()
}

fn dma_bufs(drm_formats: Option<Vec<String>>) -> gst::Caps {
    let stated = gst_video::VideoCapsBuilder::new()
        .features([DMA_BUF_FEATURE])
        .field("format", DMA_DRM)
        .field_if_some("drm-format", drm_formats.map(gst::List::new))
        .build();
    [stated, raw_video(Some(DMA_BUF_FEATURE))]
        .into_iter()
        .collect()
}

pub fn template() -> gst::Caps {
    [
        raw_video(Some(CUDA_FEATURE)),
        va_surfaces(),
        dma_bufs(None),
        raw_video(None),
    ]
    .into_iter()
    .collect()
}

/// What `device` can take. VA surfaces and linear DMA-BUFs are always on offer, because they can be read back.
pub fn for_device(device: &Device, policy: ImportPolicy) -> gst::Caps {
    let mut drm_formats = Vec::new();
    for &format in PixelFormat::ALL {
        let Some(fourcc) = format.drm_fourcc() else {
            continue;
        };
        let mut modifiers = if policy == ImportPolicy::Readback {
            Vec::new()
        } else {
            device.importable_modifiers(format)
        };
        modifiers.retain(|&modifier| modifier != LINEAR_MODIFIER);
        drm_formats.extend(
            modifiers
                .into_iter()
                .chain([LINEAR_MODIFIER])
                .map(|modifier| print_drm_format(fourcc, modifier)),
        );
    }
    let mut families = [
        raw_video(Some(CUDA_FEATURE)),
        va_surfaces(),
        dma_bufs(Some(drm_formats)),
        raw_video(None),
    ];
    if device.kind() == BackendKind::Cpu {
        // Any other memory would only be read back.
        families.rotate_right(1);
    } else if policy == ImportPolicy::Auto && !device.imports_dma_bufs() {
        families.swap(2, 3);
    }
    families.into_iter().collect()
}

fn fourcc_text(fourcc: u32) -> String {
    String::from_utf8_lossy(&fourcc.to_le_bytes()).into_owned()
}

/// Caps compare as strings, so this is GStreamer's exact spelling.
fn print_drm_format(fourcc: u32, modifier: u64) -> String {
    if modifier == LINEAR_MODIFIER {
        fourcc_text(fourcc)
    } else {
        format!("{}:{modifier:#018x}", fourcc_text(fourcc))
    }
}

pub(super) fn parse_drm_format(text: &str) -> Result<(PixelFormat, u64), CapsError> {
    let (name, modifier) = text.split_once(":0x").unwrap_or((text, "0"));
    let named = |fourcc: u32| fourcc_text(fourcc).trim_end() == name.trim_end();
    let format = PixelFormat::ALL
        .iter()
        .copied()
        .find(|format| format.drm_fourcc().is_some_and(named));
    format
        .zip(u64::from_str_radix(modifier, 16).ok())
        .ok_or_else(|| CapsError::UnsupportedDrmFormat(text.into()))
}

#[cfg(any(test, feature = "fuzzing"))]
pub mod properties {
    use vmafcompare_core::fuzzing::Target;

    use super::*;

    pub fn drm_format() -> Target {
        Target::new(
            ["NV12:0x0100000000000002", "P010", "R8  :0x00ffffffffffffff"],
            |text| {
                let Ok((format, modifier)) = parse_drm_format(text) else {
                    return false;
                };
                let fourcc = format.drm_fourcc().unwrap();
                assert_eq!(
                    parse_drm_format(&print_drm_format(fourcc, modifier)).unwrap(),
                    (format, modifier)
                );
                true
            },
        )
    }

    #[test]
    fn any_drm_format_is_refused_or_reads_back() {
        drm_format().test(3000);
    }
}

#[cfg(test)]
mod tests {
    use drm_fourcc::DrmFourcc;

    use super::*;

    #[test]
    fn drm_formats_are_spelt_as_gstreamer_spells_them() {
        let cases = [
            (
                "NV12:0x0100000000000002",
                DrmFourcc::Nv12,
                PixelFormat::Nv12,
                0x0100_0000_0000_0002,
            ),
            (
                "P010:0x020000001040b901",
                DrmFourcc::P010,
                PixelFormat::P010,
                0x0200_0000_1040_b901,
            ),
            ("YUYV", DrmFourcc::Yuyv, PixelFormat::Yuy2, LINEAR_MODIFIER),
            ("R8  ", DrmFourcc::R8, PixelFormat::Gray8, LINEAR_MODIFIER),
        ];
        for (text, fourcc, format, modifier) in cases {
            assert_eq!(print_drm_format(fourcc as u32, modifier), text);
            assert_eq!(parse_drm_format(text).unwrap(), (format, modifier));
        }
        for text in [
            "",
            "AR24",
            "NV12:",
            "NV12:0x",
            "NV12:12",
            "NV12:0xfffffffffffffffff",
        ] {
            assert!(parse_drm_format(text).is_err(), "{text}");
        }
    }
}

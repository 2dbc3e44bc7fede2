//! The caps that the pads offer, and `drm-format` strings, which GStreamer 1.22 cannot handle for us.

use vmafcompare::memory::LINEAR_MODIFIER;
use vmafcompare::{BackendKind, Device, PixelFormat};
use vmafcompare_core::format::ColourModel;

use super::error::CapsError;
use super::formats::{known_formats, video_format};
use super::policy::ImportPolicy;
use super::vulkan;

pub(super) const DMA_DRM: &str = "DMA_DRM";
const CUDA_FEATURE: &str = "memory:CUDAMemory";
const VA_FEATURE: &str = "memory:VAMemory";
const VULKAN_FEATURE: &str = "memory:VulkanImage";
const DMA_BUF_FEATURE: &str = "memory:DMABuf";

/// The kind of memory that caps announce.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    System,
    DmaBuf,
    Va,
    Cuda,
    Vulkan,
}

impl Family {
    pub fn of(caps: &gst::CapsRef) -> Self {
        caps.features(0).map_or(Self::System, Self::with)
    }

    pub fn with(features: &gst::CapsFeaturesRef) -> Self {
        let families = [
            (CUDA_FEATURE, Self::Cuda),
            (VA_FEATURE, Self::Va),
            (VULKAN_FEATURE, Self::Vulkan),
            (DMA_BUF_FEATURE, Self::DmaBuf),
        ];
        families
            .into_iter()
            .find(|(name, _)| features.contains(*name))
            .map_or(Self::System, |(_, family)| family)
    }
}

/// A producer chooses by its own order among the formats of one structure. So each of these groups gets its own,
/// and a producer that can give several gives the first.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    CommonYuv,
    OtherYuv,
    Rgb,
}

impl Group {
    const ALL: &[Self] = &[Self::CommonYuv, Self::OtherYuv, Self::Rgb];
    const YUV: &[Self] = &[Self::CommonYuv, Self::OtherYuv];

    fn of(format: PixelFormat) -> Self {
        use PixelFormat::*;
        match format {
            Yvyu | Vyuy | Nv61 | Nv24 | Vuya | Ayuv => Self::OtherYuv,
            Y210 | Y212 | Y216 | Y410 | Y412 | Y416 => Self::OtherYuv,
            _ if format.model() == ColourModel::Rgb => Self::Rgb,
            _ => Self::CommonYuv,
        }
    }

    fn formats(self) -> impl Iterator<Item = PixelFormat> {
        known_formats().filter(move |&format| Self::of(format) == self)
    }
}

/// Any size is accepted here, so that one that cannot be scored gets an error that says why.
fn raw_video(feature: Option<&str>, groups: &[Group], suits: fn(PixelFormat) -> bool) -> gst::Caps {
    let caps = |group: &Group| {
        let formats: Vec<_> = group
            .formats()
            .filter(|&of| suits(of))
            .map(video_format)
            .collect();
        let builder = gst_video::VideoCapsBuilder::new().features(feature);
        (!formats.is_empty()).then(|| builder.format_list(formats).build())
    };
    groups.iter().filter_map(caps).collect()
}

fn any_format(feature: Option<&str>) -> gst::Caps {
    raw_video(feature, Group::ALL, |_| true)
}

fn va_surfaces() -> gst::Caps {
    raw_video(Some(VA_FEATURE), Group::ALL, |format| {
        format.va_fourcc().is_some()
    })
}

fn vulkan_images() -> gst::Caps {
    use PixelFormat::*;
    raw_video(Some(VULKAN_FEATURE), Group::ALL, |format| {
        let is_yuv = matches!(
            format,
            Nv12 | Nv21 | I420 | Yv12 | I422 | I444 | P010 | P012 | Gray8
        );
        vulkan::is_known_version() && (is_yuv || matches!(format, Rgba | Bgra | Rgbx | Bgrx))
    })
}

/// DMA-BUFs whose caps state their modifier. Without a list, any will do.
pub fn drm_formats(list: Option<Vec<String>>) -> gst::Caps {
    gst_video::VideoCapsBuilder::new()
        .features([DMA_BUF_FEATURE])
        .field("format", DMA_DRM)
        .field_if_some("drm-format", list.map(gst::List::new))
        .build()
}

/// These caps do not tell the tiling, and it is GPUs that make RGB.
fn old_dma_bufs() -> gst::Caps {
    raw_video(Some(DMA_BUF_FEATURE), Group::YUV, |_| true)
}

pub fn template() -> gst::Caps {
    [
        any_format(Some(CUDA_FEATURE)),
        va_surfaces(),
        drm_formats(None),
        old_dma_bufs(),
        any_format(None),
        vulkan_images(),
    ]
    .into_iter()
    .collect()
}

/// What `device` can take. VA surfaces, Vulkan images and linear DMA-BUFs are always on offer, because they can be
/// read back.
pub fn for_device(device: &Device, policy: ImportPolicy) -> gst::Caps {
    let importable = |group: &Group| {
        let mut names = Vec::new();
        for (format, fourcc) in group
            .formats()
            .filter_map(|of| Some((of, of.drm_fourcc()?)))
        {
            let mut modifiers = if policy == ImportPolicy::Readback {
                Vec::new()
            } else {
                device.importable_modifiers(format)
            };
            modifiers.retain(|&modifier| modifier != LINEAR_MODIFIER);
            modifiers.push(LINEAR_MODIFIER);
            names.extend(
                modifiers
                    .into_iter()
                    .map(|modifier| print_drm_format(fourcc, modifier)),
            );
        }
        drm_formats(Some(names))
    };
    let mut families = [
        any_format(Some(CUDA_FEATURE)),
        va_surfaces(),
        Group::YUV
            .iter()
            .map(importable)
            .chain([old_dma_bufs()])
            .collect(),
        any_format(None),
    ];
    if device.kind() == BackendKind::Cpu {
        // Any other memory would only be read back.
        families.rotate_right(1);
    } else if policy == ImportPolicy::Auto && !device.imports_dma_bufs() {
        families.swap(2, 3);
    }
    // YUV in any memory is better than RGB.
    let last = [vulkan_images(), importable(&Group::Rgb)];
    families.into_iter().chain(last).collect()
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
            "RG16",
            "NV12:",
            "NV12:0x",
            "NV12:12",
            "NV12:0xfffffffffffffffff",
        ] {
            assert!(parse_drm_format(text).is_err(), "{text}");
        }
    }
}

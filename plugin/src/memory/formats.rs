//! The pixel formats that the sinks take.

use drm_fourcc::DrmFourcc;
use gst_video::{VideoFormat, VideoFormatInfo};
use vk_shaders::frame::{Chroma, Component, Packing, PixelFormat};

/// The most common first, with the DRM name of those that have one.
pub const FORMATS: [(VideoFormat, Option<DrmFourcc>); 21] = [
    (VideoFormat::I420, Some(DrmFourcc::Yuv420)),
    (VideoFormat::Nv12, Some(DrmFourcc::Nv12)),
    (VideoFormat::Yv12, Some(DrmFourcc::Yvu420)),
    (VideoFormat::Nv21, Some(DrmFourcc::Nv21)),
    (VideoFormat::Y42b, Some(DrmFourcc::Yuv422)),
    (VideoFormat::Nv16, Some(DrmFourcc::Nv16)),
    (VideoFormat::Yuy2, Some(DrmFourcc::Yuyv)),
    (VideoFormat::Uyvy, Some(DrmFourcc::Uyvy)),
    (VideoFormat::Y444, Some(DrmFourcc::Yuv444)),
    (VideoFormat::I42010le, None),
    (VideoFormat::P01010le, Some(DrmFourcc::P010)),
    (VideoFormat::I42210le, None),
    (VideoFormat::V210, None),
    (VideoFormat::Y44410le, None),
    (VideoFormat::I42012le, None),
    (VideoFormat::P012Le, Some(DrmFourcc::P012)),
    (VideoFormat::I42212le, None),
    (VideoFormat::Y44412le, None),
    (VideoFormat::P016Le, Some(DrmFourcc::P016)),
    (VideoFormat::Y44416le, None),
    (VideoFormat::Gray8, Some(DrmFourcc::R8)),
];

pub fn drm_fourcc(format: VideoFormat) -> Option<DrmFourcc> {
    FORMATS.into_iter().find(|(known, _)| *known == format)?.1
}

/// What libva calls the format.
pub fn va_fourcc(format: VideoFormat) -> Option<u32> {
    let name = match format {
        VideoFormat::I420 => b"I420",
        VideoFormat::Nv12 => b"NV12",
        VideoFormat::Yv12 => b"YV12",
        VideoFormat::Nv21 => b"NV21",
        VideoFormat::Y42b => b"422H",
        VideoFormat::Yuy2 => b"YUY2",
        VideoFormat::Uyvy => b"UYVY",
        VideoFormat::Y444 => b"444P",
        VideoFormat::P01010le => b"P010",
        VideoFormat::P012Le => b"P012",
        VideoFormat::P016Le => b"P016",
        VideoFormat::Gray8 => b"Y800",
        _ => return None,
    };
    Some(u32::from_le_bytes(*name))
}

/// For one of [`FORMATS`].
pub fn pixel_format(format: VideoFormat) -> PixelFormat {
    if format == VideoFormat::V210 {
        // Its samples come in UYVY's order.
        return PixelFormat {
            depth: 10,
            packing: Packing::V210,
            ..pixel_format(VideoFormat::Uyvy)
        };
    }
    let info = VideoFormatInfo::from_format(format);
    let depth = info.depth()[0];
    let sample_bytes = depth.div_ceil(8);
    let mut components = [Component::default(); 3];
    for (index, component) in components
        .iter_mut()
        .enumerate()
        .take(info.n_components() as usize)
    {
        *component = Component {
            plane: info.plane()[index] as usize,
            // GStreamer gives this in bytes, except for P010 and its kin, where it counts samples.
            first: info.poffset()[index].div_ceil(sample_bytes),
            step: info.pixel_stride()[index] as u32 / sample_bytes,
        };
    }
    let chroma = match (info.w_sub().get(1), info.h_sub().get(1)) {
        (None, _) => Chroma::None,
        (Some(0), _) => Chroma::Yuv444,
        (_, Some(0)) => Chroma::Yuv422,
        _ => Chroma::Yuv420,
    };
    PixelFormat {
        depth,
        chroma,
        packing: Packing::Plain {
            low_padding: info.shift()[0],
        },
        components,
    }
}

//! The pixel formats that the sinks take.

use gst_video::VideoFormat;
use vmafcompare::PixelFormat;

pub fn video_format(format: PixelFormat) -> VideoFormat {
    VideoFormat::from_string(format.name())
}

/// Those that this version of GStreamer has too.
pub fn known_formats() -> impl Iterator<Item = PixelFormat> {
    let formats = PixelFormat::ALL.iter().copied();
    formats.filter(|&format| video_format(format) != VideoFormat::Unknown)
}

/// The format with this name in caps, if it can be scored.
pub fn pixel_format(name: &str) -> Option<PixelFormat> {
    PixelFormat::ALL
        .iter()
        .copied()
        .find(|format| format.name() == name)
}

#[cfg(test)]
mod tests {
    use drm_fourcc::DrmFourcc;
    use gst_video::VideoFormatInfo;
    use vmafcompare_core::format::{self, ColourModel, Packing};

    use super::*;

    /// GStreamer's table disagrees with its converters on these. The parity tests hold them to the converters.
    const MISDESCRIBED: [PixelFormat; 6] = {
        use PixelFormat::*;
        [Vyuy, Y210, Y212, Y216, Y412, Y416]
    };

    #[test]
    fn samples_lie_where_gstreamer_says() {
        gst::init().unwrap();
        assert!(known_formats().count() >= 40);
        for named in known_formats() {
            let ours = format::PixelFormat::from(named);
            let theirs = VideoFormatInfo::from_format(video_format(named));
            assert_eq!(theirs.name(), named.name());
            assert_eq!(ours.depth, theirs.depth()[0], "{named}");
            assert_eq!(named.plane_count(), theirs.n_planes() as usize, "{named}");
            let components = theirs.n_components().min(3);
            assert_eq!(ours.wanted().len(), components as usize, "{named}");
            assert_eq!(
                named.model() == ColourModel::Rgb,
                theirs.is_rgb(),
                "{named}"
            );
            let sample_bytes = ours.depth.div_ceil(8);
            for (index, component) in ours.wanted().iter().enumerate() {
                // GStreamer's components are R, G and B, and ours G, B and R.
                let index = if theirs.is_rgb() {
                    (index + 1) % 3
                } else {
                    index
                };
                let subsampling = (theirs.w_sub()[index], theirs.h_sub()[index]);
                assert_eq!(ours.chroma.subsampling(index), subsampling, "{named}");
                assert_eq!(component.plane, theirs.plane()[index] as usize, "{named}");
                // GStreamer does not describe the samples of 10-bit triples.
                if let Packing::Plain { low_padding } = ours.packing
                    && !MISDESCRIBED.contains(&named)
                {
                    assert_eq!(low_padding, theirs.shift()[index], "{named}");
                    // GStreamer gives this in bytes, except for P010 and its kin, where it counts samples.
                    let first = theirs.poffset()[index].div_ceil(sample_bytes);
                    let step = theirs.pixel_stride()[index] as u32 / sample_bytes;
                    assert_eq!((component.first, component.step), (first, step), "{named}");
                }
            }
        }
    }

    #[test]
    fn drm_fourccs_are_the_kernels() {
        use DrmFourcc::*;
        let found: Vec<_> = PixelFormat::ALL
            .iter()
            .filter_map(|format| format.drm_fourcc())
            .collect();
        let common = [
            Yuv420, Nv12, Yvu420, Nv21, Yuv422, Nv16, Yuyv, Uyvy, Yuv444, P010, P012, P016, R8, R16,
        ];
        // DRM names the channels from the top of a little-endian word.
        let rgb = [
            Bgr888, Rgb888, Abgr8888, Argb8888, Bgra8888, Rgba8888, Xbgr8888, Xrgb8888, Bgrx8888,
            Rgbx8888,
        ];
        let others = [
            Yvyu,
            Vyuy,
            Nv61,
            Nv24,
            Ayuv,
            Y210,
            Y212,
            Y216,
            Y410,
            Y412,
            Y416,
            Abgr2101010,
            Argb2101010,
        ];
        let known = [&common[..], &rgb, &others].concat();
        assert_eq!(
            found,
            Vec::from_iter(known.into_iter().map(|fourcc| fourcc as u32))
        );
    }
}

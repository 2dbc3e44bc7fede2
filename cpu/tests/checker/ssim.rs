//! SSIM in its three forms.

use vmafcompare_core::format::{Chroma, FrameFormat};

use crate::check::{check, check_format, check_widest, generator};
use crate::pictures::Content;

#[test]
fn float_ssim() {
    check("float_ssim", &[8], 11);
    check("float_ssim=enable_lcs=true", &[10, 16], 11);
}

#[test]
fn float_ssim_at_every_scale() {
    let mut random = generator("scales");
    for (scale, content) in (2..=10).zip(Content::ALL.into_iter().cycle()) {
        let format = FrameFormat {
            width: 11 * scale + random.u32(..200),
            height: 11 * scale + random.u32(..20),
            depth: [8, 10, 16][random.usize(..3)],
            chroma: Chroma::None,
        };
        let request = format!("float_ssim=enable_lcs=true:scale={scale}");
        check_format(&request, format, content, random.u64(..));
    }
}

#[test]
fn float_ssim_of_the_widest_rows() {
    check_widest("float_ssim", &[8], 11);
}

#[test]
fn float_ms_ssim() {
    let mut random = generator("ms-ssim");
    for (index, content) in Content::ALL.into_iter().enumerate() {
        // Stripes of 256 columns end exactly at the picture's edge, for any number of lanes.
        let format = FrameFormat {
            width: [256, 255, 176]
                .get(index)
                .map_or(176 + random.u32(..100), |&width| width),
            height: 176 + random.u32(..16),
            depth: [8, 10, 16][index % 3],
            chroma: Chroma::None,
        };
        let request = format!("float_ms_ssim=enable_lcs={}", index % 2 == 0);
        check_format(&request, format, content, random.u64(..));
    }
}

#[test]
fn integer_ssim() {
    check("ssim", &[8, 12], 1);
    check_widest("ssim", &[12], 9);
}

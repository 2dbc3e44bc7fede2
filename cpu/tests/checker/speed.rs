//! SpEED of chroma, and of luma's change.

use vmafcompare_core::format::{Chroma, FrameFormat};

use crate::check::{check_format, generator};
use crate::pictures::Content;

/// Three blocks by two have enough places for a covariance with an inverse. Without one, every sum is the same.
const SCALED_SIZE: [u32; 2] = [240, 160];
/// Decimated rows end anywhere in a vector within this many samples.
const SIDE_RANGE: u32 = 64;

/// Checks `feature` at a size that suits `prescale`.
#[track_caller]
fn check_scaled(feature: &str, prescale: f64, options: &str, depth: u32, content: Content) {
    let request = format!("{feature}=speed_prescale={prescale}:{options}");
    let mut random = generator(&format!("{request} {depth} {content:?}"));
    let [width, height] = SCALED_SIZE
        .map(|side| (f64::from(side + random.u32(..SIDE_RANGE)) / prescale).ceil() as u32);
    let chroma = match feature {
        "speed_chroma" => Chroma::Yuv444,
        _ => Chroma::None,
    };
    let format = FrameFormat {
        width,
        height,
        depth,
        chroma,
    };
    check_format(&request, format, content, random.u64(..));
}

#[test]
fn speed_chroma() {
    for (content, depth) in Content::ALL
        .into_iter()
        .zip([8, 10, 16, 12].into_iter().cycle())
    {
        check_scaled(
            "speed_chroma",
            1.0,
            "speed_weight_var_mode=5",
            depth,
            content,
        );
    }
}

#[test]
fn speed_temporal() {
    for (prescale, options, depth) in [
        (1.0, "", 8),
        (1.0, "speed_use_ref_diff=true", 16),
        (0.6, "speed_prescale_method=bilinear", 10),
    ] {
        check_scaled("speed_temporal", prescale, options, depth, Content::Noise);
    }
}

/// Small scales spread a filter's samples out, so that fewer of them share a window.
#[test]
fn speed_at_other_scales() {
    for (prescale, options, depth) in [
        (1.0, "speed_kernelscale=0.4444", 8),
        (1.0, "speed_kernelscale=2.4", 10),
        (0.5, "speed_prescale_method=bilinear", 10),
        (0.6, "speed_prescale_method=bilinear", 8),
        (
            0.6,
            "speed_kernelscale=0.5:speed_prescale_method=bicubic",
            16,
        ),
        (0.4, "speed_prescale_method=nearest", 12),
        (1.7, "speed_prescale_method=bilinear", 8),
        (
            4.0,
            "speed_kernelscale=0.5:speed_prescale_method=bicubic",
            8,
        ),
    ] {
        check_scaled("speed_chroma", prescale, options, depth, Content::Noise);
    }
}

#[test]
fn speed_of_the_widest_and_narrowest_rows() {
    for (request, width, height, depth, chroma) in [
        (
            "speed_temporal=speed_kernelscale=0.4444",
            FrameFormat::MAX_SIDE,
            80,
            16,
            Chroma::None,
        ),
        (
            "speed_chroma=speed_prescale=4:speed_prescale_method=bilinear",
            20,
            400,
            8,
            Chroma::Yuv444,
        ),
    ] {
        let format = FrameFormat {
            width,
            height,
            depth,
            chroma,
        };
        check_format(request, format, Content::Noise, generator(request).u64(..));
    }
}

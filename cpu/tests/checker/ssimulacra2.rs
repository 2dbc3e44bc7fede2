//! SSIMULACRA 2.

use vmafcompare_core::format::{Chroma, FrameFormat};

use crate::check::{check, check_format, generator};
use crate::pictures::Content;

#[test]
fn ssimulacra2() {
    check("ssimulacra2", &[8, 10, 16], 8);
}

/// Only these have all six scales, whose weights spare other sums.
#[cfg_attr(target_arch = "aarch64", needs::needs("slow"))]
#[test]
fn ssimulacra2_of_larger_pictures() {
    let mut random = generator("ssimulacra2");
    for (depth, chroma) in [(8, Chroma::None), (12, Chroma::Yuv420)] {
        let format = FrameFormat {
            width: random.u32(129..200),
            height: random.u32(113..150),
            depth,
            chroma,
        };
        check_format("ssimulacra2", format, Content::Texture, random.u64(..));
    }
}

#[cfg_attr(target_arch = "aarch64", needs::needs("slow"))]
#[test]
fn ssimulacra2_of_the_widest_rows() {
    let format = FrameFormat {
        width: FrameFormat::MAX_SIDE,
        height: 8,
        depth: 8,
        chroma: Chroma::Yuv420,
    };
    check_format(
        "ssimulacra2",
        format,
        Content::Squares,
        generator("ssimulacra2").u64(..),
    );
}

//! CIEDE2000.

use vmafcompare_core::format::{Chroma, FrameFormat};

use crate::check::{check, check_format, generator};
use crate::pictures::Content;

#[test]
fn ciede() {
    check("ciede", &[8, 10, 16], 2);
}

#[test]
fn ciede_of_the_widest_rows() {
    let mut random = generator("ciede");
    for (depth, chroma, content) in [
        (8, Chroma::Yuv420, Content::Texture),
        (12, Chroma::Yuv422, Content::Squares),
    ] {
        let format = FrameFormat {
            width: FrameFormat::MAX_SIDE,
            height: 2,
            depth,
            chroma,
        };
        check_format("ciede", format, content, random.u64(..));
    }
}

//! Integer VIF.

use vmafcompare_core::format::{Chroma, FrameFormat};

use crate::check::{check, check_format, check_widest, generator};
use crate::pictures::Content;

const MIN_SIDE: u32 = 16;

#[test]
fn vif() {
    check("vif", &[8, 9, 10, 12, 16], MIN_SIDE);
}

#[test]
fn vif_under_gain_limits() {
    let request =
        "vif=vif_enhn_gain_limit=1|vif=vif_enhn_gain_limit=1.1|vif=vif_enhn_gain_limit=3|vif";
    check(request, &[8, 16], MIN_SIDE);
}

/// Even the coarse scales of these have several tiles and bands.
#[test]
fn vif_of_larger_pictures() {
    let mut random = generator("vif's larger pictures");
    for (content, depth) in [(Content::Texture, 8), (Content::Extremes, 10)] {
        let format = FrameFormat {
            width: random.u32(1050..1200),
            height: random.u32(270..300),
            depth,
            chroma: Chroma::None,
        };
        check_format("vif", format, content, random.u64(..));
    }
}

#[test]
fn vif_of_the_widest_rows() {
    check_widest("vif", &[16], MIN_SIDE);
}

//! Integer ADM.

use vmafcompare_core::format::{Chroma, FrameFormat};

use crate::check::{check, check_format, check_widest, generator};
use crate::pictures::Content;

const MIN_SIDE: u32 = 33;

#[test]
fn adm() {
    check("adm", &[8, 9, 10, 12, 15, 16], MIN_SIDE);
}

#[test]
fn adm_under_gain_limits() {
    let request = "adm=adm_enhn_gain_limit=1:adm_csf_mode=2|adm=adm_enhn_gain_limit=1.2|adm=adm_enhn_gain_limit=3";
    check(request, &[8, 10, 16], MIN_SIDE);
}

/// These gains give weights all over their fields, most of which have wrapped.
#[test]
fn adm_with_any_weights() {
    let mut random = generator("adm's weights");
    let mut gain = || 10f64.powf(5.0 * random.f64() - 4.0);
    let mut variant = || {
        format!(
            "adm=adm_csf_mode=1:adm_csf_scale={}:adm_csf_diag_scale={}",
            gain(),
            gain()
        )
    };
    let mut variants: Vec<_> = (0..6).map(|_| variant()).collect();
    variants.push("adm=adm_csf_mode=1:adm_csf_scale=0".into());
    check(&variants.join("|"), &[8], MIN_SIDE);
}

/// Coarse scales have borders only in larger pictures, and the angles that are left in doubt are rare.
#[test]
fn adm_of_larger_pictures() {
    let mut random = generator("adm's larger pictures");
    for content in [Content::Texture, Content::Noise] {
        let format = FrameFormat {
            width: random.u32(500..900),
            height: random.u32(250..450),
            depth: 8,
            chroma: Chroma::None,
        };
        check_format("adm", format, content, random.u64(..));
    }
}

#[test]
fn adm_of_the_widest_rows() {
    check_widest("adm", &[16], MIN_SIDE);
}

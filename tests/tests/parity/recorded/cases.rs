//! The clips that the oracles have scored.

use gst_video::VideoFormat::{
    self, Gray8, I420, I42010le, I42012le, I42210le, Y444, Y44410le, Y44416le,
};
use vmafcompare_tests::content::{self, Damage, Pattern};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};

pub struct Case {
    pub feature: &'static str,
    pub clip: Clip,
    /// `bt709`, `pq` or `hlg`, in limited range.
    pub colour: &'static str,
    pub rate: i32,
}

impl Case {
    pub fn name(&self) -> String {
        let Geometry {
            width,
            height,
            format,
        } = self.clip.reference[0].geometry;
        let frames = self.clip.reference.len();
        format!(
            "{} on {frames} of {width}x{height} {format} in {} at {}",
            self.feature, self.colour, self.rate
        )
    }

    pub fn caps(&self) -> &'static str {
        match self.colour {
            "pq" => "colorimetry=bt2100-pq",
            "hlg" => "colorimetry=bt2100-hlg",
            _ => "colorimetry=bt709",
        }
    }
}

fn case(feature: &'static str, clip: Clip, colour: &'static str, rate: i32) -> Case {
    Case {
        feature,
        clip,
        colour,
        rate,
    }
}

fn moving(width: usize, height: usize, format: VideoFormat, frames: usize) -> Clip {
    content::moving(Geometry::new(width, height, format), frames, 1)
}

/// Flat and extreme pictures among others, and one pair that is identical.
fn varied(width: usize, height: usize, format: VideoFormat) -> Clip {
    let rng = &mut fastrand::Rng::with_seed(2);
    let kinds = [
        (Pattern::Texture, Damage::Blur),
        (Pattern::Flat, Damage::Grain),
        (Pattern::Flat, Damage::Invert),
        (Pattern::Extremes, Damage::Invert),
        (Pattern::Gradient, Damage::Quantise),
        (Pattern::Edges, Damage::Sharpen),
        (Pattern::Noise, Damage::None),
    ];
    let pair = |(frame, (pattern, damage))| {
        let reference = content::draw(Geometry::new(width, height, format), pattern, frame, rng);
        let distorted = content::damage(&reference, damage, rng);
        (reference, distorted)
    };
    kinds.into_iter().enumerate().map(pair).collect()
}

pub fn xpsnr() -> Vec<Case> {
    // FFmpeg takes 16-bit samples for signed ones.
    let halve = |side: Vec<_>| {
        Vec::from_iter(
            side.iter()
                .map(|of: &Picture| of.map(|plane, x, y| f64::from(plane.at(x, y) / 2))),
        )
    };
    let Clip {
        reference,
        distorted,
    } = moving(64, 50, Y44416le, 3);
    let fifteen_bits = Clip {
        reference: halve(reference),
        distorted: halve(distorted),
    };
    let clips = [
        (varied(176, 144, I420), 25),
        (varied(131, 77, Y444), 32),
        (varied(48, 48, I42010le), 31),
        (moving(322, 182, I42210le, 4), 60),
        (moving(660, 482, I42012le, 3), 50),
        (moving(97, 65, Gray8, 3), 24),
        (fifteen_bits, 60),
    ];
    clips
        .map(|(clip, rate)| case("xpsnr", clip, "bt709", rate))
        .into()
}

/// The first one's last blocks are 12 pixels wide.
pub fn large_xpsnr() -> Vec<Case> {
    vec![
        case("xpsnr", moving(2052, 1154, Gray8, 2), "bt709", 25),
        case("xpsnr", moving(2176, 1090, I42010le, 3), "bt709", 60),
    ]
}

pub fn butteraugli() -> Vec<Case> {
    vec![
        case("butteraugli", varied(131, 77, I420), "bt709", 25),
        case(
            "butteraugli=intensity_target=203",
            moving(200, 40, I42210le, 1),
            "bt709",
            25,
        ),
        case("butteraugli", varied(64, 50, I42010le), "pq", 25),
        case("butteraugli", moving(35, 66, I42012le, 1), "hlg", 25),
        case("butteraugli", moving(15, 17, Y44416le, 1), "bt709", 25),
        case("butteraugli", moving(14, 8, Y444, 1), "bt709", 25),
    ]
}

pub fn cvvdp() -> Vec<Case> {
    vec![
        case("cvvdp", moving(120, 68, I420, 11), "bt709", 25),
        case("cvvdp", varied(131, 78, I420), "bt709", 24),
        case(
            "cvvdp=display=standard_fhd",
            moving(64, 35, I42210le, 19),
            "bt709",
            60,
        ),
        case("cvvdp", varied(64, 50, I42010le), "pq", 50),
        case(
            "cvvdp=display=iphone_14_pro_hdr",
            moving(50, 64, Y44410le, 3),
            "hlg",
            30,
        ),
        case(
            "cvvdp=display=standard_hmd:fps=0",
            moving(200, 131, I42012le, 1),
            "bt709",
            25,
        ),
        case("cvvdp=fps=0", moving(8, 9, Y44416le, 1), "bt709", 25),
    ]
}

pub fn of_pixels(feature: &'static str) -> Vec<Case> {
    vec![
        case(feature, varied(67, 41, I42010le), "pq", 25),
        case(feature, varied(40, 70, I42012le), "hlg", 25),
        case(feature, varied(33, 20, I420), "bt709", 25),
        case(feature, varied(20, 20, Y44416le), "pq", 25),
    ]
}

pub fn full_hd() -> Vec<Case> {
    let sdr = || moving(1920, 1080, I420, 2);
    let hdr = || moving(1920, 1080, I42010le, 1);
    vec![
        case("xpsnr", sdr(), "bt709", 25),
        case("butteraugli", sdr(), "bt709", 25),
        case("cvvdp", sdr(), "bt709", 25),
        case("delta_e_itp", hdr(), "pq", 25),
        case("pu21_psnr", hdr(), "pq", 25),
    ]
}

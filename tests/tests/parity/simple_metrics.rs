//! `float_motion`, `float_psnr`, `float_moment`, `motion_v2` and the integer `ssim`.

use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y42b, Y444, Y44416le};
use needs::needs;
use serde_json::{Value, json};
use vmafcompare_tests::parity::{
    assert_matches, assert_refused, check, check_options, report, run,
};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{clips, content, environment, oracle};

const FLOATS: &str = "float_motion|float_psnr|float_moment";
const SSIM_TOLERANCE: f64 = 5e-5;

/// SSIM from its definition, in doubles. libvmaf does not build its own.
fn plain_ssim(reference: &Picture, distorted: &Picture) -> f64 {
    const RADIUS: usize = 4;
    const DEVIATION: f64 = 1.5;
    const TAP_TOTAL: f64 = 256.0;
    let mut taps: [f64; RADIUS + 1] = std::array::from_fn(|distance| {
        let density = (-0.5 * (distance as f64 / DEVIATION).powi(2)).exp()
            / (DEVIATION * std::f64::consts::TAU.sqrt());
        (TAP_TOTAL * density).round()
    });
    taps[0] = TAP_TOTAL - 2.0 * taps[1..].iter().sum::<f64>();
    let window = |centre: usize, size: usize| {
        (centre.saturating_sub(RADIUS)..size.min(centre + RADIUS + 1))
            .map(move |at| (at, taps[at.abs_diff(centre)]))
    };
    let Geometry { width, height, .. } = reference.geometry;
    let [c1, c2] = [0.01, 0.03].map(|share| (share * f64::from(reference.geometry.peak())).powi(2));
    let mut total = 0.0;
    let mut weights = 0.0;
    for index in 0..width * height {
        let mut sums = [0.0; 6];
        for (y, down) in window(index / width, height) {
            for (x, across) in window(index % width, width) {
                let [a, b] = [reference, distorted]
                    .map(|picture| f64::from(picture.planes[0].samples[y * width + x]));
                for (sum, term) in sums.iter_mut().zip([1.0, a, b, a * a, b * b, a * b]) {
                    *sum += down * across * term;
                }
            }
        }
        let [_, a, b, aa, bb, ab] = sums.map(|sum| sum / sums[0]);
        let luminance = (2.0 * a * b + c1) / (a * a + b * b + c1);
        total += sums[0] * luminance * (2.0 * (ab - a * b) + c2) / (aa - a * a + bb - b * b + c2);
        weights += sums[0];
    }
    total / weights
}

fn check_ssim(clip: &Clip) {
    let scores = run(clip, "ssim").ok().scores();
    let geometry = clip.reference[0].geometry;
    assert_eq!(scores.len(), clip.reference.len());
    let mut largest = 0f64;
    for (index, frame) in scores.iter().enumerate() {
        let ours = frame["ssim"];
        let plain = plain_ssim(&clip.reference[index], &clip.distorted[index]);
        assert!(
            (ours - plain).abs() <= SSIM_TOLERANCE,
            "{geometry:?}: frame {index}: ssim is {ours}, not {plain}"
        );
        assert!(clip.reference[index] != clip.distorted[index] || ours == 1.0);
        largest = largest.max((ours - plain).abs());
    }
    report(largest, &format!("in ssim from doubles: {geometry:?}"));
}

fn check_all(clip: &Clip) {
    check(clip, "none", FLOATS);
    check_ssim(clip);
}

/// Flat pictures, in which every term of a sum rounds the same way, from one extreme to the other.
fn fade(geometry: Geometry) -> Clip {
    let peak = geometry.peak();
    content::flat_pairs(
        geometry,
        [[0, peak], [peak, peak - 1], [peak / 3, 0]].map(|pair| pair.map(|level| [level; 3])),
    )
}

#[test]
fn every_pattern_at_every_depth() {
    for (width, height, format) in [(64, 32, I420), (131, 19, I42010le), (37, 41, I42012le)] {
        check_all(&content::everything(
            Geometry::new(width, height, format),
            50,
        ));
    }
    check(
        &content::everything(Geometry::new(45, 27, Y44416le), 50),
        "none",
        FLOATS,
    );
}

#[test]
fn fades_round_as_in_libvmaf() {
    for (width, height, format) in [(1920, 9, I420), (9, 1080, I42010le), (20, 20, I42012le)] {
        check_all(&fade(Geometry::new(width, height, format)));
    }
}

#[test]
fn sizes_around_the_edges_of_tiles() {
    for (width, height) in [
        (3, 3),
        (4, 5),
        (120, 8),
        (121, 9),
        (124, 7),
        (125, 17),
        (257, 4),
        (15360, 3),
        (3, 16384),
    ] {
        let clip = content::moving(Geometry::new(width, height, Gray8), 2, 51);
        check_all(&clip);
        check(&clip, "none", "float_motion=motion_add_scale1=true");
    }
    check_all(&content::moving(Geometry::new(16384, 3, Gray8), 2, 51));
    for (width, height) in [(1, 1), (2, 7), (7, 1)] {
        let clip = content::moving(Geometry::new(width, height, Gray8), 2, 51);
        check(&clip, "none", "float_psnr|float_moment");
        check_ssim(&clip);
    }
}

#[test]
fn every_motion_option_has_its_effect() {
    let sets = [
        "debug=false",
        "motion_force_zero=true",
        "motion_fps_weight=0.5",
        "motion_max_val=14",
        "motion_blend_factor=0.5:motion_blend_offset=10",
        "motion_blend_factor=0.25:motion_blend_offset=10",
        "motion_blend_factor=0.25:motion_blend_offset=5",
        "motion_blend_factor=0.25:motion_blend_offset=5:motion_max_val=10",
        "motion_filter_size=1",
        "motion_filter_size=3",
        "motion_add_scale1=true",
        "motion_add_uv=true",
        "motion_add_scale1=true:motion_add_uv=true:motion_filter_size=3",
    ];
    let clip = content::moving(Geometry::new(91, 58, Y444), 6, 52);
    check_options(&clip, "float_motion", sets);
    let sizes = [0, 2, 3, 5, 9].map(|size| format!("float_motion=motion_filter_size={size}"));
    check(&clip, "none", &format!("motion|{}", sizes.join("|")));
}

#[test]
fn motion_in_chroma_and_at_half_size() {
    for (width, height, format) in [
        (6, 6, I420),
        (51, 35, I420),
        (51, 35, Y42b),
        (262, 21, I42010le),
    ] {
        let clip = content::everything(Geometry::new(width, height, format), 53);
        check(
            &clip,
            "none",
            "float_motion=motion_add_uv=true|float_motion=motion_add_scale1=true",
        );
    }
}

#[test]
fn motion_in_the_shortest_clips() {
    for frames in 1..=3 {
        check(
            &content::moving(Geometry::new(40, 30, I420), frames, 54),
            "none",
            "float_motion",
        );
    }
}

#[test]
fn a_model_takes_the_float_inputs() {
    let mut model: Value = serde_json::from_slice(
        &std::fs::read(environment::model_path("vmaf_float_v0.6.1")).unwrap(),
    )
    .unwrap();
    let motion = |name| format!("VMAF_feature_{name}_score");
    model["model_dict"]["feature_names"] = json!([
        motion("motion"),
        motion("motion2"),
        motion("motion3"),
        "float_psnr",
        "psnr_y",
        "psnr_cb"
    ]);
    model["model_dict"]["slopes"] = json!([0.012, 0.05, 0.05, 0.05, 0.03, 0.03, 0.03]);
    model["model_dict"]["intercepts"] = json!([-0.3, 0, 0, 0, 0, 0, 0]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), model.to_string()).unwrap();
    let clip = content::moving(Geometry::new(40, 30, I420), 4, 55);
    check(
        &clip,
        &format!("path={}:disable_clip=true", file.path().display()),
        "",
    );
}

#[test]
fn motion_v2_is_motion() {
    let clip = content::moving(Geometry::new(40, 30, I420), 4, 56);
    let cases = [
        ("motion_v2", "motion"),
        (
            "motion_v2=motion_fps_weight=2",
            "motion=motion_fps_weight=2",
        ),
        ("motion|motion_v2=debug=true", "motion=debug=true"),
    ];
    for (ours, theirs) in cases {
        assert_matches(
            &run(&clip, ours).ok().scores(),
            &oracle::score(&clip, "none", theirs).frames,
            ours,
        );
    }
}

#[test]
fn what_libvmaf_cannot_serve_is_refused() {
    let chroma = "float_motion=motion_add_uv=true";
    let halved = "float_motion=motion_add_scale1=true";
    let cases: [(_, _, _, _, &[&str]); 6] = [
        (
            2,
            8,
            Gray8,
            "float_motion",
            &["float_motion", "at least 3x3"],
        ),
        (8, 8, Gray8, chroma, &["motion_add_uv", "needs chroma"]),
        (
            8,
            5,
            I420,
            chroma,
            &["motion_add_uv", "chroma of at least 3x3"],
        ),
        (
            32,
            32,
            Y42b,
            &format!("{chroma}:motion_add_scale1=true"),
            &["motion_add_scale1", "4:4:4"],
        ),
        (15361, 3, Gray8, halved, &["motion_add_scale1", "15360"]),
        (8, 8, Y44416le, "ssim", &["ssim", "at most 12 bits"]),
    ];
    for (width, height, format, features, causes) in cases {
        assert_refused(Geometry::new(width, height, format), features, causes);
    }
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    clips::netflix(5).for_each(|(_, clip)| check_all(&clip));
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    let clip = content::moving(geometry, 2, 58);
    check_all(&clip);
    check(
        &clip,
        "none",
        "float_motion=motion_add_uv=true|float_motion=motion_add_scale1=true",
    );
    check(&fade(geometry), "none", FLOATS);
}

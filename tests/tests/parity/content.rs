//! Kinds and sizes of picture.

use fastrand::Rng;
use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y44416le};
use needs::needs;
use vmafcompare_tests::parity::{DEFAULT_MODEL, check};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::{clips, content};

use crate::ALL_FEATURES;

const WITH_NEG: &str = "version=vmaf_v0.6.1|version=vmaf_v0.6.1neg:name=neg";

#[test]
fn every_pattern_at_every_depth() {
    for format in [I420, I42010le, I42012le, Y44416le] {
        check(
            &content::everything(Geometry::new(136, 74, format), 1),
            DEFAULT_MODEL,
            ALL_FEATURES,
        );
    }
}

#[test]
fn every_pattern_under_the_gain_limit() {
    check(
        &content::everything(Geometry::new(131, 69, I420), 2),
        WITH_NEG,
        ALL_FEATURES,
    );
}

#[test]
fn random_sizes() {
    let mut rng = Rng::with_seed(3);
    for case in 0..30 {
        let geometry = Geometry::new(
            rng.usize(33..300),
            rng.usize(33..150),
            [I420, I42010le][case % 2],
        );
        check(
            &content::moving(geometry, 3, rng.u64(..)),
            DEFAULT_MODEL,
            ALL_FEATURES,
        );
    }
}

#[test]
fn each_metric_at_its_smallest_sizes() {
    for (feature, smallest) in [
        ("adm=debug=true", 33),
        ("vif=debug=true", 16),
        ("motion", 3),
        ("psnr", 2),
    ] {
        for (wider, higher) in [(0, 0), (1, 0), (0, 1), (7, 8), (8, 7), (200, 0), (0, 200)] {
            check(
                &content::moving(
                    Geometry::new(smallest + wider, smallest + higher, I420),
                    3,
                    4,
                ),
                "none",
                feature,
            );
        }
    }
}

#[test]
fn the_largest_side_in_either_direction() {
    for (width, height) in [(16384, 33), (33, 16384)] {
        check(
            &content::moving(Geometry::new(width, height, Gray8), 2, 5),
            DEFAULT_MODEL,
            ALL_FEATURES,
        );
    }
}

#[test]
fn real_encodes() {
    let reference = content::moving(Geometry::new(256, 144, I420), 8, 6).reference;
    for quantiser in [12, 32, 48] {
        check(
            &Clip {
                distorted: clips::encoded(&reference, quantiser),
                reference: reference.clone(),
            },
            WITH_NEG,
            ALL_FEATURES,
        );
    }
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    // What libvmaf's own command prints.
    let means = [82.564227, 92.520903, 97.900628, 100.0];
    for ((name, clip), mean) in clips::netflix(usize::MAX).zip(means) {
        let outcome = check(&clip, WITH_NEG, ALL_FEATURES);
        assert!(
            (outcome.summary().get::<f64>("vmaf").unwrap() - mean).abs() < 1e-6,
            "{name}"
        );
    }
}

at_full_size!(full_size_pictures, "slow");
/// Over 2^20 scored positions, ADM starts to shift its row sums.
fn full_size_pictures(geometry: Geometry) {
    check(
        &content::moving(
            Geometry {
                format: I42010le,
                ..geometry
            },
            4,
            7,
        ),
        DEFAULT_MODEL,
        ALL_FEATURES,
    );
}

at_full_size!(full_size_encodes, "clips");
fn full_size_encodes(geometry: Geometry) {
    let frames = if geometry.height > 1080 { 5 } else { 20 };
    check(
        &clips::encoded_mosaic(geometry, frames),
        WITH_NEG,
        ALL_FEATURES,
    );
}

#[needs("full-size")]
#[test]
fn pictures_of_4320p() {
    check(
        &content::moving(Geometry::new(7680, 4320, Gray8), 2, 8),
        DEFAULT_MODEL,
        ALL_FEATURES,
    );
}

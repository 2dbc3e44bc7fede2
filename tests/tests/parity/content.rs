//! Kinds and sizes of picture.

use fastrand::Rng;
use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y44416le};
use vmafcompare_tests::parity::{DEFAULT_MODEL, check};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::{clips, content, environment};

use crate::ALL_FEATURES;

const WITH_NEG: &str = "version=vmaf_v0.6.1|version=vmaf_v0.6.1neg:name=neg";

#[test]
fn every_pattern_at_every_depth() {
    for format in [I420, I42010le, I42012le, Y44416le] {
        check(&content::everything(Geometry::new(136, 74, format), 1), DEFAULT_MODEL, ALL_FEATURES);
    }
}

#[test]
fn every_pattern_under_the_gain_limit() {
    check(&content::everything(Geometry::new(131, 69, I420), 2), WITH_NEG, ALL_FEATURES);
}

#[test]
fn random_sizes() {
    let mut rng = Rng::with_seed(3);
    for case in 0..30 {
        let geometry = Geometry::new(rng.usize(33..300), rng.usize(33..150), [I420, I42010le][case % 2]);
        check(&content::moving(geometry, 3, rng.u64(..)), DEFAULT_MODEL, ALL_FEATURES);
    }
}

#[test]
fn each_metric_at_its_smallest_sizes() {
    for (feature, smallest) in [("adm=debug=true", 33), ("vif=debug=true", 16), ("motion", 3), ("psnr", 2)] {
        for (wider, higher) in [(0, 0), (1, 0), (0, 1), (7, 8), (8, 7), (200, 0), (0, 200)] {
            check(&content::moving(Geometry::new(smallest + wider, smallest + higher, I420), 3, 4), "none", feature);
        }
    }
}

#[test]
fn the_largest_side_in_either_direction() {
    for (width, height) in [(16384, 33), (33, 16384)] {
        check(&content::moving(Geometry::new(width, height, Gray8), 2, 5), DEFAULT_MODEL, ALL_FEATURES);
    }
}

#[test]
fn real_encodes() {
    let reference = content::moving(Geometry::new(256, 144, I420), 8, 6).reference;
    for quantiser in [12, 32, 48] {
        check(
            &Clip { distorted: clips::encoded(&reference, quantiser), reference: reference.clone() },
            WITH_NEG,
            ALL_FEATURES,
        );
    }
}

#[test]
fn netflix_clips() {
    // With the mean that libvmaf's own command prints.
    let pairs = [
        ("src01", "dis", "576x324_420p10", Geometry::new(576, 324, I42010le), 82.564227),
        ("src01", "dis", "160x90_420p8", Geometry::new(160, 90, I420), 92.520903),
        ("sparks", "dis", "480x270_420p10", Geometry::new(480, 270, I42010le), 97.900628),
        ("akiyo", "enhanced", "352x288_420p8", Geometry::new(352, 288, I420), 100.0),
    ];
    for (name, version, size, geometry, mean) in pairs {
        let read = |side| Some(clips::read_raw(&clips::path(&format!("{name}_{side}_{size}.yuv"))?, geometry));
        let Some(reference) = read("ref") else { return };
        let outcome = check(&Clip { reference, distorted: read(version).unwrap() }, WITH_NEG, ALL_FEATURES);
        assert!((outcome.summary().get::<f64>("vmaf").unwrap() - mean).abs() < 1e-6, "{name}");
    }
}

/// Over 2^20 scored positions, ADM starts to shift its row sums.
#[test]
fn full_size_pictures() {
    if std::env::var_os("VMAFCOMPARE_FULL_SIZE").is_none() {
        return environment::skip("1080p and 2160p are slow without a GPU; set VMAFCOMPARE_FULL_SIZE=1");
    }
    let Some(path) = clips::path("seeking_720x480.mp4") else { return };
    let source = clips::decode(&path, I420);
    std::thread::scope(|scope| {
        for (width, height, frames) in [(1920, 1080, 20), (3840, 2160, 5)] {
            let reference = clips::mosaic(&source, width, height, frames);
            scope.spawn(|| {
                check(&Clip { distorted: clips::encoded(&reference, 30), reference }, WITH_NEG, ALL_FEATURES)
            });
            scope.spawn(move || {
                check(&content::moving(Geometry::new(width, height, I42010le), 4, 7), DEFAULT_MODEL, ALL_FEATURES)
            });
        }
        scope.spawn(|| check(&content::moving(Geometry::new(7680, 4320, Gray8), 2, 8), DEFAULT_MODEL, ALL_FEATURES));
    });
}

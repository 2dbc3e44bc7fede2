//! Floating-point VIF, and ANSNR, which sums in the same way.

use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y44416le};
use needs::needs;
use vmafcompare_tests::parity::{assert_refused, check, check_options};
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::{clips, content, environment};

/// The debug keys are sums so large that only the same bits are within the tolerance.
const VIF: &str = "float_vif=debug=true";
const BOTH: &str = "float_vif=debug=true|float_ansnr";

#[test]
fn every_pattern_at_every_depth() {
    for (width, height, format) in [
        (64, 48, I420),
        (67, 35, I42010le),
        (33, 50, I42012le),
        (45, 41, Y44416le),
    ] {
        check(
            &content::everything(Geometry::new(width, height, format), 40),
            "none",
            BOTH,
        );
    }
}

/// Their variances are nothing but rounding errors.
#[test]
fn flat_pictures() {
    let flat = |value| Picture::from_fn(Geometry::new(32, 32, Gray8), |_, _, _| value);
    let levels = [
        (0, 0),
        (128, 128),
        (255, 255),
        (255, 0),
        (129, 128),
        (77, 200),
    ];
    let clip = levels
        .into_iter()
        .map(|(reference, distorted)| (flat(reference), flat(distorted)))
        .collect();
    check(&clip, "none", &format!("{BOTH}|{VIF}:vif_sigma_nsq=0"));
}

#[test]
fn sizes_around_the_edges_of_tiles() {
    for (width, height) in [
        (16, 16),
        (17, 19),
        (112, 18),
        (113, 21),
        (129, 16),
        (243, 31),
        (16, 600),
    ] {
        check(
            &content::moving(Geometry::new(width, height, Gray8), 1, 41),
            "none",
            BOTH,
        );
    }
    for (width, height) in [(3, 3), (4, 5), (128, 3)] {
        check(
            &content::moving(Geometry::new(width, height, Gray8), 2, 42),
            "none",
            "float_ansnr",
        );
    }
}

#[test]
fn options_on_the_information() {
    let sets = [
        "vif_enhn_gain_limit=1",
        "vif_enhn_gain_limit=1.1",
        "vif_sigma_nsq=0",
        "vif_sigma_nsq=0.7",
        "vif_sigma_nsq=3",
        "vif_skip_scale0=true",
        "vif_scale1_min_val=0.9",
        "vif_scale2_min_val=0.9",
        "vif_scale3_min_val=0.9",
    ];
    let clip = content::everything(Geometry::new(40, 24, Gray8), 43);
    check_options(&clip, VIF, sets);
    let together = sets.map(|options| format!("float_vif={options}")).join("|");
    check(
        &clip,
        "none",
        &format!("{together}|float_vif=vif_prescale=2:vif_kernelscale=1.5:vif_sigma_nsq=1"),
    );
}

#[test]
fn kernel_scales() {
    let scales = [0.5, 0.666667, 1.06667, 1.5, 2.4, 3.71134];
    let clip = content::moving(Geometry::new(141, 56, Gray8), 2, 44);
    check_options(
        &clip,
        VIF,
        scales.map(|scale| format!("vif_kernelscale={scale}")),
    );
}

#[test]
fn prescaling() {
    let sets = ["nearest", "bilinear", "bicubic", "lanczos4"].map(|method| {
        [0.6, 2.1].map(|factor| format!("vif_prescale={factor}:vif_prescale_method={method}"))
    });
    check_options(
        &content::moving(Geometry::new(71, 37, I42010le), 2, 45),
        VIF,
        sets.as_flattened(),
    );
}

#[test]
fn a_model_finds_its_inputs() {
    let model = std::fs::read_to_string(environment::model_path("vmaf_v0.6.1neg")).unwrap();
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(
        &file,
        model.replace("VMAF_integer_feature_vif", "VMAF_feature_vif"),
    )
    .unwrap();
    let clip = content::moving(Geometry::new(64, 48, I420), 4, 49);
    let outcome = check(
        &clip,
        &format!("path={}:name=vmaf_float", file.path().display()),
        "",
    );
    assert!(outcome.scores()[0].contains_key("vif_scale3_egl_1"));
}

#[test]
fn what_libvmaf_cannot_serve_is_refused() {
    let cases: [(_, _, _, &[&str]); 8] = [
        (15, 64, "float_vif", &["float_vif", "at least 16x16"]),
        (64, 2, "float_ansnr", &["float_ansnr", "at least 3x3"]),
        (
            64,
            64,
            "float_vif=vif_kernelscale=0.9",
            &["vif_kernelscale is one of", "not 0.9"],
        ),
        (
            64,
            39,
            "float_vif=vif_kernelscale=3",
            &["vif_kernelscale=3", "at least 40x40"],
        ),
        (
            64,
            64,
            "float_vif=vif_prescale=0.2",
            &["13x13", "at least 16x16"],
        ),
        (
            4100,
            16,
            "float_vif=vif_prescale=4",
            &["16400x64", "exceed"],
        ),
        (
            4000,
            16,
            "float_vif=vif_prescale=2:vif_prescale_method=bilinear",
            &["bilinear", "7680"],
        ),
        (
            64,
            64,
            "float_vif=vif_sigma_nsq=1e-30",
            &["vif_sigma_nsq", "at least 1e-20"],
        ),
    ];
    for (width, height, features, causes) in cases {
        assert_refused(Geometry::new(width, height, Gray8), features, causes);
    }
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    for (_, clip) in clips::netflix(2) {
        check(
            &clip,
            "none",
            &format!("{BOTH}|{VIF}:vif_enhn_gain_limit=1"),
        );
    }
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    check(&content::moving(geometry, 2, 47), "none", BOTH);
    // The longest walk that a workgroup can have.
    let widest = content::moving(
        Geometry {
            width: 16384,
            height: 56,
            ..geometry
        },
        1,
        48,
    );
    check(
        &widest,
        "none",
        &format!("{BOTH}|{VIF}:vif_kernelscale=3.71134"),
    );
}

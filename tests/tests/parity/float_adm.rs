//! ADM in floating point.

use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y44416le};
use needs::needs;
use serde_json::{Value, json};
use vmafcompare_tests::parity::{assert_refused, check, check_options};
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::{clips, content, environment};

/// The debug keys are sums so large that only the same bits are within the tolerance.
const WITH_NEG: &str = "float_adm=debug=true|float_adm=adm_enhn_gain_limit=1";

#[test]
fn every_pattern_at_every_depth() {
    for (width, height, format) in [
        (96, 54, I420),
        (81, 43, I42010le),
        (47, 50, I42012le),
        (50, 37, Y44416le),
    ] {
        check(
            &content::everything(Geometry::new(width, height, format), 40),
            "none",
            WITH_NEG,
        );
    }
}

#[test]
fn smallest_and_longest_sides() {
    for (width, height) in [
        (17, 17),
        (18, 33),
        (32, 19),
        (72, 24),
        (149, 31),
        (16384, 17),
        (17, 1500),
    ] {
        check(
            &content::moving(Geometry::new(width, height, Gray8), 2, 41),
            "none",
            "float_adm=debug=true",
        );
    }
}

#[test]
fn every_option() {
    let sets = [
        "adm_enhn_gain_limit=1",
        "adm_enhn_gain_limit=1.2",
        "adm_norm_view_dist=1.5",
        "adm_ref_display_height=2160",
        "adm_csf_mode=1",
        "adm_csf_mode=1:adm_csf_scale=0.02",
        "adm_csf_mode=1:adm_csf_diag_scale=0.01",
        "adm_csf_mode=2",
        "adm_noise_weight=0.02",
        "adm_bypass_cm=1",
        "adm_p_norm=1",
        "adm_p_norm=2.5",
        "adm_p_norm=20",
        "adm_adm3_apply_hm=true",
        "adm_dlm_weight=0.7",
        "adm_min_val=0.99",
        "adm_skip_aim_scale=0",
        "adm_skip_aim_scale=3",
        "adm_skip_scale0=true",
    ];
    let weights = (0..8).map(|index| format!("adm_f{}s{}=0.1", 1 + index / 4, index % 4));
    let sets = sets.map(String::from).into_iter().chain(weights);
    check_options(
        &content::moving(Geometry::new(90, 58, I420), 4, 42),
        "float_adm=debug=true",
        sets,
    );
}

/// High powers of faint detail are denormal, and `aim` has no floor to hide them.
#[test]
fn every_pattern_under_other_options() {
    let sets = [
        "adm_p_norm=20",
        "adm_p_norm=1.5:adm_enhn_gain_limit=1.1",
        "adm_adm3_apply_hm=true:adm_csf_mode=2",
        "adm_skip_scale0=true",
    ];
    check_options(
        &content::everything(Geometry::new(61, 45, I420), 43),
        "float_adm=debug=true",
        sets,
    );
}

#[test]
fn as_a_models_input() {
    let mut model: Value =
        serde_json::from_slice(&std::fs::read(environment::model_path("vmaf_v0.6.1")).unwrap())
            .unwrap();
    let inputs = [
        "adm2",
        "aim",
        "adm3",
        "adm_scale0",
        "adm_scale1",
        "adm_scale3",
    ];
    model["model_dict"]["feature_names"] =
        json!(inputs.map(|input| format!("VMAF_feature_{input}_score")));
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, model.to_string()).unwrap();
    let model = format!(
        "path={}:name=vmaf_float:disable_clip=true",
        file.path().display()
    );
    check(
        &content::moving(Geometry::new(90, 58, I420), 4, 44),
        &model,
        "",
    );
}

#[test]
fn what_libvmaf_cannot_measure_is_refused() {
    let cases: [(_, _, &[&str]); 3] = [
        (16, "float_adm", &["float_adm", "at least 17x17"]),
        (
            32,
            "float_adm=adm_csf_mode=3",
            &["adm_csf_mode", "between 0 and 2"],
        ),
        (
            32,
            "float_adm=debug=true|float_adm=debug=true:adm_p_norm=2",
            &["only one", "debug"],
        ),
    ];
    for (height, features, causes) in cases {
        assert_refused(Geometry::new(64, height, Gray8), features, causes);
    }
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    for (_, clip) in clips::netflix(3) {
        check(&clip, "none", WITH_NEG);
    }
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    check(&content::moving(geometry, 3, 46), "none", WITH_NEG);
}

//! ADM in floating point.

use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y44416le};
use serde_json::{Value, json};
use vmafcompare_tests::parity::check;
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, compare};
use vmafcompare_tests::{clips, content, environment};

/// The debug keys suit small pictures only: above 512, a sum's last bit is more than the tolerance,
/// and libvmaf's own depends on the CPU.
const WITH_NEG: &str = "float_adm=debug=true|float_adm=adm_enhn_gain_limit=1";

#[test]
fn every_pattern_at_every_depth() {
    for (width, height, format) in [(96, 54, I420), (81, 43, I42010le), (47, 50, I42012le), (50, 37, Y44416le)] {
        check(&content::everything(Geometry::new(width, height, format), 40), "none", WITH_NEG);
    }
}

#[test]
fn smallest_and_longest_sides() {
    for (width, height) in [(17, 17), (18, 33), (32, 19), (72, 24), (149, 31), (16384, 17), (17, 1500)] {
        check(&content::moving(Geometry::new(width, height, Gray8), 2, 41), "none", "float_adm=debug=true");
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
    let (clip, mut seen) = (content::moving(Geometry::new(90, 58, I420), 4, 42), Vec::new());
    for options in [""].into_iter().chain(sets).map(String::from).chain(weights) {
        let scores = check(&clip, "none", &format!("float_adm={options}")).scores();
        let values: Vec<_> = scores.iter().flat_map(|frame| frame.values().map(|value| value.to_bits())).collect();
        assert!(!seen.contains(&values), "{options} has no effect");
        seen.push(values);
    }
}

/// High powers of faint detail are denormal, and `aim` has no floor to hide them.
#[test]
fn every_pattern_under_other_options() {
    let features = [
        "float_adm=adm_p_norm=20",
        "float_adm=adm_p_norm=1.5:adm_enhn_gain_limit=1.1",
        "float_adm=adm_adm3_apply_hm=true:adm_csf_mode=2",
        "float_adm=adm_skip_scale0=true:debug=true",
    ];
    check(&content::everything(Geometry::new(61, 45, I420), 43), "none", &features.join("|"));
}

#[test]
fn as_a_models_input() {
    let mut model: Value =
        serde_json::from_slice(&std::fs::read(environment::model_path("vmaf_v0.6.1")).unwrap()).unwrap();
    let inputs = ["adm2", "aim", "adm3", "adm_scale0", "adm_scale1", "adm_scale3"];
    model["model_dict"]["feature_names"] = json!(inputs.map(|input| format!("VMAF_feature_{input}_score")));
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, model.to_string()).unwrap();
    let model = format!("path={}:name=vmaf_float:disable_clip=true", file.path().display());
    check(&content::moving(Geometry::new(90, 58, I420), 4, 44), &model, "");
}

#[test]
fn what_libvmaf_cannot_measure_is_refused() {
    let cases: [(_, _, &[&str]); 3] = [
        (16, "float_adm", &["float_adm", "at least 17x17"]),
        (32, "float_adm=adm_csf_mode=3", &["adm_csf_mode", "between 0 and 2"]),
        (32, "float_adm=debug=true|float_adm=debug=true:adm_p_norm=2", &["only one", "debug"]),
    ];
    for (height, features, causes) in cases {
        let feeds = content::moving(Geometry::new(64, height, Gray8), 1, 45).sides().map(Feed::plain);
        assert!(
            compare(feeds.each_ref(), &format!("model=none features=\"{features}\"")).failed(causes).frames.is_empty()
        );
    }
}

#[test]
fn netflix_clips() {
    let pairs = [
        ("src01", "dis", "576x324_420p10", Geometry::new(576, 324, I42010le)),
        ("src01", "dis", "160x90_420p8", Geometry::new(160, 90, I420)),
        ("sparks", "dis", "480x270_420p10", Geometry::new(480, 270, I42010le)),
        ("akiyo", "enhanced", "352x288_420p8", Geometry::new(352, 288, I420)),
    ];
    for (name, version, size, geometry) in pairs {
        let read = |side| Some(clips::read_raw(&clips::path(&format!("{name}_{side}_{size}.yuv"))?, geometry));
        let Some(reference) = read("ref") else { return };
        let clip: Clip = reference.into_iter().zip(read(version).unwrap()).take(3).collect();
        check(&clip, "none", WITH_NEG);
    }
}

#[test]
fn full_size_pictures() {
    if std::env::var_os("VMAFCOMPARE_FULL_SIZE").is_none() {
        return environment::skip("1080p and 2160p are slow without a GPU; set VMAFCOMPARE_FULL_SIZE=1");
    }
    for geometry in [Geometry::new(1920, 1080, I420), Geometry::new(3840, 2160, I42010le)] {
        check(&content::moving(geometry, 3, 46), "none", "float_adm|float_adm=adm_enhn_gain_limit=1");
    }
}

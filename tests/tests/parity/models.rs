//! Models, their options, and several at once.

use gst_video::VideoFormat::{I420, I42010le};
use serde_json::{Value, json};
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::parity::{assert_matches, check};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, Outcome, compare};
use vmafcompare_tests::{clips, content, environment, oracle};

fn clip() -> Clip {
    content::everything(Geometry::new(64, 48, I420), 30)
}

#[test]
fn the_four_v0_models_together() {
    let names = ["vmaf_v0.6.1", "vmaf_v0.6.1neg", "vmaf_4k_v0.6.1", "vmaf_4k_v0.6.1neg"];
    let outcome = compare(clip().sides().map(Feed::plain).each_ref(), &format!("model={}", names.join("|"))).ok();
    // The first is `vmaf`, and the others take their own names.
    let named = names.map(|name| format!("version={name}:name={}", if name == names[0] { "vmaf" } else { name }));
    assert_matches(&outcome.scores(), &oracle::score(&clip(), &named.join("|"), "").frames, "v0 models");
}

#[test]
fn transform_clip_and_overrides() {
    let variants = [
        "name=plain",
        "name=phone:enable_transform=true",
        "name=unclipped:disable_clip=true",
        "name=limited:vif.vif_enhn_gain_limit=1:adm.adm_enhn_gain_limit=1",
        "name=still:motion.motion_force_zero=true",
    ];
    let scores =
        check(&clip(), &variants.map(|variant| format!("version=vmaf_v0.6.1:{variant}")).join("|"), "").scores();
    for name in ["phone", "unclipped", "limited", "still"] {
        assert!(scores.iter().any(|frame| frame[name] != frame["plain"]), "{name}");
    }
}

#[test]
fn a_bootstrap_model_has_its_confidence_interval() {
    let models = "version=vmaf_b_v0.6.3|version=vmaf_b_v0.6.3:name=phone:enable_transform=true";
    let summary = check(&clip(), models, "").summary().clone();
    assert!(summary.get::<f64>("vmaf_ci_p95_lo").unwrap() < summary.get::<f64>("vmaf_ci_p95_hi").unwrap());
    assert!(summary.has_field("phone_stddev") && !summary.has_field("vmaf_0001"));
}

#[test]
fn a_model_of_ones_own() {
    let mut model: Value =
        serde_json::from_slice(&std::fs::read(environment::model_path("vmaf_v0.6.1")).unwrap()).unwrap();
    model["model_dict"]["feature_names"][0] = json!("VMAF_integer_feature_adm3_score");
    model["model_dict"]["score_transform"] = json!({"enabled": true, "p0": 1.0, "p1": 0.9, "out_lte_in": "true", "knots": [[20, 10], [50, 55], [70, 55], [90, 80]]});
    let folder = tempfile::tempdir().unwrap();
    for normalisation in ["linear_rescale", "none"] {
        model["model_dict"]["norm_type"] = json!(normalisation);
        let path = folder.path().join("own.json");
        std::fs::write(&path, model.to_string()).unwrap();
        check(&clip(), &format!("path={}", path.display()), "");
    }
}

/// Scores the clip with v1 models, each under its own name.
fn check_v1(clip: &Clip, variants: &[&str]) -> Outcome {
    let named = variants.iter().map(|variant| format!("version=vmaf_v1.0.16_{variant}:name=vmaf_v1_{variant}"));
    check(clip, &named.collect::<Vec<_>>().join("|"), "")
}

const V1_VARIANTS: [&str; 8] =
    ["3d0h", "5d0h", "3d0h_2160", "1d5h_2160", "hfr_3d0h", "hfr_5d0h", "hfr_3d0h_2160", "hfr_1d5h_2160"];

#[test]
fn the_eight_v1_models_together() {
    let mut clip = content::moving(Geometry::new(352, 330, I42010le), 4, 31);
    // Flat chroma makes the models estimate it from luma.
    for side in [&mut clip.reference, &mut clip.distorted] {
        side[2].planes[1..].iter_mut().for_each(|plane| plane.samples.fill(512));
    }
    let scores = check_v1(&clip, &V1_VARIANTS).scores();
    let has_chroma =
        |frame: &Scores| frame.iter().any(|(key, value)| key.starts_with("speed_chroma_uv") && *value > 0.0);
    assert!(!has_chroma(&scores[2]) && scores.iter().any(has_chroma));
}

#[test]
fn a_v1_model_on_netflix_clips() {
    let geometry = Geometry::new(576, 324, I42010le);
    let read = |side| Some(clips::read_raw(&clips::path(&format!("src01_{side}_576x324_420p10.yuv"))?, geometry));
    let Some(reference) = read("ref") else { return };
    let outcome = check_v1(&Clip { reference, distorted: read("dis").unwrap() }, &["3d0h"]);
    // The mean that libvmaf's own command prints.
    assert!((outcome.summary().get::<f64>("vmaf_v1_3d0h").unwrap() - 88.913599).abs() < 5e-5);
}

#[test]
fn a_v1_model_takes_overrides_and_names_what_a_picture_lacks() {
    let clip = content::moving(Geometry::new(352, 288, I420), 2, 32);
    check(&clip, "version=vmaf_v1.0.16_3d0h:name=vmaf_v1:cambi.enc_width=320:cambi.enc_height=240", "");
    let refused = |geometry, model: &str| {
        compare(content::moving(geometry, 1, 1).sides().map(Feed::plain).each_ref(), &format!("model={model}"))
    };
    refused(Geometry::new(160, 90, I420), "vmaf_v1.0.16_3d0h").failed(&["cambi", "216"]);
    refused(Geometry::new(480, 270, I420), "vmaf_v1.0.16_hfr_3d0h_2160").failed(&["speed_chroma", "too small"]);
}

#[test]
fn v1_models_at_full_size() {
    if std::env::var_os("VMAFCOMPARE_FULL_SIZE").is_none() {
        return environment::skip("1080p and 2160p are slow without a GPU; set VMAFCOMPARE_FULL_SIZE=1");
    }
    let Some(path) = clips::path("seeking_720x480.mp4") else { return };
    let source = clips::decode(&path, I420);
    for (width, height) in [(1920, 1080), (3840, 2160)] {
        let reference = clips::mosaic(&source, width, height, 3);
        check_v1(&Clip { distorted: clips::encoded(&reference, 32), reference }, &V1_VARIANTS);
    }
}

#[test]
fn the_float_models() {
    let clip = content::moving(Geometry::new(96, 80, I420), 4, 33);
    for model in ["vmaf_float_v0.6.1", "vmaf_float_v0.6.1neg", "vmaf_float_4k_v0.6.1"] {
        check(&clip, &format!("version={model}:name=vmaf_float"), "");
    }
}

#[test]
fn only_sums_are_read_back() {
    let clip = content::moving(Geometry::new(352, 288, I420), 2, 34);
    for (properties, most_bytes) in [
        ("", 1024),
        ("model=vmaf_v1.0.16_3d0h", 2048),
        ("model=none features=ssimulacra2|ciede|psnr_hvs|float_ms_ssim", 4096),
    ] {
        let outcome = compare(clip.sides().map(Feed::plain).each_ref(), &format!("profile=true {properties}")).ok();
        let profile = outcome.profile.unwrap();
        let bytes = profile.get::<u64>("result-bytes").unwrap() / profile.get::<u64>("frames").unwrap();
        assert!((1..=most_bytes).contains(&bytes), "{properties}: {bytes} bytes a pair");
    }
}

//! Models, their options, and several at once.

use gst_video::VideoFormat::I420;
use serde_json::{Value, json};
use vmafcompare_tests::parity::{assert_matches, check};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, compare};
use vmafcompare_tests::{content, environment, oracle};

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

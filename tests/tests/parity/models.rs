//! Models, their options, and several at once.

use std::collections::BTreeSet;

use gst_video::VideoFormat::{I420, I42010le};
use needs::needs;
use serde_json::{Value, json};
use vmafcompare_tests::oracle::Scores;
use vmafcompare_tests::parity::{assert_matches, check};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, Outcome, compare};
use vmafcompare_tests::{clips, content, environment, oracle};

const V0_MODELS: [&str; 4] = [
    "vmaf_v0.6.1",
    "vmaf_v0.6.1neg",
    "vmaf_4k_v0.6.1",
    "vmaf_4k_v0.6.1neg",
];
const BOOTSTRAP_MODEL: &str = "vmaf_b_v0.6.3";
const FLOAT_MODELS: [&str; 4] = [
    "vmaf_float_v0.6.1",
    "vmaf_float_v0.6.1neg",
    "vmaf_float_4k_v0.6.1",
    "vmaf_float_b_v0.6.3",
];
const V1_VARIANTS: [&str; 8] = [
    "3d0h",
    "5d0h",
    "3d0h_2160",
    "1d5h_2160",
    "hfr_3d0h",
    "hfr_5d0h",
    "hfr_3d0h_2160",
    "hfr_1d5h_2160",
];

fn clip() -> Clip {
    content::everything(Geometry::new(64, 48, I420), 30)
}

#[test]
fn every_model_of_the_manifest_is_tested() {
    let others = V0_MODELS
        .into_iter()
        .chain([BOOTSTRAP_MODEL])
        .chain(FLOAT_MODELS)
        .map(String::from);
    let tested = others.chain(V1_VARIANTS.map(|variant| format!("vmaf_v1.0.16_{variant}")));
    let paths = include_str!("../../../models/manifest.txt")
        .lines()
        .filter(|line| !line.starts_with('#') && !line.contains("/hdr_"));
    let listed =
        paths.filter_map(|line| Some(line.rsplit_once('/')?.1.strip_suffix(".json")?.to_owned()));
    assert_eq!(BTreeSet::from_iter(tested), listed.collect());
}

#[test]
fn the_four_v0_models_together() {
    let names = V0_MODELS;
    let outcome = compare(
        clip().sides().map(Feed::plain).each_ref(),
        &format!("model={}", names.join("|")),
    )
    .ok();
    // The first is `vmaf`, and the others take their own names.
    let named = names.map(|name| {
        format!(
            "version={name}:name={}",
            if name == names[0] { "vmaf" } else { name }
        )
    });
    assert_matches(
        &outcome.scores(),
        &oracle::score(&clip(), &named.join("|"), "").frames,
        "v0 models",
    );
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
    let scores = check(
        &clip(),
        &variants
            .map(|variant| format!("version=vmaf_v0.6.1:{variant}"))
            .join("|"),
        "",
    )
    .scores();
    for name in ["phone", "unclipped", "limited", "still"] {
        assert!(
            scores.iter().any(|frame| frame[name] != frame["plain"]),
            "{name}"
        );
    }
}

#[test]
fn motion_v2_names_motion_in_an_override() {
    let model = |extractor| format!("version=vmaf_v0.6.1:{extractor}.motion_fps_weight=0.1");
    let ours = compare(
        clip().sides().map(Feed::plain).each_ref(),
        &format!("model=\"{}\"", model("motion_v2")),
    );
    assert_matches(
        &ours.ok().scores(),
        &oracle::score(&clip(), &model("motion"), "").frames,
        "motion_v2",
    );
}

#[test]
fn a_bootstrap_model_has_its_confidence_interval() {
    let models = &format!(
        "version={BOOTSTRAP_MODEL}|version={BOOTSTRAP_MODEL}:name=phone:enable_transform=true"
    );
    let summary = check(&clip(), models, "").summary().clone();
    assert!(
        summary.get::<f64>("vmaf_ci_p95_lo").unwrap()
            < summary.get::<f64>("vmaf_ci_p95_hi").unwrap()
    );
    assert!(summary.has_field("phone_stddev") && !summary.has_field("vmaf_0001"));
}

#[test]
fn a_model_of_ones_own() {
    let mut model: Value =
        serde_json::from_slice(&std::fs::read(environment::model_path("vmaf_v0.6.1")).unwrap())
            .unwrap();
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
    let named = variants
        .iter()
        .map(|variant| format!("version=vmaf_v1.0.16_{variant}:name=vmaf_v1_{variant}"));
    check(clip, &named.collect::<Vec<_>>().join("|"), "")
}

#[test]
fn the_eight_v1_models_together() {
    let mut clip = content::moving(Geometry::new(352, 330, I42010le), 4, 31);
    // Flat chroma makes the models estimate it from luma.
    for side in [&mut clip.reference, &mut clip.distorted] {
        side[2].planes[1..]
            .iter_mut()
            .for_each(|plane| plane.samples.fill(512));
    }
    let scores = check_v1(&clip, &V1_VARIANTS).scores();
    let has_chroma = |frame: &Scores| {
        frame
            .iter()
            .any(|(key, value)| key.starts_with("speed_chroma_uv") && *value > 0.0)
    };
    assert!(!has_chroma(&scores[2]) && scores.iter().any(has_chroma));
}

#[needs("clips")]
#[test]
fn a_v1_model_on_netflix_clips() {
    let (_, clip) = clips::netflix(usize::MAX).next().unwrap();
    // The mean that libvmaf's own command prints.
    assert!(
        (check_v1(&clip, &["3d0h"])
            .summary()
            .get::<f64>("vmaf_v1_3d0h")
            .unwrap()
            - 88.913599)
            .abs()
            < 5e-5
    );
}

#[test]
fn a_v1_model_takes_overrides_and_names_what_a_picture_lacks() {
    let clip = content::moving(Geometry::new(352, 288, I420), 2, 32);
    check(
        &clip,
        "version=vmaf_v1.0.16_3d0h:name=vmaf_v1:cambi.enc_width=320:cambi.enc_height=240",
        "",
    );
    let refused = |geometry, model: &str| {
        compare(
            content::moving(geometry, 1, 1)
                .sides()
                .map(Feed::plain)
                .each_ref(),
            &format!("model={model}"),
        )
    };
    refused(Geometry::new(160, 90, I420), "vmaf_v1.0.16_3d0h").failed(&["cambi", "216"]);
    refused(Geometry::new(480, 270, I420), "vmaf_v1.0.16_hfr_3d0h_2160")
        .failed(&["speed_chroma", "too small"]);
}

at_full_size!(v1_models, "clips");
fn v1_models(geometry: Geometry) {
    check_v1(&clips::encoded_mosaic(geometry, 3), &V1_VARIANTS);
}

#[test]
fn the_float_models() {
    let clip = content::moving(Geometry::new(96, 80, I420), 4, 33);
    for model in FLOAT_MODELS {
        check(&clip, &format!("version={model}:name=vmaf_float"), "");
    }
}

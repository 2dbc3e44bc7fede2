//! Every option of every extractor.

use std::collections::BTreeSet;

use gst_video::VideoFormat::{Gray8, I420, I42010le};
use vmafcompare_tests::parity::{check, check_options};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::{content, oracle};

fn clip(frames: usize) -> Clip {
    content::moving(Geometry::new(90, 58, I420), frames, 20)
}

#[test]
fn vif() {
    let sets = [
        "debug=true",
        "vif_enhn_gain_limit=1",
        "vif_skip_scale0=true:debug=true",
    ];
    check_options(&clip(4), "vif", sets);
}

#[test]
fn adm() {
    let sets = [
        "debug=true",
        "adm_enhn_gain_limit=1",
        "adm_dlm_weight=0.7",
        "adm_noise_weight=0.02",
        "adm_min_val=0.99",
        "adm_skip_aim=true",
        "adm_skip_scale0=true:debug=true",
        "adm_norm_view_dist=4.5",
        "adm_ref_display_height=2160",
        "adm_csf_mode=1",
        "adm_csf_mode=1:adm_csf_scale=0.002893",
        "adm_csf_mode=1:adm_csf_scale=0.002893:adm_csf_diag_scale=0.001586",
    ];
    check_options(&clip(4), "adm", sets);
}

#[test]
fn adm_blended_sensitivities() {
    let views = [
        (720, 5.0),
        (1080, 3.0),
        (1080, 5.0),
        (2160, 1.5),
        (2160, 3.0),
        (2160, 5.0),
    ];
    for ((height, distance), mode) in views.into_iter().flat_map(|view| [(view, 2), (view, 3)]) {
        check(
            &clip(2),
            "none",
            &format!(
                "adm=adm_csf_mode={mode}:adm_ref_display_height={height}:adm_norm_view_dist={distance}"
            ),
        );
    }
}

#[test]
fn motion() {
    let sets = [
        "debug=true",
        "motion_force_zero=true",
        "motion_fps_weight=0.5",
        "motion_max_val=14",
        "motion_blend_factor=0.5:motion_blend_offset=10",
        "motion_blend_factor=0.25:motion_blend_offset=10",
        "motion_moving_average=true",
        "motion_five_frame_window=true",
        "motion_five_frame_window=true:motion_moving_average=true",
    ];
    check_options(&clip(9), "motion", sets);
}

#[test]
fn motion_in_clips_shorter_than_its_window() {
    for frames in 1..=4 {
        check(
            &clip(frames),
            "none",
            "motion|motion=motion_five_frame_window=true:motion_moving_average=true",
        );
    }
}

#[test]
fn psnr() {
    let mut clip = content::moving(Geometry::new(50, 30, I42010le), 3, 21);
    clip.distorted[1] = clip.reference[1].clone();
    check_options(
        &clip,
        "psnr",
        [
            "enable_chroma=false",
            "enable_mse=true",
            "reduced_hbd_peak=true",
            "min_sse=0.5",
        ],
    );
}

#[test]
fn apsnr() {
    let damaged = clip(3);
    let identical = Clip {
        distorted: damaged.reference.clone(),
        ..damaged.clone()
    };
    for clip in [damaged, identical] {
        let features = "psnr=enable_apsnr=true";
        let outcome = check(&clip, "none", features);
        let log = oracle::score(&clip, "none", features).log;
        for key in ["apsnr_y", "apsnr_cb", "apsnr_cr"] {
            // libvmaf gives aggregates only in its log, to six decimals.
            assert_eq!(
                format!("{:.6}", outcome.summary().get::<f64>(key).unwrap()),
                format!("{:.6}", log["aggregate_metrics"][key].as_f64().unwrap())
            );
        }
    }
}

/// Each limit must match, and give a score of its own.
fn check_gain_limits(limits: &[&str]) {
    let request = |name| {
        limits
            .iter()
            .map(move |limit| format!("{name}={name}_enhn_gain_limit={limit}"))
    };
    let features = Vec::from_iter(["vif", "adm"].into_iter().flat_map(request)).join("|");
    let scores = check(
        &content::everything(Geometry::new(70, 50, Gray8), 22),
        "none",
        &features,
    )
    .scores();
    for prefix in ["integer_vif_scale0_egl_", "integer_adm2_egl_"] {
        let keys = scores[0].keys().filter(|key| key.starts_with(prefix));
        let series =
            keys.map(|key| Vec::from_iter(scores.iter().map(|frame| frame[key].to_bits())));
        assert_eq!(BTreeSet::from_iter(series).len(), limits.len(), "{prefix}");
    }
}

#[test]
fn whole_and_fractional_gain_limits_at_once() {
    check_gain_limits(&["1", "1.2345678", "2"]);
}

/// The same code, specialised once more.
#[test]
fn a_fractional_gain_limit_alone() {
    check_gain_limits(&["1.2"]);
}

//! CAMBI: its sizes, depths and options, on pictures that have bands.

use fastrand::Rng;
use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y44416le};
use needs::needs;
use vmafcompare_tests::oracle::{self, Scores};
use vmafcompare_tests::parity::{check, check_options, run};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{clips, content};

const V1: &str = "cambi=cambi_high_res_speedup=1080:cambi_vis_lum_threshold=0.06:cambi_max_val=17";

/// Curved bands `step` apart, over 10-bit levels from `darkest` up, with specks and a patch of grain.
fn bands(geometry: Geometry, darkest: f64, span: f64, step: f64, rng: &mut Rng) -> Picture {
    let peak = f64::from(geometry.peak());
    let phase = rng.f64() * 6.0;
    Picture::from_fn(geometry, |_, x, y| {
        let u = x as f64 / geometry.width as f64;
        let v = y as f64 / geometry.height as f64;
        let ramp = 0.6 * u * u + 0.3 * v + 0.05 * (1.0 + (7.0 * u + 5.0 * v + phase).sin());
        let grainy = (u - 0.4).hypot(v - 0.5) < 0.15 || rng.usize(..40) == 0;
        let level = darkest
            + (ramp * span / step).floor() * step
            + if grainy { rng.f64() * 9.0 } else { 0.0 };
        (level * (peak + 1.0) / 1024.0).min(peak) as u16
    })
}

/// The last frame's bands are dense, and run from below black to the highest value.
fn banded(geometry: Geometry) -> Clip {
    let mut rng = Rng::with_seed(30);
    let pair = |(darkest, span, steps): (f64, f64, [f64; 2])| -> (Picture, Picture) {
        steps
            .map(|step| bands(geometry, darkest, span, step, &mut rng))
            .into()
    };
    [
        (60.0, 50.0, [12.0, 4.0]),
        (150.0, 200.0, [1.0, 3.0]),
        (0.0, 1100.0, [2.0, 4.0]),
    ]
    .into_iter()
    .map(pair)
    .collect()
}

/// Zeros would match however wrong the kernels were.
#[track_caller]
fn assert_banded(scores: &[Scores]) {
    for key in scores[0].keys() {
        assert!(
            scores.iter().any(|frame| frame[key] > 0.0),
            "{key} is always zero"
        );
    }
}

#[track_caller]
fn check_banded(clip: &Clip, features: &str) -> Vec<Scores> {
    let scores = check(clip, "none", features).scores();
    assert_banded(&scores);
    scores
}

fn check_each(clip: &Clip, option_sets: &[&str]) {
    check_options(clip, "cambi", option_sets)
        .iter()
        .for_each(|scores| assert_banded(scores));
}

#[test]
fn every_depth() {
    for format in [I420, I42010le, I42012le, Y44416le] {
        check_banded(
            &banded(Geometry::new(331, 131, format)),
            &format!("cambi=full_ref=true|{V1}"),
        );
    }
}

#[test]
fn every_pattern() {
    let scores = check(
        &content::everything(Geometry::new(330, 50, I420), 31),
        "none",
        "cambi",
    )
    .scores();
    assert!(
        scores.iter().any(|frame| frame["cambi"] > 0.0)
            && scores.iter().any(|frame| frame["cambi"] == 0.0)
    );
}

#[test]
fn odd_and_extreme_sizes() {
    for (width, height) in [
        (216, 2),
        (3, 216),
        (254, 33),
        (255, 32),
        (57, 241),
        (505, 97),
        (900, 65),
    ] {
        check_banded(&banded(Geometry::new(width, height, Gray8)), "cambi");
    }
}

#[test]
fn pooling_and_window_options() {
    let sets = [
        "cambi_max_val=0.5",
        "topk=0.0001",
        "topk=1",
        "cambi_topk=0.1",
        "topk=0.2:cambi_topk=0.1",
        "window_size=40",
        "window_size=127",
    ];
    check_each(&banded(Geometry::new(320, 110, I420)), &sets);
}

#[test]
fn visibility_options() {
    let sets = [
        "tvi_threshold=0.005",
        "tvi_threshold=0.05",
        "cambi_vis_lum_threshold=0.06",
        "cambi_vis_lum_threshold=5",
        "eotf=pq:tvi_threshold=0.05",
        "cambi_eotf=pq:cambi_vis_lum_threshold=1",
        "max_log_contrast=0",
        "max_log_contrast=5",
    ];
    check_each(&banded(Geometry::new(400, 70, I42010le)), &sets);
}

#[test]
fn options_that_leave_nothing_to_see() {
    let features = "cambi=tvi_threshold=1|cambi=window_size=15";
    let scores = check(&banded(Geometry::new(220, 40, I420)), "none", features).scores();
    assert!(
        scores
            .iter()
            .flat_map(Scores::values)
            .all(|&value| value == 0.0)
    );
}

#[test]
fn encode_and_source_options() {
    let sets = [
        "enc_bitdepth=10",
        "enc_width=251:enc_height=151",
        "full_ref=true",
        "full_ref=true:cambi_max_val=0.5",
        "full_ref=true:src_width=401:src_height=233",
        "full_ref=true:src_width=320:src_height=200:enc_width=240:enc_height=150",
    ];
    let clip = banded(Geometry::new(340, 204, I420));
    check_each(&clip, &sets);
    let scores = check_banded(&clip, "cambi|cambi=enc_width=640:enc_height=150");
    assert!(
        scores
            .iter()
            .all(|frame| frame["cambi"] == frame["cambi_ench_150_encw_640"])
    );
    check_each(
        &banded(Geometry::new(250, 160, I42010le)),
        &["enc_bitdepth=8", "enc_width=217:enc_height=150"],
    );
}

fn first_frame(geometry: Geometry) -> Clip {
    let picture = bands(geometry, 70.0, 120.0, 4.0, &mut Rng::with_seed(32));
    Clip {
        reference: vec![picture.clone()],
        distorted: vec![picture],
    }
}

#[test]
fn the_speed_up_starts_at_1080p() {
    let clip = first_frame(Geometry::new(1921, 1081, Gray8));
    let scores = check_banded(&clip, "cambi=cambi_high_res_speedup=1080");
    assert_ne!(
        scores[0]["cambi_hrs_1080"],
        oracle::score(&clip, "none", "cambi").frames[0]["cambi"]
    );
}

#[test]
fn the_largest_window() {
    check_banded(
        &first_frame(Geometry::new(2540, 497, Gray8)),
        "cambi=window_size=127",
    );
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    for (name, clip) in clips::larger_netflix(usize::MAX) {
        let scores = check(&clip, "none", &format!("cambi=full_ref=true|{V1}")).scores();
        assert_eq!(
            scores
                .iter()
                .flat_map(Scores::values)
                .any(|&value| value > 0.0),
            name != "akiyo",
            "{name}"
        );
    }
}

#[test]
fn what_libvmaf_cannot_measure_is_refused() {
    let usual = Geometry::new(340, 204, I42010le);
    let cases: &[(Geometry, &str, &[&str])] = &[
        (
            Geometry::new(215, 215, Gray8),
            "",
            &["215x215", "at least 216"],
        ),
        (Geometry::new(900, 64, Gray8), "", &["900x64", "too narrow"]),
        (
            Geometry::new(3200, 8, Gray8),
            "window_size=127",
            &["67 pixels", "window_size"],
        ),
        (
            usual,
            "enc_width=200:enc_height=150",
            &["200x150", "at least 216"],
        ),
        (usual, "enc_width=300", &["enc_height"]),
        (usual, "src_width=320:src_height=200", &["full_ref"]),
        (
            usual,
            "full_ref=true:src_width=320:src_height=300",
            &["320x300", "340x204"],
        ),
        (
            usual,
            "full_ref=true:src_width=640:src_height=360",
            &["src_width", "10-bit"],
        ),
        (
            usual,
            "full_ref=true|cambi=full_ref=true:topk=0.5",
            &["only one", "full_ref"],
        ),
        (usual, "cambi_high_res_speedup=720", &["1080, 1440 or 2160"]),
        (
            usual,
            "cambi_vis_lum_threshold=200",
            &["no band is visible", "cambi_vis_lum_threshold"],
        ),
        (
            Geometry::new(340, 204, Gray8),
            "full_ref=true:src_width=7674:src_height=600:window_size=15",
            &["340 to 7674"],
        ),
        (usual, "eotf=hlg", &["bt1886 or pq"]),
    ];
    for &(geometry, options, causes) in cases {
        run(&first_frame(geometry), &format!("cambi={options}")).failed(causes);
    }
}

fn full_size_features() -> String {
    format!(
        "cambi=full_ref=true|{V1}|cambi=cambi_high_res_speedup=1440:topk=0.1|cambi=cambi_high_res_speedup=2160:max_log_contrast=5"
    )
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    for format in [I420, I42010le] {
        check_banded(
            &banded(Geometry { format, ..geometry }),
            &full_size_features(),
        );
    }
}

at_full_size!(full_size_encodes, "clips", "slow");
fn full_size_encodes(geometry: Geometry) {
    let frames = if geometry.height > 1080 { 3 } else { 20 };
    check_banded(
        &clips::encoded_mosaic(geometry, frames),
        &full_size_features(),
    );
}

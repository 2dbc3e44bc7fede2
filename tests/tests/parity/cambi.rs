//! CAMBI: its sizes, depths and options, on pictures that have bands.

use fastrand::Rng;
use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y44416le};
use vmafcompare_tests::oracle::{self, Scores};
use vmafcompare_tests::parity::check;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, compare};
use vmafcompare_tests::{clips, content, environment};

const V1: &str = "cambi=cambi_high_res_speedup=1080:cambi_vis_lum_threshold=0.06:cambi_max_val=17";

/// Curved bands `step` apart, over 10-bit levels from `darkest` up, with specks and a patch of grain.
fn bands(geometry: Geometry, darkest: f64, span: f64, step: f64, rng: &mut Rng) -> Picture {
    let (peak, phase) = (f64::from(geometry.peak()), rng.f64() * 6.0);
    Picture::from_fn(geometry, |_, x, y| {
        let (u, v) = (x as f64 / geometry.width as f64, y as f64 / geometry.height as f64);
        let ramp = 0.6 * u * u + 0.3 * v + 0.05 * (1.0 + (7.0 * u + 5.0 * v + phase).sin());
        let grainy = (u - 0.4).hypot(v - 0.5) < 0.15 || rng.usize(..40) == 0;
        let level = darkest + (ramp * span / step).floor() * step + if grainy { rng.f64() * 9.0 } else { 0.0 };
        (level * (peak + 1.0) / 1024.0).min(peak) as u16
    })
}

/// The last frame's bands are dense, and run from below black to the highest value.
fn banded(geometry: Geometry) -> Clip {
    let mut rng = Rng::with_seed(30);
    let pair = |(darkest, span, steps): (f64, f64, [f64; 2])| -> (Picture, Picture) {
        steps.map(|step| bands(geometry, darkest, span, step, &mut rng)).into()
    };
    [(60.0, 50.0, [12.0, 4.0]), (150.0, 200.0, [1.0, 3.0]), (0.0, 1100.0, [2.0, 4.0])].into_iter().map(pair).collect()
}

/// Zeros would match however wrong the kernels were.
#[track_caller]
fn check_banded(clip: &Clip, features: &str) -> Vec<Scores> {
    let scores = check(clip, "none", features).scores();
    for key in scores[0].keys() {
        assert!(scores.iter().any(|frame| frame[key] > 0.0), "{features}: {key} is always zero");
    }
    scores
}

/// Each set of options must match libvmaf and give values that no earlier set gave.
fn check_each(clip: &Clip, option_sets: &[&str]) {
    let mut seen = Vec::new();
    for options in [""].iter().chain(option_sets) {
        let scores = check_banded(clip, &format!("cambi={options}"));
        let values: Vec<_> = scores.into_iter().flat_map(Scores::into_values).collect();
        assert!(!seen.contains(&values), "{options} has no effect");
        seen.push(values);
    }
}

#[test]
fn every_depth() {
    for format in [I420, I42010le, I42012le, Y44416le] {
        check_banded(&banded(Geometry::new(331, 131, format)), &format!("cambi=full_ref=true|{V1}"));
    }
}

#[test]
fn every_pattern() {
    let scores = check(&content::everything(Geometry::new(330, 50, I420), 31), "none", "cambi").scores();
    assert!(scores.iter().any(|frame| frame["cambi"] > 0.0) && scores.iter().any(|frame| frame["cambi"] == 0.0));
}

#[test]
fn odd_and_extreme_sizes() {
    for (width, height) in [(216, 2), (3, 216), (254, 33), (255, 32), (57, 241), (505, 97), (900, 65)] {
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
    assert!(scores.iter().flat_map(Scores::values).all(|&value| value == 0.0));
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
    assert!(scores.iter().all(|frame| frame["cambi"] == frame["cambi_ench_150_encw_640"]));
    check_each(&banded(Geometry::new(250, 160, I42010le)), &["enc_bitdepth=8", "enc_width=217:enc_height=150"]);
}

fn first_frame(geometry: Geometry) -> Clip {
    let picture = bands(geometry, 70.0, 120.0, 4.0, &mut Rng::with_seed(32));
    Clip { reference: vec![picture.clone()], distorted: vec![picture] }
}

#[test]
fn the_speed_up_starts_at_1080p() {
    let clip = first_frame(Geometry::new(1921, 1081, Gray8));
    let scores = check_banded(&clip, "cambi=cambi_high_res_speedup=1080");
    assert_ne!(scores[0]["cambi_hrs_1080"], oracle::score(&clip, "none", "cambi").frames[0]["cambi"]);
}

#[test]
fn the_largest_window() {
    check_banded(&first_frame(Geometry::new(2540, 497, Gray8)), "cambi=window_size=127");
}

#[test]
fn netflix_clips() {
    let pairs = [
        ("src01", "576x324_420p10", Geometry::new(576, 324, I42010le)),
        ("sparks", "480x270_420p10", Geometry::new(480, 270, I42010le)),
    ];
    for (name, size, geometry) in pairs {
        let read = |side| Some(clips::read_raw(&clips::path(&format!("{name}_{side}_{size}.yuv"))?, geometry));
        let Some(reference) = read("ref") else { return };
        let scores =
            check(&Clip { reference, distorted: read("dis").unwrap() }, "none", &format!("cambi=full_ref=true|{V1}"))
                .scores();
        assert!(scores.iter().flat_map(Scores::values).any(|&value| value > 0.0), "{name}");
    }
}

#[test]
fn what_libvmaf_cannot_measure_is_refused() {
    let usual = Geometry::new(340, 204, I42010le);
    let cases: &[(Geometry, &str, &[&str])] = &[
        (Geometry::new(215, 215, Gray8), "", &["215x215", "at least 216"]),
        (Geometry::new(900, 64, Gray8), "", &["900x64", "too narrow"]),
        (Geometry::new(3200, 8, Gray8), "window_size=127", &["67 pixels", "window_size"]),
        (usual, "enc_width=200:enc_height=150", &["200x150", "at least 216"]),
        (usual, "enc_width=300", &["enc_height"]),
        (usual, "src_width=320:src_height=200", &["full_ref"]),
        (usual, "full_ref=true:src_width=320:src_height=300", &["320x300", "340x204"]),
        (usual, "full_ref=true:src_width=640:src_height=360", &["src_width", "10-bit"]),
        (usual, "full_ref=true|cambi=full_ref=true:topk=0.5", &["only one", "full_ref"]),
        (usual, "cambi_high_res_speedup=720", &["1080, 1440 or 2160"]),
        (usual, "cambi_vis_lum_threshold=200", &["no band is visible", "cambi_vis_lum_threshold"]),
        (
            Geometry::new(340, 204, Gray8),
            "full_ref=true:src_width=7674:src_height=600:window_size=15",
            &["340 to 7674"],
        ),
        (usual, "eotf=hlg", &["bt1886 or pq"]),
    ];
    for &(geometry, options, causes) in cases {
        let feed = Feed::plain(&first_frame(geometry).distorted);
        compare([&feed, &feed], &format!("model=none features=\"cambi={options}\"")).failed(causes);
    }
}

#[test]
fn full_size_pictures() {
    if std::env::var_os("VMAFCOMPARE_FULL_SIZE").is_none() {
        return environment::skip("1080p and 2160p are slow without a GPU; set VMAFCOMPARE_FULL_SIZE=1");
    }
    let features = format!(
        "cambi=full_ref=true|{V1}|cambi=cambi_high_res_speedup=1440:topk=0.1|cambi=cambi_high_res_speedup=2160:max_log_contrast=5"
    );
    let source = clips::path("seeking_720x480.mp4").map(|path| clips::decode(&path, I420));
    for (width, height, frames) in [(1920, 1080, 20), (3840, 2160, 3)] {
        for format in [I420, I42010le] {
            check_banded(&banded(Geometry::new(width, height, format)), &features);
        }
        if let Some(reference) = source.as_ref().map(|source| clips::mosaic(source, width, height, frames)) {
            check_banded(&Clip { distorted: clips::encoded(&reference, 30), reference }, &features);
        }
    }
}

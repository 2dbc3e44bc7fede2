//! SpEED on chroma: its options, its singular cases and its limits.

use fastrand::Rng;
use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y42b, Y444, Y44416le};
use needs::needs;
use vmafcompare_tests::oracle::{self, Scores};
use vmafcompare_tests::parity::{self, assert_matches, assert_refused, run};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{clips, content};

const V1_OPTIONS: &str =
    "speed_nn_floor=0.1:speed_sigma_nn=0.19:speed_weight_var_mode=5:speed_max_val=45";
/// The v1 models prescale by one of these, or not at all.
const V1_PRESCALES: [&str; 2] = ["0.5", "0.6"];
/// Three blocks by two, with samples left over in both directions.
const SMALL: Geometry = Geometry::new(277, 181, Y444);

/// Runs all the option sets at once. The v1 models treat zero specially, so that must agree exactly.
#[track_caller]
fn check(clip: &Clip, option_sets: &[impl AsRef<str>]) -> Vec<Scores> {
    let features = Vec::from_iter(
        option_sets
            .iter()
            .map(|set| format!("speed_chroma={}", set.as_ref())),
    )
    .join("|");
    let ours = run(clip, &features).ok().scores();
    let theirs = oracle::score(clip, "none", &features).frames;
    let what = format!("{:?} {features}", clip.reference[0].geometry);
    assert_matches(&ours, &theirs, &what);
    for (index, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
        for (key, &value) in ours {
            assert_eq!(
                value == 0.0,
                theirs[key] == 0.0,
                "{what}: frame {index}: whether {key} is zero"
            );
        }
    }
    ours
}

#[track_caller]
fn check_unscaled(clip: &Clip) -> Vec<Scores> {
    check(clip, &["", V1_OPTIONS])
}

#[track_caller]
fn check_as_every_model(clip: &Clip) -> Vec<Scores> {
    let [half, more] = V1_PRESCALES
        .map(|scale| format!("{V1_OPTIONS}:speed_prescale={scale}:speed_prescale_method=bilinear"));
    check(clip, &["", V1_OPTIONS, &half, &more])
}

/// Each set must also give a combined score that no other gives.
#[track_caller]
fn check_distinct(clip: &Clip, option_sets: &[impl AsRef<str>]) {
    let scores = check(clip, option_sets);
    let keys = scores[0]
        .keys()
        .filter(|key| key.starts_with("speed_chroma_uv"));
    let mut seen = Vec::new();
    for key in keys {
        let values = Vec::from_iter(scores.iter().map(|frame| frame[key]));
        assert!(!seen.contains(&values), "{key} has no effect");
        seen.push(values);
    }
    assert_eq!(seen.len(), option_sets.len());
}

fn all_positive(scores: &[Scores]) -> bool {
    scores
        .iter()
        .flat_map(Scores::values)
        .all(|&score| score > 0.0)
}

#[test]
fn every_pattern() {
    check_unscaled(&content::everything(SMALL, 40));
}

#[test]
fn formats_and_odd_sizes() {
    let cases = [
        (645, 643, I420),
        (651, 641, I42010le),
        (643, 329, Y42b),
        (642, 640, I42012le),
        (333, 327, Y44416le),
    ];
    for (width, height, format) in cases {
        assert!(all_positive(&check_as_every_model(&content::moving(
            Geometry::new(width, height, format),
            2,
            41
        ))));
    }
}

/// With fewer places for a block than it has samples, the covariance is singular but for rounding.
#[test]
fn smallest_sizes() {
    for (width, height) in [(80, 80), (160, 80), (80, 480), (480, 95), (160, 160)] {
        check_unscaled(&content::moving(Geometry::new(width, height, Y444), 4, 42));
    }
}

#[test]
fn more_blocks_than_a_workgroup_has_invocations() {
    let clip = content::moving(Geometry::new(420, 300, Y444), 1, 43);
    assert!(all_positive(&check(&clip, &["speed_prescale=4"])));
}

#[test]
fn identical_pictures() {
    let reference = content::moving(SMALL, 12, 44).reference;
    let scores = check_unscaled(&Clip {
        distorted: reference.clone(),
        reference,
    });
    assert!(scores.iter().all(|frame| frame["speed_chroma_uv"] == 0.0));
    // The models' weighting leaves a rounding error, which they then tell from zero.
    assert!(
        scores
            .iter()
            .flat_map(Scores::values)
            .any(|&score| score > 0.0)
    );
}

#[test]
fn flat_chroma() {
    let textured = content::moving(SMALL, 1, 45);
    // Frame n flattens the planes of n's set bits: U and V of the reference, then of the distorted picture.
    let flatten = |picture: &Picture, bits: usize| {
        Picture::from_fn(SMALL, |component, x, y| {
            if component > 0 && bits & component != 0 {
                [128, 77][component - 1]
            } else {
                picture.planes[component].at(x, y)
            }
        })
    };
    let clip = (0..16).map(|n| {
        (
            flatten(&textured.reference[0], n),
            flatten(&textured.distorted[0], n >> 2),
        )
    });
    for (n, frame) in check_unscaled(&clip.collect()).iter().enumerate() {
        let zeros =
            ["u", "v", "uv"].map(|channel| frame[&format!("speed_chroma_{channel}")] == 0.0);
        let u = n & 0b0101 != 0;
        let v = n & 0b1010 != 0;
        assert_eq!(zeros, [u, v, u && v], "frame {n}");
    }
}

/// Ever fewer samples are off by one step, until the least eigenvalue passes below libvmaf's bound.
#[test]
fn nearly_flat_chroma() {
    let mut rng = Rng::with_seed(46);
    let mut speckled =
        |rarity: u32| Picture::from_fn(SMALL, |_, _, _| 120 + u16::from(rng.u32(..rarity) == 0));
    let clip = (1..=24)
        .map(|step| (speckled(4 * step * step), speckled(4 * step * step)))
        .collect();
    let scores = check_unscaled(&clip);
    assert!(
        scores[0]["speed_chroma_uv"] > 0.0
            && scores.iter().any(|frame| frame["speed_chroma_uv"] == 0.0)
    );
}

#[test]
fn stripes_are_singular() {
    let stripes = |period: usize, across: bool| {
        Picture::from_fn(SMALL, |_, x, y| {
            (if across { x } else { y } * 37 % period) as u16
        })
    };
    let clip = [true, false]
        .into_iter()
        .map(|across| (stripes(251, across), stripes(199, across)))
        .collect();
    assert!(
        check_unscaled(&clip)
            .iter()
            .flat_map(Scores::values)
            .all(|&score| score == 0.0)
    );
}

#[test]
fn weights_and_noise() {
    let mut clip = content::moving(SMALL, 3, 47);
    // The floor hides only blocks of very low contrast.
    for picture in [&mut clip.reference[0], &mut clip.distorted[0]] {
        *picture = picture.map(|plane, x, y| 120.0 + f64::from(plane.at(x, y)) / 60.0);
    }
    let modes = (0..=6).map(|mode| format!("speed_weight_var_mode={mode}"));
    let others = ["speed_sigma_nn=2", "speed_nn_floor=1", "speed_max_val=0.5"].map(String::from);
    check_distinct(&clip, &Vec::from_iter(modes.chain(others)));
}

#[test]
fn kernel_scales() {
    let scales = [
        "0.4444", "0.7407", "1", "1.1111", "1.25", "1.4746", "1.6", "2", "2.4", "3", "3.7113",
    ];
    check_distinct(
        &content::moving(SMALL, 2, 48),
        &scales.map(|scale| format!("speed_kernelscale={scale}")),
    );
}

#[test]
fn prescaling() {
    let clip = content::moving(SMALL, 2, 49);
    let methods = ["nearest", "bilinear", "bicubic", "lanczos4"];
    let sets = ["0.9", "1.7"].map(|scale| {
        methods.map(|method| format!("speed_prescale={scale}:speed_prescale_method={method}"))
    });
    check_distinct(&clip, &sets.concat());
    // This close to 1 libvmaf crops, or does nothing.
    let wide = content::moving(Geometry::new(800, 160, Y444), 1, 50);
    check(
        &wide,
        &["0.9991", "1.0009"]
            .map(|scale| format!("speed_prescale={scale}:speed_prescale_method=bicubic")),
    );
}

#[test]
fn what_libvmaf_cannot_score_is_refused() {
    let cases: [(Geometry, &str, &[&str]); 7] = [
        (Geometry::new(200, 200, Gray8), "", &["chroma"]),
        (
            Geometry::new(200, 159, I420),
            "",
            &["speed_chroma", "100x79", "at least 80x80"],
        ),
        (
            Geometry::new(480, 270, I420),
            "speed_prescale=0.5",
            &["120x68", "speed_prescale=0.5", "too small"],
        ),
        (
            Geometry::new(4100, 80, Y444),
            "speed_prescale=4",
            &["16400x320", "too large"],
        ),
        (
            Geometry::new(1599, 80, Y444),
            "speed_prescale=1.0009:speed_kernelscale=3.7113",
            &["past their edge"],
        ),
        (
            SMALL,
            "speed_kernelscale=0.9",
            &["speed_kernelscale", "0.74074, 1, 1.06667", "not 0.9"],
        ),
        (
            SMALL,
            "speed_prescale_method=area",
            &["speed_prescale_method", "lanczos4", "area"],
        ),
    ];
    for (geometry, options, causes) in cases {
        assert_refused(geometry, &format!("speed_chroma={options}"), causes);
    }
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    for (name, clip) in clips::larger_netflix(usize::MAX) {
        // The others are too small to be halved.
        if name == "src01" {
            check_as_every_model(&clip)
        } else {
            check_unscaled(&clip)
        };
    }
}

#[needs("clips")]
#[test]
fn a_real_encode() {
    let footage = clips::footage();
    let reference = Vec::from_iter(footage.iter().step_by(9).take(10).cloned());
    check_as_every_model(&Clip {
        distorted: clips::encoded(&reference, 34),
        reference,
    });
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    let clip = content::moving(
        Geometry {
            format: I42010le,
            ..geometry
        },
        4,
        52,
    );
    check_as_every_model(&clip);
    parity::check(&clip, "none", "speed_temporal");
}

at_full_size!(full_size_encodes, "clips", "slow");
fn full_size_encodes(geometry: Geometry) {
    let frames = if geometry.height > 1080 { 5 } else { 20 };
    check_as_every_model(&clips::encoded_mosaic(geometry, frames));
}

#[test]
fn the_change_from_pair_to_pair() {
    let sets = [
        "",
        "speed_use_ref_diff=true",
        "speed_sigma_nn=0.5",
        "speed_kernelscale=1.5",
        "speed_prescale=0.8",
        "speed_prescale=0.8:speed_prescale_method=lanczos4",
    ];
    let features = sets.map(|set| format!("speed_temporal={set}")).join("|");
    for format in [Gray8, I42010le] {
        let mut clip = content::moving(Geometry::new(493, 411, format), 5, 9);
        // A repeated pair has no change, and so no covariance to invert.
        (clip.reference[3], clip.distorted[3]) =
            (clip.reference[2].clone(), clip.distorted[2].clone());
        let scores = run(&clip, &features).ok().scores();
        assert_matches(
            &scores,
            &oracle::score(&clip, "none", &features).frames,
            &features,
        );
        let mut values: Vec<_> = scores[1].values().map(|value| value.to_bits()).collect();
        values.sort_unstable();
        values.dedup();
        assert!(
            values.len() == sets.len() && values[0] != 0,
            "each option has its effect: {:?}",
            scores[1]
        );
        run(&clip, "speed_temporal=speed_prescale=1.2").failed(&["speed_prescale above 1"]);
    }
}

/// The floor hides only faint changes. As in libvmaf, the limit changes nothing but the key.
#[test]
fn the_floor_and_the_limit_of_a_change() {
    let mut clip = content::moving(
        Geometry {
            format: Gray8,
            ..SMALL
        },
        3,
        53,
    );
    for picture in clip.reference.iter_mut().chain(&mut clip.distorted) {
        *picture = picture.map(|plane, x, y| 120.0 + f64::from(plane.at(x, y)) / 60.0);
    }
    parity::check_options(&clip, "speed_temporal", ["speed_nn_floor=1"]);
    let scores = parity::check(&clip, "none", "speed_temporal=speed_max_val=0.001").scores();
    assert!(scores[1]["speed_temporal_mxv_0.001"] > 0.001);
}

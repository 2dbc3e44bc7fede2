//! Maps of damage: they pool back to their metrics, and they find a patch.

use std::ops::Range;

use gst_video::VideoFormat::I420;
use vmafcompare::{DamageMap, FrameScores, Scorer};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{content, oracle};

use crate::Raw;

/// No side is a multiple of any cell.
const ODD: Geometry = Geometry::new(250, 142, I420);
const METRICS: &str = "vif|adm|psnr|ssim|float_ssim|cambi|ssimulacra2|butteraugli|cvvdp";
const FEATURES: &str =
    "vif|adm|psnr|ssim|float_ssim=scale=2|cambi|ssimulacra2|butteraugli|cvvdp=fps=0";

fn score(clip: &Clip, features: &str, maps: &str, cell: u32) -> Vec<FrameScores> {
    let builder = Scorer::builder().model("none").feature(features);
    let mut scorer = builder
        .configure(|config| config.map(maps).map_cell(cell))
        .build()
        .unwrap();
    let [reference, distorted] = clip.sides().map(Raw::all);
    for (reference, distorted) in reference.iter().zip(&distorted) {
        scorer.push(&reference.frame(), &distorted.frame()).unwrap();
    }
    scorer.finish().unwrap().frames
}

/// The metric's value by its map, and by its scores.
fn both_values(map: &DamageMap, frame: &FrameScores) -> [f64; 2] {
    let (loss, get) = (map.mean(), |key: &str| frame.get(key).unwrap());
    match map.metric {
        "vif" => {
            let scales = (0..4).map(|scale| get(&format!("integer_vif_scale{scale}")));
            [1.0 - loss, scales.sum::<f64>() / 4.0]
        }
        "adm" => [1.0 - loss, get("integer_adm2")],
        "psnr" => [10.0 * (255f64.powi(2) / loss).log10(), get("psnr_y")],
        "butteraugli" => [loss, get("butteraugli_mean")],
        "cvvdp" => [10.0 - loss, get("cvvdp")],
        "cambi" => [loss, get("cambi")],
        // The curve of the metric's definition.
        "ssimulacra2" => {
            let error = loss * 0.9562382616834844;
            let cubic = 2.326765642916932 * error - 0.020884521182843837 * error.powi(2)
                + 6.248496625763138e-5 * error.powi(3);
            [
                100.0 - 10.0 * cubic.powf(0.6276336467831387),
                get("ssimulacra2"),
            ]
        }
        key => [1.0 - loss, get(key)],
    }
}

/// Texture, and the same with a patch of gentle steps, which lacks detail and has banding.
fn patched(columns: Range<usize>, rows: Range<usize>) -> Clip {
    let mut rng = fastrand::Rng::with_seed(1);
    let wave = |x: usize, y: usize| 110.0 + 40.0 * (x as f64 / 3.0).sin() * (y as f64 / 4.0).cos();
    let reference = Picture::from_fn(ODD, |component, x, y| match component {
        0 => wave(x, y) as u16 + rng.u16(..16),
        _ => 128,
    });
    let distorted = Picture::from_fn(ODD, |component, x, y| {
        if component == 0 && columns.contains(&x) && rows.contains(&y) {
            70 + x as u16 / 6
        } else {
            reference.planes[component].at(x, y)
        }
    });
    Clip::from_iter([(reference, distorted)])
}

#[test]
fn each_pools_back_to_its_metric_and_changes_no_score() {
    let mut clip = content::moving(ODD, 2, 1);
    let banded = patched(0..200, 0..100);
    clip.reference.extend(banded.reference);
    clip.distorted.extend(banded.distorted);
    let plain = score(&clip, FEATURES, "", 8);
    assert!(plain[2].get("cambi") > Some(0.1) && plain[0].maps.is_empty());
    for cell in [8, 64] {
        for (frame, plain) in score(&clip, FEATURES, METRICS, cell).iter().zip(&plain) {
            assert_eq!((&frame.scores, frame.maps.len()), (&plain.scores, 9));
            for map in &frame.maps {
                let [pooled, value] = both_values(map, frame);
                // A map holds floats.
                let tolerance = 1e-5 * value.abs().max(1.0);
                assert!(
                    (pooled - value).abs() < tolerance,
                    "{}, cells of {cell}: {pooled} for {value}",
                    map.metric
                );
            }
        }
    }
}

#[test]
fn each_finds_a_planted_patch() {
    const CELL: usize = 8;
    // As far as the coarse scales' filters carry it. ColorVideoVDP's pyramid is the deepest.
    let reach = |metric| if metric == "cvvdp" { 32 } else { 16 };
    for (columns, rows) in [(152..200, 32..72), (40..88, 72..112)] {
        let frames = score(
            &patched(columns.clone(), rows.clone()),
            FEATURES,
            METRICS,
            CELL as u32,
        );
        for map in &frames[0].maps {
            let width = map.grid()[0] as usize;
            let is_within = |cell: usize, reach: usize| {
                let holds = |range: &Range<usize>, at| {
                    (range.start - reach..range.end + reach).contains(&at)
                };
                holds(&columns, cell % width * CELL) && holds(&rows, cell / width * CELL)
            };
            let cells = || map.values.iter().copied().enumerate();
            let (worst, _) = cells()
                .max_by(|one, other| one.1.total_cmp(&other.1))
                .unwrap();
            let near: f32 = cells()
                .filter(|of| is_within(of.0, reach(map.metric)))
                .map(|of| of.1)
                .sum();
            let all: f32 = map.values.iter().map(|value| value.abs()).sum();
            assert!(
                is_within(worst, 0) && near > 0.8 * all,
                "{}: cell {worst}, {near} of {all}",
                map.metric
            );
        }
    }
}

#[test]
fn vmaf_has_none_and_says_so() {
    let refusal = |metric: &str, cell| {
        let config = vmafcompare::Config::builder().map(metric).map_cell(cell);
        config.build().err().unwrap().to_string()
    };
    assert!(refusal("vmaf", 8).contains("VMAF itself has none"));
    assert!(refusal("vif", 12).contains("not 12"));
}

#[test]
fn cambis_heat_maps_are_libvmafs_files() {
    let mut clip = patched(0..200, 0..100);
    clip.reference.push(clip.reference[0].clone());
    clip.distorted.extend(patched(30..250, 20..142).distorted);
    let folder = tempfile::tempdir().unwrap();
    let feature =
        |name: &str| format!("cambi=heatmaps_path={}", folder.path().join(name).display());
    score(&clip, &feature("ours/new"), "", 8);
    oracle::score(&clip, "none", &feature("theirs"));
    let files = Vec::from_iter(std::fs::read_dir(folder.path().join("theirs")).unwrap());
    assert_eq!(files.len(), 5);
    let mut brightest = 0;
    for file in files.into_iter().map(Result::unwrap) {
        let ours = std::fs::read(folder.path().join("ours/new").join(file.file_name())).unwrap();
        assert!(ours == std::fs::read(file.path()).unwrap(), "{file:?}");
        brightest = ours.into_iter().fold(brightest, u8::max);
    }
    assert!(brightest > 0);
}

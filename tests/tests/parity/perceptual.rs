//! PSNR-HVS and CIEDE2000.

// Only the constants are shared with the product, and the comparison with libvmaf checks those.
#[path = "../../../vk-shaders/src/metrics/psnr_hvs/sensitivity.rs"]
mod sensitivity;

use std::array::from_fn;

use fastrand::Rng;
use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, I42210le, Y42b, Y444, Y44410le, Y44412le, Y44416le};
use sensitivity::{MASKING_PER_SENSITIVITY, sensitivity};
use serde_json::Value;
use vmafcompare_tests::parity::check;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, Outcome, compare};
use vmafcompare_tests::{clips, content, environment};

const HVS_KEYS: [&str; 4] = ["psnr_hvs_y", "psnr_hvs_cb", "psnr_hvs_cr", "psnr_hvs"];
const TOLERANCE_WITHOUT_DRIFT: f64 = 5e-5;

type Block = [[i32; 8]; 8];

fn run(clip: &Clip, properties: &str) -> Outcome {
    compare(clip.sides().map(Feed::plain).each_ref(), &format!("model=none features={properties}"))
}

fn dct(x: [i32; 8]) -> [i32; 8] {
    let rotate = |(mut p, mut q): (i32, i32), factors: [i32; 3]| {
        for factor in factors {
            (p, q) = (q, p + factor.signum() * ((q * factor.abs() + (1 << 14)) >> 15));
        }
        (q, p)
    };
    let (outer, second, third, inner) = (x[0] - x[7], x[1] + x[6], x[2] - x[5], x[3] + x[4]);
    let (even, odd) = (x[0] - outer / 2 + inner / 2, second / 2 - x[2] + third / 2);
    let (y0, y4) = rotate((even, odd - second), [-13573, 23170, -13573]);
    let (y6, y2) = rotate((even - inner, odd), [-21895, 30274, -21895]);
    let (p, q) = rotate((third, x[6] - second / 2), [19195, 23170, -29956]);
    let (high, low) = (q / 2 - inner / 2 + x[4], outer / 2 - p);
    let (y7, y1) = rotate((high, outer - low), [3227, -6393, 3227]);
    let (y5, y3) = rotate((q - high, low), [9940, -18205, 9940]);
    [y0, y1, y2, y3, y4, y5, y6, y7]
}

fn cells(side: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..side * side).map(move |index| (index / side, index % side))
}

fn masking(component: usize, row: usize, column: usize) -> f64 {
    (sensitivity(component, row, column) * MASKING_PER_SENSITIVITY).powi(2)
}

/// A block's coefficients, and how much error they mask.
fn analyse(block: Block, component: usize) -> (Block, f64) {
    let spread = |top: usize, left: usize, side: usize| {
        let samples = cells(side).map(|(y, x)| f64::from(block[top + y][left + x]));
        let count = (side * side) as f64;
        let mean = samples.clone().sum::<f64>() / count;
        samples.map(|sample| (sample - mean).powi(2)).sum::<f64>() * count / (count - 1.0)
    };
    let (within, overall) = (cells(2).map(|(y, x)| spread(4 * y, 4 * x, 4)).sum::<f64>(), spread(0, 0, 8));
    let columns = |block: Block| from_fn(|x| dct(block.map(|row| row[x])));
    let spectrum: Block = columns(columns(block));
    let energy: f64 = cells(8).skip(1).map(|(y, x)| f64::from(spectrum[y][x]).powi(2) * masking(component, y, x)).sum();
    (spectrum, if overall > 0.0 { (energy * within / overall).sqrt() / 32.0 } else { 0.0 })
}

/// The values of `HVS_KEYS`, in f64 throughout.
fn plain_psnr_hvs(pair: [&Picture; 2]) -> [f64; 4] {
    let geometry = pair[0].geometry;
    let [y, cb, cr] = from_fn(|component| {
        let width = geometry.width >> geometry.info().w_sub()[component];
        let height = geometry.height >> geometry.info().h_sub()[component];
        let (mut total, mut count) = (0.0, 0.0);
        for (top, left) in (0..height - 7).step_by(7).flat_map(|y| (0..width - 7).step_by(7).map(move |x| (y, x))) {
            let [(one, one_mask), (other, other_mask)] = pair.map(|picture| {
                let plane = &picture.planes[component];
                analyse(from_fn(|y| from_fn(|x| plane.at(left + x, top + y).into())), component)
            });
            for (y, x) in cells(8) {
                let hidden = if y + x == 0 { 0.0 } else { one_mask.max(other_mask) / masking(component, y, x) };
                let visible = (f64::from((one[y][x] - other[y][x]).abs()) - hidden).max(0.0);
                total += (visible * sensitivity(component, y, x)).powi(2);
                count += 1.0;
            }
        }
        total / count / f64::from(geometry.peak()).powi(2)
    });
    [y, cb, cr, 0.8 * y + 0.1 * (cb + cr)].map(|error| -10.0 * error.log10())
}

#[track_caller]
fn assert_free_of_drift(clip: &Clip, outcome: &Outcome) {
    let (frames, geometry, mut largest) = (outcome.scores(), clip.reference[0].geometry, 0f64);
    assert_eq!(frames.len(), clip.reference.len());
    for (index, frame) in frames.iter().enumerate() {
        for (key, plain) in HVS_KEYS.into_iter().zip(plain_psnr_hvs(clip.sides().map(|side| &side[index]))) {
            let ours = frame[key];
            let difference = if ours == plain { 0.0 } else { (ours - plain).abs() };
            assert!(difference <= TOLERANCE_WITHOUT_DRIFT, "{geometry:?}: frame {index}: {key} is {ours}, not {plain}");
            largest = largest.max(difference);
        }
    }
    if std::env::var_os("VMAFCOMPARE_SHOW_PARITY").is_some() {
        environment::note(&format!("parity: {largest:e} from the f64 reference: {geometry:?} psnr_hvs"));
    }
}

#[track_caller]
fn check_hvs(clip: &Clip) {
    assert_free_of_drift(clip, &check(clip, "none", "psnr_hvs"));
}

#[test]
fn psnr_hvs_of_every_pattern_depth_and_chroma() {
    let cases = [(64, 48, I420), (71, 45, I42010le), (45, 37, Y42b), (58, 29, I42210le), (43, 36, Y44412le)];
    for (width, height, format) in cases {
        check_hvs(&content::everything(Geometry::new(width, height, format), 60));
    }
}

#[test]
fn psnr_hvs_around_the_edges_of_blocks() {
    let cases = [(8, 8, Y444), (14, 15, Y444), (16, 17, I420), (225, 8, Y444), (232, 22, Y444), (16384, 8, Y444)];
    for (width, height, format) in cases {
        check_hvs(&content::moving(Geometry::new(width, height, format), 2, 61));
    }
}

#[test]
fn ciede_of_every_pattern_depth_and_chroma() {
    let cases = [(64, 48, I420), (70, 66, I42010le), (34, 30, I42012le), (33, 65, Y444), (45, 37, Y44416le)];
    for (width, height, format) in cases {
        check(&content::everything(Geometry::new(width, height, format), 62), "none", "ciede");
    }
}

/// Every pixel of a frame has the same pair of colours, so no rounding error averages out.
fn flat_pairs(geometry: Geometry, pairs: impl Iterator<Item = [[u16; 3]; 2]>) -> Clip {
    let flat = |colour: [u16; 3]| Picture::from_fn(geometry, |component, _, _| colour[component]);
    pairs.map(|[one, other]| (flat(one), flat(other))).collect()
}

#[test]
fn ciede_of_single_colours() {
    let mut rng = Rng::with_seed(63);
    let unrelated = (0..300).map(|_| from_fn(|_| from_fn(|_| rng.u16(0..256))));
    check(&flat_pairs(Geometry::new(2, 2, Y444), unrelated), "none", "ciede");
    let neighbours = (0..100).map(|_| {
        let colour = from_fn(|_| rng.u16(16..240));
        [colour, colour.map(|sample| if rng.bool() { sample + 2 } else { sample - 2 })]
    });
    check(&flat_pairs(Geometry::new(2, 2, Y444), neighbours), "none", "ciede");
    let greys = (0..1023).step_by(11).map(|level| [[level, 512, 512], [level + 1, 512, 512]]);
    check(&flat_pairs(Geometry::new(2, 2, Y44410le), greys), "none", "ciede");
}

#[test]
fn identical_pictures_score_infinity_and_the_reports_stay_valid() {
    let mut clip = content::moving(Geometry::new(32, 32, I420), 3, 64);
    clip.distorted[1] = clip.reference[1].clone();
    check(&clip, "none", "psnr_hvs|ciede");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scores.json");
    let outcome = run(&clip, &format!("\"psnr_hvs|ciede\" log-location={path:?}")).ok();
    let log: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    for key in HVS_KEYS.into_iter().chain(["ciede2000"]) {
        assert_eq!(outcome.scores()[1][key], f64::INFINITY);
        assert_eq!(log["frames"][1]["metrics"].get(key), Some(&Value::Null));
        assert!(log["frames"][0]["metrics"][key].is_f64());
        assert_eq!(outcome.count(&format!("{key}-non-finite")), 1);
        assert!(outcome.summary().get::<f64>(key).unwrap().is_finite());
    }
}

#[test]
fn what_libvmaf_cannot_score_is_refused() {
    let cases = [
        (32, 32, Gray8, "psnr_hvs", "no chroma"),
        (32, 32, Y44416le, "psnr_hvs", "at most 12 bits"),
        (32, 7, Y444, "psnr_hvs", "at least 8x8"),
        (15, 32, I420, "psnr_hvs", "chroma planes must be at least 8x8"),
        (32, 32, Gray8, "ciede", "no chroma"),
        (32, 32, Y42b, "ciede", "4:2:2"),
        (33, 32, I420, "ciede", "even sides"),
        (32, 33, I420, "ciede", "even sides"),
    ];
    for (width, height, format, feature, cause) in cases {
        let clip = content::moving(Geometry::new(width, height, format), 1, 65);
        assert!(run(&clip, feature).failed(&[feature, cause]).frames.is_empty());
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
        check_hvs(&clip);
        check(&clip, "none", "ciede");
    }
}

#[test]
fn full_size_pictures() {
    if std::env::var_os("VMAFCOMPARE_FULL_SIZE").is_none() {
        return environment::skip("1080p and 2160p are slow without a GPU; set VMAFCOMPARE_FULL_SIZE=1");
    }
    let clip = content::moving(Geometry::new(1920, 1080, I420), 3, 66);
    check(&clip, "none", "ciede");
    check_hvs(&clip);
    let clip = content::moving(Geometry::new(3840, 2160, I42010le), 2, 67);
    check(&clip, "none", "ciede");
    // libvmaf's sum drifts too far at this size to be an oracle.
    assert_free_of_drift(&clip, &run(&clip, "psnr_hvs").ok());
}

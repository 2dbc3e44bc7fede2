//! PSNR-HVS.

use std::array::from_fn;

use gst_video::VideoFormat::{Gray8, I420, I42010le, I42210le, Y42b, Y444, Y44412le, Y44416le};
use needs::needs;
use serde_json::Value;
// Only the constants are shared with the product, and the comparison with libvmaf checks those.
use vmafcompare_core::metrics::psnr_hvs::csf::{MASKING_PER_CSF, csf};
use vmafcompare_tests::parity::{assert_refused, check, report, run};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, Outcome, compare};
use vmafcompare_tests::{clips, content};

const HVS_KEYS: [&str; 4] = ["psnr_hvs_y", "psnr_hvs_cb", "psnr_hvs_cr", "psnr_hvs"];
const TOLERANCE_WITHOUT_DRIFT: f64 = 5e-5;

type Block = [[i32; 8]; 8];

fn dct(x: [i32; 8]) -> [i32; 8] {
    let rotate = |(mut p, mut q): (i32, i32), factors: [i32; 3]| {
        for factor in factors {
            (p, q) = (
                q,
                p + factor.signum() * ((q * factor.abs() + (1 << 14)) >> 15),
            );
        }
        (q, p)
    };
    let outer = x[0] - x[7];
    let second = x[1] + x[6];
    let third = x[2] - x[5];
    let inner = x[3] + x[4];
    let even = x[0] - outer / 2 + inner / 2;
    let odd = second / 2 - x[2] + third / 2;
    let (y0, y4) = rotate((even, odd - second), [-13573, 23170, -13573]);
    let (y6, y2) = rotate((even - inner, odd), [-21895, 30274, -21895]);
    let (p, q) = rotate((third, x[6] - second / 2), [19195, 23170, -29956]);
    let high = q / 2 - inner / 2 + x[4];
    let low = outer / 2 - p;
    let (y7, y1) = rotate((high, outer - low), [3227, -6393, 3227]);
    let (y5, y3) = rotate((q - high, low), [9940, -18205, 9940]);
    [y0, y1, y2, y3, y4, y5, y6, y7]
}

fn cells(side: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..side * side).map(move |index| (index / side, index % side))
}

fn masking(component: usize, row: usize, column: usize) -> f64 {
    (csf(component, row, column) * MASKING_PER_CSF).powi(2)
}

/// A block's coefficients, and how much error they mask.
fn analyse(block: Block, component: usize) -> (Block, f64) {
    let spread = |top: usize, left: usize, side: usize| {
        let samples = cells(side).map(|(y, x)| f64::from(block[top + y][left + x]));
        let count = (side * side) as f64;
        let mean = samples.clone().sum::<f64>() / count;
        samples.map(|sample| (sample - mean).powi(2)).sum::<f64>() * count / (count - 1.0)
    };
    let within = cells(2).map(|(y, x)| spread(4 * y, 4 * x, 4)).sum::<f64>();
    let overall = spread(0, 0, 8);
    let columns = |block: Block| from_fn(|x| dct(block.map(|row| row[x])));
    let spectrum: Block = columns(columns(block));
    let energy: f64 = cells(8)
        .skip(1)
        .map(|(y, x)| f64::from(spectrum[y][x]).powi(2) * masking(component, y, x))
        .sum();
    (
        spectrum,
        if overall > 0.0 {
            (energy * within / overall).sqrt() / 32.0
        } else {
            0.0
        },
    )
}

/// The values of `HVS_KEYS`, in f64 throughout.
fn plain_psnr_hvs(pair: [&Picture; 2]) -> [f64; 4] {
    let geometry = pair[0].geometry;
    let [y, cb, cr] = from_fn(|component| {
        let width = geometry.width >> geometry.info().w_sub()[component];
        let height = geometry.height >> geometry.info().h_sub()[component];
        let mut total = 0.0;
        let mut count = 0.0;
        for (top, left) in (0..height - 7)
            .step_by(7)
            .flat_map(|y| (0..width - 7).step_by(7).map(move |x| (y, x)))
        {
            let [(one, one_mask), (other, other_mask)] = pair.map(|picture| {
                let plane = &picture.planes[component];
                analyse(
                    from_fn(|y| from_fn(|x| plane.at(left + x, top + y).into())),
                    component,
                )
            });
            for (y, x) in cells(8) {
                let hidden = if y + x == 0 {
                    0.0
                } else {
                    one_mask.max(other_mask) / masking(component, y, x)
                };
                let visible = (f64::from((one[y][x] - other[y][x]).abs()) - hidden).max(0.0);
                total += (visible * csf(component, y, x)).powi(2);
                count += 1.0;
            }
        }
        total / count / f64::from(geometry.peak()).powi(2)
    });
    [y, cb, cr, 0.8 * y + 0.1 * (cb + cr)].map(|error| -10.0 * error.log10())
}

#[track_caller]
fn assert_free_of_drift(clip: &Clip, outcome: &Outcome) {
    let frames = outcome.scores();
    let geometry = clip.reference[0].geometry;
    let mut largest = 0f64;
    assert_eq!(frames.len(), clip.reference.len());
    for (index, frame) in frames.iter().enumerate() {
        for (key, plain) in HVS_KEYS
            .into_iter()
            .zip(plain_psnr_hvs(clip.sides().map(|side| &side[index])))
        {
            let ours = frame[key];
            let difference = if ours == plain {
                0.0
            } else {
                (ours - plain).abs()
            };
            assert!(
                difference <= TOLERANCE_WITHOUT_DRIFT,
                "{geometry:?}: frame {index}: {key} is {ours}, not {plain}"
            );
            largest = largest.max(difference);
        }
    }
    report(largest, &format!("in psnr_hvs from doubles: {geometry:?}"));
}

#[track_caller]
fn check_hvs(clip: &Clip) {
    assert_free_of_drift(clip, &check(clip, "none", "psnr_hvs"));
}

#[test]
fn every_pattern_depth_and_chroma() {
    let cases = [
        (64, 48, I420),
        (71, 45, I42010le),
        (45, 37, Y42b),
        (58, 29, I42210le),
        (43, 36, Y44412le),
    ];
    for (width, height, format) in cases {
        check_hvs(&content::everything(
            Geometry::new(width, height, format),
            60,
        ));
    }
}

#[test]
fn around_the_edges_of_blocks() {
    let cases = [
        (8, 8, Y444),
        (14, 15, Y444),
        (16, 17, I420),
        (225, 8, Y444),
        (232, 22, Y444),
        (16384, 8, Y444),
    ];
    for (width, height, format) in cases {
        check_hvs(&content::moving(
            Geometry::new(width, height, format),
            2,
            61,
        ));
    }
}

/// One coefficient's error then passes 2^32.
#[test]
fn opposite_extremes_at_12_bits() {
    let pairs = (0..8).map(|step| [[9 * step; 3], [4095 - step; 3]]);
    check_hvs(&content::flat_pairs(Geometry::new(8, 8, Y44412le), pairs));
}

#[test]
fn identical_pictures_score_infinity_and_the_reports_stay_valid() {
    let mut clip = content::moving(Geometry::new(32, 32, I420), 3, 64);
    clip.distorted[1] = clip.reference[1].clone();
    check(&clip, "none", "psnr_hvs|ciede");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scores.json");
    let feeds = clip.sides().map(Feed::plain);
    let outcome = compare(
        feeds.each_ref(),
        &format!("model=none features=psnr_hvs|ciede log-location={path:?}"),
    )
    .ok();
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
        (32, 32, Gray8, "no chroma"),
        (32, 32, Y44416le, "at most 12 bits"),
        (32, 7, Y444, "at least 8x8"),
        (15, 32, I420, "chroma planes must be at least 8x8"),
    ];
    for (width, height, format, cause) in cases {
        assert_refused(
            Geometry::new(width, height, format),
            "psnr_hvs",
            &["psnr_hvs", cause],
        );
    }
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    clips::netflix(3).for_each(|(_, clip)| check_hvs(&clip));
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    let clip = content::moving(geometry, 3, 66);
    // Beyond 1080p, libvmaf's sum drifts too far to be an oracle.
    if geometry.height <= 1080 {
        check_hvs(&clip)
    } else {
        assert_free_of_drift(&clip, &run(&clip, "psnr_hvs").ok())
    }
}

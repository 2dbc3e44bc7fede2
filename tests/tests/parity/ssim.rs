//! SSIM and MS-SSIM.

use gst_video::VideoFormat::{Gray8, I420, I42010le, I42012le, Y44416le};
use needs::needs;
use vmafcompare_tests::oracle::{self, Scores};
use vmafcompare_tests::parity::{assert_matches, assert_refused, check, check_options, run};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{clips, content};

const SSIM: &str = "float_ssim=enable_lcs=true";
const BOTH: &str = "float_ssim=enable_lcs=true|float_ms_ssim=enable_lcs=true";
/// The smallest that MS-SSIM takes. Its last scale is a single window, so no error averages out.
const SMALLEST: Geometry = Geometry::new(176, 176, Gray8);

/// Ours and libvmaf's, with the same options on both metrics.
fn both_with(clip: &Clip, options: &str) -> [Vec<Scores>; 2] {
    let features = format!("float_ssim={options}|float_ms_ssim={options}");
    [
        run(clip, &features).ok().scores(),
        oracle::score(clip, "none", &features).frames,
    ]
}

fn flat(geometry: Geometry, value: u16) -> Picture {
    Picture::from_fn(geometry, |_, _, _| value)
}

#[test]
fn every_pattern_at_every_depth() {
    for (width, height, format) in [
        (176, 176, I420),
        (177, 179, I42010le),
        (183, 176, I42012le),
        (178, 181, Y44416le),
    ] {
        check(
            &content::everything(Geometry::new(width, height, format), 30),
            "none",
            BOTH,
        );
    }
}

/// Variances are small differences of large sums here, and every window rounds the same way.
#[test]
fn bright_pictures_with_faint_regular_detail() {
    for geometry in [
        SMALLEST,
        Geometry {
            format: Y44416le,
            ..SMALLEST
        },
    ] {
        let peak = geometry.peak();
        let step = geometry.peak() / 255;
        let checks = |top: u16, steps: u16, side: usize| {
            Picture::from_fn(geometry, |_, x, y| {
                top - steps * step * ((x / side + y / side) % 2) as u16
            })
        };
        let pairs = [
            (flat(geometry, peak), flat(geometry, peak - 1)),
            (flat(geometry, peak), flat(geometry, 0)),
            (flat(geometry, peak), checks(peak, 2, 1)),
            (checks(peak, 1, 1), checks(peak, 255, 1)),
            (checks(peak, 2, 1), checks(peak - 3, 3, 1)),
            (
                checks(peak - 20 * step, 2, 2),
                checks(peak - 19 * step, 4, 2),
            ),
            (checks(peak, 2, 16), checks(peak, 255, 16)),
        ];
        let clip = pairs.into_iter().collect();
        check(&clip, "none", BOTH);
        check(&clip, "none", &format!("{SSIM}:scale=3"));
    }
}

#[test]
fn sizes_around_the_edges_of_tiles() {
    for (width, height) in [
        (11, 11),
        (12, 11),
        (11, 12),
        (138, 30),
        (139, 31),
        (141, 29),
        (16384, 11),
        (11, 1500),
    ] {
        check(
            &content::moving(Geometry::new(width, height, Gray8), 2, 31),
            "none",
            SSIM,
        );
    }
    for (width, height) in [(256, 191), (257, 193), (531, 177), (177, 401)] {
        check(
            &content::moving(Geometry::new(width, height, Gray8), 2, 32),
            "none",
            BOTH,
        );
    }
}

#[test]
fn every_scale() {
    for geometry in [
        Geometry::new(110, 124, Gray8),
        Geometry::new(271, 101, I42010le),
    ] {
        // At this size the default is 1.
        let clip = content::moving(geometry, 2, 33);
        let scores = check_options(&clip, SSIM, (2..=10).map(|scale| format!("scale={scale}")));
        assert_eq!(
            check(&clip, "none", &format!("{SSIM}:scale=1")).scores(),
            scores[0]
        );
    }
}

#[test]
fn the_default_scale_follows_the_shorter_side() {
    for (width, height, scale) in [(400, 383, 1), (384, 401, 2), (641, 640, 3)] {
        let clip = content::moving(Geometry::new(width, height, Gray8), 1, 34);
        let explicit = run(&clip, &format!("float_ssim=scale={scale}")).ok();
        assert_eq!(
            check(&clip, "none", "float_ssim").scores(),
            explicit.scores()
        );
    }
}

#[test]
fn the_terms_come_only_when_asked_for() {
    let clip = content::moving(SMALLEST, 1, 35);
    let keys = |features| check(&clip, "none", features).scores()[0].len();
    assert_eq!(
        [keys("float_ssim|float_ms_ssim"), keys(BOTH)],
        [2, 2 + 3 + 15]
    );
}

#[test]
fn decibels() {
    let clip = content::moving(SMALLEST, 4, 36);
    // The logarithm magnifies any difference near 1, so the tolerance applies before it.
    let ratios = |mut frames: Vec<Scores>| {
        for key in ["float_ssim", "float_ms_ssim"] {
            for value in frames.iter_mut().map(|frame| frame.get_mut(key).unwrap()) {
                *value = 1.0 - 10f64.powf(-*value / 10.0);
            }
        }
        frames
    };
    let [_, plain] = both_with(&clip, "enable_lcs=true");
    for options in [
        "enable_lcs=true:enable_db=true",
        "enable_lcs=true:enable_db=true:clip_db=true",
    ] {
        let [ours, theirs] = both_with(&clip, options).map(ratios);
        assert_matches(&ours, &theirs, options);
        assert_matches(&ours, &plain, options);
    }
}

/// libvmaf gives the ceiling for most, and 72 dB or so where its rounding leaves a mean just below 1.
#[test]
fn identical_pictures() {
    for geometry in [
        SMALLEST,
        Geometry {
            format: Y44416le,
            ..SMALLEST
        },
    ] {
        let mut pictures = content::everything(geometry, 37).reference[..6].to_vec();
        pictures.extend(
            [0, 1, 16, 77, 128, 180, 235, 255]
                .map(|level| flat(geometry, geometry.peak() / 255 * level)),
        );
        let clip = Clip {
            reference: pictures.clone(),
            distorted: pictures,
        };
        for clipped in [false, true] {
            let [ours, theirs] = both_with(&clip, &format!("enable_db=true:clip_db={clipped}"));
            assert_matches(&ours, &theirs, "identical pictures, in decibels");
            for key in ["float_ssim", "float_ms_ssim"] {
                assert_eq!(
                    ours.iter().all(|frame| frame[key].is_finite()),
                    clipped,
                    "{key}"
                );
                assert!(
                    ours.iter().any(|frame| frame[key] < 90.0),
                    "{key} is never just below 1"
                );
            }
        }
    }
}

#[test]
fn pictures_that_are_too_small_are_refused() {
    let cases: [(_, _, _, &[&str]); 6] = [
        (
            176,
            144,
            "float_ms_ssim",
            &["176x144", "float_ms_ssim", "at least 176x176"],
        ),
        (
            175,
            176,
            "float_ms_ssim",
            &["float_ms_ssim", "at least 176x176"],
        ),
        (64, 10, "float_ssim", &["float_ssim", "at least 11x11"]),
        (
            42,
            64,
            "float_ssim=scale=4",
            &["float_ssim", "scale=4", "at least 44x44"],
        ),
        (
            64,
            39,
            "float_ssim=scale=4",
            &["float_ssim", "scale=4", "41 for an odd side"],
        ),
        (
            256,
            256,
            "float_ssim=scale=11",
            &["scale", "between 0 and 10"],
        ),
    ];
    for (width, height, features, causes) in cases {
        assert_refused(Geometry::new(width, height, Gray8), features, causes);
    }
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    for (_, clip) in clips::netflix(usize::MAX) {
        check(
            &clip,
            "none",
            if clip.reference[0].geometry.height < SMALLEST.height {
                SSIM
            } else {
                BOTH
            },
        );
    }
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    let frames = if geometry.height > 1080 { 2 } else { 4 };
    let generated = content::moving(
        Geometry {
            format: I42010le,
            ..geometry
        },
        frames,
        39,
    );
    check(&generated, "none", BOTH);
}

at_full_size!(full_size_encodes, "clips");
fn full_size_encodes(geometry: Geometry) {
    let frames = if geometry.height > 1080 { 2 } else { 4 };
    check(&clips::encoded_mosaic(geometry, frames), "none", BOTH);
}

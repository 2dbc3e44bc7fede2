//! 4320p at 16 bits and 4:4:4, with the samples that make every sum as large as it gets.

use fastrand::Rng;
use gst_video::VideoFormat::{Y44412le, Y44416le};
use needs::needs;
use vmafcompare_tests::content::{self, Damage, Pattern};
use vmafcompare_tests::parity::{DEFAULT_MODEL, check, run};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, compare};

const LARGEST: Geometry = Geometry::new(7680, 4320, Y44416le);
const FLOAT_TOLERANCE: f64 = 5e-5;

fn white_against_black(geometry: Geometry) -> Clip {
    content::flat_pairs(geometry, [[[geometry.peak(); 3], [0; 3]]])
}

/// The largest errors, and then the largest variances.
fn worst_case(geometry: Geometry) -> Clip {
    let mut clip = white_against_black(geometry);
    let mut rng = Rng::with_seed(9);
    let extremes = content::draw(geometry, Pattern::Extremes, 0, &mut rng);
    clip.distorted
        .push(content::damage(&extremes, Damage::Quantise, &mut rng));
    clip.reference.push(extremes);
    clip
}

#[needs("full-size")]
#[test]
fn no_sum_of_a_pair_overflows() {
    let clip = &worst_case(LARGEST);
    std::thread::scope(|scope| {
        let models = [DEFAULT_MODEL, "version=vmaf_v1.0.16_3d0h_2160:name=vmaf_v1"];
        models
            .into_iter()
            .for_each(|model| _ = scope.spawn(move || check(clip, model, "")));
        let extractors = [
            crate::ALL_FEATURES,
            "float_psnr|float_moment|float_ansnr",
            "float_motion",
            "float_vif",
            "float_adm",
            "float_ssim",
            "float_ms_ssim",
            "cambi=cambi_high_res_speedup=2160",
            "speed_temporal",
        ];
        extractors
            .into_iter()
            .for_each(|features| _ = scope.spawn(move || check(clip, "none", features)));
    });
}

#[needs("full-size")]
#[test]
fn no_total_of_a_run_overflows() {
    /// The squared errors of 130 such pairs exceed 64 bits.
    const PAIRS: usize = 200;
    let repeated = |feed: Feed| Feed::new(feed.caps, vec![feed.buffers[0].copy(); PAIRS]);
    let feeds = white_against_black(LARGEST)
        .sides()
        .map(Feed::plain)
        .map(repeated);
    let outcome = compare(
        feeds.each_ref(),
        "model=none features=psnr=enable_apsnr=true",
    )
    .ok();
    assert_eq!(outcome.count("frames"), PAIRS as u64);
    for key in ["apsnr_y", "apsnr_cb", "apsnr_cr", "psnr_y-max"] {
        let decibels: f64 = outcome.summary().get(key).unwrap();
        assert!(
            decibels.abs() < 1e-9,
            "{key} is {decibels}, though every sample is wrong by the whole range"
        );
    }
}

/// For the metrics whose oracles drift or take minutes at this size. `psnr_hvs` and `ssim` take at most 12 bits.
#[needs("full-size")]
#[test]
fn flat_pictures_score_as_small_ones_do() {
    for (features, format) in [("ciede", Y44416le), ("psnr_hvs|ssim", Y44412le)] {
        let [large, small] = [
            Geometry { format, ..LARGEST },
            Geometry::new(64, 64, format),
        ]
        .map(|geometry| {
            let white = [geometry.peak(); 3];
            let black = [0; 3];
            run(
                &content::flat_pairs(geometry, [[white, black], [white, white]]),
                features,
            )
            .ok()
            .scores()
        });
        assert_eq!((large.len(), small.len()), (2, 2));
        for ((key, large), small) in large
            .iter()
            .flatten()
            .zip(small.iter().flat_map(|frame| frame.values()))
        {
            let is_alike = large == small || (large - small).abs() <= FLOAT_TOLERANCE;
            assert!(is_alike, "{key} is {large} at 4320p, and {small} at 64x64");
        }
    }
}

/// Its blurs feel the picture's edges, so each tile has a margin that is right at all six scales.
#[needs("full-size")]
#[test]
fn ssimulacra2_scores_twelve_tiles_as_one() {
    const TILE: Geometry = Geometry {
        width: 1920,
        height: 1440,
        ..LARGEST
    };
    const MARGIN: usize = 192;
    let is_inside =
        |position: usize, side: usize| (MARGIN..side - MARGIN).contains(&(position % side));
    let [large, small] = [LARGEST, TILE].map(|geometry| {
        let tiles = |inside: u16| {
            Picture::from_fn(geometry, |_, x, y| {
                if is_inside(x, TILE.width) && is_inside(y, TILE.height) {
                    inside
                } else {
                    0
                }
            })
        };
        run(
            &Clip::from_iter([(tiles(u16::MAX), tiles(0))]),
            "ssimulacra2",
        )
        .ok()
        .scores()[0]["ssimulacra2"]
    });
    assert!(
        small < 0.0 && (large - small).abs() <= 5e-3,
        "{large} at 4320p, and {small} for one tile"
    );
}

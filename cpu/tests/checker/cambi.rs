//! CAMBI. Most of the shared pictures have no bands, so it has its own as well.

use fastrand::Rng;
use vmafcompare_core::PerSide;
use vmafcompare_core::backend::Profile;
use vmafcompare_core::format::{Chroma, FrameFormat};
use vmafcompare_core::metrics::Plan;
use vmafcompare_cpu::InstructionSet;

use crate::check::{check, check_clip, generator};
use crate::scoring::{Run, Samples, features};

/// A curved slope in steps of a few levels, with specks of nearby levels.
fn bands(format: FrameFormat, random: &mut Rng) -> Samples {
    let darkest = f64::from(random.u32(60..120));
    let step = f64::from(random.u32(1..=4));
    let band_width = f64::from(random.u32(5..40));
    let speck_rarity = random.u32(12..60);
    Samples::from_fn(format, |_, x, y| {
        let distance = (x as f64 - 50.0).hypot(y as f64 - 20.0);
        let speck = if random.u32(..speck_rarity) == 0 {
            random.u32(..6)
        } else {
            0
        };
        (darkest + (distance / band_width).floor() * step + f64::from(speck)) % 1024.0 / 1023.0
    })
}

#[track_caller]
fn check_bands(options: &str, [width, height]: [u32; 2], depth: u32) {
    let request = format!("cambi={options}");
    let mut random = generator(&format!("{request} {width} {depth}"));
    let format = FrameFormat {
        width,
        height,
        depth,
        chroma: Chroma::None,
    };
    let plan = Plan::new(format, &features(&request)).unwrap();
    let clip = [PerSide::from_fn(|_| bands(format, &mut random))];
    let plain = Run::on(InstructionSet::PLAIN);
    let sums = plain
        .score(&plan, &clip, &mut Profile::default())
        .sums
        .unwrap();
    assert!(
        sums.raw().iter().any(|&sum| sum != 0),
        "{request} found no bands at {format}"
    );
    check_clip(&plan, &clip, plain, &request);
}

#[test]
fn cambi_of_every_content() {
    check("cambi=window_size=127", &[8, 16], 216);
}

#[test]
fn cambi_at_every_depth() {
    let mut random = generator("cambi");
    for depth in 8..=16 {
        let size = [random.u32(216..400), random.u32(50..120)];
        check_bands("window_size=127", size, depth);
    }
}

#[test]
fn cambi_with_options() {
    let mut random = generator("cambi's options");
    for options in [
        "topk=0.0001",
        "topk=0.1",
        "topk=1",
        "max_log_contrast=0:enc_bitdepth=8",
        "max_log_contrast=3",
        "max_log_contrast=5:window_size=127",
        "cambi_vis_lum_threshold=0.06",
        "eotf=pq:tvi_threshold=0.0001",
        "enc_width=217:enc_height=150",
        "full_ref=true:src_width=500:src_height=200:enc_width=300:enc_height=150",
    ] {
        check_bands(options, [random.u32(301..400), random.u32(150..180)], 10);
    }
}

#[cfg_attr(target_arch = "aarch64", needs::needs("slow"))]
#[test]
fn cambi_with_every_reach_of_the_window() {
    for window_size in [40, 70, 90, 118] {
        check_bands(
            &format!("window_size={window_size}:topk=0.3"),
            [2801, 513],
            10,
        );
    }
}

#[test]
fn cambi_at_half_size() {
    check_bands("cambi_high_res_speedup=1080", [1921, 1081], 8);
}

#[cfg_attr(target_arch = "aarch64", needs::needs("slow"))]
#[test]
fn cambi_of_the_longest_sides() {
    check_bands("window_size=15", [FrameFormat::MAX_SIDE, 320], 8);
    check_bands("", [216, 2], 10);
    check_bands("", [2, 216], 10);
}

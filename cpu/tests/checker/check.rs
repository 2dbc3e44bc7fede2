//! Holds the vector kernels to the plain ones.

use std::sync::Arc;

use fastrand::Rng;
use vmafcompare_core::PerSide;
use vmafcompare_core::backend::Profile;
use vmafcompare_core::format::{Chroma, FrameFormat};
use vmafcompare_core::metrics::Plan;
use vmafcompare_cpu::InstructionSet;

use crate::pictures::Content;
use crate::scoring::{Run, Samples, features};

/// Sides vary by more than the widest vector has bytes, so that rows end anywhere in one.
const SIDE_RANGE: u32 = 100;

/// The generator of a test's cases. `VMAFCOMPARE_SEED` gives other ones.
pub fn generator(name: &str) -> Rng {
    let seed = std::env::var("VMAFCOMPARE_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mix = |seed: u64, byte: u8| seed.wrapping_mul(31).wrapping_add(byte.into());
    Rng::with_seed(name.bytes().fold(seed, mix))
}

/// Every instruction set must give the plain kernels' bits, whatever the padding and the threads.
#[track_caller]
pub fn check_clip(plan: &Arc<Plan>, clip: &[PerSide<Samples>], plain: Run, what: &str) {
    let expected = plain.score(plan, clip, &mut Profile::default());
    let sets = InstructionSet::available();
    assert!(!sets.is_empty(), "this CPU has no vector kernels to check");
    for set in sets {
        for (padding, threads) in [(0, 1), (1 + plan.format.width as usize % 37, 3)] {
            let run = Run {
                set,
                threads,
                padding,
                ..plain
            };
            let found = run.score(plan, clip, &mut Profile::default());
            let what = format!("{what} at {} on {set}, padded by {padding}", plan.format);
            assert!(
                found.fingerprints == expected.fingerprints,
                "the fingerprints of {what}"
            );
            let found = found.sums.as_ref().unwrap().raw();
            let expected = expected.sums.as_ref().unwrap().raw();
            let wrong: Vec<_> = (0..found.len())
                .filter(|&at| found[at] != expected[at])
                .map(|at| {
                    format!(
                        "sum {} is {:#x} for {:#x}",
                        at % plan.sums_per_job,
                        found[at],
                        expected[at]
                    )
                })
                .take(8)
                .collect();
            assert!(wrong.is_empty(), "{what}: {}", wrong.join(", "));
        }
    }
}

/// Checks `request` on one clip, at a format that it takes.
#[track_caller]
pub fn check_format(request: &str, format: FrameFormat, content: Content, seed: u64) {
    let plan = Plan::new(format, &features(request)).unwrap();
    let frames = 1 + plan.window.frames_back() as usize + plan.window.earlier_pairs().min(2);
    let clip: Vec<_> = (0..frames)
        .map(|frame| content.pair(PerSide::from_fn(|_| format), frame, seed))
        .collect();
    let plain = Run::on(InstructionSet::PLAIN);
    check_clip(&plan, &clip, plain, &format!("{request} of {content:?}"));
}

/// Checks `request` on every kind of content at each of `depths`, with random sides from `min_side` up.
#[track_caller]
pub fn check(request: &str, depths: &[u32], min_side: u32) {
    let mut random = generator(request);
    let needs_chroma = features(request)
        .iter()
        .any(|feature| feature.needs().chroma);
    for &depth in depths {
        for content in Content::ALL {
            let mut side = || match random.u32(..6) {
                0 => min_side,
                _ => min_side + random.u32(..SIDE_RANGE),
            };
            let width = side();
            let height = side();
            let chroma = if needs_chroma {
                [Chroma::Yuv420, Chroma::Yuv422, Chroma::Yuv444][random.usize(..3)]
            } else {
                Chroma::None
            };
            let format = FrameFormat {
                width,
                height,
                depth,
                chroma,
            };
            check_format(request, format, content, random.u64(..));
        }
    }
}

/// Checks the widest rows, where a lane's running sum is most likely to overflow.
#[track_caller]
pub fn check_widest(request: &str, depths: &[u32], height: u32) {
    let mut random = generator(request);
    for &depth in depths {
        let format = FrameFormat {
            width: FrameFormat::MAX_SIDE,
            height,
            depth,
            chroma: Chroma::Yuv420,
        };
        for content in [Content::Squares, Content::Flat] {
            check_format(request, format, content, random.u64(..));
        }
    }
}

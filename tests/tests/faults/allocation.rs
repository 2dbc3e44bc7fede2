//! Each call that makes something fails in turn.

use ash::vk;
use gst::prelude::*;
use gst_video::VideoFormat;
use needs::needs;
use vmafcompare_tests::environment;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline};

use crate::driver::{Driver, MAKERS};
use crate::{CHEAP, SIDES, SMALL, WITH_MOTION, feeds, keeper, of_files};

/// Those that a device makes once, and keeps.
const PER_DEVICE: usize = 7;
const OTHERS: [&str; 6] = [
    "vkMapMemory",
    "vkBindBufferMemory",
    "vkAllocateCommandBuffers",
    "vkBeginCommandBuffer",
    "vkEndCommandBuffer",
    "vkQueueSubmit",
];

/// A pair, and then one of another size. The distorted picture is scaled in the second.
fn changing_size() -> [[Feed; 2]; 2] {
    let larger = feeds(Geometry::new(96, 72, VideoFormat::I420), 1);
    let [reference, distorted] = feeds(SMALL, 1);
    [
        [reference, distorted.clone()],
        [larger[0].clone(), distorted].map(|feed| feed.delayed(FRAME)),
    ]
}

/// Plays to the end or to an error, and goes back to NULL.
fn play(pipeline: &mut Pipeline, parts: &[[Feed; 2]]) -> Outcome {
    pipeline.play();
    for (side, name) in SIDES.into_iter().enumerate() {
        parts
            .iter()
            .for_each(|part| pipeline.send(name, &part[side]));
        pipeline.end(name);
    }
    pipeline.wait_until(|_| false);
    pipeline.inner.set_state(gst::State::Null).unwrap();
    std::mem::take(&mut pipeline.outcome)
}

#[derive(PartialEq)]
enum Start {
    /// Each run opens the device, compiles its kernels and checks the known answers.
    Cold,
    /// Another element keeps the device open.
    Warm,
}

/// Fails the first call of each function, then the second, and so on. It is one element throughout, so each run is
/// the next start after a failure.
fn sweep(start: Start, functions: &[&str], settings: &str, parts: &[[Feed; 2]]) {
    let driver = Driver::take();
    let _keeper = (start == Start::Warm).then(|| keeper(CHEAP));
    let mut pipeline = of_files(settings);
    let sound = play(&mut pipeline, parts).ok().scores();
    // A run that is cut short scores its last pair as a stream's last, with no look-ahead for motion.
    let cut_short = play(&mut pipeline, &parts[..1]).ok().scores();
    let census = || {
        if start == Start::Cold {
            driver.census()
        } else {
            driver.census_on_open_device()
        }
    };
    let before = census();
    let mut total = 0;
    for &function in functions {
        let mut errors = 0;
        for spared in 0.. {
            if start == Start::Cold {
                driver.empty_cache();
            }
            let failures = match function {
                // A block of memory that is refused is asked for again, smaller.
                "vkAllocateMemory" => 2,
                // On a GPU the first to map is the pool that the element offers, and a run can do without that.
                "vkMapMemory" => u32::MAX,
                _ => 1,
            };
            driver.inject(
                function,
                spared,
                failures,
                vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            );
            let outcome = play(&mut pipeline, parts);
            let has_failed = driver.heal();
            assert_eq!(census(), before, "call {spared} of {function}");
            let scores = outcome.scores();
            assert!(
                sound.starts_with(&scores) || scores == cut_short,
                "call {spared} of {function}: {scores:?}"
            );
            if outcome.error.is_some() {
                assert!(has_failed, "{outcome:?}");
                outcome.failed(&[function, "memory allocation has failed"]);
                errors += 1;
            } else {
                // What only makes scoring faster may fail without an error.
                assert_eq!(outcome.ok().scores(), sound);
            }
            if !has_failed {
                break;
            }
        }
        // On an open device, a run's buffers may all fit a block that is mapped already.
        let may_go_uncalled = start == Start::Warm && function == "vkMapMemory";
        assert!(errors > 0 || may_go_uncalled, "{function} never failed");
        total += errors;
    }
    environment::note(&format!("{total} failed calls were each reported"));
}

fn sweep_runs(settings: &str) {
    sweep(
        Start::Warm,
        &[&MAKERS[PER_DEVICE..], &OTHERS].concat(),
        settings,
        &changing_size(),
    );
}

#[test]
fn what_a_first_start_makes_may_fail() {
    sweep(
        Start::Cold,
        &[&MAKERS[..PER_DEVICE], &["vkCreateBuffer", "vkMapMemory"]].concat(),
        CHEAP,
        &changing_size()[..1],
    );
}

#[test]
fn what_a_run_makes_may_fail_at_the_start_and_at_a_change_of_size() {
    sweep_runs(&format!("{WITH_MOTION} profile=true"));
}

#[needs("full-size")]
#[test]
fn what_vmaf_makes_may_fail() {
    sweep_runs("profile=true");
}

//! Each call of an import fails in turn.

use ash::vk;
use gst::prelude::*;
use vmafcompare_tests::parity::assert_matches;
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline};
use vmafcompare_tests::{content, environment};

use super::super::driver::Driver;
use super::super::rig::{SIDES, keeper, of_files};
use super::{GEOMETRY, Kind, are_back, sound_scores, wait_for};

/// Plays one side after the other, so that the calls keep their order, and goes back to NULL.
fn play(pipeline: &mut Pipeline, feeds: &[Feed; 2]) -> Outcome {
    for (side, feed) in SIDES.into_iter().zip(feeds) {
        pipeline.send_all(side, feed);
        wait_for(pipeline, "the buffers to be read", |_| {
            are_back(&feed.buffers)
        });
    }
    wait_for(pipeline, "the end", |_| false);
    pipeline.inner.set_state(gst::State::Null).unwrap();
    std::mem::take(&mut pipeline.outcome)
}

fn names_the_failure(text: &str, function: &str) -> bool {
    let names_the_call =
        text.contains(function) || function.starts_with("vkBind") && text.contains("binding");
    let causes = ["memory allocation has failed", "CUDA_ERROR_OUT_OF_MEMORY"];
    names_the_call && causes.iter().any(|cause| text.contains(cause))
}

impl Kind {
    /// Fails the first call of each function, then the second, and so on, each time for memory that is new. Then the
    /// same element has to import the same memory.
    pub fn outlasts_failures_of(&self, functions: &[&str]) {
        let driver = Driver::take();
        let _keeper = keeper(&self.settings_with(""));
        let clip = content::moving(GEOMETRY, 1, 31);
        let sound = sound_scores(&clip);
        let new_memory = || clip.sides().map(self.make);
        let mut leaks = Vec::new();
        for policy in ["auto", "zero-copy"] {
            let mut pipeline = of_files(&self.settings_with(&format!("import={policy}")));
            self.assert_in_place(&play(&mut pipeline, &new_memory()).ok(), self.name);
            let mut before = driver.census_on_open_device();
            let mut refusals = 0;
            let mut failed = 0;
            for &function in functions {
                for spared in 0.. {
                    let what = format!(
                        "{}, import={policy}, call {spared} of {function}",
                        self.name
                    );
                    // A block of memory is asked for again, and linear memory has a second way in.
                    let failures = 1 + u32::from(matches!(
                        function,
                        "vkAllocateMemory" | "vkGetMemoryFdPropertiesKHR"
                    ));
                    let feeds = new_memory();
                    driver.inject(
                        function,
                        spared,
                        failures,
                        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                    );
                    let outcome = play(&mut pipeline, &feeds);
                    if !driver.heal() {
                        assert!(spared > 0, "{what} was never made");
                        break;
                    }
                    failed += 1;
                    let reason = outcome
                        .setups
                        .first()
                        .and_then(|setup| setup.get::<String>("reason").ok());
                    let complaint = outcome.error.clone().or(reason);
                    println!("{what}: {complaint:?}");
                    if let Some(text) = &complaint {
                        assert!(names_the_failure(text, function), "{what}: {text}");
                        // Only `zero-copy` may end a run for a refusal that leaves another way.
                        let is_refusal =
                            text.contains("was not imported") && !text.contains("failed too");
                        assert!(
                            !is_refusal || outcome.error.is_some() == (policy == "zero-copy"),
                            "{what}: {text}"
                        );
                        refusals += u32::from(is_refusal);
                    }
                    if outcome.error.is_none() {
                        assert_eq!(
                            outcome.count("host-copies") > 0,
                            complaint.is_some(),
                            "{what}"
                        );
                        assert_matches(&outcome.ok().scores(), &sound, &what);
                    }
                    let next = play(&mut pipeline, &feeds).ok();
                    self.assert_in_place(&next, &format!("the start after {what}"));
                    assert_matches(&next.scores(), &sound, &what);
                    drop(feeds);
                    let after = driver.census_on_open_device();
                    if after != before {
                        leaks.push(format!("{what}: {after:?} were {before:?}"));
                        before = after;
                    }
                }
            }
            environment::note(&format!(
                "{}, import={policy}: {refusals} of {failed} failures refused an import",
                self.name
            ));
            assert!(refusals > 0);
        }
        assert!(leaks.is_empty(), "{}", leaks.join("\n"));
    }
}

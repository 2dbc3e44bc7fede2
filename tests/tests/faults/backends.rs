//! When `backend=auto` takes the CPU in place of a GPU.

use ash::vk;
use vmafcompare_tests::pipeline::Outcome;

use crate::driver::{Driver, IN_A_WAIT};
use crate::loss::assert_unharmed;
use crate::{Broadcast, CHEAP, SMALL, WITH_MOTION, feeds, of_files, read_log};

fn always(driver: &Driver, function: &str) {
    driver.inject(
        function,
        0,
        u32::MAX,
        vk::Result::ERROR_INITIALIZATION_FAILED,
    );
}

fn pose_as_a_gpu(driver: &Driver) {
    always(driver, "vkGetPhysicalDeviceProperties");
}

fn backends(outcome: &Outcome) -> Vec<String> {
    let setups = outcome.setups.iter();
    setups.map(|setup| setup.get("backend").unwrap()).collect()
}

#[test]
fn a_gpu_that_cannot_score_is_named_with_what_it_lacks() {
    let driver = Driver::take();
    let feeds = feeds(SMALL, 2);
    let run = |backend: &str| of_files(&format!("{CHEAP} backend={backend}")).run(feeds.each_ref());
    pose_as_a_gpu(&driver);
    let sound = run("auto").ok();
    assert_eq!(backends(&sound), ["vulkan"]);
    assert!(sound.warnings.is_empty(), "{:?}", sound.warnings);
    let gpu: String = sound.setups[0].get("device").unwrap();

    for (function, cause) in [
        ("vkCreateDevice", "vkCreateDevice"),
        ("vkGetPhysicalDeviceFeatures2", "lacks shaderInt64"),
    ] {
        always(&driver, function);
        let outcome = run("auto").ok();
        assert_eq!(backends(&outcome), ["cpu"]);
        assert_eq!(outcome.scores(), sound.scores());
        let names_both = |text: &String| text.contains(&gpu) && text.contains(cause);
        assert!(
            outcome.warnings.iter().any(names_both),
            "{:?}",
            outcome.warnings
        );
        // Whoever asks for Vulkan gets no stand-in, and whoever asks for the CPU no warning.
        run("vulkan").failed(&[cause]);
        assert!(run("cpu").ok().warnings.is_empty());
    }
}

#[test]
fn a_live_run_whose_gpu_stays_away_carries_on_with_the_cpu() {
    let driver = Driver::take();
    pose_as_a_gpu(&driver);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.json");
    let mut free = Broadcast::new(&format!("{WITH_MOTION} backend=auto log-location={path:?}"));
    let mut bound = Broadcast::new(WITH_MOTION);
    free.score_some();
    bound.score_some();

    always(&driver, "vkCreateDevice");
    let (function, result, message) = IN_A_WAIT;
    driver.inject(function, 0, 1, result);
    bound.run_until(|outcome| outcome.warned(message));
    free.run_until(|outcome| outcome.warned("the GPU has not come back, so CPU ("));
    free.score_some();
    let free = free.finish();
    assert_eq!(backends(&free), ["vulkan", "cpu"]);
    assert_eq!(read_log(&path)["vmafcompare"]["backend"], "cpu");

    // The run that asked for Vulkan has waited for it.
    driver.heal();
    bound.score_some();
    let bound = bound.finish();
    assert_eq!(backends(&bound), ["vulkan"]);
    assert_unharmed(&free);
    assert_unharmed(&bound);
}

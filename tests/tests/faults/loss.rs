//! A device that is lost, or that never finishes.

use ash::vk;
use gst::prelude::*;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::oracle::{self, Scores};
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome};

use crate::driver::{Driver, HANG, IN_A_SUBMISSION, IN_A_WAIT};
use crate::{
    Broadcast, CHEAP, SMALL, WITH_MOTION, assert_right, feeds, keeper, of_files, pipeline, read_log,
};

/// What a sound device gives for this many frames of a [`Broadcast`].
fn sound_scores(frames: u64) -> Vec<Scores> {
    let looped = feeds(SMALL, Broadcast::LOOP).map(|feed| {
        feed.only((0..frames as usize).map(|index| index % Broadcast::LOOP))
            .timed(|index| (Some(FRAME * index), Some(FRAME)))
    });
    of_files(WITH_MOTION).run(looped.each_ref()).ok().scores()
}

#[track_caller]
pub fn assert_unharmed(outcome: &Outcome) {
    assert_right(
        outcome,
        &sound_scores(outcome.count("frames") + outcome.count("skipped")),
    );
    let psnr = outcome
        .scores()
        .iter()
        .map(|scores| scores["psnr_y"])
        .sum::<f64>()
        / outcome.frames.len() as f64;
    assert!(
        (outcome.summary().get::<f64>("psnr_y").unwrap() - psnr).abs() < 1e-9,
        "the mean is of the whole run"
    );
}

#[test]
fn a_run_of_files_ends_with_an_error_and_a_valid_log() {
    let driver = Driver::take();
    let folder = tempfile::tempdir().unwrap();
    let feeds = feeds(SMALL, 12);
    let path = folder.path().join("log.json");
    let sound = of_files(CHEAP).run(feeds.each_ref()).ok().scores();
    for death @ (function, result, message) in [IN_A_SUBMISSION, IN_A_WAIT, HANG] {
        let before = driver.census();
        let mut pipeline = of_files(&format!("{CHEAP} log-location={path:?}"));
        pipeline.play();
        pipeline.send("ref", &feeds[0].clone().only(0..4));
        pipeline.send("dist", &feeds[1].clone().only(0..4));
        pipeline.wait_until(|outcome| outcome.frames.len() >= 2);
        driver.inject(function, 0, 1, result);
        let outcome = pipeline
            .run(feeds.clone().map(|feed| feed.only(4..12)).each_ref())
            .failed(&[message]);
        assert_right(&outcome, &sound);
        let log = read_log(&path);
        assert_eq!(oracle::logged_scores(&log).len(), outcome.frames.len());
        assert_eq!(
            (
                &log["vmafcompare"]["reason"],
                &log["vmafcompare"]["complete"]
            ),
            (&"error".into(), &false.into())
        );
        // What a device that has hung may still use is never freed.
        assert_eq!(
            driver.census() == before,
            death != HANG,
            "{:?} were {before:?}",
            driver.census()
        );
    }
}

#[test]
fn a_live_run_warns_and_resumes() {
    let driver = Driver::take();
    for deaths in [&[IN_A_SUBMISSION, IN_A_WAIT][..], &[HANG]] {
        let before = driver.census();
        let mut show = Broadcast::new(WITH_MOTION);
        show.score_some();
        for (earlier, &(function, result, message)) in deaths.iter().enumerate() {
            driver.inject(function, 0, 1, result);
            show.run_until(|outcome| {
                outcome
                    .warnings
                    .iter()
                    .filter(|text| text.contains(message))
                    .count()
                    > earlier
            });
            show.score_some();
        }
        let outcome = show.finish();
        assert!(outcome.count("skipped") > 0 && outcome.setups.len() == 1);
        assert_eq!(
            driver.census() == before,
            deaths != [HANG],
            "{:?} were {before:?}",
            driver.census()
        );
        assert_unharmed(&outcome);
    }
}

#[test]
fn a_live_run_outlasts_memory_that_runs_out_at_the_start_or_later() {
    let driver = Driver::take();
    let _keeper = keeper(WITH_MOTION);
    for (function, has_started) in [
        ("vkCreateBuffer", false),
        ("vkQueueSubmit", true),
        ("vkBeginCommandBuffer", true),
    ] {
        let mut show = Broadcast::new(WITH_MOTION);
        if has_started {
            show.score_some();
        }
        driver.inject(
            function,
            0,
            u32::MAX,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        );
        show.run_until(|outcome| outcome.warned(function));
        show.run_for(5);
        driver.heal();
        show.score_some();
        let outcome = show.finish();
        assert!(outcome.count("skipped") > 0);
        assert_unharmed(&outcome);
    }
}

#[test]
fn a_live_run_outlasts_a_loss_at_any_of_its_first_calls() {
    let driver = Driver::take();
    let sound = sound_scores(2 * Broadcast::LOOP as u64);
    for (function, result, message) in [IN_A_SUBMISSION, IN_A_WAIT] {
        for spared in 0..4 {
            driver.inject(function, spared, 1, result);
            let mut show = Broadcast::new(CHEAP);
            show.run_until(|outcome| outcome.warned(message));
            show.score_some();
            let outcome = show.finish();
            for (index, scores) in outcome.each("index").into_iter().zip(outcome.scores()) {
                assert_eq!(
                    scores["psnr_y"],
                    sound[index as usize % Broadcast::LOOP]["psnr_y"]
                );
            }
        }
    }
}

#[test]
fn video_flows_while_the_device_stays_away_and_every_element_comes_back() {
    let driver = Driver::take();
    let idle = keeper(CHEAP);
    let mut shows = ["", "attach-meta=true"]
        .map(|settings| Broadcast::new(&format!("{WITH_MOTION} {settings}")));
    shows[0].score_some();
    (0..3).for_each(|_| shows[1].send());
    shows[1]
        .pipeline
        .wait_until(|outcome| !outcome.frames.is_empty() || outcome.warned("skipped"));
    driver.inject(
        "vkCreateDevice",
        0,
        u32::MAX,
        vk::Result::ERROR_INITIALIZATION_FAILED,
    );
    driver.inject(IN_A_WAIT.0, 0, 1, IN_A_WAIT.1);
    shows[0].run_until(|outcome| outcome.warned("vkCreateDevice"));
    shows[1]
        .pipeline
        .wait_until(|outcome| outcome.warned("vkCreateDevice"));
    let stats = |show: &Broadcast| {
        show.pipeline
            .element("c")
            .property::<gst::Structure>("stats")
    };
    let skipped = stats(&shows[0]).get::<u64>("skipped").unwrap();
    while stats(&shows[0]).get::<u64>("skipped").unwrap() < skipped + 5 {
        shows[0].run_for(1);
    }
    driver.heal();

    // One that starts now gets a new device, although others still hold the old one.
    let files = feeds(SMALL, 3);
    let sound = of_files(CHEAP).run(files.each_ref()).ok().scores();
    assert_eq!(idle.run(files.each_ref()).ok().scores(), sound);
    shows[0].score_some();
    let scored = shows[1].pipeline.outcome.frames.len();
    while shows[1].pipeline.outcome.frames.len() < scored + 3 {
        shows[1].send();
        std::thread::sleep(FRAME.into());
        shows[1].pipeline.read_bus();
        assert!(shows[1].sent < 1500, "{:?}", shows[1].pipeline.outcome);
    }
    shows
        .into_iter()
        .for_each(|show| assert_unharmed(&show.finish()));
}

#[test]
fn a_file_as_the_reference_waits_for_the_new_device() {
    const FRAMES: usize = 1000;
    let driver = Driver::take();
    let mut show = pipeline(
        [false, true],
        &format!("{CHEAP} pairing=index max-delay=60000000000"),
    );
    let [reference, distorted] = feeds(SMALL, 1).map(|feed| feed.only([0; FRAMES]));
    show.send_all("ref", &reference);
    let mut sent = 0;
    let mut run_until = |done: &dyn Fn(&Outcome) -> bool| {
        while !done(&show.outcome) {
            assert!(
                sent < FRAMES && show.outcome.error.is_none(),
                "{:?}",
                show.outcome
            );
            show.send("dist", &distorted.clone().only([sent]));
            sent += 1;
            std::thread::sleep(FRAME.into());
            show.read_bus();
        }
        sent as u64
    };
    run_until(&|outcome| !outcome.frames.is_empty());
    driver.inject(IN_A_WAIT.0, 0, 1, IN_A_WAIT.1);
    let lost_by = run_until(&|outcome| outcome.warned(IN_A_WAIT.2));
    run_until(&|outcome| outcome.each("index").last() > Some(&lost_by));
}

#[test]
fn video_flows_while_a_batch_does_not_end() {
    let driver = Driver::take();
    let mut show = Broadcast::new(WITH_MOTION);
    show.score_some();
    driver.inject("vkWaitSemaphores", 0, u32::MAX, vk::Result::NOT_READY);
    // More than the element reads ahead of the device.
    show.run_for(80);
    assert!(driver.heal());
    show.score_some();
    assert_unharmed(&show.finish());
}

#[test]
fn pairing_by_content_outlasts_a_loss() {
    let driver = Driver::take();
    let pipeline = pipeline(
        [true; 2],
        &format!("{CHEAP} pairing=content max-delay=1000000000"),
    );
    let feed = Feed::plain(&film(SMALL, &[(Shot::Moving(0.02), 600)], 1));
    let mut show = Broadcast {
        pipeline,
        feeds: [feed.clone(), feed],
        sent: 0,
    };
    show.pipeline.play();
    show.score_some();
    driver.inject(IN_A_WAIT.0, 0, 1, IN_A_WAIT.1);
    show.run_until(|outcome| outcome.warned(IN_A_WAIT.2));
    show.score_some();
    let outcome = show.pipeline.stop();
    assert!(
        outcome
            .scores()
            .iter()
            .all(|scores| scores["psnr_y"] == 60.0),
        "each pair is of two equal pictures"
    );
}

#[test]
fn on_request_a_failure_that_is_no_loss_ends_a_live_run() {
    let driver = Driver::take();
    let mut show = Broadcast::new(&format!("{CHEAP} on-error=fail"));
    show.score_some();
    driver.inject(
        "vkQueueSubmit",
        0,
        1,
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
    );
    show.send();
    show.pipeline.finish().failed(&["vkQueueSubmit"]);
}

//! Stopping, restarting, seeking and changing caps.

use gst::prelude::*;
use gst_video::VideoFormat;
use needs::needs;
use vmafcompare_tests::content;
use vmafcompare_tests::parity::assert_matches;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline};

use crate::{SMALL, clip, expected, feeds, read_log};

/// Seekable sources whose pictures depend on their time, and match only when the times do.
fn test_sources(frames: u64, properties: &str) -> Pipeline {
    let source = "videotestsrc pattern=ball animation-mode=running-time ! video/x-raw,format=I420,width=64,height=48,framerate=25/1 ! queue";
    let pipeline = Pipeline::new(&format!(
        "{source} ! c.ref_sink {source} ! c.dist_sink vmafcompare name=c model=none features=psnr|motion {properties} ! fakesink sync=false"
    ));
    pipeline.inner.set_state(gst::State::Paused).unwrap();
    pipeline.wait_for_preroll();
    seek(&pipeline, 0..frames);
    pipeline
}

fn seek(pipeline: &Pipeline, frames: std::ops::Range<u64>) {
    // The source also sends the frame that starts at the stop time.
    let set = gst::SeekType::Set;
    let stop = FRAME * frames.end - FRAME / 2;
    pipeline
        .inner
        .seek(
            1.0,
            gst::SeekFlags::FLUSH,
            set,
            FRAME * frames.start,
            set,
            stop,
        )
        .unwrap();
}

/// Plays to the end, and returns the messages of the last run.
fn last_run(pipeline: &mut Pipeline) -> Outcome {
    pipeline.play();
    pipeline.wait_until(|_| false);
    let mut outcome = std::mem::take(&mut pipeline.outcome);
    let summary = outcome.summaries.pop().unwrap();
    assert!(
        outcome
            .summaries
            .iter()
            .all(|earlier| earlier.get::<&str>("reason").unwrap() == "flush")
    );
    outcome
        .frames
        .drain(..outcome.frames.len() - summary.get::<u64>("frames").unwrap() as usize);
    Outcome {
        summaries: vec![summary],
        ..outcome
    }
    .ok()
}

#[test]
fn stopping_without_an_eos_keeps_everything() {
    let folder = tempfile::tempdir().unwrap();
    let clip = clip(4);
    let path = folder.path().join("log.json");
    let mut pipeline = Pipeline::comparing(&format!("log-location={path:?}"));
    let element = pipeline.element("c");
    pipeline.play();
    let [reference, distorted] = feeds(&clip);
    pipeline.send("ref", &reference);
    pipeline.send("dist", &distorted.only(0..3));
    pipeline.wait_until(|outcome| outcome.frames.len() == 3);
    let outcome = pipeline.stop();
    assert_eq!(outcome.summary().get::<&str>("reason").unwrap(), "stop");
    assert_eq!(element.current_state(), gst::State::Null);
    assert_eq!(
        &element.property::<gst::Structure>("stats"),
        outcome.summary()
    );
    assert_matches(
        &vmafcompare_tests::oracle::logged_scores(&read_log(&path)),
        &expected(&clip, 0..3),
        "after a stop",
    );
}

#[test]
fn stopping_wakes_a_side_that_is_blocked() {
    let mut pipeline = Pipeline::comparing("max-memory=40000");
    let [reference, distorted] = feeds(&clip(30));
    pipeline.play();
    pipeline.send("ref", &reference);
    pipeline.send("dist", &distorted.only([0]));
    pipeline.wait_until(|outcome| !outcome.frames.is_empty());
    let outcome = pipeline.stop();
    assert_eq!((outcome.count("frames"), outcome.error), (1, None));
}

#[test]
fn a_restart_scores_afresh_with_the_new_settings() {
    let clip = clip(3);
    let mut pipeline = Pipeline::comparing("model=none features=psnr");
    pipeline.feed(feeds(&clip).each_ref());
    pipeline.wait_until(|_| false);
    assert!(
        !std::mem::take(&mut pipeline.outcome)
            .ok()
            .summary()
            .has_field("vmaf")
    );
    pipeline.inner.set_state(gst::State::Null).unwrap();
    pipeline
        .element("c")
        .set_properties(&[("model", &None::<&str>), ("features", &"")]);
    assert_matches(
        &pipeline.run(feeds(&clip).each_ref()).ok().scores(),
        &expected(&clip, 0..3),
        "after a restart",
    );
}

#[test]
fn a_seek_moves_both_sides_and_starts_a_new_run_and_log() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.json");
    let mut pipeline = test_sources(10, &format!("pairing=index log-location={path:?}"));
    assert_eq!(last_run(&mut pipeline).count("frames"), 10);

    seek(&pipeline, 100..104);
    let outcome = last_run(&mut pipeline);
    let times: Vec<_> = (100..104).map(|index| (FRAME * index).nseconds()).collect();
    assert_eq!(
        [
            outcome.each("index"),
            outcome.each("pts"),
            outcome.each("ref-pts")
        ],
        [vec![0, 1, 2, 3], times.clone(), times]
    );
    assert_eq!(outcome.scores()[0]["integer_motion2"], 0.0);
    let logs = std::fs::read_dir(&folder).unwrap().map(|entry| {
        read_log(&entry.unwrap().path())["frames"]
            .as_array()
            .unwrap()
            .len()
    });
    assert!(
        logs.collect::<Vec<_>>().contains(&10),
        "the earlier run's log is kept"
    );
    assert_eq!(read_log(&path)["frames"].as_array().unwrap().len(), 4);
}

#[test]
fn alarms_that_were_refused_do_not_fail_the_run_after_a_seek() {
    let mut pipeline = test_sources(100_000, "pairing=index");
    pipeline.play();
    // The first may be the preroll's, from the run before this one.
    pipeline.wait_until(|outcome| outcome.frames.len() >= 2);
    pipeline.element("c").set_property("alarms", "nothing<1");
    pipeline.wait_until(|_| false);
    assert!(pipeline.outcome.error.take().unwrap().contains("nothing"));
    seek(&pipeline, 100..104);
    assert_eq!(last_run(&mut pipeline).count("frames"), 4);
}

#[test]
fn seeks_in_mid_flow_never_mix_old_frames_with_new() {
    let mut pipeline = test_sources(100_000, "pairing=index");
    pipeline.play();
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..25 {
        let seen = pipeline.outcome.frames.len() + rng.usize(0..4);
        pipeline.wait_until(|outcome| outcome.frames.len() >= seen);
        seek(&pipeline, rng.u64(0..1000)..100_000);
    }
    seek(&pipeline, 5..25);
    pipeline.wait_until(|_| false);
    assert_eq!(
        pipeline.outcome.each("pts"),
        pipeline.outcome.each("ref-pts")
    );
    assert_eq!(last_run(&mut pipeline).count("frames"), 20);
}

#[test]
fn a_refused_seek_loses_no_frame() {
    let clip = clip(60);
    let pipeline = Pipeline::comparing("pairing=index");
    pipeline.feed(feeds(&clip).each_ref());
    let element = pipeline.element("c");
    for source in ["ref", "dist"] {
        pipeline
            .element(source)
            .static_pad("src")
            .unwrap()
            .add_probe(gst::PadProbeType::EVENT_UPSTREAM, |_, _| {
                // Slow to refuse, so that frames arrive meanwhile.
                std::thread::sleep(std::time::Duration::from_millis(2));
                gst::PadProbeReturn::Ok
            });
    }
    for _ in 0..100 {
        assert!(element.seek_simple(gst::SeekFlags::FLUSH, FRAME).is_err());
    }
    assert_matches(
        &pipeline.finish().ok().scores(),
        &expected(&clip, 0..60),
        "refused seeks",
    );
}

/// Two lossless encodes of one clip, with key frames in different places. The distorted one also has sound.
fn demuxed_files(folder: &std::path::Path) -> Pipeline {
    let [reference, distorted] = ["ref.mov", "dis.mov"].map(|name| folder.join(name));
    let video = "videotestsrc pattern=ball num-buffers=100 ! video/x-raw,format=I420,width=64,height=48,framerate=25/1";
    let encode = |interval| {
        format!(
            "{video} ! x264enc pass=quant quantizer=0 key-int-max={interval} option-string=scenecut=0"
        )
    };
    let sound =
        "audiotestsrc num-buffers=180 ! audio/x-raw,format=S16LE ! queue max-size-time=0 ! mux.";
    let files = format!(
        "{} ! qtmux ! filesink location={reference:?} {} ! qtmux name=mux ! filesink location={distorted:?}",
        encode(25),
        encode(40)
    );
    assert_eq!(
        Pipeline::new(&format!("{files} {sound}")).finish().error,
        None
    );
    let decode = "queue ! avdec_h264 ! videoconvert ! video/x-raw,format=I420";
    Pipeline::new(&format!(
        "filesrc name=reference location={reference:?} ! qtdemux ! {decode} ! c.ref_sink \
         filesrc location={distorted:?} ! qtdemux name=d d.video_0 ! {decode} ! c.dist_sink \
         d.audio_0 ! queue max-size-time=0 ! fakesink name=sound sync=false \
         vmafcompare name=c model=none features=psnr pairing=index ! fakesink sync=false"
    ))
}

/// Makes the reference's demuxer slow to start.
fn delay_reference(pipeline: &Pipeline) {
    let first_read = gst::PadProbeType::PULL | gst::PadProbeType::BUFFER;
    let file = pipeline.element("reference").static_pad("src").unwrap();
    file.add_probe(first_read, |_, _| {
        std::thread::sleep(std::time::Duration::from_secs(1));
        gst::PadProbeReturn::Remove
    });
}

#[needs("libav")]
#[test]
fn a_key_frame_seek_lands_both_sides_on_one_picture_whichever_sink_sends_it_first() {
    let folder = tempfile::tempdir().unwrap();
    for (sound_first, is_slow) in [(false, false), (true, false), (true, true)] {
        let mut pipeline = demuxed_files(folder.path());
        if is_slow {
            delay_reference(&pipeline);
        }
        pipeline.inner.set_state(gst::State::Paused).unwrap();
        pipeline.wait_for_preroll();
        let flags = gst::SeekFlags::FLUSH | gst::SeekFlags::KEY_UNIT;
        let set = gst::SeekType::Set;
        let seek = gst::event::Seek::new(
            1.0,
            flags,
            set,
            FRAME * 60,
            gst::SeekType::None,
            gst::ClockTime::NONE,
        );
        let mut order = ["c", "sound"];
        order.rotate_left(sound_first.into());
        order
            .iter()
            .for_each(|name| assert!(pipeline.element(name).send_event(seek.clone())));
        pipeline.play();
        pipeline.wait_until(|_| false);
        assert!(
            pipeline
                .outcome
                .scores()
                .iter()
                .all(|frame| frame["psnr_y"] == 60.0),
            "only equal pictures are paired"
        );
        assert_eq!(last_run(&mut pipeline).count("frames"), 40);
    }
}

#[needs("libav")]
#[test]
fn a_seek_waits_for_a_reference_whose_demuxer_is_slow_to_start() {
    let folder = tempfile::tempdir().unwrap();
    let mut pipeline = demuxed_files(folder.path());
    delay_reference(&pipeline);
    pipeline.inner.set_state(gst::State::Paused).unwrap();
    pipeline.wait_for_preroll();
    pipeline
        .element("c")
        .seek_simple(gst::SeekFlags::FLUSH, FRAME * 60)
        .unwrap();
    assert_eq!(last_run(&mut pipeline).count("frames"), 40);
}

#[test]
fn the_format_may_change_in_mid_stream() {
    let clip = clip(6);
    let semi_planar = content::moving(
        Geometry {
            format: VideoFormat::Nv12,
            ..SMALL
        },
        6,
        1,
    );
    let [reference, distorted] = feeds(&clip);
    let mut pipeline = Pipeline::comparing("");
    pipeline.send_all("ref", &reference);
    pipeline.send("dist", &distorted.only(0..3));
    pipeline.wait_until(|outcome| outcome.frames.len() == 3);
    pipeline.send_all("dist", &Feed::plain(&semi_planar.distorted).only(3..6));
    assert_matches(
        &pipeline.finish().ok().scores(),
        &expected(&clip, 0..6),
        "a new format",
    );
}

#[test]
fn instances_that_share_a_device_give_the_same_bits() {
    let feeds = feeds(&clip(12));
    let pipelines = [(); 8].map(|_| Pipeline::comparing("features=psnr"));
    pipelines
        .iter()
        .for_each(|pipeline| pipeline.feed(feeds.each_ref()));
    let scores = pipelines.map(|pipeline| pipeline.finish().ok().scores());
    assert!(scores[0].len() == 12 && scores.iter().all(|other| *other == scores[0]));
}

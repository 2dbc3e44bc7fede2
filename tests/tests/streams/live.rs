//! Live sources: nothing waits for them, and they wait for nothing.

use std::time::Duration;

use gst::ClockTime;
use gst::prelude::*;
use vmafcompare_tests::content;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline, SIDES, compare, source};

use crate::meta::scores_of;
use crate::{BRISK, CEILING, CHEAP, SMALL, programme};

/// A live pipeline that is fed a frame at a time, at 25 a second or slower.
struct Broadcast {
    pipeline: Pipeline,
    feed: Feed,
    /// What the distorted side shows in place of the programme.
    substitute: Option<Feed>,
    /// Frames that have been due.
    due: u64,
    /// Distorted frames that have been sent.
    sent: usize,
}

fn live_pipeline(settings: &str) -> Pipeline {
    let [reference, distorted] = SIDES.map(|side| {
        format!(
            "{} is-live=true min-latency=0 ! c.{side}_sink",
            source(side)
        )
    });
    let pipeline = Pipeline::new(&format!(
        "{reference} {distorted} vmafcompare name=c {settings} ! appsink name=out sync=false async=false wait-on-eos=false"
    ));
    pipeline.play();
    pipeline
}

impl Broadcast {
    fn new(settings: &str) -> Self {
        // Filming takes a while, which a pipeline that plays would take for an outage.
        let feed = Feed::plain(&programme(400));
        Self {
            pipeline: live_pipeline(settings),
            feed,
            substitute: None,
            due: 0,
            sent: 0,
        }
    }

    /// Sends frames on `sides` until `done`.
    #[track_caller]
    fn run_until(&mut self, sides: &[&str], done: impl Fn(&Outcome) -> bool) {
        const MAX_FRAMES: u64 = 3000;
        let start = self.due;
        let pipeline = &mut self.pipeline;
        while !done(&pipeline.outcome) {
            assert!(
                self.due < start + MAX_FRAMES && pipeline.outcome.error.is_none(),
                "{:?}",
                pipeline.outcome
            );
            for &side in sides {
                let substitute = self.substitute.as_ref().filter(|_| side == "dist");
                let frame = substitute
                    .unwrap_or(&self.feed)
                    .clone()
                    .only([self.due as usize % 400]);
                pipeline.send(
                    side,
                    &frame.timed(|_| (Some(FRAME * self.due), Some(FRAME))),
                );
            }
            self.sent += usize::from(sides.contains(&"dist"));
            self.due += 1;
            std::thread::sleep(FRAME.into());
            pipeline.read_bus();
        }
    }

    fn score_some(&mut self) {
        let first = (FRAME * self.due).nseconds();
        self.run_until(&SIDES, |outcome| {
            outcome
                .each("pts")
                .iter()
                .filter(|&&pts| pts >= first)
                .count()
                >= 3
        });
    }
}

fn is_raised(outcome: &Outcome) -> bool {
    outcome
        .alarm_changes()
        .last()
        .is_some_and(|&(_, raised)| raised)
}

#[test]
fn a_dead_input_stalls_nothing_and_scoring_resumes() {
    let outage = |(pairing, dead): (&str, usize)| {
        let mut show = Broadcast::new(&format!(
            "{CHEAP} pairing={pairing} max-delay=200000000 max-memory=150000 alarms=loss:hold=2s"
        ));
        show.score_some();
        show.run_until(&[SIDES[1 - dead]], is_raised);
        let stats = show
            .pipeline
            .element("c")
            .property::<gst::Structure>("stats");
        assert!(
            stats
                .get::<u64>(format!("{}-unmatched", SIDES[1 - dead]))
                .unwrap()
                > 0,
            "{stats}"
        );
        // Every distorted frame has left by now.
        (0..show.sent).for_each(|_| assert!(show.pipeline.pull("out").is_some()));
        show.score_some();
        show.run_until(&SIDES, |outcome| !is_raised(outcome));

        let outcome = show.pipeline.stop();
        assert_eq!(outcome.alarm_changes(), [("loss", true), ("loss", false)]);
        assert_eq!(
            outcome.alarms[0].get::<String>("cause").unwrap(),
            format!("{}_sink", SIDES[dead])
        );
        assert!(
            outcome.error.is_none()
                && outcome
                    .scores()
                    .iter()
                    .all(|scores| scores["psnr_y"] == CEILING)
        );
        assert!(
            outcome.count("frames") + outcome.count("skipped") + outcome.count("dist-unmatched")
                <= show.sent as u64
        );
    };
    let cases = [
        ("timestamp", 0),
        ("timestamp", 1),
        ("content", 0),
        ("content", 1),
    ];
    std::thread::scope(|scope| {
        cases
            .into_iter()
            .for_each(|case| _ = scope.spawn(move || outage(case)))
    });
}

impl Broadcast {
    /// Sends frames on `sides` until one more alarm has changed.
    #[track_caller]
    fn expect_alarm(&mut self, sides: &[&str], change: (&str, bool)) {
        let count = self.pipeline.outcome.alarms.len();
        self.run_until(sides, |outcome| outcome.alarms.len() > count);
        assert_eq!(self.pipeline.outcome.alarm_changes()[count..], [change]);
    }
}

#[test]
fn an_outage_during_an_advert_has_an_alarm_of_its_own() {
    let advert = Feed::plain(&film(SMALL, &[(BRISK, 400)], 2));
    let mut show = Broadcast::new(&format!(
        "{CHEAP} pairing=content max-delay=200000000 alarms=ref-loss:hold=2s|dist-loss:hold=2s|mismatch:hold=2s"
    ));
    show.score_some();
    show.substitute = Some(advert);
    show.expect_alarm(&SIDES, ("mismatch", true));
    show.expect_alarm(&["ref"], ("dist-loss", true));
    show.expect_alarm(&SIDES, ("dist-loss", false));
    show.substitute = None;
    show.expect_alarm(&SIDES, ("mismatch", false));
    // An outage alone is no mismatch.
    show.expect_alarm(&["dist"], ("ref-loss", true));
    show.expect_alarm(&SIDES, ("ref-loss", false));
    show.score_some();
    assert_eq!(show.pipeline.stop().alarms.len(), 6);
}

#[test]
fn black_is_noticed_while_the_reference_is_silent() {
    let black = Feed::plain(&film(SMALL, &[(Shot::Black, 400)], 1));
    let mut show = Broadcast::new(&format!(
        "{CHEAP} max-delay=200000000 alarms=dist-black|dist-freeze"
    ));
    show.substitute = Some(black);
    show.expect_alarm(&["dist"], ("dist-black", true));
    show.substitute = None;
    show.expect_alarm(&["dist"], ("dist-black", false));
}

#[test]
fn windows_go_on_while_nothing_arrives_and_late_frames_count_in_the_open_one() {
    let mut show = Broadcast::new(&format!(
        "{CHEAP} max-delay=100000000 window=200000000 alarms=loss"
    ));
    show.score_some();
    let next_frame = show.due;
    let frames_in = |window: &gst::Structure| window.get::<u64>("frames").unwrap() as usize;
    let total = |windows: &[gst::Structure]| windows.iter().map(frames_in).sum::<usize>();
    // A slow start has empty windows too, but those come before the frames' own.
    show.run_until(&[], |outcome| {
        let latest = outcome.windows.iter().rev().map(frames_in);
        total(&outcome.windows) == outcome.frames.len()
            && latest.take_while(|&frames| frames == 0).count() >= 3
            && is_raised(outcome)
    });

    // The timestamps go on where they stopped, so these frames have missed their windows.
    let posted = show.pipeline.outcome.windows.len();
    let scored = show.pipeline.outcome.frames.len();
    show.due = next_frame;
    show.score_some();
    let outcome = show.pipeline.stop();
    assert_eq!(
        total(&outcome.windows[posted..]),
        outcome.frames.len() - scored
    );
}

#[test]
fn a_silent_reference_does_not_keep_the_end_back() {
    let mut show = Broadcast::new("max-delay=100000000");
    show.score_some();
    show.pipeline.end("dist");
    let outcome = show.pipeline.finish().ok();
    assert!(
        outcome.count("skipped") > 0,
        "the last pair has no look-ahead"
    );
    assert_eq!(
        outcome.count("frames") + outcome.count("skipped") + outcome.count("dist-unmatched"),
        show.sent as u64
    );
}

#[test]
fn overload_skips_and_counts_but_changes_no_score() {
    const FRAMES: usize = 100;
    let feeds = content::moving(SMALL, FRAMES, 1).sides().map(Feed::plain);
    let unhurried = compare(feeds.each_ref(), "").ok().scores();
    let pipeline = live_pipeline("max-delay=60000000000");
    pipeline
        .inner
        .bus()
        .unwrap()
        .set_sync_handler(|_, message| {
            // Scoring cannot go faster than its messages are taken.
            if message.has_name("vmafcompare-frame") {
                std::thread::sleep(Duration::from_millis(100));
            }
            gst::BusSyncReply::Pass
        });
    for index in 0..FRAMES {
        SIDES
            .into_iter()
            .zip(&feeds)
            .for_each(|(side, feed)| pipeline.send(side, &feed.clone().only([index])));
        std::thread::sleep(Duration::from_millis(10));
    }
    SIDES.into_iter().for_each(|side| pipeline.end(side));
    assert_eq!(pipeline.drain("out").len(), FRAMES);
    let outcome = pipeline.finish().ok();
    assert!(outcome.count("skipped") > 0 && outcome.warned("being skipped"));
    assert_eq!(
        outcome.count("frames") + outcome.count("skipped"),
        FRAMES as u64
    );
    assert_eq!(
        outcome.scores(),
        Vec::from_iter(
            outcome
                .each("index")
                .into_iter()
                .map(|index| unhurried[index as usize].clone())
        )
    );
}

#[test]
fn a_file_as_the_reference_waits_for_a_live_stream() {
    let feed = Feed::plain(&programme(60));
    let element = format!(
        "vmafcompare name=c {CHEAP} max-delay=100000000 max-memory=60000 ! fakesink sync=false"
    );
    let mut pipeline = Pipeline::new(&format!(
        "{} ! c.ref_sink {} is-live=true ! c.dist_sink {element}",
        source("ref"),
        source("dist")
    ));
    pipeline.send_all("ref", &feed);
    std::thread::sleep(Duration::from_secs(1));
    pipeline.send("dist", &feed.only([0]));
    pipeline.wait_until(|outcome| !outcome.frames.is_empty() || outcome.warned("skipped"));
    let stats = pipeline.element("c").property::<gst::Structure>("stats");
    assert_eq!(
        ["ref-unmatched", "dist-unmatched"].map(|field| stats.get::<u64>(field).unwrap()),
        [0, 0]
    );
}

#[test]
fn only_attach_meta_adds_latency_and_no_buffer_waits_longer() {
    for (settings, milliseconds) in [
        ("", 0),
        ("attach-meta=true", 800),
        ("attach-meta=true pairing=content", 1800),
    ] {
        let pipeline = live_pipeline(&format!("{CHEAP} max-delay=300000000 {settings}"));
        let mut query = gst::query::Latency::new();
        assert!(
            pipeline
                .element("c")
                .static_pad("src")
                .unwrap()
                .query(&mut query)
        );
        assert_eq!(
            (query.result().0, query.result().1),
            (true, ClockTime::from_mseconds(milliseconds))
        );
        pipeline.send("dist", &Feed::plain(&programme(1)));
        assert_eq!(scores_of(&pipeline.pull("out").unwrap()), None);
    }
}

/// The encoder's look-ahead is far longer than `max-delay`, but the pipeline declares it.
#[test]
fn a_live_transcoders_own_latency_is_waited_for() {
    let source = "videotestsrc is-live=true pattern=ball ! video/x-raw,format=I420,width=64,height=48,framerate=50/1";
    let encode = format!(
        "x264enc rc-lookahead=60 threads=1 ! h264parse ! {} ! videoconvert",
        vmafcompare_tests::clips::decoder()
    );
    let element = format!("vmafcompare name=c {CHEAP} max-delay=700000000 ! fakesink sync=false");
    let mut pipeline = Pipeline::new(&format!(
        "{source} ! tee name=t t. ! queue ! c.ref_sink t. ! queue ! {encode} ! c.dist_sink {element}"
    ));
    pipeline.play();
    pipeline.wait_until(|outcome| outcome.frames.len() >= 10);
    assert_eq!(
        pipeline.outcome.each("dist-index"),
        pipeline.outcome.each("ref-index")
    );
}

#[test]
fn an_input_that_never_starts_is_lost() {
    // It answers no query until it has had data.
    let dead = |side: &str| {
        format!(
            "appsrc is-live=true caps=video/mpegts,systemstream=true ! tsdemux ! identity ! c.{side}_sink"
        )
    };
    let alive =
        "videotestsrc is-live=true ! video/x-raw,format=I420,width=64,height=48 ! c.ref_sink";
    for (reference, cause) in [(alive.to_owned(), "dist_sink"), (dead("ref"), "ref_sink")] {
        let mut pipeline = Pipeline::new(&format!(
            "{reference} {} vmafcompare name=c {CHEAP} alarms=loss",
            dead("dist")
        ));
        pipeline.play();
        pipeline.wait_until(is_raised);
        assert_eq!(
            pipeline.outcome.alarms[0].get::<&str>("cause").unwrap(),
            cause
        );
    }
}

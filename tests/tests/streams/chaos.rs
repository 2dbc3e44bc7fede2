//! Seeded storms of state changes, seeks, flushes, gaps, ends and new caps, from several threads at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use fastrand::Rng;
use gst::prelude::*;
use gst::{SeekFlags, SeekType, State};
use vmafcompare_tests::pipeline::{FRAME, Pipeline};

const SETTINGS: [&str; 5] = [
    "pairing=index",
    "pairing=timestamp attach-meta=true window=200000000",
    "pairing=elapsed subsample=2 alarms=freeze|black|loss",
    "pairing=content max-delay=200000000",
    "pairing=content attach-meta=true max-delay=200000000",
];
const LAST_FRAMES: u64 = 20;

fn caps(width: i32, format: &str) -> gst::Caps {
    format!(
        "video/x-raw,format={format},width={width},height={},framerate=25/1",
        width * 3 / 4
    )
    .parse()
    .unwrap()
}

fn seek(pipeline: &gst::Pipeline, first: u64, count: u64) -> bool {
    let start = FRAME * first;
    let stop = FRAME * (first + count) - FRAME / 2;
    pipeline
        .seek(
            1.0,
            SeekFlags::FLUSH,
            SeekType::Set,
            start,
            SeekType::Set,
            stop,
        )
        .is_ok()
}

/// What an application does. Its calls do not overlap each other.
fn control(pipeline: &gst::Pipeline, rng: &mut Rng) {
    match rng.u8(..8) {
        0 => _ = pipeline.set_state([State::Null, State::Ready][rng.usize(..2)]),
        1 => _ = pipeline.set_state(State::Paused),
        2..=4 => _ = pipeline.set_state(State::Playing),
        _ => _ = seek(pipeline, rng.u64(..100), rng.u64(1..200)),
    }
}

/// What happens upstream of one sink.
fn disturb(pipeline: &gst::Pipeline, side: &str, rng: &mut Rng) {
    let element = |name: &str| pipeline.by_name(&format!("{side}_{name}")).unwrap();
    let send = |event| {
        // From the source's own thread, as these events are serialised.
        let event = std::sync::Mutex::new(Some(event));
        element("caps").static_pad("src").unwrap().add_probe(
            gst::PadProbeType::BUFFER,
            move |pad, _| {
                event
                    .lock()
                    .unwrap()
                    .take()
                    .into_iter()
                    .for_each(|event: gst::Event| _ = pad.push_event(event));
                gst::PadProbeReturn::Remove
            },
        );
    };
    match rng.u8(..10) {
        0 => send(gst::event::Eos::new()),
        1 | 2 => send(
            gst::event::Gap::builder(FRAME * rng.u64(..100))
                .duration(FRAME)
                .build(),
        ),
        3 => drop(
            pipeline
                .by_name("c")
                .unwrap()
                .property::<gst::Structure>("stats"),
        ),
        4 => _ = element("source").seek_simple(SeekFlags::FLUSH, FRAME * rng.u64(..100)),
        _ => element("caps").set_property(
            "caps",
            caps(
                [48, 64, 80][rng.usize(..3)],
                ["I420", "NV12", "I420_10LE"][rng.usize(..3)],
            ),
        ),
    }
}

fn storm(seed: u64) {
    let settings = SETTINGS[seed as usize % SETTINGS.len()];
    let [reference, distorted] = ["ref", "dist"].map(|side| {
        let source = format!("videotestsrc name={side}_source pattern=ball animation-mode=running-time");
        format!(
            "{source} ! capsfilter name={side}_caps caps=\"{}\" caps-change-mode=delayed ! queue ! c.{side}_sink",
            caps(64, "I420")
        )
    });
    let mut pipeline = Pipeline::new(&format!(
        "{reference} {distorted} vmafcompare name=c model=none features=psnr|motion {settings} ! fakesink sync=false"
    ));
    pipeline.inner.set_auto_flush_bus(false);
    let inner = &pipeline.inner;
    let turn = &std::sync::Mutex::new(());
    std::thread::scope(|scope| {
        for (thread, side) in (0..).zip([None, Some("ref"), Some("dist")]) {
            scope.spawn(move || {
                let rng = &mut Rng::with_seed(3 * seed + thread);
                for _ in 0..12 {
                    std::thread::sleep(Duration::from_micros(rng.u64(..15_000)));
                    // GStreamer's sources do not survive a seek during a change of state.
                    let _turn = turn.lock().unwrap();
                    match side {
                        None => control(inner, rng),
                        Some(side) => disturb(inner, side, rng),
                    }
                }
            });
        }
    });
    pipeline.inner.set_state(State::Null).unwrap();
    let bus = pipeline.inner.bus().unwrap();
    let mut frames = 0;
    for message in bus.iter() {
        if let gst::MessageView::Error(error) = message.view() {
            let is_ours = message.src().is_some_and(|source| source.name() == "c");
            let text = error.error().to_string();
            let is_expected = [
                "no frames were paired",
                "no pair was scored",
                "the reference cannot",
            ]
            .iter()
            .any(|cause| text.contains(cause));
            assert!(!is_ours || is_expected, "seed {seed}: {text}");
        } else if message.has_name("vmafcompare-frame") {
            frames += 1;
        } else if let Some(summary) = message
            .structure()
            .filter(|_| message.has_name("vmafcompare-summary"))
        {
            assert_eq!(
                summary.get::<u64>("frames").unwrap(),
                std::mem::take(&mut frames),
                "seed {seed}"
            );
        }
    }
    assert_eq!(frames, 0, "seed {seed}: frames without a summary");

    // The same element then accounts for every frame of a quiet run.
    let passed = Arc::new(AtomicU64::new(0));
    let counter = passed.clone();
    pipeline.element("c").static_pad("src").unwrap().add_probe(
        gst::PadProbeType::BUFFER,
        move |_, _| {
            counter.fetch_add(1, Ordering::Relaxed);
            gst::PadProbeReturn::Ok
        },
    );
    pipeline.element("c").set_property("subsample", 1u32);
    ["ref_source", "dist_source"].into_iter().for_each(|name| {
        pipeline
            .element(name)
            .set_property("num-buffers", LAST_FRAMES as i32)
    });
    pipeline.play();
    pipeline.wait_until(|_| false);
    let outcome = pipeline.stop();
    let accounted = ["frames", "dist-unmatched", "skipped"]
        .map(|field| outcome.count(field))
        .iter()
        .sum::<u64>();
    // An end that the storm left pending may cut it short.
    assert!(
        accounted == passed.load(Ordering::Relaxed) || outcome.error.is_some(),
        "seed {seed}: {outcome:?}"
    );
}

#[test]
fn no_storm_hangs_panics_or_loses_a_frame() {
    vmafcompare_tests::environment::init();
    let storms = std::env::var("VMAFCOMPARE_STORMS").map_or(15, |count| count.parse().unwrap());
    for seed in 0..storms {
        let (done, finished) = std::sync::mpsc::channel();
        let storm = std::thread::spawn(move || {
            storm(seed);
            done.send(())
        });
        let hangs = finished.recv_timeout(Duration::from_secs(300))
            == Err(std::sync::mpsc::RecvTimeoutError::Timeout);
        assert!(!hangs && storm.join().is_ok(), "seed {seed}");
    }
}

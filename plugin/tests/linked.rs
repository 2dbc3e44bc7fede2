//! The plugin inside a Rust program.

use std::sync::mpsc;

use gst::prelude::*;
use gstvmafcompare::VmafCompare;
use vmafcompare::{EndReason, Event};

#[test]
fn a_registered_element_gives_typed_events_and_leaves_the_logger_free() {
    gst::init().unwrap();
    gstvmafcompare::plugin_register_static().unwrap();
    assert_eq!(log::max_level(), log::LevelFilter::Off);

    let source = "videotestsrc num-buffers=3 ! video/x-raw,format=I420,width=64,height=48";
    let line = format!(
        "{source} ! c.ref_sink {source} ! c.dist_sink vmafcompare name=c model=none features=psnr ! fakesink"
    );
    let pipeline: gst::Pipeline = gst::parse::launch(&line).unwrap().downcast().unwrap();
    let element: VmafCompare = pipeline.by_name("c").and_downcast().unwrap();
    let (sender, events) = mpsc::channel();
    element.set_event_handler(move |event| drop(sender.send(event)));
    pipeline.set_state(gst::State::Playing).unwrap();
    let kinds = [
        gst::MessageType::Eos,
        gst::MessageType::Element,
        gst::MessageType::Error,
    ];
    let first = pipeline
        .bus()
        .unwrap()
        .timed_pop_filtered(gst::ClockTime::from_seconds(120), &kinds);
    pipeline.set_state(gst::State::Null).unwrap();

    assert_eq!(first.unwrap().type_(), gst::MessageType::Eos);
    let events: Vec<_> = events.try_iter().collect();
    let scores = events.iter().filter_map(|event| match event {
        Event::Frame(frame) => frame.get("psnr_y"),
        _ => None,
    });
    assert_eq!(Vec::from_iter(scores), [60.0; 3]);
    assert!(matches!(
        events.last(),
        Some(Event::Finished(EndReason::Eos))
    ));
}

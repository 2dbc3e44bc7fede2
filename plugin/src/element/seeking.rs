//! A seek has to take all inputs to the same frame.

use std::time::{Duration, Instant};

use gst::SeekFlags;
use gst::prelude::*;
use gst::subclass::prelude::*;
use vmafcompare::Side;

use super::VmafMeter;

/// How long a seek waits for the reference's demuxer to start.
const START_TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// No sink waits for the reference, so a pipeline may have prerolled before that can seek.
fn wait_for_start(reference: &gst::Pad) {
    let deadline = Instant::now() + START_TIMEOUT;
    let has_stopped = || {
        reference
            .pad_flags()
            .intersects(gst::PadFlags::FLUSHING | gst::PadFlags::EOS)
    };
    while !reference.has_current_caps() && !has_stopped() && Instant::now() < deadline {
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// The `elements` have one reference.
pub fn seek_together(elements: &[VmafMeter], seek: &gst::event::Seek) -> bool {
    let Some(element) = elements.first() else {
        return false;
    };
    let sinks = &element.imp().sinks;
    let Some(reference) = &sinks.reference else {
        return sinks.distorted.push_event((**seek).to_owned());
    };
    let may_be_starting = sinks.distorted.has_current_caps()
        && element.imp().streaming().is_some_and(|of| !of.is_live());
    let (rate, flags, start_type, start, stop_type, stop) = seek.get();
    let streamings = elements.iter().filter_map(|of| of.imp().streaming());
    let streamings = Vec::from_iter(streamings.filter(|_| flags.contains(SeekFlags::FLUSH)));
    // The two streams' key frames differ.
    let snapping = SeekFlags::KEY_UNIT | SeekFlags::SNAP_BEFORE | SeekFlags::SNAP_AFTER;
    let exact = (flags - snapping) | SeekFlags::ACCURATE;
    // A demuxer that has had this seek through another of its pads would ignore ours.
    let seqnum = if streamings
        .iter()
        .any(|of| of.runs.has_flushed_for(seek.seqnum()))
    {
        gst::Seqnum::next()
    } else {
        seek.seqnum()
    };
    let event = gst::event::Seek::builder(rate, exact, start_type, start, stop_type, stop)
        .seqnum(seqnum)
        .trickmode_interval(seek.trickmode_interval())
        .build();
    gst::debug!(crate::CAT, obj = element, "all inputs get {event:?}");

    let expect_flush = |side, is_expected| {
        for streaming in &streamings {
            streaming.runs.expect_flush(side, is_expected);
        }
    };
    expect_flush(Side::Reference, true);
    // Its first frames are from before the seek too, so they are held back while this waits.
    if may_be_starting {
        wait_for_start(reference);
    }
    expect_flush(Side::Distorted, true);
    let follows = |of: &&VmafMeter| of.imp().sinks.distorted.push_event(event.clone());
    let followers = elements.iter().filter(follows).count();
    expect_flush(Side::Distorted, false);
    let all_followed = followers == elements.len() && reference.push_event(event);
    if followers > 0 && !all_followed {
        let other = if followers == elements.len() {
            "the reference"
        } else {
            "another"
        };
        gst::element_error!(
            element,
            gst::StreamError::Failed,
            ("the distorted stream followed a seek, but {other} cannot")
        );
        for streaming in &streamings {
            streaming.interrupt();
        }
    }
    expect_flush(Side::Reference, false);
    all_followed
}

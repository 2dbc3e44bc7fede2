//! A seek has to take both inputs to the same frame.

use gst::SeekFlags;
use gst::prelude::*;
use gst::subclass::prelude::*;
use vmafcompare::Side;

use super::VmafCompare;
use super::streaming::Streaming;

pub fn seek_both(
    element: &VmafCompare,
    streaming: Option<&Streaming>,
    seek: &gst::event::Seek,
) -> bool {
    let (rate, flags, start_type, start, stop_type, stop) = seek.get();
    let streaming = streaming.filter(|_| flags.contains(SeekFlags::FLUSH));
    // The two streams' key frames differ.
    let snapping = SeekFlags::KEY_UNIT | SeekFlags::SNAP_BEFORE | SeekFlags::SNAP_AFTER;
    let exact = (flags - snapping) | SeekFlags::ACCURATE;
    // A demuxer that has had this seek through another of its pads would ignore ours.
    let seqnum = if streaming.is_some_and(|of| of.runs.has_flushed_for(seek.seqnum())) {
        gst::Seqnum::next()
    } else {
        seek.seqnum()
    };
    let event = gst::event::Seek::builder(rate, exact, start_type, start, stop_type, stop)
        .seqnum(seqnum)
        .trickmode_interval(seek.trickmode_interval())
        .build();
    gst::debug!(crate::CAT, obj = element, "both inputs get {event:?}");

    let expect_flush = |side, is_expected| {
        if let Some(streaming) = streaming {
            streaming.runs.expect_flush(side, is_expected);
        }
    };
    let send = |side: Side| element.imp().sinks[side].push_event(event.clone());
    expect_flush(Side::Reference, true);
    expect_flush(Side::Distorted, true);
    let distorted_followed = send(Side::Distorted);
    expect_flush(Side::Distorted, false);
    let both_followed = distorted_followed && send(Side::Reference);
    if distorted_followed && !both_followed {
        gst::element_error!(
            element,
            gst::StreamError::Failed,
            ("the distorted stream followed a seek, but the reference cannot")
        );
        if let Some(streaming) = streaming {
            streaming.interrupt();
        }
    }
    expect_flush(Side::Reference, false);
    both_followed
}

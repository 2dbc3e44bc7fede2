//! A seek has to take both inputs to the same frame.

use gst::SeekFlags;
use gst::prelude::*;
use gst::subclass::prelude::*;
use vmafcompare_core::Side;

use super::fault::{Cause, Fault};
use super::session::Session;

pub fn seek_both(
    element: &super::VmafCompare,
    session: Option<&Session>,
    seek: &gst::event::Seek,
) -> bool {
    let (rate, flags, start_type, start, stop_type, stop) = seek.get();
    let session = session.filter(|_| flags.contains(SeekFlags::FLUSH));
    // The two streams' key frames differ.
    let exact = (flags - SeekFlags::KEY_UNIT - SeekFlags::SNAP_BEFORE - SeekFlags::SNAP_AFTER)
        | SeekFlags::ACCURATE;
    // A demuxer that has had this seek through another of its pads would ignore ours.
    let is_repeat = session.is_some_and(|session| session.has_flushed_for(seek.seqnum()));
    let event = gst::event::Seek::builder(rate, exact, start_type, start, stop_type, stop)
        .seqnum(if is_repeat {
            gst::Seqnum::next()
        } else {
            seek.seqnum()
        })
        .trickmode_interval(seek.trickmode_interval())
        .build();

    let expect_flush = |side, expected| {
        session
            .iter()
            .for_each(|session| session.expect_flush(side, expected))
    };
    let send = |side: Side| element.imp().sinks[side as usize].push_event(event.clone());
    Side::BOTH
        .into_iter()
        .for_each(|side| expect_flush(side, true));
    let distorted = send(Side::Distorted);
    expect_flush(Side::Distorted, false);
    let reference = distorted && send(Side::Reference);
    if distorted && !reference {
        Fault::new(
            Cause::Pairing,
            "the distorted stream followed a seek, but the reference cannot",
        )
        .post(element);
        session.iter().for_each(|session| session.interrupt());
    }
    expect_flush(Side::Reference, false);
    reference
}

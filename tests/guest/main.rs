//! Real DMA-BUFs, real fences, a real capture driver and the real VA libraries. `boot`, beside this file, provides the machine.

mod capture;
mod consumer;
#[path = "drivers/control.rs"]
mod control;
mod dmabuf;
mod faults;
mod feeds;
mod h264;
mod habits;
mod kernel;
mod layouts;
mod library;
#[path = "drivers/modifiers.rs"]
#[allow(dead_code, reason = "shared with the drivers")]
mod modifiers;
mod recycling;
mod surfaces;
mod va;

use gst::prelude::*;
use gst_video::VideoFormat::Nv12;
use vmafcompare_tests::oracle;
use vmafcompare_tests::parity::assert_matches;
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, Outcome, compare};

/// Between them these see every sample, and their kernels compile quickly under emulation.
const FEATURES: &str = "psnr|motion";
const QUICK: &str = "model=none features=psnr|motion";
const PSNR: &str = "model=none features=psnr";
const GEOMETRY: Geometry = Geometry::new(70, 46, Nv12);

/// Answers the latency queries that reach a source pad.
fn claim_liveness(pad: &gst::Pad, live: bool) {
    pad.add_probe(
        gst::PadProbeType::QUERY_UPSTREAM,
        move |_, probed| match probed.query_mut().unwrap().view_mut() {
            gst::QueryViewMut::Latency(query) => {
                query.set(live, gst::ClockTime::ZERO, None);
                gst::PadProbeReturn::Handled
            }
            _ => gst::PadProbeReturn::Ok,
        },
    );
}

/// The scores must be libvmaf's, and bit for bit those from system memory.
#[track_caller]
fn assert_scores(outcome: &Outcome, clip: &Clip, what: &str) {
    assert_matches(
        &outcome.scores(),
        &oracle::score(clip, "none", FEATURES).frames,
        what,
    );
    assert_eq!(
        outcome.scores(),
        compare(clip.sides().map(Feed::plain).each_ref(), QUICK)
            .ok()
            .scores(),
        "{what}"
    );
}

#[track_caller]
fn assert_zero_copy(outcome: &Outcome) {
    assert_eq!(
        (outcome.routes(), outcome.count("host-copies")),
        (["dmabuf"; 2], 0)
    );
}

/// For formats that would each compile kernels of their own. The oracle reads their planar twins.
#[track_caller]
fn assert_psnr(outcome: &Outcome, clip: &Clip) {
    let what = format!("{:?}", clip.reference[0].geometry);
    assert_matches(
        &outcome.scores(),
        &oracle::score(clip, "none", "psnr").frames,
        &what,
    );
}

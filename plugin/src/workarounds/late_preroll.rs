//! Mends a race in `GstBin`, from 1.22 to 1.28 at least, that leaves a pipeline without its EOS.
//!
//! A bin forwards EOS only if the last state that it *finished* posting is PLAYING. The thread that completes a preroll
//! posts PAUSED, and an application such as `gst-launch-1.0` answers by playing. If that thread is preempted while it posts,
//! PAUSED finishes last. A sink's preroll lock rules this out, but here a `decodebin` often completes the preroll: no
//! sink waits for the reference. And it is often preempted, since our kernels are compiled at just that moment.

use std::sync::Arc;

use gst::State;
use gst::prelude::*;
use parking_lot::Mutex;

use crate::bus_watch::BusWatch;

/// Listens until the pipeline's preroll is complete, or until it is dropped.
pub struct PrerollWatch {
    _watch: Arc<Mutex<Option<BusWatch>>>,
}

impl PrerollWatch {
    pub fn new(element: &gst::Element) -> Option<Self> {
        let watch = Arc::new(Mutex::new(None));
        let theirs = Arc::downgrade(&watch);
        // The same thread posts ASYNC_DONE next, so by then it has done its harm.
        let listening = BusWatch::new(element, "async-done", move |message| {
            if let Some(pipeline) = message.src().and_then(|source| source.downcast_ref()) {
                restate_playing(pipeline);
            }
            if let Some(watch) = theirs.upgrade() {
                *watch.lock() = None;
            }
        })?;
        *watch.lock() = Some(listening);
        Some(Self { _watch: watch })
    }
}

/// A pipeline that is not playing yet will post so itself. One that is also posts the EOS that it has held back.
fn restate_playing(pipeline: &gst::Element) {
    if let (_, State::Playing, State::VoidPending | State::Playing) =
        pipeline.state(gst::ClockTime::ZERO)
    {
        gst::info!(
            crate::CAT,
            obj = pipeline,
            "it played before its preroll was posted, so PLAYING is posted again"
        );
        let playing =
            gst::message::StateChanged::builder(State::Playing, State::Playing, State::VoidPending);
        let _ = pipeline.post_message(playing.src(pipeline).build());
    }
}

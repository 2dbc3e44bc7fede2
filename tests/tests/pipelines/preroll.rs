//! An application that plays as soon as it hears of PAUSED, as `gst-launch-1.0` does, while the thread that says so is preempted.

use std::sync::{Mutex, mpsc};

use gst::prelude::*;
use gst::{MessageView, State};
use vmafcompare_tests::pipeline::{Pipeline, source};
use vmafcompare_tests::process::TIMEOUT;

use crate::{clip, feeds};

/// The reference's `decodebin` completes the preroll, and its thread stalls until the pipeline plays.
fn play_during_the_preroll(tail: &str) {
    let [reference, distorted] = ["ref", "dist"].map(source);
    let pipeline = Pipeline::new(&format!(
        "{reference} ! decodebin ! c.ref_sink {distorted} ! c.dist_sink vmafcompare name=c model=none features=psnr {tail}"
    ));
    let (stalled, has_stalled) = mpsc::channel();
    let (resume, may_resume) = mpsc::channel();
    let may_resume = Mutex::new(may_resume);
    pipeline
        .inner
        .bus()
        .unwrap()
        .set_sync_handler(move |_, message| {
            if let MessageView::StateChanged(change) = message.view()
                && message
                    .src()
                    .is_some_and(|source| source.is::<gst::Pipeline>())
                && (change.old(), change.current()) == (State::Ready, State::Paused)
            {
                stalled.send(()).unwrap();
                let _ = may_resume.lock().unwrap().recv();
            }
            gst::BusSyncReply::Pass
        });

    let [reference, distorted] = feeds(&clip(3));
    pipeline.inner.set_state(State::Paused).unwrap();
    pipeline.send("dist", &distorted);
    pipeline
        .inner
        .by_name("out")
        .iter()
        .for_each(|sink| _ = sink.state(gst::ClockTime::try_from(TIMEOUT).ok()));
    pipeline.send("ref", &reference);
    has_stalled.recv_timeout(TIMEOUT).unwrap();
    assert_eq!(
        pipeline.inner.set_state(State::Playing),
        Ok(gst::StateChangeSuccess::Success)
    );
    resume.send(()).unwrap();
    pipeline.end("ref");
    pipeline.end("dist");
    assert_eq!(pipeline.finish().ok().count("frames"), 3);
}

#[test]
fn the_pipeline_ends_behind_a_sink() {
    play_during_the_preroll("! fakesink name=out sync=false");
}

#[test]
fn the_pipeline_ends_without_a_sink() {
    play_during_the_preroll("");
}

//! Pipelines that leave the device to the test.

use gst::prelude::*;
pub use vmafcompare_tests::pipeline::SIDES;
use vmafcompare_tests::pipeline::{Outcome, Pipeline, source};

/// Unlike [`Pipeline::new`], this keeps no device open. The back end is Vulkan unless `settings` name one.
pub fn pipeline(live: [bool; 2], settings: &str) -> Pipeline {
    let [reference, distorted] = [0, 1].map(|side| {
        format!(
            "{} is-live={} min-latency=0 ! c.{}_sink",
            source(SIDES[side]),
            live[side],
            SIDES[side]
        )
    });
    let sink = "fakesink name=out sync=false async=false enable-last-sample=false";
    let backend = if settings.contains("backend=") {
        ""
    } else {
        "backend=vulkan"
    };
    let line = format!("{reference} {distorted} vmafcompare name=c {backend} {settings} ! {sink}");
    Pipeline {
        inner: gst::parse::launch(&line).unwrap().downcast().unwrap(),
        outcome: Outcome::default(),
    }
}

pub fn of_files(settings: &str) -> Pipeline {
    pipeline([false; 2], settings)
}

/// An element that holds the device open while it lives.
pub fn keeper(settings: &str) -> Pipeline {
    let keeper = of_files(settings);
    keeper.inner.set_state(gst::State::Paused).unwrap();
    keeper
}

/// Frames that have left through `src`.
pub fn passed(pipeline: &Pipeline) -> u64 {
    pipeline.rendered("out")
}

pub fn read_log(path: &std::path::Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

//! An encoder that sends pictures over the network.

use gst::ClockTime;
use gst::prelude::*;
use gst_app::AppSrc;
use vmafcompare_tests::environment;
use vmafcompare_tests::picture::Picture;
use vmafcompare_tests::pipeline::{FRAME, Feed};

pub const ENCODER: &str = "x264enc tune=zerolatency speed-preset=veryfast threads=1 pass=quant quantizer=20 key-int-max=25";

/// It stops when it is dropped, without a word to its receiver.
pub struct Sender(pub gst::Pipeline);

impl Sender {
    pub fn launch(line: &str) -> Self {
        environment::init();
        let pipeline = gst::parse::launch(line).unwrap();
        pipeline.set_state(gst::State::Playing).unwrap();
        Self(pipeline.downcast().unwrap())
    }

    /// Sends a transport stream of the pictures that it is given to `sink`.
    pub fn to(sink: &str) -> Self {
        Self::launch(&format!(
            "appsrc name=in is-live=true format=time ! {ENCODER} ! mpegtsmux alignment=7
             ! {sink} name=out sync=false async=false"
        ))
    }

    pub fn send(&self, picture: &Picture, time: ClockTime) {
        let source = self.0.by_name("in").and_downcast::<AppSrc>().unwrap();
        let mut feed =
            Feed::plain(std::slice::from_ref(picture)).timed(|_| (Some(time), Some(FRAME)));
        source.set_caps(Some(&feed.caps));
        source.push_buffer(feed.buffers.remove(0)).unwrap();
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        let _ = self.0.set_state(gst::State::Null);
    }
}

//! The meter never harms a live programme: every frame reaches `src`, and the other branches of both `tee`s.

mod faults;
mod restarts;
mod storms;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use gst::prelude::*;
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline, SIDES, source};
use vmafcompare_tests::process::TIMEOUT;

use crate::programme;

const SINKS: [&str; 3] = ["ref_air", "dist_air", "out"];
const LOOP: usize = 50;
const SINK: &str = "fakesink sync=false async=false enable-last-sample=false";

/// Two live sources, each with a branch that goes on air. No queue lies between them and the element.
struct Station {
    pipeline: Pipeline,
    programme: Feed,
    /// The number of the next frame.
    due: u64,
    /// The frames that each side has sent.
    sent: [u64; 2],
    /// The frames that have reached each of [`SINKS`]. Their own counts start again with each stream.
    arrived: Arc<[AtomicU64; 3]>,
}

impl Station {
    fn new(settings: &str) -> Self {
        let [reference, distorted] = SIDES.map(|side| {
            let source = format!("{} is-live=true min-latency=0 ! identity name={side}_fuse", source(side));
            format!("{source} ! tee name={side}_tee ! c.{side}_sink {side}_tee. ! {SINK} name={side}_air")
        });
        let pipeline = Pipeline::new(&format!(
            "{reference} {distorted} vmafcompare name=c model=none features=psnr|motion {settings} ! {SINK} name=out"
        ));
        let arrived = Arc::<[AtomicU64; 3]>::default();
        for (position, sink) in SINKS.into_iter().enumerate() {
            let pad = pipeline.element(sink).static_pad("sink").unwrap();
            let arrived = arrived.clone();
            pad.add_probe(gst::PadProbeType::BUFFER, move |_, _| {
                arrived[position].fetch_add(1, SeqCst);
                gst::PadProbeReturn::Ok
            });
            // An application that restarts its sources keeps their EOS from its sinks, which may take nothing after it.
            pad.add_probe(
                gst::PadProbeType::EVENT_DOWNSTREAM,
                |_, probed| match probed.event().unwrap().type_() {
                    gst::EventType::Eos => gst::PadProbeReturn::Handled,
                    _ => gst::PadProbeReturn::Ok,
                },
            );
        }
        pipeline.play();
        Self {
            pipeline,
            programme: Feed::plain(&programme(LOOP)),
            due: 0,
            sent: [0; 2],
            arrived,
        }
    }

    /// The programme's frame that is due.
    fn frame(&self) -> Feed {
        let frame = self.programme.clone().only([self.due as usize % LOOP]);
        frame.timed(|_| (Some(FRAME * self.due), Some(FRAME)))
    }

    /// Sends a frame on each side that has one, and waits until they have gone everywhere.
    #[track_caller]
    fn send(&mut self, frames: [Option<Feed>; 2]) {
        for (side, frame) in frames.iter().enumerate() {
            if let Some(frame) = frame {
                self.pipeline.send(SIDES[side], frame);
                self.sent[side] += 1;
            }
        }
        self.due += 1;
        let [reference, distorted] = self.sent;
        let arrived = self.arrived.clone();
        self.wait_for("the video", |_| {
            arrived.each_ref().map(|count| count.load(SeqCst)) == [reference, distorted, distorted]
        });
    }

    #[track_caller]
    fn wait_for(&mut self, what: &str, done: impl Fn(&Pipeline) -> bool) {
        let start = Instant::now();
        loop {
            std::thread::sleep(Duration::from_millis(2));
            self.pipeline.read_bus();
            assert_eq!(self.pipeline.outcome.error, None);
            if done(&self.pipeline) {
                return;
            }
            assert!(start.elapsed() < TIMEOUT, "waited in vain for {what}");
        }
    }

    /// Sends the programme on the sides that are on, until `done`.
    #[track_caller]
    fn run_until(&mut self, is_on: [bool; 2], done: impl Fn(&Outcome) -> bool) {
        let start = Instant::now();
        while !done(&self.pipeline.outcome) {
            assert!(
                start.elapsed() < TIMEOUT,
                "{:?}",
                self.pipeline.outcome.warnings
            );
            self.send(is_on.map(|is_on| is_on.then(|| self.frame())));
        }
    }

    #[track_caller]
    fn score_some(&mut self) {
        let first = (FRAME * self.due).nseconds();
        self.run_until([true; 2], |outcome| {
            outcome
                .each("pts")
                .iter()
                .filter(|&&pts| pts >= first)
                .count()
                >= 3
        });
    }

    /// Has a side's source send its EOS, and waits until that has arrived.
    fn end(&mut self, side: usize) {
        self.pipeline.end(SIDES[side]);
        self.wait_for_eos(side);
    }

    fn wait_for_eos(&mut self, side: usize) {
        let tee = self.pipeline.element(&format!("{}_tee", SIDES[side]));
        let pad = tee.static_pad("sink").unwrap();
        self.wait_for("an EOS", |_| pad.pad_flags().contains(gst::PadFlags::EOS));
    }

    /// Ends both sides, and with them the run.
    fn finish(mut self) -> Outcome {
        self.end(0);
        self.end(1);
        self.wait_for("the summary", |pipeline| {
            !pipeline.outcome.summaries.is_empty()
        });
        let outcome = self.pipeline.stop();
        assert_eq!(
            (&outcome.error, outcome.summary().get("reason")),
            (&None, Ok("eos"))
        );
        outcome
    }

    /// Has a side's source fail, as a lost connection makes it.
    fn fail(&mut self, side: usize) {
        let fuse = self.pipeline.element(&format!("{}_fuse", SIDES[side]));
        let pad = fuse.static_pad("sink").unwrap();
        let probe = pad.add_probe(gst::PadProbeType::BUFFER, |_, probed| {
            probed.flow_res = Err(gst::FlowError::Error);
            gst::PadProbeReturn::Handled
        });
        self.pipeline.send(SIDES[side], &self.frame());
        self.pipeline.wait_until(|_| false);
        assert!(self.pipeline.outcome.error.take().is_some());
        self.wait_for_eos(side);
        pad.remove_probe(probe.unwrap());
    }

    /// Stops a side's source and starts it again, while the rest plays on.
    fn restart(&mut self, side: usize) {
        let elements =
            ["", "_fuse"].map(|suffix| self.pipeline.element(&format!("{}{suffix}", SIDES[side])));
        for element in &elements {
            element.set_state(gst::State::Null).unwrap();
        }
        for element in elements.iter().rev() {
            element.sync_state_with_parent().unwrap();
        }
    }
}

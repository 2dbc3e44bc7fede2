//! Running one channel again and again, and keeping its status up to date.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gst::MessageView;
use gst::prelude::*;
use parking_lot::Mutex;
use vmafcompare::{Event, LogFormat, Side};
use vmafcompare_core::log::LogFile;

use super::channel::{Channel, input_name};
use super::demo;
use super::feed::Feed;
use super::pipeline::Pipeline;
use super::restart::{Backoff, Breakdown};
use super::status::{Status, cause_name};

const POLL: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Feeds take a while to connect and to reach a key frame. Alarms wait for that, at most this long.
const START_UP: Duration = Duration::from_secs(10);

pub struct Watch<'a> {
    pub channel: &'a Channel,
    pub status: &'a Mutex<Status>,
    pub is_stopping: &'a AtomicBool,
    /// For the demo.
    pub adds_faults: bool,
}

impl Watch<'_> {
    /// Returns once the monitor is stopping and the log is closed.
    pub fn keep_running(&self) {
        let mut backoff = Backoff::up_to(LONGEST_PAUSE);
        while !self.is_stopping() {
            let scored_before = self.status.lock().scored;
            let outcome = self.run();
            self.status.lock().end_run();
            if let Err(breakdown) = outcome {
                let has_scored = self.status.lock().scored > scored_before;
                let pause = backoff.next_pause(has_scored);
                self.note_restart(None, &breakdown, pause);
                let end = Instant::now() + pause;
                while Instant::now() < end && !self.is_stopping() {
                    std::thread::sleep(POLL);
                }
            }
        }
    }

    fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    fn run(&self) -> Result<(), Breakdown> {
        let mut pipeline = self.prepare()?;
        let outcome = self.play(&mut pipeline);
        pipeline.feeds.clear();
        // This closes the log.
        let _ = pipeline.bin.set_state(gst::State::Null);
        for event in pipeline.events.try_iter() {
            self.note(&event);
        }
        outcome
    }

    fn prepare(&self) -> Result<Pipeline> {
        let pipeline = Pipeline::new(self.channel)?;
        if self.adds_faults {
            demo::add_faults(&pipeline.bin)?;
        }
        if let Some(log) = self.channel.log() {
            LogFile::new(log, LogFormat::Auto).set_aside()?;
        }
        Ok(pipeline)
    }

    fn play(&self, pipeline: &mut Pipeline) -> Result<(), Breakdown> {
        let bus = pipeline.bin.bus().context("no bus")?;
        let started = Instant::now();
        self.status.lock().run_start = Some(started);
        let mut waiting_alarms = None;
        if !pipeline.feeds.is_empty() {
            waiting_alarms = Some(pipeline.meter.property_value("alarms"));
            pipeline.meter.set_property("alarms", "");
        }
        // If this fails, the element or the bus says why.
        let _ = pipeline.bin.set_state(gst::State::Playing);
        while !self.is_stopping() {
            let first = pipeline.events.recv_timeout(POLL).into_iter();
            for event in first.chain(pipeline.events.try_iter()) {
                self.note(&event);
                self.check_event(&event, pipeline)?;
            }
            for message in bus.iter() {
                self.read_message(&message, pipeline)?;
            }
            self.tend_feeds(pipeline);
            let is_ready = pipeline.feeds.iter().all(Feed::has_delivered);
            if let Some(alarms) =
                waiting_alarms.take_if(|_| is_ready || started.elapsed() > START_UP)
            {
                pipeline.meter.set_property_from_value("alarms", &alarms);
            }
        }
        Ok(())
    }

    fn tend_feeds(&self, pipeline: &mut Pipeline) {
        // Until then there is no running time for a source to stamp its frames with.
        let is_playing = pipeline.bin.current_state() == gst::State::Playing;
        for feed in pipeline.feeds.iter_mut().filter(|_| is_playing) {
            if let Some((breakdown, pause)) = feed.keep_open() {
                self.note_restart(Some(feed.side), &breakdown, pause);
            }
        }
        self.status.lock().is_up = is_playing && pipeline.feeds.iter().all(Feed::is_open);
    }

    fn check_event(&self, event: &Event, pipeline: &Pipeline) -> Result<(), Breakdown> {
        match event {
            Event::Error(error) => Err(Breakdown::Error(error.describe(&self.channel.pad_names()))),
            // The distorted stream would flow on for ever, with nothing to compare it to.
            Event::Window { summary, .. }
                if summary.frames == 0
                    && summary.counts.dist_unmatched > 0
                    && pipeline.has_reference_ended() =>
            {
                Err(Breakdown::ReferenceEnd)
            }
            _ => Ok(()),
        }
    }

    fn read_message(&self, message: &gst::Message, pipeline: &Pipeline) -> Result<(), Breakdown> {
        match message.view() {
            MessageView::Eos(_) => return Err(Breakdown::End),
            MessageView::Error(error) => return Err(error.into()),
            MessageView::Warning(warning) => self.tell(&format!("warning: {}", warning.error())),
            MessageView::Latency(_) => _ = pipeline.bin.recalculate_latency(),
            _ => {}
        }
        Ok(())
    }

    fn note(&self, event: &Event) {
        let last_device = self.status.lock().device.clone();
        self.status.lock().note(event);
        let pads = self.channel.pad_names();
        match event {
            Event::Setup(setup) if last_device.as_ref() != Some(&setup.device) => {
                self.say(&format!("scoring on {}", setup.device));
            }
            Event::Warning(warning) => self.tell(&format!("warning: {}", warning.describe(&pads))),
            Event::Alarm { change, .. } if change.raised => {
                self.say(&format!(
                    "raised {} ({})",
                    change.name,
                    cause_name(change, pads)
                ));
            }
            Event::Alarm { change, .. } => self.say(&format!("cleared {}", change.name)),
            _ => {}
        }
    }

    /// `input` is the feed that restarts, unless the whole channel does.
    fn note_restart(&self, input: Option<Side>, breakdown: &Breakdown, pause: Duration) {
        self.status.lock().count_restart(input, breakdown);
        let what = input.map_or(String::new(), |side| {
            format!(" the {} input", input_name(side))
        });
        self.tell(&format!(
            "restarting{what} in {}s: {}",
            pause.as_secs(),
            breakdown.describe()
        ));
    }

    /// Says it, and puts it on the status page. GStreamer's words may hold a passphrase.
    fn tell(&self, trouble: &str) {
        let trouble = self.channel.secrets().hide(trouble);
        self.say(&trouble);
        self.status.lock().last_trouble = Some((Instant::now(), trouble));
    }

    fn say(&self, line: &str) {
        super::say(&format!("{:?}: {line}", self.channel.name));
    }
}

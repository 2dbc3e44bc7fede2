//! Live channels at 60 frames a second: how long a score takes once its look-ahead frame has arrived.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gst::prelude::*;
use vmafcompare_tests::pipeline::{Feed, Pipeline, SIDES, source};

use crate::measurement::cpu_time;

const RATE: u32 = 60;
const PERIOD: Duration = Duration::from_nanos(1_000_000_000 / RATE as u64);
/// Channels start one after another, since each takes some milliseconds to allocate its memory.
const FRAMES_BETWEEN_STARTS: usize = 2;
/// Delays are measured from this long after the last start. Losses are counted throughout.
const SETTLING_FRAMES: usize = RATE as usize;

struct Channel {
    pipeline: Pipeline,
    sources: [gst_app::AppSrc; 2],
    sent: Vec<Instant>,
    /// When each reference frame's message was posted.
    scored: Arc<[OnceLock<Instant>]>,
}

impl Channel {
    fn new(feeds: &[Feed; 2], frames: usize, properties: &str) -> Self {
        let [reference, distorted] =
            SIDES.map(|side| format!("{} is-live=true ! c.{side}_sink", source(side)));
        let pipeline = Pipeline::new(&format!(
            "{reference} {distorted} vmafcompare name=c {properties} ! fakesink sync=false async=false"
        ));
        let sources = SIDES.map(|side| pipeline.app_src(side));
        for (source, feed) in sources.iter().zip(feeds) {
            source.set_property("caps", feed.clone().with_rate(RATE as i32, 1).caps);
        }
        let scored: Arc<[_]> = (0..frames).map(|_| OnceLock::new()).collect();
        let times = scored.clone();
        pipeline
            .inner
            .bus()
            .expect("a pipeline has a bus")
            .set_sync_handler(move |_, message| {
                match message
                    .structure()
                    .filter(|fields| fields.name() == "vmafcompare-frame")
                {
                    Some(fields) => {
                        times[fields.get::<u64>("ref-index").unwrap() as usize]
                            .get_or_init(Instant::now);
                        gst::BusSyncReply::Drop
                    }
                    None => gst::BusSyncReply::Pass,
                }
            });
        Self {
            pipeline,
            sources,
            sent: Vec::new(),
            scored,
        }
    }

    /// Stamped as a capture card would: with the running time at which it was due.
    fn send(&mut self, feeds: &[Feed; 2], due: Instant) {
        let now = self
            .pipeline
            .inner
            .current_running_time()
            .unwrap_or_default();
        let pts = now.saturating_sub(due.elapsed().try_into().unwrap());
        let index = self.sent.len();
        self.sent.push(Instant::now());
        for (source, feed) in self.sources.iter().zip(feeds) {
            let mut buffer = feed.buffers[index % feed.buffers.len()].copy();
            buffer.make_mut().set_pts(pts);
            buffer
                .make_mut()
                .set_duration(gst::ClockTime::try_from(PERIOD).unwrap());
            let _ = source.push_buffer(buffer);
        }
    }

    fn delays(&self, last_frames: usize) -> impl Iterator<Item = Duration> {
        let with_look_ahead = self
            .scored
            .iter()
            .zip(&self.sent[1..])
            .rev()
            .take(last_frames);
        with_look_ahead.filter_map(|(scored, &look_ahead)| Some(*scored.get()? - look_ahead))
    }
}

/// The channels' frames are spread evenly over each period, as independent sources' would be.
pub fn print(feeds: &[Feed; 2], count: usize, seconds: usize, properties: &str) -> Result<()> {
    let settled = count * FRAMES_BETWEEN_STARTS + SETTLING_FRAMES;
    let measured = seconds * RATE as usize;
    let frames = settled + measured;
    let mut channels: Vec<_> = (0..count)
        .map(|_| Channel::new(feeds, frames, properties))
        .collect();
    channels.iter().for_each(|channel| channel.pipeline.play());
    let mut due = Instant::now();
    let mut cpu_before = Duration::ZERO;
    for frame in 0..frames {
        if frame == settled {
            cpu_before = cpu_time()?;
        }
        for (number, channel) in channels.iter_mut().enumerate() {
            if frame >= number * FRAMES_BETWEEN_STARTS {
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
                channel.send(feeds, due);
            }
            due += PERIOD / count as u32;
        }
    }
    let cores = (cpu_time()? - cpu_before).as_secs_f64() / seconds as f64;
    channels
        .iter()
        .for_each(|channel| SIDES.iter().for_each(|side| channel.pipeline.end(side)));

    let mut delays = Vec::new();
    let mut sent = 0;
    let mut scored = 0;
    let mut skipped = 0;
    for channel in &mut channels {
        channel.pipeline.wait_until(|_| false);
        delays.extend(channel.delays(measured));
        sent += channel.sent.len();

        let outcome = std::mem::take(&mut channel.pipeline.outcome).ok();
        scored += outcome.count("frames");
        skipped += outcome.count("skipped");
    }
    delays.sort();
    let milliseconds = |percent: usize| {
        let delay = delays.get((delays.len() * percent).div_ceil(100).saturating_sub(1));
        delay
            .map(|delay| delay.as_secs_f64() * 1e3)
            .context("nothing was scored")
    };
    println!(
        "  {:<44}{:>8.2} ms for 99% (median {:.2}, longest {:.2}); {scored} of {sent} scored, {skipped} skipped; {cores:.2} cores",
        format!("{count} live at {RATE} fps"),
        milliseconds(99)?,
        milliseconds(50)?,
        milliseconds(100)?,
    );
    Ok(())
}

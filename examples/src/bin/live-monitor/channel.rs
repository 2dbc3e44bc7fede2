//! Runs one channel's pipeline, again and again, and turns its messages into metrics.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use gst::prelude::*;
use gst::{ClockTime, MessageView};

use crate::config::Channel;
use crate::metrics::{ALARM, ALARMS, DELAY, FRAMES, LOCKED, Metrics, RESTARTS, SCORE, UP};

/// The pause before a restart doubles for as long as no frames are scored.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// A function that gets each new pipeline before it starts.
pub type Prepare = fn(&gst::Pipeline) -> Result<()>;

struct Run<'a> {
    channel: &'a Channel,
    metrics: &'a Metrics,
    /// The names of the scores.
    keys: Vec<String>,
    has_scored: bool,
}

pub fn keep_watching(channel: &Channel, metrics: &Metrics, prepare: Prepare) -> ! {
    let name = &channel.name;
    *metrics.update(name).value(UP, &[]) = 0.0;
    *metrics.update(name).value(RESTARTS, &[]) = 0.0;
    let mut pause = SHORTEST_PAUSE;
    let mut keeps_log = true;
    loop {
        let mut run = Run {
            channel,
            metrics,
            keys: Vec::new(),
            has_scored: false,
        };
        let why = run
            .play(prepare, keeps_log)
            .map_or_else(|error| format!("{error:#}"), |()| "it has ended".into());
        // Old scores must not pass for current ones.
        let mut update = metrics.update(name);
        for family in [SCORE, LOCKED, DELAY, ALARM] {
            update.forget(family);
        }
        *update.value(UP, &[]) = 0.0;
        *update.value(RESTARTS, &[]) += 1.0;
        drop(update);

        pause = if run.has_scored {
            SHORTEST_PAUSE
        } else {
            LONGEST_PAUSE.min(2 * pause)
        };
        keeps_log = run.has_scored;
        println!("{name:?}: restarting in {pause:?}: {why}");
        std::thread::sleep(pause);
    }
}

/// The element overwrites its log when it starts, so the last one moves to the first free `NAME.N.EXT`.
fn set_log_aside(log: &Path) -> Result<()> {
    let extension = log.extension().unwrap_or_default().display();
    let mut names = (1..).map(|number| log.with_extension(format!("{number}.{extension}")));
    if log.is_file()
        && let Some(free) = names.find(|name| !name.exists())
    {
        std::fs::rename(log, &free)
            .with_context(|| format!("cannot move the log to {}", free.display()))?;
    }
    Ok(())
}

impl Run<'_> {
    fn play(&mut self, prepare: Prepare, keeps_log: bool) -> Result<()> {
        let (pipeline, compare) = self.channel.build()?;
        prepare(&pipeline)?;
        if keeps_log && let Some(log) = compare.property::<Option<String>>("log-location") {
            set_log_aside(Path::new(&log))?;
        }
        // If this fails, the bus says why.
        let _ = pipeline.set_state(gst::State::Playing);
        let outcome = self.listen(&pipeline, &compare);
        pipeline.set_state(gst::State::Null)?;
        outcome
    }

    fn listen(&mut self, pipeline: &gst::Pipeline, compare: &gst::Element) -> Result<()> {
        let name = &self.channel.name;
        let reference = compare.static_pad("ref_sink").context("no ref_sink")?;
        for message in pipeline
            .bus()
            .context("no bus")?
            .iter_timed(ClockTime::NONE)
        {
            match (message.view(), message.structure()) {
                (MessageView::Eos(_), _) => break,
                (MessageView::Error(error), _) => bail!(error.error()),
                (MessageView::Warning(warning), _) => {
                    println!("{name:?}: warning: {}", warning.error())
                }
                (MessageView::Latency(_), _) => _ = pipeline.recalculate_latency(),
                (MessageView::StateChanged(change), _)
                    if message.src() == Some(pipeline.upcast_ref()) =>
                {
                    *self.metrics.update(name).value(UP, &[]) =
                        f64::from(change.current() == gst::State::Playing);
                }
                (MessageView::Element(_), Some(fields)) => {
                    self.note(fields)?;
                    // The distorted stream would flow on for ever, with nothing to compare it to.
                    let is_idle =
                        fields.has_name("vmafcompare-window") && fields.get("frames") == Ok(0u64);
                    let is_alone = is_idle && fields.get("dist-unmatched") != Ok(0u64);
                    ensure!(
                        !is_alone || !reference.pad_flags().contains(gst::PadFlags::EOS),
                        "the reference has ended"
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn note(&mut self, fields: &gst::StructureRef) -> Result<()> {
        let name = &self.channel.name;
        match fields.name().as_str() {
            "vmafcompare-setup" => {
                self.keys = fields
                    .get::<gst::Array>("keys")?
                    .iter()
                    .filter_map(|key| key.get().ok())
                    .collect();
                println!("{name:?}: scoring on {}", fields.get::<&str>("device")?);
            }
            "vmafcompare-window" => self.note_window(fields)?,
            "vmafcompare-alignment" => {
                let mut update = self.metrics.update(name);
                let is_locked = fields.get::<&str>("state")? == "locked";
                *update.value(LOCKED, &[]) = is_locked.into();
                update.forget(DELAY);
                if is_locked {
                    *update.value(DELAY, &[]) = fields.get::<i64>("delay")? as f64 / 1e9;
                }
            }
            "vmafcompare-alarm" => {
                let (alarm, is_raised) =
                    (fields.get::<&str>("alarm")?, fields.get::<bool>("raised")?);
                let mut update = self.metrics.update(name);
                *update.value(ALARM, &[("alarm", alarm)]) = is_raised.into();
                *update.value(ALARMS, &[("alarm", alarm)]) += f64::from(is_raised);
                drop(update);
                println!(
                    "{name:?}: {} {alarm}",
                    if is_raised { "raised" } else { "cleared" }
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn note_window(&mut self, window: &gst::StructureRef) -> Result<()> {
        let mut update = self.metrics.update(&self.channel.name);
        for field in ["frames", "skipped", "ref-unmatched", "dist-unmatched"] {
            let outcome = if field == "frames" { "scored" } else { field };
            *update.value(FRAMES, &[("outcome", outcome)]) += window.get::<u64>(field)? as f64;
        }
        self.has_scored |= window.get::<u64>("frames")? > 0;
        // An empty window has no scores, and none has those of a model's inputs.
        update.forget(SCORE);
        for key in &self.keys {
            for (statistic, suffix) in [("mean", ""), ("min", "-min"), ("max", "-max")] {
                if let Ok(score) = window.get::<f64>(format!("{key}{suffix}")) {
                    *update.value(SCORE, &[("key", key), ("statistic", statistic)]) = score;
                }
            }
        }
        Ok(())
    }
}

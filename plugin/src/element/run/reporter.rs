//! The thread that collects batches, reports their scores, and closes the run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use gst::subclass::prelude::*;
use vk_shaders::engine::{Scoreboard, Side};

use super::Run;
use super::rig::Rig;
use super::submitter::{self, Progress};
use crate::element::fault::{Blame, Cause, Fault};
use crate::pairing::{Census, Rule};
use crate::report::{Log, PairInfo, Reason, messages};

struct Reporter<'a> {
    run: &'a Run,
    log: Option<Log>,
    first_frame: Instant,
    /// Pairing is by time, and no pair has been apart yet.
    watching_skew: bool,
}

pub fn report(run: &Run, log: Option<Log>) {
    let watching_skew = Rule::from(run.setup.settings.pairing) == Rule::Time;
    let mut reporter = Reporter { run, log, first_frame: Instant::now(), watching_skew };
    guarded(run, || reporter.score());
    guarded(run, || reporter.close());

    let mut state = run.state.lock();
    let (fault, leftovers) = (state.fault.take(), (state.rig.take(), std::mem::take(&mut state.ingests)));
    state.pairer.pairs.clear();
    state.pairer.references.clear();
    drop(state);
    drop(leftovers);
    fault.iter().for_each(|fault| fault.post(&run.setup.element));

    let mut state = run.state.lock();
    state.finished = if fault.is_some() { Some(Reason::Error) } else { state.ending };
    let eos = state.eos.take();
    run.room.notify_all();
    drop(state);
    eos.into_iter().for_each(|eos| run.setup.element.imp().push_eos(eos));
}

/// Turns an error or a panic into the run's fault.
fn guarded(run: &Run, work: impl FnOnce() -> Result<(), Fault>) {
    let internal = |_| Err(Fault::new(Cause::Device, "internal error; the panic's message is on standard error"));
    if let Err(fault) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(internal) {
        run.fail(fault);
    }
}

impl Reporter<'_> {
    /// Returns when the run has ended and everything queued has been reported.
    fn score(&mut self) -> Result<(), Fault> {
        let run = self.run;
        let mut state = run.state.lock();
        while state.rig.is_none() && state.ending.is_none() {
            submitter::wait_for_work(run, &mut state);
        }
        let Some(rig) = state.rig.clone() else { return Ok(()) };
        drop(state);
        self.first_frame = Instant::now();
        run.tally.lock().set_columns(&rig.scorer.columns);

        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            let rig = &*rig;
            let submit = move || guarded(run, || submitter::submit(run, rig, &sender));
            let started = thread::Builder::new().name("vmaf-submit".into()).spawn_scoped(scope, submit);
            started.map_err(anyhow::Error::from).blame(Cause::Device)?;
            guarded(run, || self.collect(rig, receiver));
            // If collecting failed, the submitter may be waiting for a batch that will never be collected.
            run.state.lock().batches_in_flight = 0;
            run.work.notify_all();
            Ok(())
        })
    }

    fn collect(&mut self, rig: &Rig, receiver: Receiver<Progress>) -> Result<(), Fault> {
        let run = self.run;
        let mut scoreboard = Scoreboard::new(&rig.plan);
        for progress in receiver {
            match progress {
                Progress::ReferencesEnded => scoreboard.end(),
                Progress::Submitted(batch) => {
                    batch.finish(&mut scoreboard).blame(Cause::Device)?;
                    run.state.lock().batches_in_flight -= 1;
                    run.work.notify_all();
                    run.room.notify_all();
                }
            }
            self.publish(rig, &mut scoreboard);
        }
        if run.setup.settings.profile {
            let frames = run.tally.lock().frames;
            run.post(messages::profile(&scoreboard.profile, frames));
        }
        Ok(())
    }

    fn publish(&mut self, rig: &Rig, scoreboard: &mut Scoreboard<PairInfo>) {
        let (run, columns) = (self.run, &rig.scorer.columns);
        while let Some((pair, mut scores)) = scoreboard.pop() {
            self.warn_of_skew(&pair);
            rig.scorer.complete(&mut scores);
            run.tally.lock().add(&scores, pair.times.running_time);
            self.write_log(|log| log.add(&pair, columns, &scores));
            if run.setup.settings.frame_messages {
                run.post(messages::frame(&pair, columns, &scores));
            }
        }
        self.write_log(Log::flush);
        let counts = run.state.lock().counts();
        let mut tally = run.tally.lock();
        (tally.counts, tally.aggregates) = (counts, scoreboard.aggregates());
    }

    /// A log that fails ends the run, but the scores under way still reach the bus.
    fn write_log(&mut self, write: impl FnOnce(&mut Log) -> anyhow::Result<()>) {
        if let Some(Err(fault)) = self.log.as_mut().map(|log| write(log).blame(Cause::Log)) {
            self.log = None;
            self.run.fail(fault);
        }
    }

    fn close(&mut self) -> Result<(), Fault> {
        let run = self.run;
        let (ending, counts, census) = {
            let state = run.state.lock();
            (state.ending, state.counts(), Side::BOTH.map(|side| state.pairer.census(side)))
        };
        let frames = run.tally.lock().frames;
        if ending == Some(Reason::Eos) {
            match frames {
                0 => run.fail(Fault::new(Cause::Pairing, explain_no_pairs(census, run.setup.settings.pairing.into()))),
                _ => self.warn_of_lengths(census),
            }
        }
        let reason = if run.state.lock().fault.is_some() { Some(Reason::Error) } else { ending };
        let mut tally = run.tally.lock();
        (tally.counts, tally.reason) = (counts, reason);
        let fps = frames as f64 / self.first_frame.elapsed().as_secs_f64();
        let close = |mut log: Log| log.note(&messages::summary(&tally)).and_then(|()| log.close(&tally, fps));
        let closed = self.log.take().map_or(Ok(()), close);
        if closed.is_err() {
            tally.reason = Some(Reason::Error);
        }
        let summary = messages::summary(&tally);
        drop(tally);
        run.post(summary);
        closed.blame(Cause::Log)
    }

    /// A remux can delay a stream by over half a frame, and then every frame is nearest to its neighbour.
    fn warn_of_skew(&mut self, pair: &PairInfo) {
        if let Some(skew) = pair.skew.filter(|_| self.watching_skew) {
            self.watching_skew = false;
            let PairInfo { ref_index, dist_index, .. } = pair;
            let pairing = format!("distorted frame {dist_index} was paired with reference frame {ref_index}");
            let advice = "if both streams begin with the same picture, set pairing=index";
            let (element, milliseconds) = (&self.run.setup.element, skew.unsigned_abs() as f64 * 1e-6);
            gst::element_warning!(
                element,
                gst::StreamError::Failed,
                ("{pairing}, {milliseconds:.1} ms away; {advice}")
            );
        }
    }

    fn warn_of_lengths(&self, [reference, distorted]: [Census; 2]) {
        let names = ["reference", "distorted stream"];
        for (census, longer, shorter) in [(reference, names[0], names[1]), (distorted, names[1], names[0])] {
            if census.longer {
                let element = &self.run.setup.element;
                gst::element_warning!(
                    element,
                    gst::StreamError::Failed,
                    ("the {longer} was longer than the {shorter}; its end was not scored")
                );
            }
        }
    }
}

fn explain_no_pairs([reference, distorted]: [Census; 2], rule: Rule) -> String {
    let seconds = |nanoseconds: i64| nanoseconds as f64 * 1e-9;
    let cause = match (reference.first_time, distorted.first_time, rule) {
        (Some(reference), Some(distorted), Rule::Time) => format!(
            "their times never meet (ref_sink starts at {:.3} s, dist_sink at {:.3} s); pairing=index ignores times",
            seconds(reference),
            seconds(distorted)
        ),
        _ => format!("ref_sink received {} and dist_sink {}", reference.received, distorted.received),
    };
    format!("no frames were paired: {cause}")
}

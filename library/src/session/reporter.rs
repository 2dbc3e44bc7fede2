//! The thread that waits for batches, hands out the events, and closes the session.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use nix::sys::signal::{SigSet, Signal};
use parking_lot::Mutex;
use vmafcompare_core::PerTrack;
use vmafcompare_core::backend::Profile;
use vmafcompare_core::pairing::SignaturePool;
use vmafcompare_core::session::{BatchResult, Scheduler, TICK, TrackState};

use super::EventHandler;
use super::intake::Intake;
use super::log_writer::{LogProblem, LogWriter};
use super::shared::Shared;
use super::submitter::{self, Dispatch, Submission, SubmittedBatch};
use crate::{Error, Event, Summary};

/// How often the sources are asked for their latency.
const LATENCY_INTERVAL: Duration = Duration::from_millis(500);

struct Reporter<'a> {
    shared: &'a Shared,
    handler: Box<dyn EventHandler>,
    logs: Vec<LogWriter>,
    /// Those that have yet to be handed out.
    events: Vec<Event>,
    signatures: SignaturePool,
    profile: Profile,
    first_frame: Option<Instant>,
}

pub fn spawn(
    shared: Arc<Shared>,
    intakes: Arc<PerTrack<Mutex<Intake>>>,
    handler: Box<dyn EventHandler>,
    logs: Vec<LogWriter>,
    first_events: Vec<Event>,
) -> Result<JoinHandle<()>, Error> {
    let report = move || {
        // A log may be a pipe. On this thread and those that it starts, its closing is then an error and no signal.
        let _ = SigSet::from(Signal::SIGPIPE).thread_block();
        let reporter = Reporter {
            shared: &shared,
            handler,
            logs,
            events: first_events,
            signatures: SignaturePool::default(),
            profile: Profile::default(),
            first_frame: None,
        };
        reporter.run();
        // A caller may keep a finished session for its statistics, but not for its staging buffers.
        for track in shared.tracks.iter() {
            *intakes[track].lock() = Intake::default();
        }
    };
    let thread = thread::Builder::new().name("vmaf-report".into());
    thread.spawn(report).map_err(no_thread)
}

fn no_thread(cause: std::io::Error) -> Error {
    Error::Device(format!("cannot start a thread: {cause}"))
}

impl Reporter<'_> {
    /// Whatever fails in one step, the later ones are taken, so that nobody waits for ever.
    fn run(mut self) {
        let shared = self.shared;
        shared.guard(|| self.score());
        shared.guard(|| self.conclude());
        shared.guard(|| self.summarise());
        shared.guard(|| {
            let unsubmitted = shared.update(|scheduler, _| scheduler.release_frames());
            drop(unsubmitted);
            let context = shared.state.lock().context.take();
            if let Some(context) = context {
                context.store.trim();
            }
            Ok(())
        });
        let (reason, error) =
            shared.update(|scheduler, _| (scheduler.finish(), scheduler.error().cloned()));
        if let Some(error) = error {
            shared.guard(|| self.hand_out_last(Event::Error(error)));
        }
        shared.guard(|| self.hand_out_last(Event::Finished(reason)));
    }

    /// Returns when the session has ended and everything queued has been reported.
    fn score(&mut self) -> Result<(), Error> {
        let shared = self.shared;
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            let submit = move || shared.guard(|| submitter::run(shared, &sender));
            let thread = thread::Builder::new().name("vmaf-submit".into());
            thread.spawn_scoped(scope, submit).map_err(no_thread)?;
            // Only a session that has been abandoned lets the submitter go, so this fails inside the scope.
            shared.guard(|| self.collect(receiver));
            Ok(())
        })
    }

    fn collect(&mut self, receiver: Receiver<Dispatch>) -> Result<(), Error> {
        let mut asked_at = Instant::now();
        let mut ticked_at = asked_at;
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(Dispatch::Batch(batch)) => self.receive(batch)?,
                Ok(Dispatch::Warning(warning)) => self.events.push(Event::Warning(warning)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if ticked_at.elapsed() >= TICK {
                self.tick();
                ticked_at = Instant::now();
            }
            self.hand_out();
            self.for_each_log(LogWriter::flush);
            if asked_at.elapsed() >= LATENCY_INTERVAL {
                self.shared.ask_latencies();
                asked_at = Instant::now();
            }
        }
    }

    fn receive(&mut self, batch: SubmittedBatch) -> Result<(), Error> {
        let shared = self.shared;
        let (fingerprints, result) = match batch.submission {
            Submission::Empty => (Vec::new(), BatchResult::Done(None)),
            Submission::Failed => (Vec::new(), BatchResult::Lost),
            Submission::Running(pending) => {
                let output = shared.unless_outlasted(pending.wait(&mut self.profile))?;
                // It may have read frames that an earlier batch failed to ingest.
                match output.filter(|_| !shared.ask(Scheduler::has_outage)) {
                    Some(output) => (output.fingerprints, BatchResult::Done(output.sums)),
                    None => (Vec::new(), BatchResult::Lost),
                }
            }
        };
        for (position, (_, frame)) in batch.ingested.iter().enumerate() {
            let fingerprint = fingerprints.get(position);
            frame.set_signature(fingerprint.map(|of| self.signatures.signature_of(of)));
        }
        if !fingerprints.is_empty() {
            self.first_frame.get_or_insert_with(Instant::now);
        }
        let (is_live, has_trouble) = shared.update(|scheduler, now| {
            scheduler.batch_done(now);
            (scheduler.any_live(), scheduler.has_known_trouble(now))
        });
        // The batch's frames have left the store.
        shared.room.notify_all();
        if is_live {
            self.for_each_log(LogWriter::go_live);
        }

        let reporters = &mut shared.reports.lock().tracks;
        for (track, frame) in &batch.ingested[..fingerprints.len()] {
            for (number, side) in shared.tracks.roles(*track) {
                reporters[number].see(side, frame);
            }
        }
        reporters[batch.track].report(batch.notices, result, has_trouble, &mut self.events)?;
        for reporter in reporters {
            reporter.examine_pictures(&mut self.events);
        }
        Ok(())
    }

    fn track_states(&self) -> Vec<TrackState> {
        let tracks = 0..self.shared.tracks.distorted;
        self.shared
            .ask(|scheduler| tracks.map(|track| scheduler.track_state(track)).collect())
    }

    fn take_warnings(&mut self) {
        let warnings = self.shared.state.lock().scheduler.take_warnings();
        self.events.extend(warnings.into_iter().map(Event::Warning));
    }

    fn tick(&mut self) {
        self.take_warnings();
        if self.shared.ask(|scheduler| scheduler.any_live()) {
            self.for_each_log(LogWriter::go_live);
        }
        let states = self.track_states();
        let clock = self.shared.environment.running_time();
        let now = Instant::now();
        for (reporter, state) in self.shared.reports.lock().tracks.iter_mut().zip(&states) {
            reporter.tick(state, now, clock, &mut self.events);
        }
    }

    /// Hands out the last warnings, the profile and the last windows.
    fn conclude(&mut self) -> Result<(), Error> {
        let states = self.track_states();
        let mut reports = self.shared.reports.lock();
        let mut result = Ok(());
        for (reporter, state) in reports.tracks.iter_mut().zip(&states) {
            result = result.and(reporter.conclude(state, &mut self.events));
        }
        let has_started = reports.tracks.iter().any(|of| of.setup().is_some());
        if self.shared.config.settings.profile && has_started {
            let frames = reports.tracks.iter().map(|of| of.frames()).sum();
            let profile = std::mem::take(&mut self.profile);
            self.events.push(Event::Profile { frames, profile });
        }
        for reporter in &mut reports.tracks {
            reporter.close_last_window(&mut self.events);
        }
        drop(reports);
        let outlast = |error| {
            self.shared
                .update(|scheduler, now| scheduler.outlast(error, now))
        };
        let result = result.or_else(outlast);
        self.take_warnings();
        self.hand_out();
        result
    }

    /// Closes the logs, and then hands out the summaries, which tell if that failed.
    fn summarise(&mut self) -> Result<(), Error> {
        let seconds = self.first_frame.map(|first| first.elapsed().as_secs_f64());
        let summaries = self.final_summaries();
        for log in std::mem::take(&mut self.logs) {
            let summary = &summaries[log.track];
            let seconds = seconds.filter(|_| summary.frames > 0);
            let fps = seconds.map_or(0.0, |seconds| summary.frames as f64 / seconds);
            if let Err(problem) = log.close(summary, fps) {
                self.log_failed(problem);
            }
        }
        let summaries = self.final_summaries().into_iter();
        self.events.extend(summaries.map(Event::Summary));
        self.hand_out();
        Ok(())
    }

    fn final_summaries(&self) -> Vec<Summary> {
        let reason = self.shared.ask(|scheduler| scheduler.outcome());
        let mut reports = self.shared.reports.lock();
        reports.reason = Some(reason);
        reports.summaries()
    }

    fn hand_out_last(&mut self, event: Event) -> Result<(), Error> {
        self.handler.handle(event);
        self.handler.flush();
        Ok(())
    }

    /// Gives each event to the logs, and then to the handler.
    fn hand_out(&mut self) {
        // A log that fails may add a warning.
        while !self.events.is_empty() {
            let room = self.events.len();
            for event in std::mem::replace(&mut self.events, Vec::with_capacity(room)) {
                self.for_each_log(|log| log.record(&event));
                self.handler.handle(event);
            }
            self.handler.flush();
        }
    }

    fn for_each_log(&mut self, mut write: impl FnMut(&mut LogWriter) -> Result<(), LogProblem>) {
        for position in 0..self.logs.len() {
            if let Err(problem) = write(&mut self.logs[position]) {
                self.log_failed(problem);
            }
        }
    }

    fn log_failed(&mut self, problem: LogProblem) {
        match problem {
            // The scores under way still reach the handler.
            LogProblem::Fatal(error) => self.shared.fail(error.into()),
            LogProblem::Outlasted(warning) => self.events.push(Event::Warning(warning)),
        }
    }
}

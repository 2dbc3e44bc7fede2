//! Writes a track's log. A session of files waits for it and ends with it. A live session does neither.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender, TrySendError};
use std::thread;
use std::time::Duration;

use vmafcompare_core::PadNames;
use vmafcompare_core::event::Message;
use vmafcompare_core::log::{Ending, Log, LogError, RunRecord};

use crate::{Event, Summary, Warning};

/// Events that may wait for a slow disk: over a minute's worth at 60 frames a second.
const BACKLOG: usize = 4096;
/// How long a live session's end waits for its log.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

pub enum LogProblem {
    Fatal(LogError),
    Outlasted(Warning),
}

/// Something to write, and how many events were dropped just before it.
struct AfterGap<T> {
    dropped: u64,
    item: T,
}

/// Our end of a thread that writes the log.
struct Queue {
    events: SyncSender<AfterGap<Event>>,
    /// The summary and the ending have a way of their own, since `events` may be full.
    closing: Sender<AfterGap<(Message, Ending)>>,
    result: Receiver<Result<(), LogError>>,
    /// How many events were dropped since the last that was queued.
    dropped: u64,
    has_dropped: bool,
}

enum Output {
    Failed,
    Direct(Log),
    Queued(Queue),
}

pub struct LogWriter {
    /// The number of the distorted track.
    pub track: usize,
    output: Output,
    pads: PadNames,
    /// The setup and the warnings so far.
    record: RunRecord,
}

impl LogWriter {
    pub fn new(track: usize, mut log: Log, pads: PadNames) -> Self {
        log.pads = pads;
        Self {
            track,
            pads,
            output: Output::Direct(log),
            record: RunRecord::default(),
        }
    }

    /// From now on the log can neither stall the session nor end it.
    pub fn go_live(&mut self) -> Result<(), LogProblem> {
        self.output = match std::mem::replace(&mut self.output, Output::Failed) {
            Output::Direct(log) => Output::Queued(Queue::start(log).map_err(|cause| {
                let cause = format!("cannot start a thread for the log: {cause}");
                LogProblem::Outlasted(Warning::LogFailed(cause))
            })?),
            other => other,
        };
        Ok(())
    }

    pub fn record(&mut self, event: &Event) -> Result<(), LogProblem> {
        match event {
            _ if event.track().is_some_and(|track| track != self.track) => return Ok(()),
            Event::Setup(setup) => self.record.describe(setup),
            Event::Warning(warning) if warning.is_for_log_of(self.track) => {
                self.record.warn(&warning.describe(&self.pads));
            }
            _ if !event.has_message() => return Ok(()),
            _ => {}
        }
        self.write(|log| log.record(event))?;
        match &mut self.output {
            Output::Queued(queue) => queue.offer(event.clone()),
            Output::Direct(_) | Output::Failed => Ok(()),
        }
    }

    pub fn flush(&mut self) -> Result<(), LogProblem> {
        self.write(Log::flush)
    }

    /// Writes to a direct log, or learns whether a queued one has failed.
    fn write(
        &mut self,
        write: impl FnOnce(&mut Log) -> Result<(), LogError>,
    ) -> Result<(), LogProblem> {
        let result = match &mut self.output {
            Output::Failed => Ok(()),
            Output::Direct(log) => write(log).map_err(LogProblem::Fatal),
            Output::Queued(queue) => match queue.result.try_recv() {
                Ok(Err(error)) => Err(LogProblem::Outlasted(Warning::LogFailed(error.to_string()))),
                _ => Ok(()),
            },
        };
        if result.is_err() {
            self.output = Output::Failed;
        }
        result
    }

    /// `fps` is the pairs that were scored in a second.
    pub fn close(self, summary: &Summary, fps: f64) -> Result<(), LogProblem> {
        let ending = Ending::new(summary, fps, self.record);
        let summary = Message::summary(summary);
        match self.output {
            Output::Failed => Ok(()),
            Output::Direct(log) => finish(log, &summary, &ending).map_err(LogProblem::Fatal),
            Output::Queued(queue) => queue
                .close(summary, ending)
                .map_err(|cause| LogProblem::Outlasted(Warning::LogUnfinished(cause))),
        }
    }
}

impl Queue {
    fn start(log: Log) -> std::io::Result<Self> {
        let (events, queued) = mpsc::sync_channel(BACKLOG);
        let (closing, closed) = mpsc::channel();
        let (report, result) = mpsc::channel();
        let write = move || {
            // The session does not wait for a log that takes too long.
            let _ = report.send(write_queued(log, &queued, &closed));
        };
        thread::Builder::new()
            .name("vmaf-log".into())
            .spawn(write)?;
        Ok(Self {
            events,
            closing,
            result,
            dropped: 0,
            has_dropped: false,
        })
    }

    /// Drops the event if there is no room for it, with a warning the first time.
    fn offer(&mut self, event: Event) -> Result<(), LogProblem> {
        let sent = self.events.try_send(AfterGap {
            dropped: self.dropped,
            item: event,
        });
        if !matches!(sent, Err(TrySendError::Full(_))) {
            self.dropped = 0;
            return Ok(());
        }
        self.dropped += 1;
        if std::mem::replace(&mut self.has_dropped, true) {
            return Ok(());
        }
        Err(LogProblem::Outlasted(Warning::LogBehind(BACKLOG)))
    }

    /// Fails with the reason why the log has no ending.
    fn close(self, summary: Message, mut ending: Ending) -> Result<(), String> {
        ending.run.complete &= !self.has_dropped;
        // A thread that has gone has left its reason in `result`.
        let _ = self.closing.send(AfterGap {
            dropped: self.dropped,
            item: (summary, ending),
        });
        drop(self.events);
        match self.result.recv_timeout(CLOSE_TIMEOUT) {
            Ok(result) => result.map_err(|error| error.to_string()),
            Err(RecvTimeoutError::Timeout) => Err(format!(
                "the log is still being written after {CLOSE_TIMEOUT:?}"
            )),
            Err(RecvTimeoutError::Disconnected) => Err("internal error in writing the log".into()),
        }
    }
}

impl<T> AfterGap<T> {
    fn note_gap(self, log: &mut Log) -> Result<T, LogError> {
        if self.dropped > 0 {
            log.note(&Message::gap(self.dropped))?;
        }
        Ok(self.item)
    }
}

fn write_queued(
    mut log: Log,
    events: &Receiver<AfterGap<Event>>,
    closing: &Receiver<AfterGap<(Message, Ending)>>,
) -> Result<(), LogError> {
    while let Ok(first) = events.recv() {
        for entry in std::iter::once(first).chain(events.try_iter()) {
            let event = entry.note_gap(&mut log)?;
            log.record(&event)?;
        }
        log.flush()?;
    }
    let Ok(last) = closing.try_recv() else {
        return Ok(());
    };
    let (summary, ending) = last.note_gap(&mut log)?;
    finish(log, &summary, &ending)
}

fn finish(mut log: Log, summary: &Message, ending: &Ending) -> Result<(), LogError> {
    log.note(summary)?;
    log.finish(ending)
}

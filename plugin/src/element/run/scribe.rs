//! Writes a run's log. A run of files waits for it and ends with it. A live run does neither.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use gst::Structure;
use parking_lot::Mutex;

use super::Run;
use crate::element::fault::{Blame, Cause, Fault};
use crate::report::log::Ending;
use crate::report::{Log, PairInfo};
use crate::scoring::Column;

/// Frames and messages that may wait for a slow disk: over a minute's worth at 60 frames a second.
const BACKLOG: usize = 4096;
/// How long a live run's end waits for its log.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

enum Entry {
    Frame(PairInfo, Arc<[Column]>, Vec<f64>),
    Note(Structure),
}

/// How many entries were dropped last, the summary, and what follows it.
type Closing = Arc<Mutex<Option<(u64, Structure, Ending)>>>;

/// Our end of a thread that writes the log.
struct Queue {
    /// Each with the number that were dropped just before it.
    entries: SyncSender<(u64, Entry)>,
    closing: Closing,
    result: Receiver<Result<()>>,
    /// Since the last that was queued.
    dropped: u64,
    has_dropped: bool,
}

enum Route {
    Nowhere,
    Direct(Log),
    Queued(Queue),
}

pub struct Scribe<'a> {
    run: &'a Run,
    route: Route,
}

impl<'a> Scribe<'a> {
    pub fn new(run: &'a Run, log: Option<Log>) -> Self {
        Self {
            run,
            route: log.map_or(Route::Nowhere, Route::Direct),
        }
    }

    pub fn go_live(&mut self) {
        self.route = match std::mem::replace(&mut self.route, Route::Nowhere) {
            Route::Direct(log) => match Queue::start(log) {
                Ok(queue) => Route::Queued(queue),
                Err(error) => return self.give_up(error),
            },
            route => route,
        };
    }

    pub fn add(&mut self, pair: &PairInfo, columns: &Arc<[Column]>, scores: &[f64]) {
        self.write(
            |log| log.add(pair, columns, scores),
            || Some(Entry::Frame(*pair, columns.clone(), scores.to_vec())),
        );
    }

    pub fn note(&mut self, message: &Structure) {
        self.write(
            |log| log.note(message),
            || Some(Entry::Note(message.clone())),
        );
    }

    pub fn flush(&mut self) {
        self.write(Log::flush, || None);
    }

    fn write(
        &mut self,
        directly: impl FnOnce(&mut Log) -> Result<()>,
        entry: impl FnOnce() -> Option<Entry>,
    ) {
        match &mut self.route {
            Route::Nowhere => {}
            Route::Direct(log) => {
                // The scores under way still reach the bus.
                if let Err(fault) = directly(log).blame(Cause::Log) {
                    self.route = Route::Nowhere;
                    self.run.fail(fault);
                }
            }
            Route::Queued(queue) => {
                if let Ok(Err(error)) = queue.result.try_recv() {
                    self.give_up(error);
                } else if entry().is_some_and(|entry| !queue.offer(entry))
                    && !std::mem::replace(&mut queue.has_dropped, true)
                {
                    let fault =
                        Fault::new(Cause::Log, format!("the log is {BACKLOG} entries behind"));
                    fault.warn(&self.run.setup.element, "it will have gaps");
                }
            }
        }
    }

    fn give_up(&mut self, error: anyhow::Error) {
        self.route = Route::Nowhere;
        Fault::new(Cause::Log, format!("{error:#}"))
            .warn(&self.run.setup.element, "scoring goes on without the log");
    }

    pub fn close(&mut self, summary: Structure, mut ending: Ending) -> Result<(), Fault> {
        let Queue {
            entries,
            closing,
            result,
            dropped,
            has_dropped,
        } = match std::mem::replace(&mut self.route, Route::Nowhere) {
            Route::Nowhere => return Ok(()),
            Route::Direct(mut log) => {
                return log
                    .note(&summary)
                    .and_then(|()| log.finish(&ending))
                    .blame(Cause::Log);
            }
            Route::Queued(queue) => queue,
        };
        ending.run.complete &= !has_dropped;
        *closing.lock() = Some((dropped, summary, ending));
        drop(entries);
        let problem = match result.recv_timeout(CLOSE_TIMEOUT) {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) => format!("{error:#}"),
            Err(RecvTimeoutError::Timeout) => {
                format!("the log is still being written after {CLOSE_TIMEOUT:?}")
            }
            Err(RecvTimeoutError::Disconnected) => "internal error in writing the log".to_owned(),
        };
        Fault::new(Cause::Log, problem).warn(&self.run.setup.element, "the run ends without it");
        Ok(())
    }
}

impl Queue {
    fn start(log: Log) -> Result<Self> {
        let ((entries, queued), (report, result)) = (mpsc::sync_channel(BACKLOG), mpsc::channel());
        let closing = Closing::default();
        let shared = closing.clone();
        let write = move || _ = report.send(write_queued(log, &queued, &shared));
        thread::Builder::new()
            .name("vmaf-log".into())
            .spawn(write)
            .context("cannot start a thread for the log")?;
        Ok(Self {
            entries,
            closing,
            result,
            dropped: 0,
            has_dropped: false,
        })
    }

    /// Returns false if there was no room for it.
    fn offer(&mut self, entry: Entry) -> bool {
        let is_full = matches!(
            self.entries.try_send((self.dropped, entry)),
            Err(TrySendError::Full(_))
        );
        self.dropped = if is_full { self.dropped + 1 } else { 0 };
        !is_full
    }
}

fn write_queued(mut log: Log, queued: &Receiver<(u64, Entry)>, closing: &Closing) -> Result<()> {
    while let Ok(first) = queued.recv() {
        for (dropped, entry) in std::iter::once(first).chain(queued.try_iter()) {
            note_gap(&mut log, dropped)?;
            match entry {
                Entry::Frame(pair, columns, scores) => log.add(&pair, &columns, &scores)?,
                Entry::Note(message) => log.note(&message)?,
            }
        }
        log.flush()?;
    }
    let Some((dropped, summary, ending)) = closing.lock().take() else {
        return Ok(());
    };
    note_gap(&mut log, dropped)?;
    log.note(&summary)?;
    log.finish(&ending)
}

fn note_gap(log: &mut Log, dropped: u64) -> Result<()> {
    if dropped == 0 {
        Ok(())
    } else {
        log.note(
            &Structure::builder("vmafcompare-gap")
                .field("entries", dropped)
                .build(),
        )
    }
}

//! Sharing a title among devices. Each takes the next piece when it is free, and scores that as a chunk. The pieces'
//! notices are passed on in order, as if one session had sent them.

use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::Scope;
use std::time::Instant;

use anyhow::Result;
use parking_lot::Mutex;
use vmafcompare::{EndReason, Error, Event, Side};

use super::job::{Job, Order, Processor, open_inputs};
use super::notice::{MAX_WAITING_NOTICES, Notice};
use super::plan::RunPlan;
use super::wording::CommandWords;
use crate::args::Score;

/// With several each, a slow device does not hold up the end for long.
const PIECES_PER_DEVICE: u64 = 4;
/// A shorter piece would be mostly its start.
const MIN_PIECE_PAIRS: u64 = 2000;

pub struct Sharing<'a> {
    arguments: &'a Score,
    /// That of the whole run, whose numbers the notices get.
    plan: &'a RunPlan,
    /// Where the title is thought to end. The last piece goes on to where it does.
    expected_end: u64,
    piece_pairs: u64,
    state: Mutex<State>,
}

struct State {
    /// The pairs that no device has taken.
    rest: Range<u64>,
    /// The latest of each device.
    jobs: Vec<Option<Job>>,
    is_stopped: bool,
    /// It gets each piece's notices, in the pieces' order. It is dropped when no more will be taken.
    pieces: Option<Sender<Receiver<Notice>>>,
}

impl<'a> Sharing<'a> {
    /// The receiver is for [`Self::start`].
    pub fn new(
        arguments: &'a Score,
        plan: &'a RunPlan,
        expected_end: u64,
        devices: usize,
    ) -> (Self, Receiver<Receiver<Notice>>) {
        let rest = RunPlan::asked_pairs(arguments);
        let each = expected_end
            .saturating_sub(rest.start)
            .div_ceil(devices as u64);
        let piece_pairs = (each / PIECES_PER_DEVICE).max(MIN_PIECE_PAIRS).min(each);
        let (pieces, taken) = mpsc::channel();
        let sharing = Self {
            arguments,
            plan,
            expected_end,
            piece_pairs: piece_pairs.max(1),
            state: Mutex::new(State {
                rest,
                jobs: vec![None; devices],
                is_stopped: false,
                pieces: Some(pieces),
            }),
        };
        (sharing, taken)
    }

    pub fn start<'s>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        processors: &'s [Processor],
        pieces: Receiver<Receiver<Notice>>,
        notices: SyncSender<Notice>,
    ) {
        for (number, processor) in processors.iter().enumerate() {
            scope.spawn(move || self.work(number, processor));
        }
        scope.spawn(move || {
            let mut in_order = pieces.into_iter().flatten();
            let has_finished = in_order.any(|notice| {
                let is_last = matches!(&notice, Notice::Scoring(event) if matches!(**event, Event::Finished(_)));
                notices.send(notice).is_err() || is_last
            });
            self.stop();
            if !has_finished {
                _ = notices.send(Notice::Scoring(Event::Finished(EndReason::Stop).into()));
            }
        });
    }

    pub fn stop(&self) {
        let mut state = self.state.lock();
        state.pieces = None;
        state.is_stopped = true;
        state.jobs.iter().flatten().for_each(Job::stop);
    }

    /// The next piece, and where its notices go.
    fn take(&self, takes_all: bool) -> Option<(Range<u64>, Sender<Notice>)> {
        let mut state = self.state.lock();
        let (sender, notices) = mpsc::channel();
        state.pieces.as_ref()?.send(notices).ok()?;
        let start = state.rest.start;
        // Subsampling leaves each piece a pair to score.
        let step = self.arguments.settings.subsample();
        let end = (start.next_multiple_of(step) + self.piece_pairs).next_multiple_of(step);
        if takes_all || end >= self.expected_end {
            state.pieces = None;
            return Some((state.rest.clone(), sender));
        }
        state.rest.start = end;
        Some((start..end, sender))
    }

    fn work(&self, number: usize, processor: &Processor) {
        let mut takes_all = false;
        while let Some((pairs, sender)) = self.take(takes_all) {
            log::info!("device {number} takes pairs {pairs:?}");
            match self.score(number, processor, pairs, &sender) {
                // Where the readers cannot jump, each further piece would decode the title from its start again.
                Ok(was_mostly_lead_in) => takes_all = was_mostly_lead_in,
                Err(error) => {
                    _ = sender.send(Notice::Problem(format!("{error:#}")));
                    _ = sender.send(Notice::Scoring(Event::Finished(EndReason::Error).into()));
                    return;
                }
            }
        }
    }

    /// Returns whether it took longer to get to the piece than to score it.
    fn score(
        &self,
        number: usize,
        processor: &Processor,
        pairs: Range<u64>,
        output: &Sender<Notice>,
    ) -> Result<bool> {
        let whole = RunPlan::asked_pairs(self.arguments);
        let inputs = open_inputs(self.arguments)?;
        let plan = RunPlan::new(self.arguments, &inputs, pairs.clone())?;
        let (notices, received) = mpsc::sync_channel(MAX_WAITING_NOTICES);
        let started = Instant::now();
        let order = Order {
            arguments: self.arguments,
            plan: &plan,
            inputs: &inputs,
            notices: &notices,
        };
        self.register(number, processor.start(&[order])?.remove(0));

        let step = self.arguments.settings.subsample();
        let mut lead_in = None;
        let mut next_pair = None;
        let mut is_beyond_end = false;
        let mut reads = Vec::new();
        let mut reason = EndReason::Error;
        for notice in &received {
            let passed_on = match notice {
                Notice::Read {
                    problem: Some(_),
                    length,
                    ..
                } if length.frames == 0 => notice,
                Notice::Read { .. } => {
                    reads.push(notice);
                    continue;
                }
                Notice::Scoring(event) => match *event {
                    Event::Frame(mut frame) => {
                        lead_in.get_or_insert_with(|| started.elapsed());
                        next_pair = Some(frame.pair.index + plan.passed_over + step);
                        plan.renumber(&mut frame.pair, self.plan.passed_over);
                        Notice::Scoring(Event::Frame(frame).into())
                    }
                    Event::Warning(warning) => {
                        Notice::Warning(plan.renumbered(warning).describe(&CommandWords(&inputs)))
                    }
                    Event::Error(Error::NothingScored { .. }) if pairs.start > whole.start => {
                        is_beyond_end = true;
                        continue;
                    }
                    Event::Finished(finished) => {
                        reason = if is_beyond_end {
                            EndReason::Eos
                        } else {
                            finished
                        };
                        break;
                    }
                    event => Notice::Scoring(event.into()),
                },
                other => other,
            };
            _ = output.send(passed_on);
        }

        _ = output.send(Notice::EndOfPiece);
        let is_full = reason == EndReason::Eos && next_pair.is_some_and(|next| next >= pairs.end);
        if !is_full || pairs.end == whole.end {
            // Only the piece in which the run ends can tell the videos' lengths.
            let is_of_reference = |notice: &Notice| {
                matches!(
                    notice,
                    Notice::Read {
                        side: Side::Reference,
                        ..
                    }
                )
            };
            if reason == EndReason::Eos
                && inputs.has_reference()
                && !reads.iter().any(is_of_reference)
            {
                reads.extend(received.iter().find(is_of_reference));
            }
            reads.push(Notice::Scoring(Event::Finished(reason).into()));
            reads.into_iter().for_each(|notice| _ = output.send(notice));
        }
        Ok(lead_in.is_some_and(|lead_in| 2 * lead_in > started.elapsed()))
    }

    fn register(&self, number: usize, job: Job) {
        let mut state = self.state.lock();
        if state.is_stopped {
            job.stop();
        }
        let last = state.jobs[number].replace(job);
        // Taking a session down may wait for its device.
        drop(state);
        drop(last);
    }
}

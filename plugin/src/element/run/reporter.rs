//! The thread that collects batches, reports their scores, and closes the run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use gst::subclass::prelude::*;
use vmafcompare_core::Side;
use vmafcompare_core::metrics::FeatureCollector;

use super::Run;
use super::advice::{self, Advisor};
use super::lineup::{Fate, Notice, Outcome};
use super::monitor::Monitor;
use super::publisher::Publisher;
use super::rig::Rig;
use super::submitter::{self, Dispatch, TICK};
use crate::element::fault::{Blame, Cause, Fault};
use crate::pairing::SignaturePool;
use crate::report::{Log, Reason, messages};
use crate::scoring::ScoreTable;

/// How often the sources are asked for their latency.
const UPSTREAM_INTERVAL: Duration = Duration::from_millis(500);

struct Reporter<'a> {
    run: &'a Run,
    publisher: Publisher<'a>,
    monitor: Monitor<'a>,
    advisor: Advisor<'a>,
    scoreboard: FeatureCollector,
    profile: vmafcompare_core::backend::Profile,
    signature_pool: SignaturePool,
    /// The latest pair's. Kept for its memory.
    scores: Vec<f64>,
    /// These two are the rig's. The rig itself would keep its device open after a loss.
    scorer: Option<Arc<ScoreTable>>,
    has_aggregates: bool,
    first_frame: Option<Instant>,
    /// The device was lost and nothing has been scored since, which explains every skipped pair.
    is_recovering: bool,
}

pub fn report(run: &Run, log: Option<Log>) {
    // The log may be a pipe.
    crate::signals::survive_closed_pipes();
    let mut reporter = Reporter {
        run,
        publisher: Publisher::new(run, log),
        monitor: Monitor::new(&run.setup),
        advisor: Advisor::new(&run.setup),
        scoreboard: FeatureCollector::default(),
        profile: Default::default(),
        signature_pool: SignaturePool::default(),
        scores: Vec::new(),
        scorer: None,
        has_aggregates: false,
        first_frame: None,
        is_recovering: false,
    };
    guarded(run, || reporter.score());
    guarded(run, || reporter.close());
    // Whatever goes wrong here, the sinks' threads are woken and the EOS leaves.
    guarded(run, || {
        drop(reporter);
        release_frames(run);
        Ok(())
    });
    let fault = run.state.lock().fault.take();
    fault
        .iter()
        .for_each(|fault| fault.post(&run.setup.element));

    let mut state = run.state.lock();
    state.finished = if fault.is_some() {
        Some(Reason::Error)
    } else {
        state.ending
    };
    let eos = state.eos.take();
    run.room.notify_all();
    drop(state);
    eos.into_iter()
        .for_each(|eos| run.setup.element.imp().push_eos(eos));
}

fn release_frames(run: &Run) {
    let mut state = run.state.lock();
    let (leftovers, site) = (std::mem::take(&mut state.ingests), state.site.clone());
    state.abandoned = true;
    state.lineup.abandon();
    drop(state);
    drop(leftovers);
    site.into_iter().for_each(|site| site.store.trim());
}

/// Turns an error or a panic into the run's fault. What has not been submitted by then never will be.
fn guarded(run: &Run, work: impl FnOnce() -> Result<(), Fault>) {
    let internal = |_| {
        Err(Fault::new(
            Cause::Device,
            "internal error; the panic's message is on standard error",
        ))
    };
    if let Err(fault) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(internal) {
        run.fail(fault);
        run.state.lock().abandoned = true;
        run.work.notify_all();
    }
}

impl Reporter<'_> {
    /// Returns when the run has ended and everything queued has been reported.
    fn score(&mut self) -> Result<(), Fault> {
        let run = self.run;
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            let submit = move || guarded(run, || submitter::submit(run, &sender));
            let started = thread::Builder::new()
                .name("vmaf-submit".into())
                .spawn_scoped(scope, submit);
            started.map_err(anyhow::Error::from).blame(Cause::Device)?;
            guarded(run, || self.collect(receiver));
            Ok(())
        })
    }

    fn collect(&mut self, receiver: Receiver<Dispatch>) -> Result<(), Fault> {
        let (mut asked, mut ticked) = (Instant::now(), Instant::now());
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(dispatch) => self.receive(dispatch)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if ticked.elapsed() >= TICK {
                self.tick();
                ticked = Instant::now();
            }
            self.publisher.flush();
            if asked.elapsed() >= UPSTREAM_INTERVAL {
                self.run.ask_upstream();
                self.run.work.notify_all();
                asked = Instant::now();
            }
        }
    }

    fn receive(
        &mut self,
        Dispatch {
            work,
            sightings,
            notices,
        }: Dispatch,
    ) -> Result<(), Fault> {
        let run = self.run;
        let mut sightings = sightings.into_iter();
        let see = |fingerprint: &_| {
            let Some((side, sighting)) = sightings.next() else {
                return;
            };
            self.first_frame.get_or_insert_with(Instant::now);
            let _ = sighting
                .signature
                .set(Some(self.signature_pool.signature_of(fingerprint)));
            self.monitor.see(side, sighting);
        };
        let (values, is_lost) = match work
            .map(|work| {
                let output = work?.wait(&mut self.profile).blame(Cause::Device)?;
                let values = output
                    .sums
                    .map(|sums| self.scoreboard.collect(&sums))
                    .transpose()
                    .blame(Cause::Device)?;
                output.fingerprints.iter().for_each(see);
                Ok(values.unwrap_or_default())
            })
            .transpose()
        {
            Ok(values) => (values.unwrap_or_default(), false),
            Err(_) if run.notice_loss(&mut run.state.lock()) => (Vec::new(), true),
            Err(fault) => return Err(fault),
        };
        // Those that the device was lost with.
        sightings.for_each(|(_, sighting)| _ = sighting.signature.set(None));
        let mut state = run.state.lock();
        state.batches_in_flight -= 1;
        if !state.abandoned {
            state.lineup.advance();
        }
        run.progress(&mut state);
        run.room.notify_all();
        let is_live = state.upstream.any_live();
        self.is_recovering = state.outage.is_some() || self.is_recovering && values.is_empty();
        drop(state);

        if is_live {
            self.publisher.go_live();
        }
        self.monitor.update_alarms(&mut self.publisher);
        let mut values = values.as_slice();
        for notice in notices {
            match notice {
                Notice::Rigged(rig) => self.adopt(rig)?,
                Notice::Aligned(alignment) => self.monitor.aligned(alignment, &mut self.publisher),
                Notice::Frame(outcome) => {
                    self.publisher.lost_pairs +=
                        u64::from(is_lost && matches!(outcome.pair, Some((.., Fate::Scored))));
                    self.settle(outcome, &mut values)
                }
            }
        }
        self.publisher.post_frames();
        self.monitor.catch_up(&mut self.publisher);
        self.advisor.look_for_shift(&self.monitor.references, false);
        self.monitor.forget_references(self.advisor.first_needed());
        if self.has_aggregates {
            run.tally.lock().aggregates = self.scoreboard.aggregates();
        }
        Ok(())
    }

    fn adopt(&mut self, rig: Arc<Rig>) -> Result<(), Fault> {
        self.monitor
            .set_columns(&rig.scorer.columns)
            .blame(Cause::Settings)?;
        self.publisher.set_up(&rig.conditions, &rig.scorer.columns);
        rig.doubts
            .iter()
            .for_each(|doubt| self.advisor.warn_once(doubt));
        (self.scorer, self.has_aggregates) = (Some(rig.scorer.clone()), rig.has_aggregates);
        Ok(())
    }

    /// Takes the outcome's values, if it has any, off the front of `values`.
    fn settle(&mut self, mut outcome: Outcome, values: &mut &[f64]) {
        self.publisher.reach(&outcome.distorted.times);
        self.publisher.count(outcome.counts);
        if !self.is_recovering {
            self.advisor.consider(&outcome);
        }
        let mut scores = None;
        if let (Some((pair, _, fate @ (Fate::Scored | Fate::Totalled))), Some(scorer)) =
            (&outcome.pair, &self.scorer)
            && let Some(values) = values.split_off(..scorer.value_count())
            && *fate == Fate::Scored
        {
            scorer.score(values, &mut self.scores);
            self.publisher.add(pair, &self.scores, outcome.claim.take());
            scores = Some(self.scores.as_slice());
        }
        self.monitor.settled(&outcome, scores, &mut self.publisher);
    }

    /// What has to be said even when no frames come.
    fn tick(&mut self) {
        let state = self.run.state.lock();
        let is_settled = state.batches_in_flight == 0 && state.lineup.oldest_distorted().is_none();
        let (upstream, counts, is_over) = (
            state.upstream,
            state.lineup.counts(),
            state.ending.is_some(),
        );
        drop(state);
        if upstream.any_live() {
            self.publisher.go_live();
        }
        self.monitor.update_alarms(&mut self.publisher);
        if is_settled {
            self.publisher.count(counts);
        }
        if upstream.follows_clock() && !is_over {
            let now = self.monitor.watch_inputs(&upstream, &mut self.publisher);
            // A frame that is merely late still belongs in its window.
            let timeout = upstream
                .timeout(Side::Distorted, &self.run.setup.settings)
                .as_nanos() as u64;
            if let Some(time) = now
                .checked_sub(timeout)
                .filter(|_| is_settled && upstream.any_live())
            {
                self.publisher.close_windows(time);
            }
        }
    }

    fn close(&mut self) -> Result<(), Fault> {
        let run = self.run;
        let (ending, counts, streams, pairs) = {
            let state = run.state.lock();
            let pairer = &state.lineup.pairer;
            (
                state.ending,
                state.lineup.counts(),
                Side::BOTH.map(|side| pairer.counts(side)),
                pairer.pair_count(),
            )
        };
        self.publisher.count(counts);
        self.advisor.look_for_shift(&self.monitor.references, true);
        let (frames, counts) = {
            let tally = run.tally.lock();
            (tally.frames, tally.counts)
        };
        if ending == Some(Reason::Eos) {
            match frames {
                0 => run.fail(Fault::new(
                    Cause::Pairing,
                    advice::explain_no_scores(&run.setup.settings, streams, pairs, counts.skipped),
                )),
                _ => self.advisor.warn_of_lengths(streams),
            }
        }
        if run.setup.settings.profile && self.scorer.is_some() {
            self.publisher
                .post(messages::profile(&self.profile, frames));
        }
        let seconds = self
            .first_frame
            .map_or(0.0, |first| first.elapsed().as_secs_f64());
        self.publisher.close(
            ending,
            if frames == 0 {
                0.0
            } else {
                frames as f64 / seconds
            },
        )
    }
}

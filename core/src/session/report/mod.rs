//! From a distorted track's batches to its events.

mod advisor;
mod monitor;
mod pooling;

use std::sync::Arc;
use std::time::Instant;

use advisor::Advisor;
use monitor::Monitor;
use pooling::Pooling;

use super::pair_queue::{Outcome, PairStatus};
use super::{FrameMeta, Notice, Phase, ScoringConfig, Settings, TrackState};
use crate::backend::BatchSums;
use crate::event::{EndReason, Event, FrameScores, PairInfo, Setup};
use crate::metrics::FeatureCollector;
use crate::metrics::cambi::HeatmapFiles;
use crate::pairing::Cells;
use crate::stats::{AlarmError, AlarmRule, Summary};
use crate::{Error, Side, Tracks};

/// What became of a batch.
pub enum BatchResult {
    /// It has sums if it had pairs.
    Done(Option<BatchSums>),
    /// The device was lost with it.
    Lost,
}

/// What is left of a batch's results, pair by pair.
struct Computed<'a> {
    values: &'a [f64],
    sums: Option<std::slice::Chunks<'a, u64>>,
}

/// Each method appends the events that follow from it to `events`.
pub struct TrackReporter {
    track: usize,
    config: Option<Arc<ScoringConfig>>,
    collector: FeatureCollector,
    heatmaps: HeatmapFiles,
    pooling: Pooling,
    monitor: Monitor,
    advisor: Advisor,
    /// The pairs that the device was lost with, which the scheduler takes for scored.
    lost_pairs: u64,
    /// There has been a warning of trouble and nothing has been scored since, which explains every skipped pair.
    is_recovering: bool,
}

impl TrackReporter {
    /// `track` is the number of the distorted track.
    pub fn new(tracks: Tracks, track: usize, settings: &Settings, alarms: &[AlarmRule]) -> Self {
        Self {
            track,
            config: None,
            collector: FeatureCollector::default(),
            heatmaps: HeatmapFiles::default(),
            pooling: Pooling::new(track, settings.window),
            monitor: Monitor::new(tracks, track, settings.offset, alarms),
            advisor: Advisor::new(track, settings),
            lost_pairs: 0,
            is_recovering: false,
        }
    }

    /// Takes over the alarms of the `last` run.
    pub fn follow(&mut self, last: &Self) {
        self.monitor.follow(&last.monitor);
    }

    /// The latest, once both sides have sent a frame.
    pub fn setup(&self) -> Option<&Setup> {
        Some(&self.config.as_ref()?.setup)
    }

    pub fn summary(&self, reason: Option<EndReason>) -> Summary {
        self.pooling.run.summary(reason)
    }

    pub fn frames(&self) -> u64 {
        self.pooling.run.frames
    }

    /// Fails if a threshold names none of the scores, as far as those are known.
    pub fn check_alarms(&self, rules: &[AlarmRule]) -> Result<(), AlarmError> {
        self.monitor.check(rules)
    }

    /// The rules take effect with the next batch or tick.
    pub fn set_alarms(&mut self, rules: &[AlarmRule]) {
        self.monitor.next_rules = Some(rules.to_vec());
    }

    /// A frame has got its signature.
    pub fn see(&mut self, side: Side, frame: &FrameMeta) {
        self.monitor.see(side, frame);
        self.advisor.see(side, frame);
    }

    pub fn report(
        &mut self,
        notices: Vec<Notice>,
        result: BatchResult,
        has_known_trouble: bool,
        events: &mut Vec<Event>,
    ) -> Result<(), Error> {
        let values = match &result {
            BatchResult::Done(Some(sums)) => {
                let collected = self.collector.collect(sums);
                collected.map_err(|error| Error::Device(error.to_string()))?
            }
            BatchResult::Done(None) | BatchResult::Lost => Vec::new(),
        };
        self.is_recovering = has_known_trouble || self.is_recovering && values.is_empty();
        self.monitor.update_rules();
        let mut computed = Computed {
            values: &values,
            sums: match &result {
                BatchResult::Done(sums) => sums.as_ref().map(BatchSums::of_pairs),
                BatchResult::Lost => None,
            },
        };
        for notice in notices {
            match notice {
                Notice::Prepared(config) => self.adopt(config, events)?,
                Notice::Aligned(alignment) => self.monitor.aligned(alignment, events),
                Notice::Advice(advice) => self.advisor.pass_on(advice, events),
                Notice::Nothing => {}
                Notice::Frame(outcome) => {
                    let was_due = outcome.status() == Some(PairStatus::Scored);
                    self.lost_pairs += u64::from(was_due && matches!(result, BatchResult::Lost));
                    self.report_frame(&outcome, &mut computed, events)?;
                }
            }
        }
        if self.config.as_ref().is_some_and(|of| of.has_aggregates) {
            self.pooling.run.aggregates = self.collector.aggregates();
        }
        Ok(())
    }

    /// Comes after every batch, whichever track's it was, since any may bring reference frames.
    pub fn examine_pictures(&mut self, events: &mut Vec<Event>) {
        self.monitor.catch_up();
        self.monitor.post_alarms(false, events);
        self.advisor.warn_of_disorder(events);
        self.advisor
            .look_for_shift(&self.monitor.references, false, events);
        self.monitor.forget_references(self.advisor.first_needed());
    }

    fn adopt(&mut self, config: Arc<ScoringConfig>, events: &mut Vec<Event>) -> Result<(), Error> {
        if self.config.is_none() {
            self.monitor.set_columns(&config.setup.columns)?;
            self.pooling.set_columns(&config.setup.columns);
        }
        if self.setup() != Some(&config.setup) {
            events.push(Event::Setup(config.setup.clone()));
        }
        for warning in &config.warnings {
            self.advisor.warn_once(warning.clone(), events);
        }
        self.monitor.ignore(Cells::under(
            &config.mapping.mask,
            config.plan.format.size(),
        ));
        self.config = Some(config);
        Ok(())
    }

    /// Takes the frame's results, if it has any, off the front of `computed`.
    fn report_frame(
        &mut self,
        outcome: &Outcome,
        computed: &mut Computed,
        events: &mut Vec<Event>,
    ) -> Result<(), Error> {
        self.pooling.reach(&outcome.distorted.times, events);
        self.pooling.count(outcome.counts, self.lost_pairs);
        if !self.is_recovering {
            self.advisor.consider(outcome, events);
        }
        let scored = self.score(outcome, computed);
        if let Some(((frame, sums), config)) = scored.as_ref().zip(self.config.as_ref()) {
            self.heatmaps.write(&config.plan, sums, frame.pair.index)?;
        }
        let frame = scored.map(|(frame, _)| frame);
        let scores = frame.as_ref().map(|frame| frame.scores.as_slice());
        self.monitor.frame_decided(outcome, scores);
        let event = match frame {
            Some(frame) => {
                self.pooling.add(&frame);
                Event::Frame(frame)
            }
            None => Event::Unscored {
                track: self.track,
                dist_index: outcome.distorted.index,
            },
        };
        events.push(event);
        self.monitor.post_alarms(false, events);
        Ok(())
    }

    fn score<'a>(
        &self,
        outcome: &Outcome,
        computed: &mut Computed<'a>,
    ) -> Option<(FrameScores, &'a [u64])> {
        let config = self.config.as_ref()?;
        let partner = outcome.partner.as_ref();
        let partner = partner.filter(|partner| partner.status.is_computed())?;
        let values = computed.values.split_off(..config.table.value_count())?;
        let sums = computed.sums.as_mut()?.next()?;
        if partner.status != PairStatus::Scored {
            return None;
        }
        let mut scores = Vec::with_capacity(config.setup.columns.len());
        config.table.score(values, &mut scores);
        let frame = FrameScores {
            track: self.track,
            pair: PairInfo {
                index: partner.index,
                ref_index: partner.reference.index,
                dist_index: outcome.distorted.index,
                ref_pts: partner.reference.times.pts,
                times: outcome.distorted.times,
            },
            columns: config.setup.columns.clone(),
            scores,
            maps: config.plan.maps(sums),
        };
        Some((frame, sums))
    }

    /// Reports what has to be said even when no frames come. `clock` is the running time, if the caller has one.
    pub fn tick(
        &mut self,
        state: &TrackState,
        now: Instant,
        clock: Option<u64>,
        events: &mut Vec<Event>,
    ) {
        let timeouts = &state.timeouts;
        self.monitor.update_rules();
        self.monitor.post_alarms(false, events);
        if state.is_caught_up {
            self.pooling.count(state.counts, self.lost_pairs);
        }
        if !timeouts.follows_clock() || state.is_done || state.phase != Phase::Running {
            return;
        }
        let running_time = self.monitor.watch_inputs(timeouts, now, clock);
        // No frame is waited for while the clock decides.
        self.monitor.post_alarms(true, events);
        // A frame that is merely late still belongs in its window.
        let timeout = timeouts.partner_timeout(Side::Distorted).as_nanos() as u64;
        if let Some(time) = running_time.checked_sub(timeout)
            && state.is_caught_up
            && timeouts.any_live()
        {
            self.pooling.close_windows(time, events);
        }
    }

    /// Gives the last advice. Fails if the streams have ended without a score.
    pub fn conclude(&mut self, state: &TrackState, events: &mut Vec<Event>) -> Result<(), Error> {
        self.heatmaps = HeatmapFiles::default();
        self.pooling.count(state.counts, self.lost_pairs);
        self.monitor.post_alarms(true, events);
        self.advisor
            .look_for_shift(&self.monitor.references, true, events);
        if let Some(doubt) = self
            .config
            .as_ref()
            .and_then(|of| of.survey.doubt(self.track, true))
        {
            self.advisor.warn_once(doubt, events);
        }
        if state.phase.end_reason() != Some(EndReason::Eos) || state.is_incomplete {
            return Ok(());
        }
        if self.frames() == 0 && !self.advisor.is_empty_chunk(state, self.pooling.run.counts) {
            return Err(Error::NothingScored {
                track: self.track,
                cause: self
                    .advisor
                    .explain_no_scores(state, self.pooling.run.counts),
            });
        }
        self.advisor.warn_of_lengths(state.streams, events);
        Ok(())
    }

    pub fn close_last_window(&mut self, events: &mut Vec<Event>) {
        self.pooling.close_last_window(events);
    }
}

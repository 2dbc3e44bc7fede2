//! Decides which frames are stored, what goes into each batch, and when a session ends.

mod comparisons;
mod faults;
mod inputs;
mod outage;
mod protocol;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use comparisons::{Comparisons, Ingests};
use faults::Faults;
use inputs::{Inputs, Surroundings};
use outage::Outage;
pub use protocol::{Action, Admission, FrameRequest, Phase, TrackState, Work};

use super::frame_queue::QueuedFrame;
use super::pace::Pace;
use super::pair_queue::Step;
use super::timeouts::OVERLOAD;
use super::{Activity, Arrival, FrameMeta, Latency, ScoringConfig, Settings};
use crate::backend::{BatchCosts, Route};
use crate::event::{EndReason, Warning};
use crate::pairing::Pairing;
use crate::{Error, FrameTimes, PerSide, Side, Track, Tracks};

/// One runs while the next waits behind it, so the device is never idle.
const MAX_BATCHES_IN_FLIGHT: usize = 2;
const MAX_LIVE_BATCH: usize = 16;
/// A demuxer may link its pad a while after another track has ended.
const LINK_TIMEOUT: Duration = Duration::from_secs(5);
/// How often an idle live session looks at the clock.
pub const TICK: Duration = Duration::from_millis(50);

/// Its callers are a thread for each track, one that submits batches and one that reports them.
pub struct Scheduler {
    settings: Settings,
    phase: Phase,
    /// The first thing that went wrong.
    error: Option<Error>,
    /// A stream was cut short by a failure that is not the session's own.
    is_incomplete: bool,
    /// A configuration has been made, so the settings can work.
    has_started: bool,
    faults: Faults,
    inputs: Inputs,
    comparisons: Comparisons,
    ingests: Ingests,
    /// A preparation counts as a batch.
    pace: Pace,
    /// While there is one, no frame is read.
    outage: Option<Outage>,
}

/// What the tracks' threads call.
impl Scheduler {
    /// It begins paused.
    pub fn new(settings: &Settings, tracks: Tracks) -> Self {
        Self {
            settings: settings.clone(),
            phase: Phase::Running,
            error: None,
            is_incomplete: false,
            has_started: false,
            faults: Faults::default(),
            inputs: Inputs::new(tracks, settings),
            comparisons: Comparisons::new(tracks, settings),
            ingests: Ingests::default(),
            pace: Pace::new(tracks.distorted),
            outage: None,
        }
    }

    /// Comes once for each frame, before [`Self::admit`]. Returns whether it is the track's first.
    pub fn offer(&mut self, track: Track) -> bool {
        self.inputs.each[track].offered += 1;
        self.inputs.each[track].offered == 1
    }

    /// How many of a track's next frames are sure not to be read.
    pub fn unneeded_frames(&self, track: Track) -> u64 {
        let offered = self.inputs.each[track].offered;
        let to_skip = self.settings.skip[track.side()].saturating_sub(offered);
        let fed = self.comparisons.fed_by(track);
        let before_start = fed.map(|(pairs, side)| pairs.frames_before_start(side));
        to_skip.max(before_start.min().unwrap_or(0))
    }

    /// `activity` tells what another track's thread is doing.
    pub fn admit(
        &mut self,
        track: Track,
        frame: &FrameRequest,
        activity: impl FnOnce(Track) -> Activity,
        now: Instant,
    ) -> Result<Admission, Error> {
        if let Some(admission) = self.turn_away(track) {
            return Ok(admission);
        }
        self.inputs.make_room_for(frame, &self.settings)?;
        if frame.times.timing().is_none() && self.settings.pairing != Pairing::Index {
            return Err(Error::NoTimestamp(track));
        }
        let comparisons = &mut self.comparisons;
        if !comparisons
            .fed_by(track)
            .any(|(pairs, side)| pairs.wants_pixels(side))
        {
            return Ok(Admission::Unread);
        }
        if self.inputs.each[track].latency.is_live {
            if self.outage.is_some() || frame.importer_is_full {
                return Ok(Admission::Unread);
            }
            let unsubmitted = self.ingests.frames.len();
            return Ok(self.inputs.admit_live(track, unsubmitted, comparisons));
        }
        if self.outage.is_some() {
            return Ok(Admission::Wait(Duration::MAX));
        }
        let surroundings = Surroundings {
            device_is_busy: self.pace.batches_in_flight() > 0
                || !self.ingests.frames.is_empty()
                || comparisons.next_step(now).is_some(),
            is_paused: comparisons.all[0].timeouts.playing_since.is_none(),
        };
        self.inputs
            .admit_file(track, surroundings, activity, comparisons, now)
    }

    /// The answer to a frame of `track`, if it is not to be queued at all. This may change after the frame has been
    /// admitted, since another thread may end the session.
    pub fn turn_away(&self, track: Track) -> Option<Admission> {
        let input = &self.inputs.each[track];
        if self.phase != Phase::Running || input.ended_at.is_some() {
            return Some(Admission::Ended);
        }
        let is_skipped = input.offered <= self.settings.skip[track.side()];
        (is_skipped || self.comparisons.fed_by(track).next().is_none())
            .then_some(Admission::Ignored)
    }

    /// Queues an admitted frame, unless it is [turned away](Self::turn_away).
    pub fn queue(
        &mut self,
        track: Track,
        times: FrameTimes,
        arrival: Option<Arrival>,
        now: Instant,
    ) {
        let input = &mut self.inputs.each[track];
        let timing = input.align(track, times.timing(), &self.settings);
        let mut frame = QueuedFrame {
            meta: FrameMeta::new(input.received, timing, times),
            pixels: None,
            arrived: now,
        };
        input.received += 1;
        let host_copy = arrival.as_ref().is_some_and(|arrival| arrival.host_copy);
        match arrival {
            Some(Arrival {
                mut source, pixels, ..
            }) => {
                source.count_staging(&input.staged);
                self.ingests.frames.push((source, pixels.frame.clone()));
                self.ingests.metas.push((track, frame.meta.clone()));
                frame.pixels = Some(pixels);
            }
            None => frame.meta.set_signature(None),
        }
        self.comparisons.add(track, frame, host_copy);
        self.end_if_complete(now);
    }

    pub fn end_of_stream(&mut self, track: Track, now: Instant) {
        log::debug!("{track:?} has ended");
        self.inputs.each[track].ended_at = Some(now);
        if self.phase.is_scoring() {
            self.comparisons.end(track, now);
            self.end_if_complete(now);
        }
    }

    pub fn set_latency(&mut self, track: Track, latency: Latency) {
        if std::mem::replace(&mut self.inputs.each[track].latency, latency) != latency {
            log::debug!("{track:?} has {latency:?}");
            self.comparisons.set_latency(track, latency);
        }
    }

    pub fn set_playing(&mut self, is_playing: bool, now: Instant) {
        for comparison in &mut self.comparisons.all {
            let since = &mut comparison.timeouts.playing_since;
            *since = is_playing.then_some(since.unwrap_or(now));
        }
    }

    pub fn is_live(&self, track: Track) -> bool {
        self.inputs.each[track].latency.is_live
    }

    pub fn any_live(&self) -> bool {
        self.comparisons.any_live()
    }

    /// The longest that a frame of a distorted track may wait for its scores. Nothing unless it is live.
    pub fn longest_delay(&self, track: usize) -> Option<Duration> {
        let timeouts = &self.comparisons.all[track].timeouts;
        let longest = timeouts.partner_timeout(Side::Distorted);
        self.is_live(Track::Distorted(track))
            .then_some(longest.saturating_add(OVERLOAD))
    }
}

/// What the submitting and the reporting thread call.
impl Scheduler {
    /// [`Action::Prepare`] and [`Action::Submit`] each need a [`Self::batch_done`] later.
    pub fn next_action(&mut self, now: Instant) -> Result<Action, Error> {
        if !self.phase.is_scoring() {
            return Ok(Action::Stop);
        }
        self.expire(now);
        let has_ingests = !self.ingests.frames.is_empty();
        let is_live = self.any_live();
        let is_running = self.phase == Phase::Running;
        if let Some(outage) = &mut self.outage
            && outage.is_due(now)
            && !has_ingests
        {
            // The reporter has to hear of the old device's batches first.
            return Ok(match self.pace.batches_in_flight() {
                0 => outage.act(is_live, is_running, now),
                _ => Action::Wait(TICK),
            });
        }
        if self.can_submit() {
            match self.comparisons.next_step(now) {
                // Pictures are measured only once they have been ingested.
                Some((_, Step::Prepare(preparation)))
                    if preparation.pictures.is_none() || !has_ingests =>
                {
                    self.pace.start_batch(preparation.track, 0, now);
                    return Ok(Action::Prepare(preparation));
                }
                Some((track, _)) => return self.take_work(track, now),
                None if has_ingests => return self.take_work(0, now),
                None => {}
            }
        }
        let is_drained = self.comparisons.all.iter().all(|of| of.pairs.is_drained());
        Ok(if !is_running && !has_ingests && is_drained {
            Action::Stop
        } else if is_live || self.outage.is_some() {
            Action::Wait(TICK)
        } else {
            Action::Wait(LINK_TIMEOUT)
        })
    }

    fn take_work(&mut self, track: usize, now: Instant) -> Result<Action, Error> {
        let batch_size = self
            .inputs
            .limits
            .batch_size(track)
            .min(self.pace.max_pairs(track));
        let comparison = &mut self.comparisons.all[track];
        let mut work = comparison.take_work(track, &mut self.ingests, batch_size, now)?;
        work.batch.may_join = self.any_live().then(|| self.pace.max_pairs(track));
        log::trace!(
            "a batch ingests {} frames and scores {} pairs of track {track}",
            work.batch.ingests.len(),
            work.batch.pairs.len()
        );
        self.comparisons.end_turn(track);
        self.pace.start_batch(track, work.batch.pairs.len(), now);
        self.end_if_complete(now);
        Ok(Action::Submit(work))
    }

    /// Gives up on whatever a live session has waited too long for.
    fn expire(&mut self, now: Instant) {
        if self.phase != Phase::Running || !self.any_live() {
            return;
        }
        let mut all_done = true;
        for (number, comparison) in self.comparisons.all.iter_mut().enumerate() {
            comparison.expire(now);
            let ended_at = self.inputs.each[Track::Distorted(number)].ended_at;
            let cut_off = comparison.partner_cut_off(Side::Distorted, now);
            let is_overdue = ended_at.zip(cut_off).is_some_and(|(end, cut)| end < cut);
            // The last pairs are skipped first, if the reference still owes their look-ahead.
            let pairs = &comparison.pairs;
            all_done &= is_overdue && !pairs.holds_distorted() || pairs.is_complete();
        }
        if all_done {
            self.end(EndReason::Eos, now);
        }
    }

    /// Chooses the batch size for a configuration whose plan is new.
    pub fn fit_batches(&mut self, config: &ScoringConfig, mut costs: BatchCosts) -> usize {
        // The other half is for decoders.
        let allowed = BatchCosts::MODEST_BUDGET.max(self.settings.max_memory / 2);
        costs.memory_budget = costs.memory_budget.min(allowed);
        // Live channels come by the hundred, and seldom have more than a pair waiting.
        if self.any_live() {
            costs.memory_budget = costs.memory_budget.min(BatchCosts::MODEST_BUDGET);
            costs.best_batch_size = costs.best_batch_size.min(MAX_LIVE_BATCH);
        }
        let setup = &config.setup;
        self.pace.restart(setup.track, costs.time_limit);
        let limits = &mut self.inputs.limits;
        limits.fit_batches(setup.track, setup.sources, setup.format, costs)
    }

    /// The device can score by `config` from now on.
    pub fn prepared(&mut self, config: Arc<ScoringConfig>, now: Instant) {
        let track = config.setup.track;
        let plan = config.plan.clone();
        self.has_started = true;
        let pairs = &mut self.comparisons.all[track].pairs;
        pairs.is_config_stale = false;
        let last = pairs.config.replace(config);
        if last.is_none_or(|last| !Arc::ptr_eq(&last.plan, &plan)) {
            self.restart_deadlines(now);
        }
        self.end_if_complete(now);
    }

    /// Every track has had to wait while kernels were compiled.
    fn restart_deadlines(&mut self, now: Instant) {
        for comparison in &mut self.comparisons.all {
            comparison.timeouts.prepared_at = Some(now);
        }
    }

    /// The oldest batch has finished, and its frames have their signatures.
    pub fn batch_done(&mut self, now: Instant) {
        self.pace.finish_batch(now);
        if self.phase.is_scoring() {
            for comparison in &mut self.comparisons.all {
                comparison.pairs.advance(now);
            }
            self.end_if_complete(now);
        }
    }

    pub fn can_submit(&self) -> bool {
        self.pace.batches_in_flight() < MAX_BATCHES_IN_FLIGHT
    }

    pub fn is_idle(&self) -> bool {
        self.pace.batches_in_flight() == 0
    }

    /// Whether every pair in the range to score has been submitted.
    pub fn is_past_range(&self) -> bool {
        let mut comparisons = self.comparisons.all.iter();
        comparisons.all(|each| each.pairs.is_past_range())
    }

    /// The tracks of a session of files that go on although another ended long ago. Perhaps nothing feeds them.
    pub fn overdue_tracks(&self, now: Instant) -> Vec<Track> {
        let tracks = self.inputs.tracks;
        let ended_at = |track| self.inputs.each[track].ended_at;
        let first_end = tracks.iter().filter_map(ended_at).min();
        if self.any_live() || first_end.is_none_or(|end| now - end <= LINK_TIMEOUT) {
            return Vec::new();
        }
        tracks.iter().filter(|&of| ended_at(of).is_none()).collect()
    }

    pub fn track_state(&self, track: usize) -> TrackState {
        let comparison = &self.comparisons.all[track];
        let pairs = &comparison.pairs;
        TrackState {
            timeouts: comparison.timeouts,
            counts: pairs.counts(),
            streams: PerSide::from_fn(|side| pairs.pairer.counts(side)),
            pairs: pairs.pairer.pair_count(),
            is_caught_up: self.is_idle() && !pairs.holds_distorted(),
            is_done: pairs.is_past_range()
                || self.inputs.each[Track::Distorted(track)].ended_at.is_some()
                    && !pairs.holds_distorted(),
            phase: self.phase,
            is_incomplete: self.is_incomplete,
        }
    }
}

/// Losing the device.
impl Scheduler {
    pub fn has_outage(&self) -> bool {
        self.outage.is_some()
    }

    /// Begins an outage, if the session can outlast one. It can if it is live, or has had no frame to lose.
    pub fn lose_device(&mut self, cause: Error, now: Instant) {
        let mut tracks = self.inputs.tracks.iter();
        let is_empty = tracks.all(|track| self.inputs.each[track].received == 0);
        if self.outage.is_some() || !(self.any_live() || is_empty) {
            return;
        }
        log::info!("the session goes on without its device: {cause}");
        self.begin_outage(Some(cause), now);
    }

    /// What a reopened device has to load: each track's configuration.
    pub fn configs(&self) -> Vec<Arc<ScoringConfig>> {
        let comparisons = self.comparisons.all.iter();
        comparisons
            .filter_map(|each| each.pairs.config.clone())
            .collect()
    }

    /// Whether the device is lost for good, and the CPU could go on in its place. Frames in device memory
    /// may be tiled, or lost with the device.
    pub fn can_move_to_cpu(&self) -> bool {
        let configs = self.configs();
        let mut deliveries = configs
            .iter()
            .flat_map(|config| config.setup.deliveries.as_ref());
        self.outage.as_ref().is_some_and(Outage::is_for_good)
            && deliveries.all(|delivery| delivery.route == Route::Upload)
    }

    /// Has each track prepared again before its next pair, so that its setup names the new device.
    pub fn device_replaced(&mut self) {
        for comparison in &mut self.comparisons.all {
            comparison.pairs.is_config_stale = true;
        }
    }

    pub fn device_reopened(&mut self, now: Instant) {
        log::info!("the device works again");
        self.outage = None;
        self.inputs.forget_frames();
        self.restart_deadlines(now);
    }

    /// A live session tries again later. For one of files, `cause` is the end.
    pub fn reopening_failed(
        &mut self,
        cause: Error,
        now: Instant,
    ) -> Result<Option<Warning>, Error> {
        let is_live = self.any_live();
        match &mut self.outage {
            Some(outage) if is_live => Ok(outage.attempt_failed(&cause, now)),
            _ => Err(cause),
        }
    }
}

/// Moving through the phases.
impl Scheduler {
    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    fn end_if_complete(&mut self, now: Instant) {
        if self.comparisons.all.iter().all(|of| of.pairs.is_complete()) {
            self.end(EndReason::Eos, now);
        }
    }

    /// Admits no more frames. The first reason stands.
    pub fn end(&mut self, reason: EndReason, now: Instant) {
        if self.phase == Phase::Running {
            log::info!("the session is ending: {}", reason.name());
            self.phase = Phase::Draining(reason);
            for comparison in &mut self.comparisons.all {
                comparison.pairs.cut_short(now);
            }
        }
    }

    /// Ends the session with an error, unless it has finished. What is queued is still scored.
    pub fn fail(&mut self, error: Error, now: Instant) {
        if let Phase::Finished(_) = self.phase {
            return;
        }
        log::info!("the session has failed: {error}");
        self.error.get_or_insert(error);
        self.end(EndReason::Error, now);
    }

    /// However the session ends, its outcome is an error. What fails once it is ending takes nothing from it.
    pub fn mark_incomplete(&mut self) {
        self.is_incomplete |= self.phase == Phase::Running;
    }

    /// Nothing more will be submitted.
    pub fn abandon(&mut self) {
        if self.phase.is_scoring() {
            self.phase = Phase::Abandoned(self.phase.end_reason().unwrap_or(EndReason::Error));
        }
    }

    /// Lets every frame go. Those that were never submitted are returned, since dropping them may wait for a copy.
    pub fn release_frames(&mut self) -> impl Sized + use<> {
        self.abandon();
        for comparison in &mut self.comparisons.all {
            comparison.pairs.clear();
        }
        std::mem::take(&mut self.ingests)
    }

    /// Why the session ended, for its summaries. An error outranks the reason that came first.
    pub fn outcome(&self) -> EndReason {
        let is_sound = self.error.is_none() && !self.is_incomplete;
        let reason = self.phase.end_reason().filter(|_| is_sound);
        reason.unwrap_or(EndReason::Error)
    }

    pub fn finish(&mut self) -> EndReason {
        let reason = self.outcome();
        self.phase = Phase::Finished(reason);
        reason
    }
}

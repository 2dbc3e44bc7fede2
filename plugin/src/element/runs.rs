//! Which run each sink feeds. A flush ends the current run, and the next frame starts another.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use vmafcompare::{PerSide, Side};

use super::run::Run;
use super::surroundings::Liveness;
use super::track;

/// How long after a seek of ours a side may take to flush.
const SEEK_TIMEOUT: Duration = Duration::from_secs(30);
/// A seek that came by another way, such as an audio sink, flushes one side a moment before the other.
const FLUSH_GRACE: Duration = Duration::from_secs(1);

/// How long live video waits for the last run to close. After that it passes unmeasured.
const LIVE_CLOSE_TIMEOUT: Duration = Duration::from_millis(20);
/// The time from a live run's breakdown to the next run.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Default)]
struct Flow {
    is_flushing: bool,
    /// A flush is expected by then. What arrives before it is old, and has to wait.
    flush_due: Option<Instant>,
    last_flush: Option<gst::Seqnum>,
    has_ended: bool,
    /// The current run has had something from this side.
    has_contributed: bool,
}

struct State {
    current: Arc<Run>,
    /// When a flush ended the current run. The next frame starts another.
    superseded_at: Option<Instant>,
    /// Runs whose threads may still be handing on their EOS.
    retired: Vec<Arc<Run>>,
    flows: PerSide<Flow>,
    is_playing: bool,
    is_stopped: bool,
}

pub struct Runs {
    state: Mutex<State>,
    flow_changed: Condvar,
    liveness: Arc<Liveness>,
}

/// Why a side has no run to feed.
pub enum NoRun {
    Flushing,
    /// The last live run is still closing, or there is no distorted stream for another.
    Idle,
    CannotStart(vmafcompare::Error),
}

impl Runs {
    pub fn new(first: Run, liveness: Arc<Liveness>) -> Self {
        let state = State {
            current: Arc::new(first),
            superseded_at: None,
            retired: Vec::new(),
            flows: PerSide::default(),
            is_playing: false,
            is_stopped: false,
        };
        Self {
            state: Mutex::new(state),
            flow_changed: Condvar::new(),
            liveness,
        }
    }

    pub fn latest(&self) -> Arc<Run> {
        self.state.lock().current.clone()
    }

    pub fn set_playing(&self, is_playing: bool) {
        let mut state = self.state.lock();
        state.is_playing = is_playing;
        state.current.session.set_playing(is_playing);
    }

    /// Waits until it is clear which run `side` feeds.
    fn wait_for_flushes(&self, state: &mut MutexGuard<State>, side: Side) -> Result<(), NoRun> {
        loop {
            let ours = state.flows[side];
            let other = state.flows[side.other()];
            if state.is_stopped || ours.is_flushing {
                return Err(NoRun::Flushing);
            }
            // Whether the other side's EOS still holds also depends on its flush.
            let due = ours
                .flush_due
                .max(other.flush_due.filter(|_| other.has_ended));
            if let Some(due) = due.filter(|&due| due > Instant::now()) {
                self.flow_changed.wait_until(state, due);
            } else if let Some(since) = state.superseded_at
                && !state.current.is_finished()
            {
                // Its summary comes before the next run's messages, and its log is closed first.
                let last = state.current.clone();
                if !self.liveness.is_live() {
                    MutexGuard::unlocked(state, || last.wait_until_finished());
                } else if !MutexGuard::unlocked(state, || {
                    last.finishes_by(since + LIVE_CLOSE_TIMEOUT)
                }) {
                    return Err(NoRun::Idle);
                }
            } else {
                return Ok(());
            }
        }
    }

    /// The run that `side` feeds now. If that is a new one, `start` makes it, given the last.
    pub fn run_for(
        &self,
        side: Side,
        start: impl FnOnce(&Run) -> Result<Run, vmafcompare::Error>,
    ) -> Result<Arc<Run>, NoRun> {
        let mut state = self.state.lock();
        self.wait_for_flushes(&mut state, side)?;
        if state.superseded_at.is_some() {
            if self.liveness.is_live() && state.flows.distorted.has_ended {
                return Err(NoRun::Idle);
            }
            gst::debug!(crate::CAT, "the {side:?} side starts another run");
            let next = start(&state.current).map_err(NoRun::CannotStart)?;
            next.session.set_playing(state.is_playing);
            // A side that has ended and was not flushed has nothing more to give.
            if state.flows[side.other()].has_ended {
                next.end_of_stream(track(side.other()), None);
                state.flows[side.other()].has_contributed = true;
            }
            let last = std::mem::replace(&mut state.current, Arc::new(next));
            state.retired.retain(|run| !run.is_over());
            state.retired.push(last);
            state.superseded_at = None;
        }
        state.flows[side].has_contributed = true;
        Ok(state.current.clone())
    }

    pub fn has_moved_on(&self, run: &Arc<Run>) -> bool {
        let state = self.state.lock();
        state.is_stopped || state.superseded_at.is_some() || !Arc::ptr_eq(&state.current, run)
    }

    /// Has the next frame start another run, if this one broke down long enough ago.
    pub fn retry_after(&self, run: &Arc<Run>) {
        let mut state = self.state.lock();
        if Arc::ptr_eq(&state.current, run)
            && let Some(time) = run.broke_down_at()
            && time.elapsed() >= RETRY_INTERVAL
        {
            state.superseded_at = Some(time);
        }
    }

    pub fn note_end(&self, side: Side) {
        self.state.lock().flows[side].has_ended = true;
    }

    pub fn has_ended(&self, side: Side) -> bool {
        self.state.lock().flows[side].has_ended
    }

    pub fn expect_flush(&self, side: Side, is_expected: bool) {
        let due = is_expected.then(|| Instant::now() + SEEK_TIMEOUT);
        self.state.lock().flows[side].flush_due = due;
        self.flow_changed.notify_all();
    }

    /// Whether the seek with this number has reached either side already.
    pub fn has_flushed_for(&self, seek: gst::Seqnum) -> bool {
        let flows = self.state.lock().flows;
        flows.into_iter().any(|flow| flow.last_flush == Some(seek))
    }

    /// Ends the run, unless it has nothing from before the flush: a seek flushes both sides, one after the other.
    pub fn flush_start(&self, side: Side, seek: Option<gst::Seqnum>) {
        let mut state = self.state.lock();
        let flushed = Flow {
            is_flushing: true,
            last_flush: seek,
            ..Flow::default()
        };
        let ours = std::mem::replace(&mut state.flows[side], flushed);
        if side == Side::Distorted {
            state.current.discard_eos();
        }
        let other = &mut state.flows[side.other()];
        let other_is_old = other.has_contributed && (seek.is_none() || other.last_flush != seek);
        if ours.has_contributed || other_is_old && other.flush_due.is_some() {
            gst::debug!(crate::CAT, "a flush of the {side:?} side ends the run");
            let other_is_starting =
                !other.has_contributed && other.last_flush.is_none() && seek.is_some();
            // A live source is flushed alone when it restarts, and the other must not wait.
            if (other_is_old || other_is_starting) && !self.liveness.is_live() {
                other.flush_due = other.flush_due.max(Some(Instant::now() + FLUSH_GRACE));
            }
            other.has_contributed = false;
            state.superseded_at.get_or_insert_with(Instant::now);
            state.current.session.flush();
        }
        self.flow_changed.notify_all();
    }

    pub fn flush_stop(&self, side: Side) {
        if !self.state.lock().flows[side].is_flushing {
            self.flush_start(side, None);
        }
        // An old EOS must not overtake the flush. A run that is still closing has lost its own.
        if side == Side::Distorted && (!self.liveness.is_live() || self.latest().is_finished()) {
            self.join_ended();
        }
        self.latest().session.release_buffers(track(side));
        self.state.lock().flows[side].is_flushing = false;
    }

    /// Wakes the streaming threads. What has been queued is still scored and reported.
    pub fn stop(&self) {
        let mut state = self.state.lock();
        state.is_stopped = true;
        state.current.discard_eos();
        state.current.session.stop();
        self.flow_changed.notify_all();
    }

    /// Waits for the threads of every run that a flush or a stop has ended.
    pub fn join_ended(&self) {
        let mut state = self.state.lock();
        let has_ended = state.superseded_at.is_some() || state.is_stopped;
        let current = has_ended.then(|| state.current.clone());
        let retired = std::mem::take(&mut state.retired);
        drop(state);
        for run in retired.into_iter().chain(current) {
            // Any error is on the bus already.
            let _ = run.session.wait();
        }
    }
}

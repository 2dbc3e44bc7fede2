//! The thread that turns whatever has arrived into batches.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst::subclass::prelude::*;
use parking_lot::MutexGuard;
use vk_shaders::engine::{Batch, Engine, InFlight, Pair, Side};

use super::rig::Rig;
use super::{Run, State};
use crate::element::fault::{Blame, Cause, Fault};
use crate::element::pad_name;
use crate::report::PairInfo;

/// One runs while the next waits behind it, so the device is never idle.
const BATCHES_IN_FLIGHT: usize = 2;
/// A demuxer may link its pad a while after the other side has ended.
const LINK_PATIENCE: Duration = Duration::from_secs(5);

pub enum Progress {
    Submitted(InFlight<PairInfo>),
    /// No later batch has a reference frame.
    ReferencesEnded,
}

/// Returns when the run has ended and all its work has been submitted.
pub fn submit(run: &Run, rig: &Rig, reporter: &Sender<Progress>) -> Result<(), Fault> {
    let mut engine = Engine::new(&rig.plan, rig.limits.batch_size, run.setup.settings.profile).blame(Cause::Device)?;
    let mut references_ended = false;
    let mut state = run.state.lock();
    loop {
        if !references_ended && state.pairer.has_all_references() && state.pairer.references.is_empty() {
            references_ended = reporter.send(Progress::ReferencesEnded).is_ok();
        }
        if state.has_work() && state.batches_in_flight < BATCHES_IN_FLIGHT {
            let batch = take_batch(&mut state, rig.limits.batch_size);
            state.batches_in_flight += 1;
            let sent = MutexGuard::unlocked(&mut state, || {
                engine.submit(batch).map(|batch| reporter.send(Progress::Submitted(batch)).is_ok())
            });
            if !sent.blame(Cause::Device)? {
                return Ok(());
            }
        } else if state.ending.is_some() && !state.has_work() {
            return Ok(());
        } else {
            wait_for_work(run, &mut state);
        }
    }
}

/// Ends the run if it is waiting for a pad that nothing is linked to.
pub fn wait_for_work(run: &Run, state: &mut MutexGuard<State>) {
    let awaited = Side::BOTH.into_iter().find(|side| state.pairer.has_ended(side.other()));
    let timed_out = run.work.wait_until(state, Instant::now() + LINK_PATIENCE).timed_out();
    if let Some(side) = awaited.filter(|&side| timed_out && !state.pairer.has_ended(side)) {
        MutexGuard::unlocked(state, || {
            if !run.setup.element.imp().sinks[side as usize].is_linked() {
                run.fail(Fault::new(
                    Cause::Pairing,
                    format!("no frames were paired: {} is not linked", pad_name(side)),
                ));
            }
        });
    }
}

fn take_batch(state: &mut State, size: usize) -> Batch<PairInfo> {
    let (references, pairs) = (&mut state.pairer.references, &mut state.pairer.pairs);
    let pairs = pairs.drain(..size.min(pairs.len())).map(|pair| Pair {
        tag: PairInfo {
            index: pair.index,
            ref_index: pair.reference.index,
            dist_index: pair.distorted.index,
            ref_pts: pair.reference.frame.1.pts,
            skew: pair.skew(),
            times: pair.distorted.frame.1,
        },
        reference_index: pair.reference.index,
        reference: pair.reference.frame.0,
        distorted: pair.distorted.frame.0,
    });
    Batch {
        pairs: pairs.collect(),
        references: references.drain(..size.min(references.len())).map(|(frame, _)| frame).collect(),
        ingests: std::mem::take(&mut state.ingests),
    }
}

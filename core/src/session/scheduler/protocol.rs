//! What the scheduler is asked, and what it answers.

use std::time::Duration;

use crate::backend::{Batch, Ticket};
use crate::event::{EndReason, Warning};
use crate::format::FrameFormat;
use crate::pairing::StreamCounts;
use crate::session::timeouts::Timeouts;
use crate::session::{FrameMeta, Notice, Preparation};
use crate::stats::Counts;
use crate::{FrameTimes, PerSide, Track};

/// How far a session has got. It only moves down this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Frames are admitted.
    Running,
    /// Nothing is admitted, and what is queued is scored.
    Draining(EndReason),
    /// What is still queued will never be scored.
    Abandoned(EndReason),
    /// The summaries have been reported, and the outcome stands.
    Finished(EndReason),
}

/// A frame that wants a place in the store.
pub struct FrameRequest {
    pub format: FrameFormat,
    pub times: FrameTimes,
    /// How many frames of its format the store holds.
    pub capacity: usize,
    /// How many it holds of any format.
    pub max_capacity: usize,
    /// Importing it would wait for an earlier buffer to go back to a live producer.
    pub importer_is_full: bool,
}

pub enum Admission {
    /// It may be imported. The ticket goes with its place in the store.
    Store(Ticket),
    /// It is counted and paired, but its pixels are not needed or have no room.
    Unread,
    /// It is left out, as if it had never been sent.
    Ignored,
    /// The session takes no more frames.
    Ended,
    /// Ask again when there may be room, and after this long at the latest.
    Wait(Duration),
}

/// What the submitting thread does next.
pub enum Action {
    /// Make a configuration and load its plan, and then call [`Scheduler::prepared`](super::Scheduler::prepared).
    Prepare(Box<Preparation>),
    Submit(Work),
    /// Let go of the lost device and give the warning. With `reopen`, try the device again and say how that went.
    Recover {
        warning: Option<Warning>,
        reopen: bool,
    },
    /// Ask again when there may be work, and after this long at the latest.
    Wait(Duration),
    /// Everything has been submitted that ever will be.
    Stop,
}

/// A batch, with what its results are for.
pub struct Work {
    pub batch: Batch,
    /// The frame behind each of the batch's ingests.
    pub ingested: Vec<(Track, FrameMeta)>,
    /// For the batch's track. Those that are scored take their values from the batch, in order.
    pub notices: Vec<Notice>,
}

/// What a distorted track's reporter needs to know of the scheduler.
pub struct TrackState {
    pub(in crate::session) timeouts: Timeouts,
    pub(in crate::session) counts: Counts,
    pub(in crate::session) streams: PerSide<StreamCounts>,
    pub(in crate::session) pairs: u64,
    /// Every distorted frame so far has been reported.
    pub(in crate::session) is_caught_up: bool,
    /// The track will get no more pairs, although others may.
    pub(in crate::session) is_done: bool,
    pub(in crate::session) phase: Phase,
    /// Something else has failed, and has said why.
    pub(in crate::session) is_incomplete: bool,
}

impl Phase {
    /// Why the session is ending, if it is.
    pub fn end_reason(self) -> Option<EndReason> {
        match self {
            Self::Running => None,
            Self::Draining(reason) | Self::Abandoned(reason) | Self::Finished(reason) => {
                Some(reason)
            }
        }
    }

    /// Whether queued frames may still be scored.
    pub(super) fn is_scoring(self) -> bool {
        matches!(self, Self::Running | Self::Draining(_))
    }
}

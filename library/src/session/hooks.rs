//! What a session calls: its caller's handler of events, and the framework that feeds it.

use crate::{Device, Event, Latency, Track};

/// Takes a session's events, in order, on the session's reporting thread. Any closure of an [`Event`] is one.
///
/// While it runs, nothing else is reported, and files soon have to wait. It must not push frames to its own
/// session, or wait for it.
pub trait EventHandler: Send + 'static {
    /// Takes the next event.
    fn handle(&mut self, event: Event);

    /// Says that no more events are ready. A handler that wakes another thread can save that until here.
    fn flush(&mut self) {}
}

impl<F: FnMut(Event) + Send + 'static> EventHandler for F {
    fn handle(&mut self, event: Event) {
        self(event);
    }
}

/// What a media framework knows of a session's surroundings, which may change while it runs.
///
/// Any of the session's threads may ask. No method may call the session, and all but [`Self::latency`]
/// must answer at once, since the session may hold its lock.
pub trait Environment: Send + Sync + 'static {
    /// The device to score on. It is asked at the first frame, whose producer may decide it.
    fn device(&self) -> Device;

    /// How a track's source runs, if it can tell. It is asked at each track's first frame, and twice a second.
    fn latency(&self, _track: Track) -> Option<Latency> {
        None
    }

    /// Whether anything feeds a track. It is asked of one that goes on long after another has ended.
    fn is_linked(&self, _track: Track) -> bool {
        true
    }

    /// Whether frames go on to someone else, so that the session must outlast the last pair to be scored.
    fn passes_frames_on(&self) -> bool {
        false
    }

    /// The running time in nanoseconds, for alarms that are raised before any frame has come.
    fn running_time(&self) -> Option<u64> {
        None
    }
}

/// Surroundings that never change.
impl Environment for Device {
    fn device(&self) -> Device {
        self.clone()
    }
}

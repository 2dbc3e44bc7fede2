//! The stretches that wait for a decoder.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use parking_lot::{Condvar, Mutex};

use super::cutter::Stretch;

/// Which stretches a worker takes.
#[derive(Clone, Copy)]
pub enum Role {
    /// The earliest.
    Regular,
    /// Software beside hardware, which may be slower. It takes the latest, if it can hold that many frames and the
    /// others have more than `lead` to take first.
    Helper { lead: usize, max_frames: usize },
}

struct Job {
    stretch: Arc<Stretch>,
    taker: Sender<usize>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Job>,
    /// A worker's frames come out in the order of its stretches, so the helper can take none before this one.
    helpers_next: u64,
    is_closed: bool,
}

#[derive(Default)]
pub struct Jobs {
    state: Mutex<State>,
    changed: Condvar,
}

impl State {
    fn take(&mut self, worker: usize, role: Role) -> Option<Arc<Stretch>> {
        let job = match role {
            Role::Regular => self.waiting.pop_front()?,
            Role::Helper { lead, max_frames } => {
                let latest = &self.waiting.iter().skip(lead).next_back()?.stretch;
                if latest.number < self.helpers_next || latest.frames.len() > max_frames {
                    return None;
                }
                self.helpers_next = latest.number;
                self.waiting.pop_back()?
            }
        };
        // The reader may have gone.
        let _ = job.taker.send(worker);
        Some(job.stretch)
    }
}

impl Jobs {
    /// The receiver gets the number of the worker that takes it.
    pub fn add(&self, stretch: Arc<Stretch>) -> Receiver<usize> {
        let (taker, taken) = mpsc::channel();
        self.state.lock().waiting.push_back(Job { stretch, taker });
        self.changed.notify_all();
        taken
    }

    pub fn try_take(&self, worker: usize, role: Role) -> Option<Arc<Stretch>> {
        self.state.lock().take(worker, role)
    }

    /// Waits for a stretch, until it is closed.
    pub fn take(&self, worker: usize, role: Role) -> Option<Arc<Stretch>> {
        let mut state = self.state.lock();
        while !state.is_closed {
            if let Some(stretch) = state.take(worker, role) {
                return Some(stretch);
            }
            self.changed.wait(&mut state);
        }
        None
    }

    pub fn dismiss_helper(&self) {
        self.state.lock().helpers_next = u64::MAX;
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        state.waiting.clear();
        self.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::super::cutter::Shown;
    use super::super::syntax::Entry;
    use super::*;

    #[test]
    fn the_helper_takes_only_late_stretches_that_it_can_hold_and_in_order() {
        let jobs = Jobs::default();
        let add = |number, frames| {
            jobs.add(Arc::new(Stretch {
                number,
                entry: Entry::Closed,
                packets: Vec::new(),
                frames: vec![
                    Shown {
                        time: 0,
                        duration: 0
                    };
                    frames
                ],
                is_counted: true,
                bytes: 0,
            }))
        };
        let helper = Role::Helper {
            lead: 1,
            max_frames: 10,
        };
        let take = |role| jobs.try_take(7, role).map(|stretch| stretch.number);
        add(0, 10);
        assert_eq!(take(helper), None);
        add(1, 11);
        assert_eq!(take(helper), None);
        add(2, 10);
        let taken = add(3, 10);
        assert_eq!([take(helper), take(helper)], [Some(3), None]);
        assert_eq!(taken.try_recv(), Ok(7));
        add(4, 10);
        jobs.dismiss_helper();
        assert_eq!([take(helper), take(Role::Regular)], [None, Some(0)]);
    }
}

//! The stretches that wait for a decoder.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use parking_lot::{Condvar, Mutex};

use super::cutter::Stretch;

struct Job {
    stretch: Arc<Stretch>,
    taker: Sender<usize>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Job>,
    is_closed: bool,
}

#[derive(Default)]
pub struct Jobs {
    state: Mutex<State>,
    changed: Condvar,
}

impl State {
    fn take(&mut self, worker: usize) -> Option<Arc<Stretch>> {
        let job = self.waiting.pop_front()?;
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

    pub fn try_take(&self, worker: usize) -> Option<Arc<Stretch>> {
        self.state.lock().take(worker)
    }

    /// Waits for a stretch, until it is closed.
    pub fn take(&self, worker: usize) -> Option<Arc<Stretch>> {
        let mut state = self.state.lock();
        while !state.is_closed {
            if let Some(stretch) = state.take(worker) {
                return Some(stretch);
            }
            self.changed.wait(&mut state);
        }
        None
    }

    pub fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        state.waiting.clear();
        self.changed.notify_all();
    }
}

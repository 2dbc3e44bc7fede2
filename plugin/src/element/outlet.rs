//! With `attach-meta`: distorted buffers wait here for their scores, and leave in order on a thread of their own.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use gst::prelude::*;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::report::meta;

/// A live buffer that is this much past its time has a blocked sink ahead of it.
const OVERDUE: Duration = Duration::from_secs(1);

/// A buffer's scores, or that it gets none.
type Answer = OnceLock<Option<gst::Structure>>;

/// The promise of a buffer's scores. Dropping it lets the buffer go without them.
pub struct Claim {
    answer: Arc<Answer>,
    shared: Arc<Shared>,
}

/// The buffer's end of a [`Claim`].
pub struct Receipt(Arc<Answer>);

enum Item {
    /// A live buffer leaves by its deadline, scored or not.
    Buffer {
        buffer: gst::Buffer,
        receipt: Receipt,
        deadline: Option<Instant>,
    },
    Event(gst::Event),
}

struct Queue {
    items: VecDeque<Item>,
    /// An item is on its way downstream.
    pushing: bool,
    flushing: bool,
    closed: bool,
    last_flow: Result<gst::FlowSuccess, gst::FlowError>,
}

struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
}

pub struct Outlet {
    shared: Arc<Shared>,
    pusher: Mutex<Option<JoinHandle<()>>>,
}

impl Claim {
    pub fn fulfil(self, scores: gst::Structure) {
        let _ = self.answer.set(Some(scores));
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = self.answer.set(None);
        let _queue = self.shared.queue.lock();
        self.shared.changed.notify_all();
    }
}

impl Item {
    fn deadline(&self) -> Option<Instant> {
        if let Self::Buffer { deadline, .. } = self {
            *deadline
        } else {
            None
        }
    }

    fn is_ready(&self) -> bool {
        let is_waiting = matches!(self, Self::Buffer { receipt, .. } if receipt.0.get().is_none());
        !is_waiting
            || self
                .deadline()
                .is_some_and(|deadline| deadline <= Instant::now())
    }
}

impl Outlet {
    pub fn new(src: gst::Pad) -> Result<Self> {
        let last_flow = Ok(gst::FlowSuccess::Ok);
        let queue = Queue {
            items: VecDeque::new(),
            pushing: false,
            flushing: false,
            closed: false,
            last_flow,
        };
        let shared = Arc::new(Shared {
            queue: Mutex::new(queue),
            changed: Condvar::new(),
        });
        let theirs = shared.clone();
        let pusher = thread::Builder::new()
            .name("vmaf-outlet".into())
            .spawn(move || theirs.push_all(&src));
        Ok(Self {
            shared,
            pusher: Mutex::new(Some(pusher.context("cannot start a thread")?)),
        })
    }

    pub fn claim(&self) -> (Claim, Receipt) {
        let answer = Arc::new(Answer::new());
        (
            Claim {
                answer: answer.clone(),
                shared: self.shared.clone(),
            },
            Receipt(answer),
        )
    }

    /// Blocks only while downstream is what holds buffers up. `longest` bounds a live buffer's wait.
    pub fn hold(
        &self,
        buffer: gst::Buffer,
        receipt: Receipt,
        longest: Option<Duration>,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let is_backed_up = |queue: &Queue| {
            queue
                .items
                .front()
                .is_some_and(|oldest| match oldest.deadline() {
                    Some(deadline) => deadline.elapsed() > OVERDUE,
                    None => longest.is_none() && oldest.is_ready(),
                })
        };
        let mut queue = self.wait_while(is_backed_up);
        if queue.flushing {
            return Err(gst::FlowError::Flushing);
        }
        let deadline = longest.and_then(|longest| Instant::now().checked_add(longest));
        queue.items.push_back(Item::Buffer {
            buffer,
            receipt,
            deadline,
        });
        self.shared.changed.notify_all();
        queue.last_flow
    }

    /// Queues a serialised event behind the buffers. It comes back if there are none, for the caller to send.
    pub fn queue_event(&self, event: gst::Event) -> Option<gst::Event> {
        let mut queue = self.shared.queue.lock();
        if queue.items.is_empty() && !queue.pushing {
            return Some(event);
        }
        queue.items.push_back(Item::Event(event));
        self.shared.changed.notify_all();
        None
    }

    /// Waits until all has left that needs no further input to be scored.
    pub fn settle(&self) {
        drop(
            self.wait_while(|queue| {
                queue.pushing || queue.items.front().is_some_and(Item::is_ready)
            }),
        );
    }

    pub fn drain(&self) {
        drop(self.wait_while(|queue| queue.pushing || !queue.items.is_empty()));
    }

    fn wait_while(&self, condition: impl Fn(&Queue) -> bool) -> MutexGuard<'_, Queue> {
        let mut queue = self.shared.queue.lock();
        self.shared
            .changed
            .wait_while(&mut queue, |queue| !queue.flushing && condition(queue));
        queue
    }

    pub fn flush_start(&self) {
        let mut queue = self.shared.queue.lock();
        queue.flushing = true;
        queue.items.clear();
        self.shared.changed.notify_all();
    }

    pub fn flush_stop(&self) {
        let mut queue = self.shared.queue.lock();
        queue.items.clear();
        self.shared
            .changed
            .wait_while(&mut queue, |queue| queue.pushing);
        (queue.flushing, queue.last_flow) = (queue.closed, Ok(gst::FlowSuccess::Ok));
    }

    /// For good. The pads must have been deactivated, so that no push blocks.
    pub fn close(&self) {
        self.shared.queue.lock().closed = true;
        self.flush_start();
        let pusher = self.pusher.lock().take();
        pusher.into_iter().for_each(|pusher| _ = pusher.join());
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        self.close();
    }
}

impl Shared {
    fn push_all(&self, src: &gst::Pad) {
        let mut queue = self.queue.lock();
        while !queue.closed {
            if queue.items.front().is_some_and(Item::is_ready)
                && let Some(item) = queue.items.pop_front()
            {
                queue.pushing = true;
                self.changed.notify_all();
                let flow = MutexGuard::unlocked(&mut queue, || push(src, item));
                (queue.pushing, queue.last_flow) = (false, flow.unwrap_or(queue.last_flow));
                self.changed.notify_all();
            } else if let Some(deadline) = queue.items.front().and_then(Item::deadline) {
                self.changed.wait_until(&mut queue, deadline);
            } else {
                self.changed.wait(&mut queue);
            }
        }
    }
}

fn push(src: &gst::Pad, item: Item) -> Option<Result<gst::FlowSuccess, gst::FlowError>> {
    match item {
        Item::Buffer {
            mut buffer,
            receipt,
            ..
        } if src.is_linked() => {
            if let Some(Some(scores)) = receipt.0.get() {
                meta::attach(buffer.make_mut(), scores);
            }
            return Some(src.push(buffer));
        }
        Item::Buffer { .. } => {}
        Item::Event(event) => _ = src.push_event(event),
    }
    None
}

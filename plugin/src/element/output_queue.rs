//! With `attach-meta`: distorted buffers wait here for their scores, and leave in order on a thread of their own.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use gst::prelude::*;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::meta;

/// A live buffer that is this much past its time has a blocked sink ahead of it.
const OVERDUE: Duration = Duration::from_secs(1);

/// A buffer's scores, or that it gets none.
type Answer = OnceLock<Option<gst::Structure>>;

/// The promise of a buffer's scores. Dropping it lets the buffer go without them.
pub struct ScoreSender {
    answer: Arc<Answer>,
    shared: Arc<Shared>,
}

/// The buffer's end of a [`ScoreSender`].
pub struct ScoreReceiver(Arc<Answer>);

enum Item {
    /// A live buffer leaves by its deadline, scored or not.
    Buffer {
        buffer: gst::Buffer,
        receiver: ScoreReceiver,
        deadline: Option<Instant>,
    },
    Event(gst::Event),
}

struct State {
    items: VecDeque<Item>,
    /// An item is on its way downstream.
    pushing: bool,
    flushing: bool,
    closed: bool,
    last_flow: Result<gst::FlowSuccess, gst::FlowError>,
}

struct Shared {
    queue: Mutex<State>,
    changed: Condvar,
}

pub struct OutputQueue {
    shared: Arc<Shared>,
    pusher: Mutex<Option<JoinHandle<()>>>,
}

impl ScoreSender {
    pub fn send(self, scores: gst::Structure) {
        let _ = self.answer.set(Some(scores));
    }
}

impl Drop for ScoreSender {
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
        let is_waiting =
            matches!(self, Self::Buffer { receiver, .. } if receiver.0.get().is_none());
        !is_waiting
            || self
                .deadline()
                .is_some_and(|deadline| deadline <= Instant::now())
    }
}

impl OutputQueue {
    pub fn new(src: gst::Pad) -> std::io::Result<Self> {
        let last_flow = Ok(gst::FlowSuccess::Ok);
        let queue = State {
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
            .name("vmaf-output".into())
            .spawn(move || theirs.push_all(&src));
        Ok(Self {
            shared,
            pusher: Mutex::new(Some(pusher?)),
        })
    }

    pub fn channel(&self) -> (ScoreSender, ScoreReceiver) {
        let answer = Arc::new(Answer::new());
        (
            ScoreSender {
                answer: answer.clone(),
                shared: self.shared.clone(),
            },
            ScoreReceiver(answer),
        )
    }

    /// Blocks only while downstream is what holds buffers up. `longest` bounds a live buffer's wait.
    pub fn hold(
        &self,
        buffer: gst::Buffer,
        receiver: ScoreReceiver,
        longest: Option<Duration>,
    ) -> Result<gst::FlowSuccess, gst::FlowError> {
        let is_backed_up = |queue: &State| {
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
            receiver,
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
    pub fn wait_for_ready_buffers(&self) {
        drop(
            self.wait_while(|queue| {
                queue.pushing || queue.items.front().is_some_and(Item::is_ready)
            }),
        );
    }

    pub fn drain(&self) {
        drop(self.wait_while(|queue| queue.pushing || !queue.items.is_empty()));
    }

    fn wait_while(&self, condition: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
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
        queue.flushing = queue.closed;
        queue.last_flow = Ok(gst::FlowSuccess::Ok);
    }

    /// Ends the thread. The pads must have been deactivated, so that no push blocks.
    pub fn close(&self) {
        self.shared.queue.lock().closed = true;
        self.flush_start();
        let pusher = self.pusher.lock().take();
        if let Some(pusher) = pusher {
            let _ = pusher.join();
        }
    }
}

impl Drop for OutputQueue {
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
                queue.pushing = false;
                queue.last_flow = flow.unwrap_or(queue.last_flow);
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
            receiver,
            ..
        } if super::ladder::is_linked(src) => {
            if let Some(Some(scores)) = receiver.0.get() {
                meta::attach(buffer.make_mut(), scores);
            }
            return Some(src.push(buffer));
        }
        Item::Buffer { .. } => {}
        Item::Event(event) => _ = src.push_event(event),
    }
    None
}

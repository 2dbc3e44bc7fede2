//! Running the batches of many live sessions as one. A lone pair leaves most of a GPU idle.
//!
//! Nothing is held back to wait for company. Batches gather only while the device is busy with earlier ones, and
//! the thread of the oldest then submits them all.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use vmafcompare_core::backend::BackendError;

use super::jobs::Job;
use super::program::Program;
use super::recording::{FrameKernels, record};
use super::work::{InFlight, Work};
use crate::error::Result;
use crate::gpu::{Buffer, Device, Placement, SyncPoint, Timeline};

/// More gain nothing, and delay the first of them.
const MAX_BATCHES: usize = 32;
pub(super) const MAX_JOBS: usize = 256;

static COMBINERS: Mutex<Vec<Weak<Combiner>>> = Mutex::new(Vec::new());

/// There is one for each device and plan.
pub(super) struct Combiner {
    device: Arc<Device>,
    /// That of the first session. Each job names its own session's memory, so it serves them all.
    program: Arc<Program>,
    jobs: Buffer,
    queue: Mutex<Queue>,
    /// Only the leader uses it.
    submitter: Mutex<Submitter>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<Request>,
    has_leader: bool,
}

struct Submitter {
    kernels: FrameKernels,
    /// One submission runs while the next waits behind it.
    last: SyncPoint,
    before_last: SyncPoint,
}

struct Request {
    work: Work,
    waits: Vec<SyncPoint>,
    max_pairs: usize,
    reply: Sender<Reply>,
}

enum Reply {
    /// It is this thread's turn to submit what has gathered.
    Lead,
    Submitted(Box<Result<InFlight, BackendError>>),
}

/// Passes the lead on, however the leader's turn ends.
struct Turn<'a>(&'a Mutex<Queue>);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queue = self.0.lock();
        queue.has_leader = queue
            .waiting
            .front()
            .is_some_and(|next| next.reply.send(Reply::Lead).is_ok());
    }
}

impl Combiner {
    pub fn of(device: &Arc<Device>, program: &Arc<Program>) -> Result<Arc<Self>> {
        let mut all = COMBINERS.lock();
        all.retain(|combiner| combiner.strong_count() > 0);
        let suits = |known: &Arc<Self>| {
            Arc::ptr_eq(&known.device, device) && known.program.plan.is_like(&program.plan)
        };
        if let Some(known) = all.iter().filter_map(Weak::upgrade).find(suits) {
            return Ok(known);
        }
        let start = Timeline::start(device, false)?;
        let combiner = Arc::new(Self {
            device: device.clone(),
            program: program.clone(),
            jobs: Buffer::new(
                device,
                (MAX_JOBS * size_of::<Job>()) as u64,
                Placement::Device,
            )?,
            queue: Mutex::default(),
            submitter: Mutex::new(Submitter {
                kernels: FrameKernels::new(device),
                last: start.clone(),
                before_last: start,
            }),
        });
        all.push(Arc::downgrade(&combiner));
        Ok(combiner)
    }

    /// The work has at most [`MAX_JOBS`], and its recording is begun and otherwise empty. It joins others only as far
    /// as `max_pairs` in all.
    pub fn submit(
        &self,
        work: Work,
        waits: Vec<SyncPoint>,
        max_pairs: usize,
    ) -> Result<InFlight, BackendError> {
        let (reply, replies) = mpsc::channel();
        let mut queue = self.queue.lock();
        if !std::mem::replace(&mut queue.has_leader, true) {
            _ = reply.send(Reply::Lead);
        }
        queue.waiting.push_back(Request {
            work,
            waits,
            max_pairs,
            reply,
        });
        drop(queue);
        for reply in replies {
            match reply {
                Reply::Lead => self.lead(),
                Reply::Submitted(outcome) => return *outcome,
            }
        }
        Err(BackendError::Device(
            "the thread that was to submit a batch has failed".into(),
        ))
    }

    fn lead(&self) {
        let _turn = Turn(&self.queue);
        let mut submitter = self.submitter.lock();
        let room = submitter.before_last.wait_or_leak((), |()| {});
        let (mut works, mut waits, mut replies) = (Vec::new(), Vec::new(), Vec::new());
        for request in self.queue.lock().take_oldest() {
            works.push(request.work);
            waits.extend(request.waits);
            replies.push(request.reply);
        }
        let done = room.and_then(|()| self.start(&mut submitter, &mut works, &waits));
        let done = done.map_err(BackendError::from);
        for (work, reply) in works.into_iter().zip(replies) {
            let in_flight = done
                .clone()
                .map(|done| InFlight::new(&self.device, &done, work));
            _ = reply.send(Reply::Submitted(in_flight.into()));
        }
    }

    fn start(
        &self,
        submitter: &mut Submitter,
        works: &mut [Work],
        waits: &[SyncPoint],
    ) -> Result<SyncPoint> {
        log::trace!("{} batches are submitted as one", works.len());
        let commands = record(
            works,
            &mut submitter.kernels,
            Some((&self.program, &self.jobs)),
        )?;
        let done = submitter.last.next();
        self.device.submit_after(commands, waits, &done)?;
        submitter.before_last = std::mem::replace(&mut submitter.last, done.clone());
        Ok(done)
    }
}

impl Queue {
    /// As many as fit one submission, and at least the leader's own.
    fn take_oldest(&mut self) -> Vec<Request> {
        let (mut pairs, mut jobs, mut max_pairs) = (0, 0, usize::MAX);
        let fits = |request: &&Request| {
            pairs += request.work.contents.batch.pairs.len();
            jobs += request.work.contents.jobs.list.len();
            max_pairs = max_pairs.min(request.max_pairs);
            pairs <= max_pairs && jobs <= MAX_JOBS
        };
        let count = self
            .waiting
            .iter()
            .take(MAX_BATCHES)
            .take_while(fits)
            .count();
        self.waiting.drain(..count.max(1)).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use vmafcompare_core::backend::Batch;
    use vmafcompare_core::metrics::Plan;
    use vmafcompare_core::model::MetricSet;

    use super::super::tests::{FORMAT, backend, executor, frame, pair, run, source};
    use super::*;

    /// Motion has jobs of both kinds.
    const FEATURES: &str = "motion|psnr=enable_chroma=false:min_sse=0.25";
    const CHANNELS: u32 = 5;

    /// A channel's first pair, whose pictures are its own.
    fn score(channel: u32, may_join: Option<usize>) -> Vec<f64> {
        let backend = backend();
        let frames = [(); 3].map(|()| frame(&backend, FORMAT));
        let picture = |number: u32| {
            source(&backend, |x| {
                (x * (channel + 1) + number * number * channel) as u8
            })
        };
        let batch = Batch {
            ingests: (0..)
                .zip(&frames)
                .map(|(number, frame)| (picture(number), frame.clone()))
                .collect(),
            pairs: vec![pair(0, &[&frames[0], &frames[1]], &frames[2])],
            may_join,
            ..Batch::default()
        };
        run(&mut *executor(&backend, &[FEATURES]), batch).unwrap()
    }

    #[test]
    fn batches_that_wait_together_run_as_one_and_keep_their_own_values() {
        let device = backend().device;
        let plan = Plan::new(FORMAT, &MetricSet::new("none", FEATURES).unwrap().features).unwrap();
        let program = Arc::new(Program::new(&device, &plan).unwrap());
        let combiner = Combiner::of(&device, &program).unwrap();
        let alone = Vec::from_iter((0..CHANNELS).map(|channel| score(channel, None)));
        assert!(alone.windows(2).all(|two| two[0] != two[1]));
        for (max_pairs, submissions) in [(usize::MAX, 1), (2, 3)] {
            let busy = combiner.submitter.lock();
            let before = busy.last.value;
            let channels =
                (0..CHANNELS).map(|channel| thread::spawn(move || score(channel, Some(max_pairs))));
            let channels = Vec::from_iter(channels);
            while combiner.queue.lock().waiting.len() < channels.len() {
                assert!(!channels.iter().any(thread::JoinHandle::is_finished));
                thread::yield_now();
            }
            drop(busy);
            assert_eq!(
                Vec::from_iter(channels.into_iter().map(|channel| channel.join().unwrap())),
                alone
            );
            assert_eq!(combiner.submitter.lock().last.value - before, submissions);
        }
    }
}

//! Recording and submitting batches: ingest, every pass, and the copy of the sums to the host.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, Zeroable};

use super::{Frame, Plan, Scoreboard};
use crate::frame::{Colour, Ingest, Source};
use crate::gpu::{Buffer, Commands, MappedBuffer, Milestone, Placement, QueueKind, Stopwatch, Timeline};
use crate::metrics::Scope;
use crate::recycler::{Lease, Recycler};

/// Steps besides the plan's passes: detile and ingest.
const FIXED_STEPS: usize = 2;

/// Two frames to score. `T` comes back with their values.
pub struct Pair<T> {
    pub reference: Frame,
    pub distorted: Frame,
    /// How many frames came before `reference` in [`Batch::references`], over all batches.
    pub reference_index: u64,
    pub tag: T,
}

/// Work for one submission. A frame is ingested in the batch that first uses it, or earlier.
pub struct Batch<T> {
    pub ingests: Vec<(Source, Frame)>,
    /// Every reference frame, paired or not, in order. At most the engine's batch size.
    pub references: Vec<Frame>,
    /// At most the engine's batch size.
    pub pairs: Vec<Pair<T>>,
}

/// Mirrors metrics/glsl/job.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Job {
    reference: u64,
    distorted: u64,
    earlier: [u64; 2],
    scratch: u64,
    sums: u64,
    colours: [Colour; 2],
}

/// Device memory that batches use in turn: the queue runs them one after another.
struct Workspace {
    plan: Arc<Plan>,
    jobs: Buffer,
    scratch: Buffer,
    sums: Buffer,
}

/// What each batch in flight needs for itself.
struct Recording {
    commands: Commands,
    results: MappedBuffer,
    /// How much of `results` this batch fills.
    result_bytes: u64,
    stopwatch: Option<Stopwatch>,
}

pub struct Engine {
    workspace: Arc<Workspace>,
    batch_size: usize,
    profiling: bool,
    ingest: Ingest,
    recordings: Recycler<Recording>,
    last: Milestone,
    /// The latest reference frames, nearest first, as far back as the plan looks.
    history: Vec<Frame>,
    /// If the plan looks at it.
    last_pair: Option<[Frame; 2]>,
}

impl Engine {
    /// `profiling` times each pass alone, which costs the overlap between them.
    pub fn new(plan: &Arc<Plan>, batch_size: usize, profiling: bool) -> Result<Self> {
        let (device, schedule) = (&plan.device, &plan.schedule);
        let buffer = |bytes: usize| Buffer::new(device, bytes as u64, Placement::Device);
        let workspace = Workspace {
            plan: plan.clone(),
            jobs: buffer(2 * batch_size * size_of::<Job>())?,
            scratch: buffer(batch_size * schedule.scratch_per_pair as usize)?,
            sums: buffer(2 * batch_size * schedule.sums_per_job * size_of::<u64>())?,
        };
        let mut engine = Self {
            workspace: Arc::new(workspace),
            batch_size,
            profiling,
            ingest: Ingest::new(device),
            recordings: Recycler::default(),
            last: Timeline::start(device, false)?,
            history: Vec::new(),
            last_pair: None,
        };
        engine.send_constants()?;
        Ok(engine)
    }

    fn send_constants(&mut self) -> Result<()> {
        let plan = &self.workspace.plan;
        let mut commands = Commands::new(&plan.device, QueueKind::Compute)?;
        commands.begin()?;
        for (buffer, data) in &plan.schedule.constants {
            commands.write(buffer, data);
        }
        self.last = self.last.next();
        plan.device.submit(&mut commands, &[], &self.last)?;
        self.last.wait()
    }

    /// Starts the batch. Batches finish in the order of their submission.
    pub fn submit<T>(&mut self, batch: Batch<T>) -> Result<InFlight<T>> {
        ensure!(batch.pairs.len().max(batch.references.len()) <= self.batch_size, "the batch is too large");
        let workspace = self.workspace.clone();
        let device = &workspace.plan.device;
        let mut recording = self.recordings.lease(|_| true, || workspace.recording(self.profiling))?;
        let earlier = self.history.iter().chain(self.last_pair.iter().flatten()).cloned().collect();
        let jobs = self.jobs(&batch);
        recording.begin()?;
        recording.record_ingest(&mut self.ingest, &batch.ingests)?;
        recording.record_passes(&workspace, &jobs, batch.pairs.len());

        let mut waits: Vec<&Milestone> = Vec::new();
        // Later frames have later milestones, so each timeline is waited for once.
        for arrival in batch.ingests.iter().rev().filter_map(|(source, _)| source.arrival.as_ref()) {
            if !waits.iter().any(|wait| Arc::ptr_eq(&wait.timeline, &arrival.milestone.timeline)) {
                if arrival.foreign {
                    arrival.milestone.poll()?;
                }
                waits.push(&arrival.milestone);
            }
        }
        let done = self.last.next();
        device.submit(&mut recording.commands, &waits, &done)?;
        self.last = done.clone();
        Ok(InFlight { done, used: Some(Box::new(Used { batch, recording, workspace, _earlier: earlier })) })
    }

    /// The pairs' jobs, then the references'.
    fn jobs<T>(&mut self, batch: &Batch<T>) -> Vec<Job> {
        let Workspace { plan, scratch, sums, .. } = &*self.workspace;
        let mut jobs = Vec::new();
        for (position, pair) in (0..).zip(&batch.pairs) {
            let frames = [&pair.reference, &pair.distorted];
            let [reference, distorted] = frames.map(Frame::address);
            let earlier = self.last_pair.as_ref().map_or(frames, |last| last.each_ref()).map(Frame::address);
            let scratch = scratch.address + position * u64::from(plan.schedule.scratch_per_pair);
            let colours = frames.map(|frame| frame.colour);
            jobs.push(Job { reference, distorted, earlier, scratch, colours, ..Job::zeroed() });
            self.last_pair = plan.schedule.keeps_last_pair.then(|| frames.map(Frame::clone));
        }
        for frame in &batch.references {
            let earlier = std::array::from_fn(|back| self.history.get(back).unwrap_or(frame).address());
            jobs.push(Job { reference: frame.address(), earlier, ..Job::zeroed() });
            self.history.insert(0, frame.clone());
            self.history.truncate(plan.schedule.earlier_frames);
        }
        for (position, job) in jobs.iter_mut().enumerate() {
            job.sums = sums.address + (position * plan.schedule.sums_per_job * size_of::<u64>()) as u64;
        }
        jobs
    }
}

impl Workspace {
    fn recording(&self, profiling: bool) -> Result<Recording> {
        let device = &self.plan.device;
        let steps = FIXED_STEPS + self.plan.schedule.passes.len();
        Ok(Recording {
            commands: Commands::new(device, QueueKind::Compute)?,
            results: MappedBuffer::new(device, self.sums.size)?,
            result_bytes: 0,
            stopwatch: profiling.then(|| Stopwatch::new(device, steps)).transpose()?,
        })
    }
}

impl Recording {
    fn begin(&mut self) -> Result<()> {
        self.commands.begin()?;
        // The last batch used the same workspace.
        self.commands.barrier();
        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.start(&mut self.commands);
        }
        Ok(())
    }

    fn lap(&mut self, name: &str) {
        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.lap(&mut self.commands, name.into());
        }
    }

    fn record_ingest(&mut self, ingest: &mut Ingest, ingests: &[(Source, Frame)]) -> Result<()> {
        let borrowed: Vec<_> = ingests.iter().flat_map(|(source, _)| Ingest::borrowed(source)).collect();
        self.commands.acquire(&borrowed);
        let mut detiled = false;
        for (source, _) in ingests {
            detiled |= Ingest::detile(source, &mut self.commands)?;
        }
        if detiled {
            self.commands.barrier();
            self.lap("detile");
        }
        for (source, frame) in ingests {
            ingest.record(source, frame.address(), &mut self.commands)?;
        }
        self.commands.release(&borrowed);
        self.lap("ingest");
        Ok(())
    }

    fn record_passes(&mut self, workspace: &Workspace, jobs: &[Job], pair_count: usize) {
        let schedule = &workspace.plan.schedule;
        let sums_bytes = (jobs.len() * schedule.sums_per_job * size_of::<u64>()) as u64;
        self.result_bytes = sums_bytes;
        if sums_bytes == 0 {
            return;
        }
        self.commands.write(&workspace.jobs, bytemuck::cast_slice(jobs));
        self.commands.zero(&workspace.sums, sums_bytes);
        for stage in schedule.passes.chunk_by(|one, other| one.stage == other.stage) {
            self.commands.barrier();
            for pass in stage {
                let range = match pass.scope {
                    Scope::Pair => 0..pair_count,
                    Scope::Reference => pair_count..jobs.len(),
                };
                if !range.is_empty() {
                    let first_job = workspace.jobs.address + (range.start * size_of::<Job>()) as u64;
                    let groups = [pass.groups[0], pass.groups[1], range.len() as u32];
                    self.commands.dispatch(&pass.kernel, &[&first_job.to_ne_bytes(), &pass.parameters], groups);
                    self.lap(&pass.name);
                }
            }
        }
        self.commands.barrier();
        self.commands.copy(&workspace.sums, 0..sums_bytes, &self.results, 0);
        self.commands.host_barrier();
    }
}

/// Everything that the device may be using for a batch.
struct Used<T> {
    batch: Batch<T>,
    recording: Lease<Recording>,
    workspace: Arc<Workspace>,
    _earlier: Vec<Frame>,
}

/// A submitted batch. Dropping it waits for the device.
pub struct InFlight<T> {
    done: Milestone,
    used: Option<Box<Used<T>>>,
}

impl<T> InFlight<T> {
    /// Waits for the batch, hands its sums to the scoreboard, and lets its frames and sources go.
    pub fn finish(mut self, scoreboard: &mut Scoreboard<T>) -> Result<()> {
        let Used { batch, recording, workspace, .. } = self.wait()?;
        let plan = &workspace.plan;
        plan.device.check_validation()?;
        let laps = recording.stopwatch.as_ref().map(Stopwatch::read).transpose()?;
        scoreboard.profile.add_batch(laps.unwrap_or_default(), plan.device.allocated_bytes());
        scoreboard.profile.result_bytes += recording.result_bytes;

        let length = plan.schedule.sums_per_job;
        let results: &[u64] = bytemuck::cast_slice(recording.results.bytes());
        let mut sums = (0..).map(|job| results[job * length..][..length].to_vec());
        for (pair, sums) in batch.pairs.into_iter().zip(&mut sums) {
            scoreboard.add_pair(pair.tag, pair.reference_index, sums);
        }
        sums.take(batch.references.len()).for_each(|sums| scoreboard.add_reference(sums));
        Ok(())
    }

    fn wait(&mut self) -> Result<Used<T>> {
        let used = self.used.take().context("the batch has finished already")?;
        match self.done.wait() {
            Ok(()) => Ok(*used),
            Err(error) => {
                // What a hung device may still use is safer leaked than freed.
                std::mem::forget((used, self.done.clone()));
                Err(error)
            }
        }
    }
}

impl<T> Drop for InFlight<T> {
    fn drop(&mut self) {
        if self.used.is_some() {
            // Only a batch whose results nobody wants is dropped unfinished.
            let _ = self.wait();
        }
    }
}

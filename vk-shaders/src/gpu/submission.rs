//! Running commands, and keeping what they use until the device has finished with it.

use std::sync::Arc;

use ash::vk;
use parking_lot::MutexGuard;

use super::own_fences::FenceTap;
use super::{
    Buffer, Commands, Device, MappedBuffer, PlaneCopy, QueueKind, SyncPoint, Timeline, VulkanFrame,
};
use crate::error::Result;

/// The semaphores around a command buffer, each with its value.
#[derive(Default)]
pub(super) struct Submission {
    waits: (Vec<vk::Semaphore>, Vec<u64>),
    signals: (Vec<vk::Semaphore>, Vec<u64>),
}

impl Submission {
    /// Waits for each timeline's value, and signals the next.
    pub fn taking_turns(mut self, timelines: &[(vk::Semaphore, u64)]) -> Self {
        let next = timelines
            .iter()
            .map(|&(semaphore, value)| (semaphore, value + 1));
        self.waits.extend(timelines.iter().copied());
        self.signals.extend(next);
        self
    }

    /// # Safety
    /// The queue must be locked, and what the commands use must be kept until they have run.
    pub unsafe fn submit(
        &self,
        device: &ash::Device,
        queue: vk::Queue,
        commands: vk::CommandBuffer,
        fence: vk::Fence,
    ) -> Result<(), vk::Result> {
        let Self { waits, signals } = self;
        let buffers = [commands];
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.0.len()];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&waits.1)
            .signal_semaphore_values(&signals.1);
        let mut info = vk::SubmitInfo::default()
            .command_buffers(&buffers)
            .wait_semaphores(&waits.0)
            .wait_dst_stage_mask(&stages)
            .signal_semaphores(&signals.0);
        // A producer's device may have no timelines.
        if !signals.0.is_empty() {
            info = info.push_next(&mut values);
        }
        // SAFETY: the caller's promise.
        unsafe { device.queue_submit(queue, &[info], fence) }
    }
}

impl Device {
    /// Ends the recording and runs it after `waits`. `done` is reached when it has finished, and the caller keeps
    /// the commands and all that they use for [`SyncPoint::wait_or_leak`].
    ///
    /// Submissions keep their order only if they signal the same timeline.
    pub(crate) fn submit(
        &self,
        commands: &mut Commands,
        waits: &[&SyncPoint],
        done: &SyncPoint,
    ) -> Result<()> {
        let waits = waits.iter().map(|wait| (wait.timeline.raw, wait.value));
        let submission = Submission {
            waits: waits.unzip(),
            ..Submission::default()
        };
        self.submit_as(submission, commands, done)
    }

    /// Like [`Self::submit`], for commands that begin with a barrier. That orders them after their own timeline's work.
    pub(crate) fn submit_after(
        &self,
        commands: &mut Commands,
        waits: &[SyncPoint],
        done: &SyncPoint,
    ) -> Result<()> {
        let others = waits.iter().filter(|wait| !wait.shares_timeline(done));
        self.submit(commands, &Vec::from_iter(others), done)
    }

    /// Like [`Self::submit`], for copies from the images of the producer whose device this is.
    pub(crate) fn submit_copies(
        &self,
        commands: &mut Commands,
        frame: &dyn VulkanFrame,
        copies: &[PlaneCopy],
        target: &Buffer,
        done: &SyncPoint,
    ) -> Result<()> {
        let producer = self.producer.as_ref().expect("the device is a producer's");
        let end = |copy: &PlaneCopy| copy.offset + copy.rows.len() as u64 * u64::from(copy.stride);
        assert!(copies.iter().all(|copy| end(copy) <= target.size));
        commands.begin()?;
        let raw = commands.raw;
        let submit = |timelines: &[_]| {
            self.submit_as(
                Submission::default().taking_turns(timelines),
                commands,
                done,
            )
        };
        // SAFETY: recording, and in bounds.
        unsafe { producer.copy_frame(frame, copies, raw, target.raw(), submit) }
    }

    fn submit_as(
        &self,
        mut submission: Submission,
        commands: &mut Commands,
        done: &SyncPoint,
    ) -> Result<()> {
        self.check_loss()?;
        let buffer = commands.end()?;
        submission.signals.extend([(done.timeline.raw, done.value)]);
        let queue = self.queue(commands.kind).lock_for(&done.timeline);
        let is_usable = |tap: &&mut FenceTap| !tap.is_stuck;
        let tap =
            MutexGuard::try_map(self.fence_tap.lock(), |tap| tap.as_mut().filter(is_usable)).ok();
        submission
            .signals
            .extend(tap.iter().map(|tap| (tap.semaphore, 0)));
        // SAFETY: the queue is locked, and the caller keeps what the commands use until `done`.
        let submit =
            |queue| unsafe { submission.submit(&self.raw, queue, buffer, vk::Fence::null()) };
        let result = match &self.producer {
            Some(producer) => producer.with_queue(submit),
            None => submit(*queue),
        };
        self.watch(result, "vkQueueSubmit")?;
        if let Some(mut tap) = tap {
            tap.note_submission(self);
        }
        Ok(())
    }

    /// Runs what `record` records as the next work of `last`'s timeline, waits for it, and hands `resources` back.
    ///
    /// `record` captures nothing, so the commands can use nothing that would be freed if the wait fails.
    pub(crate) fn run<T: 'static>(
        self: &Arc<Self>,
        last: &mut SyncPoint,
        resources: T,
        record: fn(&mut Commands, &T),
    ) -> Result<T> {
        let mut commands = Commands::new(self, QueueKind::Compute)?;
        commands.begin()?;
        record(&mut commands, &resources);
        let done = last.next();
        self.submit(&mut commands, &[], &done)?;
        *last = done;
        let (_, resources) = last.wait_or_leak((commands, resources), |_| {})?;
        Ok(resources)
    }

    /// Like [`Self::run`] on a timeline of its own, and returns a copy of what the commands leave in `output`.
    pub(crate) fn run_and_read<T: 'static>(
        self: &Arc<Self>,
        output: Buffer,
        inputs: T,
        record: fn(&mut Commands, &Buffer, &T),
    ) -> Result<MappedBuffer> {
        let copy = MappedBuffer::new(self, output.size)?;
        let (copy, ..) = self.run(
            &mut Timeline::start(self, false)?,
            (copy, output, inputs, record),
            |commands, (copy, output, inputs, record)| {
                record(commands, output, inputs);
                commands.barrier();
                commands.copy(output, 0..output.size, copy, 0);
                commands.host_barrier();
            },
        )?;
        self.check_validation()?;
        Ok(copy)
    }
}

impl SyncPoint {
    /// Blocks the host, for a bounded time, until the work that leads here has ended, and hands `in_use` back.
    ///
    /// If the wait fails the work may still be running, so `in_use` is never dropped. `salvage` may first take from
    /// it whatever is safe to free. Losing the device ends its work too, so [`Device::check_validation`] comes
    /// before reading any result.
    pub fn wait_or_leak<T: 'static>(
        &self,
        mut in_use: T,
        salvage: impl FnOnce(&mut T),
    ) -> Result<T> {
        if let Err(error) = self.wait() {
            salvage(&mut in_use);
            // The semaphore may yet be signalled, so it must not be reused either.
            std::mem::forget((in_use, self.clone()));
            return Err(error);
        }
        Ok(in_use)
    }
}

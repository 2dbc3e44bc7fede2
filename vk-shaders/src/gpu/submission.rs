//! Running commands, and keeping what they use until the device has finished with it.

use std::sync::Arc;

use ash::vk;

use super::{Buffer, Commands, Device, MappedBuffer, QueueKind, SyncPoint, Timeline};
use crate::error::Result;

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
        self.check_loss()?;
        let buffers = [commands.end()?];
        let (wait_semaphores, wait_values): (Vec<_>, Vec<_>) = waits
            .iter()
            .map(|wait| (wait.timeline.raw, wait.value))
            .unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
        let signal_semaphores = [done.timeline.raw];
        let signal_values = [done.value];
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(&signal_values);
        let info = vk::SubmitInfo::default()
            .command_buffers(&buffers)
            .wait_semaphores(&wait_semaphores)
            .wait_dst_stage_mask(&stages)
            .signal_semaphores(&signal_semaphores)
            .push_next(&mut values);
        let queue = self.queue(commands.kind).lock_for(&done.timeline);
        // SAFETY: the queue is locked, and the caller keeps what the commands use until `done`.
        self.watch(
            unsafe { self.raw.queue_submit(*queue, &[info], vk::Fence::null()) },
            "vkQueueSubmit",
        )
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

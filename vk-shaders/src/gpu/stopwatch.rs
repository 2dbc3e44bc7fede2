//! Device time of the steps in a command buffer.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash::vk;

use super::{Commands, Device, QueueKind};

pub(crate) struct Stopwatch {
    pool: vk::QueryPool,
    capacity: u32,
    laps: Vec<Arc<str>>,
    device: Arc<Device>,
}

impl Stopwatch {
    pub fn new(device: &Arc<Device>, most_laps: usize) -> Result<Self> {
        ensure!(device.queue(QueueKind::Compute).timestamp_bits > 0, "{} has no timestamps", device.adapter.name);
        let capacity = most_laps as u32 + 1;
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(capacity);
        // SAFETY: `info` outlives the call.
        let pool = unsafe { device.raw.create_query_pool(&info, None) }.context("vkCreateQueryPool")?;
        Ok(Self { pool, capacity, laps: Vec::new(), device: device.clone() })
    }

    pub fn start(&mut self, commands: &mut Commands) {
        self.laps.clear();
        // SAFETY: recording, and the queries' last use has finished.
        unsafe { self.device.raw.cmd_reset_query_pool(commands.raw, self.pool, 0, self.capacity) };
        self.stamp(commands);
    }

    /// Ends the step called `name`. Steps that could overlap are kept apart, so each is timed alone.
    pub fn lap(&mut self, commands: &mut Commands, name: Arc<str>) {
        self.laps.push(name);
        self.stamp(commands);
    }

    fn stamp(&mut self, commands: &mut Commands) {
        let query = self.laps.len() as u32;
        assert!(query < self.capacity);
        commands.barrier();
        // SAFETY: recording, and the query is in range and reset.
        unsafe {
            self.device.raw.cmd_write_timestamp(commands.raw, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.pool, query)
        }
    }

    /// For a submission that has finished.
    pub fn read(&self) -> Result<Vec<(Arc<str>, Duration)>> {
        let mut ticks = vec![0u64; self.laps.len() + 1];
        // SAFETY: exactly these queries were written.
        unsafe { self.device.raw.get_query_pool_results(self.pool, 0, &mut ticks, vk::QueryResultFlags::TYPE_64) }
            .context("vkGetQueryPoolResults")?;
        let valid = u64::MAX >> (64 - self.device.queue(QueueKind::Compute).timestamp_bits);
        let seconds_per_tick = f64::from(self.device.adapter.limits.timestamp_period) * 1e-9;
        let times = ticks.windows(2).map(|ends| (ends[1].wrapping_sub(ends[0]) & valid) as f64 * seconds_per_tick);
        Ok(self.laps.iter().cloned().zip(times.map(Duration::from_secs_f64)).collect())
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        // SAFETY: submitters keep their stopwatch until the work is done.
        unsafe { self.device.raw.destroy_query_pool(self.pool, None) }
    }
}

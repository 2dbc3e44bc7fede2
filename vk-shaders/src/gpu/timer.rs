//! Device time of the steps in a command buffer.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::{Commands, Device, QueueKind};
use crate::error::{Error, Result, require};

/// The fraction bits of a tick's length in nanoseconds, as a fixed-point number.
const PERIOD_FRACTION_BITS: u32 = 24;

/// A pool of timestamps for one queue.
struct Stamps {
    pool: vk::QueryPool,
    capacity: u32,
    queue: QueueKind,
    device: Arc<Device>,
}

impl Stamps {
    fn new(device: &Arc<Device>, queue: QueueKind, capacity: u32) -> Result<Self> {
        require!(
            device.queue(queue).timestamp_bits > 0,
            "{} has no timestamps",
            device.adapter.name
        );
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(capacity);
        // SAFETY: `info` outlives the call.
        let pool = unsafe { device.raw.create_query_pool(&info, None) }
            .map_err(Error::vulkan("vkCreateQueryPool"))?;
        Ok(Self {
            pool,
            capacity,
            queue,
            device: device.clone(),
        })
    }

    /// Notes the time when all earlier commands have finished.
    fn write(&self, commands: &mut Commands, query: u32) {
        assert!(query < self.capacity);
        // SAFETY: recording, and the query is in range and reset.
        unsafe {
            self.device.raw.cmd_write_timestamp(
                commands.raw,
                vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                self.pool,
                query,
            )
        }
    }

    /// The first `count` times, which a finished submission has written. They never wrap around.
    fn read(&self, count: usize) -> Result<Vec<Duration>> {
        let mut ticks = vec![0u64; count];
        // SAFETY: exactly these queries were written.
        unsafe {
            self.device.raw.get_query_pool_results(
                self.pool,
                0,
                &mut ticks,
                vk::QueryResultFlags::TYPE_64,
            )
        }
        .map_err(Error::vulkan("vkGetQueryPoolResults"))?;
        let valid = u64::MAX >> (64 - self.device.queue(self.queue).timestamp_bits);
        let period = f64::from(self.device.adapter.limits.timestamp_period);
        // A clock may count from 1970, which f64 would round to 256 ns.
        let period = (period * f64::from(1 << PERIOD_FRACTION_BITS)) as u128;
        let time = |ticks: u64| {
            Duration::from_nanos(((u128::from(ticks) * period) >> PERIOD_FRACTION_BITS) as u64)
        };
        let first = ticks[0] & valid;
        Ok(ticks
            .iter()
            .map(|ticks| time(first) + time(ticks.wrapping_sub(first) & valid))
            .collect())
    }
}

impl Drop for Stamps {
    fn drop(&mut self) {
        // SAFETY: submitters keep their timestamps until the work is done.
        unsafe { self.device.raw.destroy_query_pool(self.pool, None) }
    }
}

pub(crate) struct GpuTimer {
    stamps: Stamps,
    laps: Vec<Arc<str>>,
}

impl GpuTimer {
    pub fn new(device: &Arc<Device>, max_laps: usize) -> Result<Self> {
        Ok(Self {
            stamps: Stamps::new(device, QueueKind::Compute, max_laps as u32 + 1)?,
            laps: Vec::new(),
        })
    }

    pub fn start(&mut self, commands: &mut Commands) {
        self.laps.clear();
        let Stamps {
            pool,
            capacity,
            device,
            ..
        } = &self.stamps;
        // SAFETY: recording, and the queries' last use has finished.
        unsafe {
            device
                .raw
                .cmd_reset_query_pool(commands.raw, *pool, 0, *capacity)
        };
        self.stamp(commands);
    }

    /// Ends the step called `name`. Steps that could overlap are kept apart, so each is timed alone.
    pub fn lap(&mut self, commands: &mut Commands, name: Arc<str>) {
        self.laps.push(name);
        self.stamp(commands);
    }

    fn stamp(&mut self, commands: &mut Commands) {
        commands.barrier();
        self.stamps.write(commands, self.laps.len() as u32);
    }

    /// Each lap's name and time. The submission must have finished.
    pub fn read(&self) -> Result<Vec<(Arc<str>, Duration)>> {
        let times = self.stamps.read(self.laps.len() + 1)?;
        Ok(self
            .laps
            .iter()
            .cloned()
            .zip(times.windows(2).map(|ends| ends[1].saturating_sub(ends[0])))
            .collect())
    }

    /// The time from the start to the end of the last lap.
    pub fn span(&self) -> Result<Range<Duration>> {
        let times = self.stamps.read(self.laps.len() + 1)?;
        Ok(times[0]..times[self.laps.len()])
    }
}

/// Measures when a submission to the transfer queue ran, on the same clock as a [`GpuTimer`].
pub(crate) struct CopyClock(Stamps);

impl CopyClock {
    /// There is no clock where the two queues' timestamps cannot be compared.
    pub fn new(device: &Arc<Device>) -> Result<Option<Self>> {
        let [compute, transfer] =
            [QueueKind::Compute, QueueKind::Transfer].map(|kind| device.queue(kind).timestamp_bits);
        let calibrated = device
            .adapter
            .supports(ash::ext::calibrated_timestamps::NAME);
        let comparable = compute == transfer && (calibrated || !device.has_transfer_queue());
        comparable
            .then(|| Stamps::new(device, QueueKind::Transfer, 2).map(Self))
            .transpose()
    }

    /// Times what `record` records. Its last submission must have finished.
    pub fn time(&self, commands: &mut Commands, record: impl FnOnce(&mut Commands)) {
        // SAFETY: the queries are idle. A queue that only copies cannot reset them itself.
        unsafe {
            self.0
                .device
                .raw
                .reset_query_pool(self.0.pool, 0, self.0.capacity)
        };
        self.0.write(commands, 0);
        record(commands);
        self.0.write(commands, 1);
    }

    /// Returns when the copy ran. Its submission must have finished.
    pub fn span(&self) -> Result<Range<Duration>> {
        self.0.read(2).map(|times| times[0]..times[1])
    }
}

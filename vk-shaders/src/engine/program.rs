//! A plan, compiled for one device.

use std::sync::Arc;
use std::time::Duration;

use vmafcompare_core::backend::BatchCosts;
use vmafcompare_core::metrics::Plan;

use crate::error::Result;
use crate::gpu::Device;
use crate::metrics::{self, Schedule};

pub(super) struct Program {
    pub plan: Arc<Plan>,
    pub schedule: Schedule,
}

impl Program {
    pub fn new(device: &Arc<Device>, plan: &Arc<Plan>) -> Result<Self> {
        Ok(Self {
            plan: plan.clone(),
            schedule: metrics::compile(device, plan)?,
        })
    }

    pub fn costs(&self, device: &Device) -> BatchCosts {
        const GPU_PIXELS: u64 = MAX_BATCH * 1920 * 1080;
        const SOFTWARE_PIXELS: u64 = 320 * 240;
        const MAX_BATCH: u64 = 64;
        const MIN_EFFICIENT_BATCH: u32 = 4;
        /// Fewer pairs fill a device, if their working memory comes to this.
        const AMPLE_SCRATCH: u32 = 512 << 20;
        /// Batches may take one part in this many of the device's memory.
        const MEMORY_SHARE: u64 = 64;
        /// amdgpu resets a GPU whose job has run for 2 s.
        const GPU_TIME_LIMIT: Duration = Duration::from_millis(400);
        let (pixels, time_limit) = if device.adapter.is_software() {
            (SOFTWARE_PIXELS, None)
        } else {
            (GPU_PIXELS, Some(GPU_TIME_LIMIT))
        };
        BatchCosts {
            best_batch_size: pixels.div_ceil(self.plan.format.pixels()).min(MAX_BATCH) as usize,
            min_efficient_batch_size: (AMPLE_SCRATCH / self.schedule.scratch_per_pair.max(1)).clamp(1, MIN_EFFICIENT_BATCH) as usize,
            memory_budget: (device.adapter.memory / MEMORY_SHARE).max(BatchCosts::MODEST_BUDGET),
            scratch_bytes: // A pair and its reference frame each have sums, on the device and for two batches on the host. Maps make those many.
                u64::from(self.schedule.scratch_per_pair) + 6 * self.sums_bytes() as u64,
            time_limit,
        }
    }

    /// The bytes of one job's sums.
    pub fn sums_bytes(&self) -> usize {
        self.plan.sums_per_job * size_of::<u64>()
    }
}

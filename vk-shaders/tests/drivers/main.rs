//! The back end on the real ANV and RADV, over kernel shims that run nothing. No pixel is computed here.
//!
//! `run`, beside this file, starts it once for each chip.

mod imports;
mod kernels;
mod submissions;

use std::sync::LazyLock;

use vk_shaders::VulkanBackend;
use vk_shaders::gpu::{Device, DeviceChoice};
use vmafcompare_core::backend::{Backend, Executor};
use vmafcompare_core::format::{Filter, FrameFormat};
use vmafcompare_core::metrics::Plan;
use vmafcompare_core::model::MetricSet;

static BACKEND: LazyLock<VulkanBackend> = LazyLock::new(|| {
    let device = Device::open(&DeviceChoice::Best).unwrap();
    let name = &device.adapter.name;
    assert!(
        name.contains("Intel") || name.contains("RADV"),
        "{name}; run `scripts/test drivers`"
    );
    VulkanBackend { device }
});

fn is_intel() -> bool {
    BACKEND.name().contains("Intel")
}

fn load(format: FrameFormat, models: &str, features: &str) -> Box<dyn Executor> {
    let features = MetricSet::new(models, features).unwrap().features;
    let mut executor = BACKEND.executor(Filter::Bicubic, false).unwrap();
    let costs = executor
        .load(0, &Plan::new(format, &features).unwrap())
        .unwrap();
    assert!(costs.time_limit.is_some(), "a GPU has a watchdog");
    executor.reserve(0, 1).unwrap();
    executor
}

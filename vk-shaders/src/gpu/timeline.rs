//! Timeline semaphores, which order copies, ingest, metrics and results.

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ash::khr::external_semaphore_fd;
use ash::vk;

use super::Device;

const OPAQUE_FD: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
/// Far longer than any batch takes, so that running out means a hung device.
const GPU_PATIENCE: Duration = Duration::from_secs(60);
/// A software device compiles kernels on first use and shares its cores with everything else.
const SOFTWARE_PATIENCE: Duration = Duration::from_secs(900);
const POLL_INTERVAL: Duration = Duration::from_micros(20);

pub(crate) struct Timeline {
    pub(super) raw: vk::Semaphore,
    /// Decides the queue of the work that signals it.
    pub(super) turn: OnceLock<usize>,
    exportable: bool,
    device: Arc<Device>,
}

/// A value that a timeline will reach.
#[derive(Clone)]
pub(crate) struct Milestone {
    pub timeline: Arc<Timeline>,
    pub value: u64,
}

impl Timeline {
    /// Makes a timeline and returns its first milestone, which is already reached.
    pub fn start(device: &Arc<Device>, exportable: bool) -> Result<Milestone> {
        let idle = device.idle_timelines.lock()[usize::from(exportable)].pop();
        let raw = idle.map_or_else(|| Self::create(device, exportable), Ok)?;
        let timeline = Arc::new(Self { raw, turn: OnceLock::new(), exportable, device: device.clone() });
        Ok(Milestone { value: timeline.value()?, timeline })
    }

    fn value(&self) -> Result<u64> {
        // SAFETY: the semaphore is valid.
        unsafe { self.device.raw.get_semaphore_counter_value(self.raw) }.context("vkGetSemaphoreCounterValue")
    }

    fn create(device: &Device, exportable: bool) -> Result<vk::Semaphore> {
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(OPAQUE_FD);
        let mut info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        if exportable {
            device.require(external_semaphore_fd::NAME)?;
            info = info.push_next(&mut export);
        }
        // SAFETY: `info` and its chain outlive the call.
        unsafe { device.raw.create_semaphore(&info, None) }.context("vkCreateSemaphore")
    }

    /// For a timeline started as exportable.
    pub fn export(&self) -> Result<OwnedFd> {
        let api = external_semaphore_fd::Device::new(&self.device.instance.raw, &self.device.raw);
        let info = vk::SemaphoreGetFdInfoKHR::default().semaphore(self.raw).handle_type(OPAQUE_FD);
        // SAFETY: the semaphore is valid, and Vulkan hands over a new fd.
        unsafe { Ok(OwnedFd::from_raw_fd(api.get_semaphore_fd(&info).context("vkGetSemaphoreFdKHR")?)) }
    }
}

impl Drop for Timeline {
    /// Mesa's submit thread still touches a semaphore just after the work that used it has
    /// signalled, so destroying it here can crash. It is kept for reuse until the device goes.
    fn drop(&mut self) {
        self.device.idle_timelines.lock()[usize::from(self.exportable)].push(self.raw);
    }
}

impl Milestone {
    pub fn next(&self) -> Self {
        Self { timeline: self.timeline.clone(), value: self.value + 1 }
    }

    /// Like [`Self::wait`], for a value that another API signals. NVIDIA's driver notices such a
    /// signal only every 10 ms when it does the waiting.
    pub fn poll(&self) -> Result<()> {
        let deadline = Instant::now() + GPU_PATIENCE;
        while self.timeline.value()? < self.value {
            ensure!(Instant::now() < deadline, "the producer did not finish its frame in {GPU_PATIENCE:?}");
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// Blocks the host, for a bounded time.
    pub fn wait(&self) -> Result<()> {
        let device = &self.timeline.device;
        let patience = if device.adapter.is_software() { SOFTWARE_PATIENCE } else { GPU_PATIENCE };
        let (semaphores, values) = ([self.timeline.raw], [self.value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is valid.
        match unsafe { device.raw.wait_semaphores(&info, patience.as_nanos() as u64) } {
            Err(vk::Result::TIMEOUT) => bail!("{} did not finish its work in {patience:?}", device.adapter.name),
            result => result.context("vkWaitSemaphores"),
        }
    }
}

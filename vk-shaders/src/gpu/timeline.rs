//! Timeline semaphores, which order copies, ingest, metrics and results.

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ash::khr::external_semaphore_fd;
use ash::vk;

use super::Device;
use crate::error::{Error, Result};

const OPAQUE_FD: vk::ExternalSemaphoreHandleTypeFlags =
    vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;
/// This is far longer than any batch takes, so that running out means a hung device.
const GPU_TIMEOUT: Duration = Duration::from_secs(60);
/// A software device compiles kernels on first use and shares its cores with everything else.
const SOFTWARE_TIMEOUT: Duration = Duration::from_secs(900);
/// A long wait looks this often whether another has given up, so that their timeouts do not add up.
const WAIT_SLICE: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_micros(20);

pub(crate) struct Timeline {
    pub(super) raw: vk::Semaphore,
    /// This number decides the queue of the work that signals it.
    pub(super) turn: OnceLock<usize>,
    exportable: bool,
    /// The other API has failed to signal it in time.
    stalled: AtomicBool,
    device: Arc<Device>,
}

/// A value that a timeline will reach.
#[derive(Clone)]
pub(crate) struct SyncPoint {
    pub timeline: Arc<Timeline>,
    pub value: u64,
}

impl Timeline {
    /// Makes a timeline and returns its first sync point, which is already reached.
    pub fn start(device: &Arc<Device>, exportable: bool) -> Result<SyncPoint> {
        let idle = device.idle_timelines.lock().of_kind(exportable).pop();
        let raw = idle.map_or_else(|| Self::create(device, exportable), Ok)?;
        let timeline = Arc::new(Self {
            raw,
            turn: OnceLock::new(),
            exportable,
            stalled: false.into(),
            device: device.clone(),
        });
        Ok(SyncPoint {
            value: timeline.value()?,
            timeline,
        })
    }

    fn value(&self) -> Result<u64> {
        // SAFETY: the semaphore is valid.
        self.device.watch(
            unsafe { self.device.raw.get_semaphore_counter_value(self.raw) },
            "vkGetSemaphoreCounterValue",
        )
    }

    fn create(device: &Device, exportable: bool) -> Result<vk::Semaphore> {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(OPAQUE_FD);
        let mut info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        if exportable {
            device.require(external_semaphore_fd::NAME)?;
            info = info.push_next(&mut export);
        }
        // SAFETY: `info` and its chain outlive the call.
        unsafe { device.raw.create_semaphore(&info, None) }
            .map_err(Error::vulkan("vkCreateSemaphore"))
    }

    /// Exports a timeline that was started as exportable.
    pub fn export(&self) -> Result<OwnedFd> {
        let api = external_semaphore_fd::Device::new(&self.device.instance.raw, &self.device.raw);
        let info = vk::SemaphoreGetFdInfoKHR::default()
            .semaphore(self.raw)
            .handle_type(OPAQUE_FD);
        // SAFETY: the semaphore is valid, and Vulkan hands over a new fd.
        unsafe {
            Ok(OwnedFd::from_raw_fd(
                api.get_semaphore_fd(&info)
                    .map_err(Error::vulkan("vkGetSemaphoreFdKHR"))?,
            ))
        }
    }
}

impl Drop for Timeline {
    /// Mesa's submit thread still touches a semaphore just after the work that used it has
    /// signalled, so destroying it here can crash. It is kept for reuse until the device goes.
    fn drop(&mut self) {
        self.device
            .idle_timelines
            .lock()
            .of_kind(self.exportable)
            .push(self.raw);
    }
}

impl SyncPoint {
    pub fn next(&self) -> Self {
        Self {
            timeline: self.timeline.clone(),
            value: self.value + 1,
        }
    }

    pub fn shares_timeline(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.timeline, &other.timeline)
    }

    /// Waits for a value that another API signals. NVIDIA's driver notices such a
    /// signal only every 10 ms when it does the waiting.
    pub fn poll(&self) -> Result<()> {
        let deadline = Instant::now() + GPU_TIMEOUT;
        while self.timeline.value()? < self.value {
            if Instant::now() > deadline || self.timeline.stalled.load(Ordering::Relaxed) {
                self.timeline.stalled.store(true, Ordering::Relaxed);
                return Err(Error::ProducerTimeout(format!(
                    "the producer did not finish its frame in {GPU_TIMEOUT:?}"
                )));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// The wait of [`Self::wait_or_leak`]. It succeeds on a lost device, whose work has ended.
    pub(super) fn wait(&self) -> Result<()> {
        let Timeline {
            raw,
            exportable,
            device,
            ..
        } = &*self.timeline;
        if *exportable {
            return match self.poll() {
                Err(Error::DeviceLost(_)) => Ok(()),
                outcome => outcome,
            };
        }
        let timeout = if device.adapter.is_software() {
            SOFTWARE_TIMEOUT
        } else {
            GPU_TIMEOUT
        };
        let semaphores = [*raw];
        let values = [self.value];
        let info = vk::SemaphoreWaitInfo::default()
            .semaphores(&semaphores)
            .values(&values);
        for _ in 0..timeout.as_secs() / WAIT_SLICE.as_secs() {
            let slice = if device.is_lost() {
                Duration::ZERO
            } else {
                WAIT_SLICE
            };
            // SAFETY: the semaphore is valid.
            match unsafe { device.raw.wait_semaphores(&info, slice.as_nanos() as u64) } {
                Err(vk::Result::TIMEOUT) => {}
                result @ (Ok(()) | Err(vk::Result::ERROR_DEVICE_LOST)) => {
                    let _ = device.watch(result, "vkWaitSemaphores");
                    return Ok(());
                }
                Err(error) => {
                    device.give_up(format!(
                        "vkWaitSemaphores failed on {}: {error}",
                        device.adapter.name
                    ));
                    return device.check_loss();
                }
            }
        }
        device.give_up(format!(
            "{} did not finish its work in {timeout:?}",
            device.adapter.name
        ));
        device.check_loss()
    }
}

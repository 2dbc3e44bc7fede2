//! The logical device and its queues, shared by everything in the process that uses one GPU.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use anyhow::{Context, Result};
use ash::{ext, khr, vk};
use parking_lot::Mutex;

use super::adapter::{Adapter, DeviceChoice};
use super::instance::Instance;
use super::kernel::Pipelines;
use super::{Commands, Milestone};

/// Enabled where present. Each memory path checks for its own.
const OPTIONAL_EXTENSIONS: [&CStr; 6] = [
    ext::calibrated_timestamps::NAME,
    khr::external_memory_fd::NAME,
    khr::external_semaphore_fd::NAME,
    ext::external_memory_dma_buf::NAME,
    ext::image_drm_format_modifier::NAME,
    ext::queue_family_foreign::NAME,
];

static OPEN_DEVICES: Mutex<Vec<Weak<Device>>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub(crate) enum QueueKind {
    Compute,
    /// The dedicated copy queue, or the compute queue where the device has no other.
    Transfer,
}

pub(super) struct Queue {
    pub family: u32,
    pub timestamp_bits: u32,
    raw: Mutex<vk::Queue>,
}

pub struct Device {
    pub adapter: Adapter,
    pub(super) raw: ash::Device,
    pub(super) memory_types: Vec<vk::MemoryType>,
    pub(super) pipelines: Pipelines,
    pub(super) device_bytes: AtomicU64,
    /// Plain ones, then exportable ones.
    pub(super) idle_timelines: Mutex<[Vec<vk::Semaphore>; 2]>,
    /// The compute queue, then the transfer queue if there is one.
    queues: Vec<Queue>,
    pub(super) instance: Arc<Instance>,
}

impl Device {
    /// Opens the chosen device, or joins those who already have it open.
    pub fn open(choice: &DeviceChoice) -> Result<Arc<Self>> {
        let mut open = OPEN_DEVICES.lock();
        open.retain(|device| device.strong_count() > 0);
        let devices: Vec<_> = open.iter().filter_map(Weak::upgrade).collect();
        let instance = match devices.first() {
            Some(device) => device.instance.clone(),
            None => Arc::new(Instance::new(Instance::validation_requested())?),
        };
        let adapter = Adapter::choose(&instance, choice)?;
        if let Some(device) = devices.into_iter().find(|device| device.adapter.index == adapter.index) {
            return Ok(device);
        }
        let device = Self::create(instance, adapter)?;
        open.push(Arc::downgrade(&device));
        Ok(device)
    }

    fn create(instance: Arc<Instance>, adapter: Adapter) -> Result<Arc<Self>> {
        // SAFETY: the adapter came from this instance.
        let (families, memory) = unsafe {
            (
                instance.raw.get_physical_device_queue_family_properties(adapter.raw),
                instance.raw.get_physical_device_memory_properties(adapter.raw),
            )
        };
        let chosen = choose_families(&families).with_context(|| format!("{} has no compute queue", adapter.name))?;
        let queue_infos: Vec<_> = chosen
            .iter()
            .map(|&family| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0]))
            .collect();
        let extensions: Vec<_> =
            OPTIONAL_EXTENSIONS.iter().filter(|name| adapter.supports(name)).map(|name| name.as_ptr()).collect();
        let features = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default()
            .buffer_device_address(true)
            .host_query_reset(true)
            .scalar_block_layout(true)
            .timeline_semaphore(true);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queue_infos)
            .enabled_extension_names(&extensions)
            .enabled_features(&features)
            .push_next(&mut features_1_2);
        // SAFETY: `Adapter::choose` confirmed every feature, and the extensions were filtered.
        let raw = unsafe { instance.raw.create_device(adapter.raw, &info, None) }.context("vkCreateDevice")?;
        let queues = chosen.into_iter().map(|family| Queue {
            family,
            timestamp_bits: families[family as usize].timestamp_valid_bits,
            // SAFETY: one queue of this family was just created.
            raw: Mutex::new(unsafe { raw.get_device_queue(family, 0) }),
        });
        let mut device = Self {
            queues: queues.collect(),
            adapter,
            raw,
            memory_types: memory.memory_types_as_slice().to_vec(),
            pipelines: Pipelines::default(),
            device_bytes: AtomicU64::new(0),
            idle_timelines: Mutex::default(),
            instance,
        };
        device.pipelines.create_layout(&device.raw)?;
        Ok(Arc::new(device))
    }

    /// Bytes of device memory that this process's scoring has allocated now.
    pub fn allocated_bytes(&self) -> u64 {
        self.device_bytes.load(Ordering::Relaxed)
    }

    pub fn has_transfer_queue(&self) -> bool {
        self.queues.len() > 1
    }

    /// Whether DMA-BUFs can be imported at all. A given one may still be refused.
    pub fn imports_dma_bufs(&self) -> bool {
        self.adapter.supports(ext::external_memory_dma_buf::NAME)
    }

    pub(super) fn require(&self, extension: &CStr) -> Result<()> {
        let supported = self.adapter.supports(extension);
        anyhow::ensure!(supported, "{} lacks {}", self.adapter.name, extension.to_string_lossy());
        Ok(())
    }

    pub(super) fn queue(&self, kind: QueueKind) -> &Queue {
        match kind {
            QueueKind::Compute => &self.queues[0],
            QueueKind::Transfer => &self.queues[self.queues.len() - 1],
        }
    }

    pub(super) fn queue_families(&self) -> Vec<u32> {
        self.queues.iter().map(|queue| queue.family).collect()
    }

    /// Ends the recording and runs it after `waits`. `done` is reached when it has finished.
    pub(crate) fn submit(&self, commands: &mut Commands, waits: &[&Milestone], done: &Milestone) -> Result<()> {
        let buffers = [commands.end()?];
        let (wait_semaphores, wait_values): (Vec<_>, Vec<_>) =
            waits.iter().map(|wait| (wait.timeline.raw, wait.value)).unzip();
        let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; waits.len()];
        let (signal_semaphores, signal_values) = ([done.timeline.raw], [done.value]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&wait_values)
            .signal_semaphore_values(&signal_values);
        let info = vk::SubmitInfo::default()
            .command_buffers(&buffers)
            .wait_semaphores(&wait_semaphores)
            .wait_dst_stage_mask(&stages)
            .signal_semaphores(&signal_semaphores)
            .push_next(&mut values);
        let queue = self.queue(commands.kind).raw.lock();
        // SAFETY: the queue is locked, and the caller keeps what the commands use until `done`.
        unsafe { self.raw.queue_submit(*queue, &[info], vk::Fence::null()) }.context("vkQueueSubmit")
    }

    pub(crate) fn check_validation(&self) -> Result<()> {
        self.instance.check_validation()
    }
}

/// The first compute family, and then a family that can only copy, if there is one.
fn choose_families(families: &[vk::QueueFamilyProperties]) -> Option<Vec<u32>> {
    use vk::QueueFlags as Flags;
    let copies_only = |flags: Flags| flags & !(Flags::SPARSE_BINDING | Flags::PROTECTED) == Flags::TRANSFER;
    let compute = families.iter().position(|family| family.queue_flags.contains(Flags::COMPUTE))?;
    let transfer = families.iter().position(|family| copies_only(family.queue_flags));
    Some([compute].into_iter().chain(transfer).map(|family| family as u32).collect())
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every child holds the device, so none is left, and their work has finished.
        unsafe {
            let _ = self.raw.device_wait_idle();
            for &timeline in self.idle_timelines.get_mut().iter().flatten() {
                self.raw.destroy_semaphore(timeline, None);
            }
            self.pipelines.destroy(&self.raw);
            self.raw.destroy_device(None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Buffer, Placement};

    fn families(flags: &[vk::QueueFlags]) -> Vec<vk::QueueFamilyProperties> {
        flags.iter().map(|&flags| vk::QueueFamilyProperties::default().queue_flags(flags)).collect()
    }

    #[test]
    fn a_video_queue_is_not_the_copy_queue() {
        use vk::QueueFlags as F;
        let general = F::GRAPHICS | F::COMPUTE | F::TRANSFER;
        let discrete = [general, F::VIDEO_DECODE_KHR | F::TRANSFER, F::TRANSFER | F::SPARSE_BINDING];
        assert_eq!(choose_families(&families(&discrete)), Some(vec![0, 2]));
        assert_eq!(choose_families(&families(&[general])), Some(vec![0]));
        assert_eq!(choose_families(&families(&[F::TRANSFER])), None);
    }

    /// The other tests rely on the layer's silence, so it must be able to speak.
    #[test]
    fn validation_reports_a_missing_barrier() -> Result<()> {
        let instance = Arc::new(Instance::new(true)?);
        let device = Device::create(instance.clone(), Adapter::choose(&instance, &DeviceChoice::Best)?)?;
        let buffer = Buffer::new(&device, 64, Placement::Device)?;
        let mut commands = Commands::new(&device, QueueKind::Compute)?;
        commands.begin()?;
        commands.zero(&buffer, 64);
        commands.barrier();
        commands.zero(&buffer, 64);
        device.check_validation()?;
        commands.zero(&buffer, 64);
        assert!(device.check_validation().unwrap_err().to_string().contains("WRITE-AFTER-WRITE"));
        Ok(())
    }
}

//! The logical device and its queues, shared by everything in the process that uses one GPU.

use std::collections::HashSet;
use std::ffi::CStr;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use ash::{ext, khr, vk};
use parking_lot::Mutex;

use super::adapter::Adapter;
use super::arena::Arena;
use super::instance::Instance;
use super::kernel_cache::{CacheFile, KernelCache};
use super::pipelines::Pipelines;
use super::queues::{self, Queue, QueueKind, Request};
use super::{Spirv, matrices, spirv};
use crate::error::{Error, Result, require};

/// These extensions are enabled where present. Each memory path checks for its own.
const OPTIONAL_EXTENSIONS: [&CStr; 6] = [
    ext::calibrated_timestamps::NAME,
    khr::external_memory_fd::NAME,
    khr::external_semaphore_fd::NAME,
    ext::external_memory_dma_buf::NAME,
    ext::image_drm_format_modifier::NAME,
    ext::queue_family_foreign::NAME,
];

/// A hash that changes with the code of any kernel.
static KERNEL_SET: LazyLock<u64> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    for kernel in include!(concat!(env!("OUT_DIR"), "/kernels.rs")) {
        kernel.bytes.hash(&mut hasher);
    }
    hasher.finish()
});

/// Semaphores that wait for reuse.
#[derive(Default)]
pub(super) struct IdleTimelines {
    plain: Vec<vk::Semaphore>,
    exportable: Vec<vk::Semaphore>,
}

impl IdleTimelines {
    pub fn of_kind(&mut self, exportable: bool) -> &mut Vec<vk::Semaphore> {
        if exportable {
            &mut self.exportable
        } else {
            &mut self.plain
        }
    }
}

pub struct Device {
    pub adapter: Adapter,
    pub(super) raw: ash::Device,
    pub(super) memory_types: Vec<vk::MemoryType>,
    pub(super) pipelines: Pipelines,
    pub(super) arena: Arena,
    pub(super) device_bytes: AtomicU64,
    pub(super) idle_timelines: Mutex<IdleTimelines>,
    /// The compute queue, then the transfer queue if there is one.
    queues: Vec<Queue>,
    /// Whether byte matrices work. Where the device offers them, this is empty until they have been tried.
    pub(super) byte_matrices: OnceLock<bool>,
    /// Why the device can no longer be used.
    loss: OnceLock<String>,
    checks_passed: Mutex<HashSet<(&'static str, u32)>>,
    pub(super) instance: Arc<Instance>,
}

impl Device {
    /// A second device on the same adapter, which [`Self::open`] never gives.
    #[cfg(test)]
    pub(crate) fn open_another(&self) -> Result<Arc<Self>> {
        let adapter = Adapter::choose(&self.instance, &crate::gpu::DeviceChoice::Best)?;
        Self::create(self.instance.clone(), adapter, None)
    }

    pub(super) fn create(
        instance: Arc<Instance>,
        adapter: Adapter,
        cache_folder: Option<PathBuf>,
    ) -> Result<Arc<Self>> {
        // SAFETY: the adapter came from this instance.
        let properties = unsafe { instance.raw.get_physical_device_properties(adapter.raw) };
        // SAFETY: the adapter came from this instance.
        let families = unsafe {
            instance
                .raw
                .get_physical_device_queue_family_properties(adapter.raw)
        };
        // SAFETY: the adapter came from this instance.
        let memory = unsafe {
            instance
                .raw
                .get_physical_device_memory_properties(adapter.raw)
        };
        let chosen = queues::choose(&families)
            .ok_or_else(|| Error::Refused(format!("{} has no compute queue", adapter.name)))?;
        let offers_matrices = matrices::are_offered(&instance, &adapter);
        let raw = create_raw(&instance, &adapter, &chosen, offers_matrices)?;
        // SAFETY: the device was just created with these requests.
        let queues = chosen
            .iter()
            .map(|request| unsafe { Queue::new(&raw, request) });
        let mut device = Self {
            queues: queues.collect(),
            adapter,
            raw,
            memory_types: memory.memory_types_as_slice().to_vec(),
            pipelines: Pipelines::default(),
            arena: Arena::default(),
            device_bytes: AtomicU64::new(0),
            idle_timelines: Mutex::default(),
            byte_matrices: if offers_matrices {
                OnceLock::new()
            } else {
                false.into()
            },
            loss: OnceLock::new(),
            checks_passed: Mutex::default(),
            instance,
        };
        device.pipelines.create_layout(&device.raw)?;
        device.pipelines.cache = cache_folder.map(|folder| KernelCache {
            folder,
            device: [properties.vendor_id, properties.device_id],
            driver: (properties.driver_version, properties.pipeline_cache_uuid),
        });
        Ok(Arc::new(device))
    }

    /// Whether the driver has lost it, or it has hung. Either is for good: it has to be opened again.
    pub fn is_lost(&self) -> bool {
        self.loss.get().is_some()
    }

    /// Fails, with the cause, if it [is lost](Self::is_lost).
    pub fn check_loss(&self) -> Result<()> {
        self.loss
            .get()
            .map_or(Ok(()), |loss| Err(Error::DeviceLost(loss.clone())))
    }

    /// Names the `call` that failed, and takes note if the device is lost.
    pub(super) fn watch<T>(&self, result: Result<T, vk::Result>, call: &'static str) -> Result<T> {
        if let Err(vk::Result::ERROR_DEVICE_LOST) = result {
            self.loss
                .get_or_init(|| format!("{} was lost in {call}", self.adapter.name));
            self.check_loss()?;
        }
        result.map_err(Error::vulkan(call))
    }

    /// Marks a device whose work may never end as lost. Destroying it would wait for that work, so it never is destroyed.
    pub(super) fn give_up(self: &Arc<Self>, cause: String) {
        std::mem::forget(self.clone());
        self.loss.get_or_init(|| cause);
    }

    /// Whether this kind of device has passed a self-test with the same driver and kernels.
    pub(crate) fn has_passed(&self, test: &'static str, variant: u32) -> bool {
        if self.checks_passed.lock().contains(&(test, variant)) {
            return true;
        }
        let stored = self.pass_file(test, variant).and_then(|file| file.load());
        let has_passed = stored.is_some_and(|kernels| kernels == KERNEL_SET.to_le_bytes());
        if has_passed {
            self.checks_passed.lock().insert((test, variant));
        }
        has_passed
    }

    pub(crate) fn record_pass(&self, test: &'static str, variant: u32) {
        if let Some(file) = self.pass_file(test, variant) {
            // A cache that cannot be written costs only time.
            let _ = file.store(&KERNEL_SET.to_le_bytes());
        }
        self.checks_passed.lock().insert((test, variant));
    }

    fn pass_file(&self, name: &'static str, variant: u32) -> Option<CacheFile> {
        let is_portable = !matrices::are_offered(&self.instance, &self.adapter);
        let cache = self.pipelines.cache.as_ref()?;
        Some(cache.file(Spirv { name, bytes: &[] }, &[variant, is_portable.into()]))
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
        require!(
            supported,
            "{} lacks {}",
            self.adapter.name,
            extension.to_string_lossy()
        );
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

    /// Whether what finished work has left in memory can be believed.
    pub(crate) fn check_validation(&self) -> Result<()> {
        self.check_loss()?;
        self.instance.check_validation()
    }
}

fn create_raw(
    instance: &Instance,
    adapter: &Adapter,
    queues: &[Request],
    offers_matrices: bool,
) -> Result<ash::Device> {
    let queue_infos: Vec<_> = queues.iter().map(Request::info).collect();
    let short_integers = matrices::has_short_integers(instance, adapter);
    let mut extensions: Vec<_> = OPTIONAL_EXTENSIONS
        .iter()
        .filter(|name| adapter.supports(name))
        .map(|name| name.as_ptr())
        .collect();
    extensions.extend(
        matrices::EXTENSIONS
            .iter()
            .filter(|_| offers_matrices)
            .map(|name| name.as_ptr()),
    );
    let features = vk::PhysicalDeviceFeatures::default()
        .shader_int64(true)
        .shader_int16(short_integers);
    let mut features_1_1 =
        vk::PhysicalDeviceVulkan11Features::default().storage_buffer16_bit_access(short_integers);
    let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default()
        .buffer_device_address(true)
        .host_query_reset(true)
        .scalar_block_layout(true)
        .timeline_semaphore(true)
        .shader_int8(offers_matrices)
        .vulkan_memory_model(offers_matrices)
        .vulkan_memory_model_device_scope(offers_matrices);
    let mut matrix_features =
        vk::PhysicalDeviceCooperativeMatrixFeaturesNV::default().cooperative_matrix(true);
    let mut subgroup_features =
        vk::PhysicalDeviceSubgroupSizeControlFeatures::default().compute_full_subgroups(true);
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queue_infos)
        .enabled_extension_names(&extensions)
        .enabled_features(&features)
        .push_next(&mut features_1_1)
        .push_next(&mut features_1_2);
    if offers_matrices {
        info = info
            .push_next(&mut matrix_features)
            .push_next(&mut subgroup_features);
    }
    // SAFETY: every feature was confirmed, and the extensions were filtered.
    unsafe { instance.raw.create_device(adapter.raw, &info, None) }
        .map_err(Error::vulkan("vkCreateDevice"))
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every child holds the device, so none is left, and their work has finished.
        // So the wait is short: a device that has hung never gets here.
        unsafe {
            let _ = self.raw.device_wait_idle();
            let idle = self.idle_timelines.get_mut();
            for &timeline in idle.plain.iter().chain(&idle.exportable) {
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
    use crate::gpu::{Buffer, Commands, Kernel, Placement};

    #[test]
    fn kernels_compile_whatever_became_of_their_cache() -> Result<()> {
        use std::os::unix::fs::MetadataExt;
        let instance = Arc::new(Instance::new(true)?);
        let home = tempfile::tempdir().unwrap();
        let compile = |folder: &std::path::Path| {
            let adapter = Adapter::choose(&instance, &crate::gpu::DeviceChoice::Best)?;
            let device = Device::create(instance.clone(), adapter, Some(folder.into()))?;
            Kernel::new(&device, spirv!("frame/ingest"), &[8])?;
            device.check_validation()
        };
        compile(home.path())?;
        let file = home
            .path()
            .read_dir()
            .unwrap()
            .next()
            .expect("nothing was stored")
            .unwrap()
            .path();
        let stored = file.metadata().unwrap();
        compile(home.path())?;
        assert_eq!(
            file.metadata().unwrap().ino(),
            stored.ino(),
            "a sound file is used, not replaced"
        );

        let rubbish = vec![0xa5; stored.len() as usize];
        std::fs::write(&file, &rubbish).unwrap();
        compile(home.path())?;
        assert_ne!(std::fs::read(&file).unwrap(), rubbish);
        // No folder can be made inside a file.
        compile(&file.join("kernels"))
    }

    /// The other tests rely on the layer's silence, so it must be able to speak.
    #[test]
    fn validation_reports_a_missing_barrier() -> Result<()> {
        let instance = Arc::new(Instance::new(true)?);
        let device = Device::create(
            instance.clone(),
            Adapter::choose(&instance, &crate::gpu::DeviceChoice::Best)?,
            None,
        )?;
        let buffer = Buffer::new(&device, 64, Placement::Device)?;
        let mut commands = Commands::new(&device, QueueKind::Compute)?;
        commands.begin()?;
        commands.zero(&buffer, 64);
        commands.barrier();
        commands.zero(&buffer, 64);
        device.check_validation()?;
        commands.zero(&buffer, 64);
        assert!(
            device
                .check_validation()
                .unwrap_err()
                .to_string()
                .replace('_', "-")
                .contains("WRITE-AFTER-WRITE")
        );
        Ok(())
    }
}

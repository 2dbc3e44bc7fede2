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
use super::features::create_device;
use super::instance::Instance;
use super::kernel_cache::{CacheFile, KernelCache};
use super::own_fences::FenceTap;
use super::pipelines::Pipelines;
use super::queues::{self, Queue, QueueKind};
use super::statistics::STATISTICS_VARIABLE;
use super::{Spirv, Tuning, VulkanDevice, spirv};
use crate::error::{Error, Result, require};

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
    pub(super) offered_tuning: Tuning,
    /// What is left of that once the matrix units have been tried.
    pub(super) tuning: OnceLock<Tuning>,
    pub(super) keeps_statistics: bool,
    pub(super) fence_tap: Mutex<Option<FenceTap>>,
    /// Why the device can no longer be used.
    loss: OnceLock<String>,
    checks_passed: Mutex<HashSet<(&'static str, u32)>>,
    pub(super) instance: Arc<Instance>,
    /// The owner of a device that we have not opened.
    pub(crate) producer: Option<VulkanDevice>,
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
        let chosen = queues::choose(&queues::families(&instance, &adapter))
            .ok_or_else(|| Error::Refused(format!("{} has no compute queue", adapter.name)))?;
        let keeps_statistics = super::is_set(STATISTICS_VARIABLE)
            && adapter.supports(khr::pipeline_executable_properties::NAME);
        let raw = create_device(&instance, &adapter, &chosen, keeps_statistics)?;
        // SAFETY: the device was just created with these requests.
        let queues = chosen
            .iter()
            .map(|request| unsafe { Queue::new(&raw, request) })
            .collect();
        let mut device = Self::new(instance, adapter, raw, queues, cache_folder);
        device.keeps_statistics = keeps_statistics;
        device.finish()
    }

    /// Scores on a producer's device, and on its queue.
    pub(super) fn adopt(
        producer: &VulkanDevice,
        cache_folder: Option<PathBuf>,
    ) -> Result<Arc<Self>> {
        let adapter = Adapter::of_producer(producer)?;
        let instance = producer.0.instance.clone();
        let queues = vec![Queue::of_producer(
            producer,
            &queues::families(&instance, &adapter),
        )?];
        let raw = producer.0.raw.clone();
        let mut device = Self::new(instance, adapter, raw, queues, cache_folder);
        device.producer = Some(producer.clone());
        device.finish()
    }

    fn new(
        instance: Arc<Instance>,
        adapter: Adapter,
        raw: ash::Device,
        queues: Vec<Queue>,
        cache_folder: Option<PathBuf>,
    ) -> Self {
        // SAFETY: the adapter came from this instance.
        let (properties, memory) = unsafe {
            (
                instance.raw.get_physical_device_properties(adapter.raw),
                instance
                    .raw
                    .get_physical_device_memory_properties(adapter.raw),
            )
        };
        let cache = cache_folder.map(|folder| KernelCache {
            folder,
            device: [properties.vendor_id, properties.device_id],
            driver: (properties.driver_version, properties.pipeline_cache_uuid),
        });
        Self {
            queues,
            offered_tuning: Tuning::of(&instance, &adapter),
            tuning: OnceLock::new(),
            adapter,
            raw,
            memory_types: memory.memory_types_as_slice().to_vec(),
            pipelines: Pipelines {
                cache,
                ..Pipelines::default()
            },
            keeps_statistics: false,
            arena: Arena::default(),
            device_bytes: AtomicU64::new(0),
            idle_timelines: Mutex::default(),
            fence_tap: Mutex::default(),
            loss: OnceLock::new(),
            checks_passed: Mutex::default(),
            instance,
            producer: None,
        }
    }

    fn finish(mut self) -> Result<Arc<Self>> {
        self.pipelines.create_layout(&self.raw)?;
        log::debug!("{} offers {:?}", self.adapter.name, self.offered_tuning);
        Ok(Arc::new(self))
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
        let Tuning {
            tiles,
            dot_products,
            matrices,
        } = self.offered_tuning;
        let matrices = matrices.map_or(0, |extension| 1 + extension as u32);
        let kernels = [variant, tiles as u32, dot_products.into(), matrices];
        let cache = self.pipelines.cache.as_ref()?;
        Some(cache.file(Spirv { name, bytes: &[] }, &kernels))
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

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every child holds the device, so none is left, and their work has finished.
        // So the wait is short: a device that has hung never gets here.
        unsafe {
            let _ = match &self.producer {
                Some(producer) => producer.with_queue(|queue| self.raw.queue_wait_idle(queue)),
                None => self.raw.device_wait_idle(),
            };
            if let Some(tap) = self.fence_tap.get_mut() {
                self.raw.destroy_semaphore(tap.semaphore, None);
            }
            let idle = self.idle_timelines.get_mut();
            for &timeline in idle.plain.iter().chain(&idle.exportable) {
                self.raw.destroy_semaphore(timeline, None);
            }
            self.pipelines.destroy(&self.raw);
            if self.producer.is_none() {
                self.raw.destroy_device(None);
            }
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

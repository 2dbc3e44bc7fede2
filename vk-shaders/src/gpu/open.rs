//! Finding the device to open, and sharing those that are open.

use std::sync::{Arc, OnceLock, Weak};

use parking_lot::{Mutex, MutexGuard};

use super::VulkanDevice;
use super::adapter::{Adapter, DeviceChoice};
use super::device::Device;
use super::instance::Instance;
use super::kernel_cache::KernelCache;
use crate::error::{Error, Result};

static OPEN_DEVICES: Mutex<Vec<Weak<Device>>> = Mutex::new(Vec::new());

/// The first instance is never destroyed, so that the drivers stay loaded. They are unloaded with the last instance, and after some dozens of
/// loads in one process NVIDIA's cannot be loaded again.
static FIRST_INSTANCE: OnceLock<Arc<Instance>> = OnceLock::new();

/// Why no GPU can score.
pub enum NoGpu {
    /// Vulkan shows none, for this reason.
    NoneListed(String),
    /// Each GPU's name, and what is wrong with it.
    Unusable(Vec<(String, String)>),
}

/// The open devices, which nobody else changes while this lives, and their instance or a new one.
struct Registry {
    open: MutexGuard<'static, Vec<Weak<Device>>>,
    working: Vec<Arc<Device>>,
    instance: Arc<Instance>,
}

impl Registry {
    fn lock() -> Result<Self> {
        let mut open = OPEN_DEVICES.lock();
        open.retain(|device| device.strong_count() > 0);
        let working: Vec<_> = open
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|device| !device.is_lost())
            .collect();
        let instance = match working.iter().find(|device| device.producer.is_none()) {
            Some(device) => device.instance.clone(),
            None => Arc::new(Instance::new(Instance::validation_requested())?),
        };
        Ok(Self {
            open,
            working,
            instance,
        })
    }

    fn keep_drivers_loaded(&self) {
        FIRST_INSTANCE.get_or_init(|| self.instance.clone());
    }

    fn open(&mut self, adapter: Adapter) -> Result<Arc<Device>> {
        let mut working = self.working.iter();
        if let Some(device) = working
            .find(|device| device.producer.is_none() && device.adapter.index == adapter.index)
        {
            return Ok(device.clone());
        }
        let instance = self.instance.clone();
        let device = Device::create(instance, adapter, KernelCache::default_folder())?;
        self.open.push(Arc::downgrade(&device));
        Ok(device)
    }
}

impl Device {
    /// Opens the chosen device, or joins those who already have it open and have not lost it.
    pub fn open(choice: &DeviceChoice) -> Result<Arc<Self>> {
        if let DeviceChoice::Producers(producer) = choice {
            return Self::join(producer);
        }
        let mut registry = Registry::lock()?;
        registry.keep_drivers_loaded();
        let adapter = Adapter::choose(&registry.instance, choice)?;
        registry.open(adapter)
    }

    fn join(producer: &VulkanDevice) -> Result<Arc<Self>> {
        let mut open = OPEN_DEVICES.lock();
        let is_producers = |device: &Arc<Self>| device.producer.as_ref() == Some(producer);
        if let Some(device) = open.iter().filter_map(Weak::upgrade).find(is_producers) {
            device.check_loss()?;
            return Ok(device);
        }
        let device = Self::adopt(producer, KernelCache::default_folder())?;
        open.push(Arc::downgrade(&device));
        Ok(device)
    }

    /// Each GPU that lacks what the kernels need, with what that is.
    pub fn unfit_gpus(&self) -> Vec<(String, String)> {
        let gpus = Adapter::gpus(&self.instance).unwrap_or_default();
        let unfit = |gpu: Adapter| Some((gpu.name, lacking(&gpu.lacks?)));
        gpus.into_iter().filter_map(unfit).collect()
    }

    /// Like [`Self::open`], for the best GPU that works. It never gives a mere software device.
    pub fn open_gpu() -> Result<Arc<Self>, NoGpu> {
        let unlisted = |cause: Error| NoGpu::NoneListed(cause.to_string());
        let mut registry = Registry::lock().map_err(unlisted)?;
        let gpus = Adapter::gpus(&registry.instance).map_err(unlisted)?;
        if gpus.is_empty() {
            // The instance goes, and with it the tens of MiB that a software driver takes.
            return Err(NoGpu::NoneListed("no Vulkan driver found a GPU".into()));
        }
        registry.keep_drivers_loaded();
        let mut unusable = Vec::new();
        for gpu in gpus {
            let name = gpu.name.clone();
            let cause = match &gpu.lacks {
                _ if gpu.is_hidden() => "CUDA_VISIBLE_DEVICES hides it".into(),
                Some(requirements) => lacking(requirements),
                None => match registry.open(gpu) {
                    Ok(device) => return Ok(device),
                    Err(cause) => cause.to_string(),
                },
            };
            log::info!("{name} is passed over: {cause}");
            unusable.push((name, cause));
        }
        Err(NoGpu::Unusable(unusable))
    }
}

fn lacking(requirements: &str) -> String {
    format!("it lacks {requirements}")
}

//! Choosing between the back ends.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use vk_shaders::gpu::{self, NoGpu};
use vmafcompare_core::backend::BackendError;
use vmafcompare_cpu::{CpuBackend, InstructionSet};

use super::{AnyBackend, Device};
use crate::{BackendKind, DeviceChoice, Error, ImportPolicy, Warning};

/// It names the back end wherever neither that nor a device has been chosen.
const BACKEND_VARIABLE: &str = "VMAFCOMPARE_BACKEND";
const DEVICE_FILES: &str = "/dev";
/// How the names there begin through which Vulkan drivers reach a GPU: DRM's, NVIDIA's, WSL's, and those of Arm boards.
const GPU_FILES: [&str; 7] = ["dri", "nvidia", "dxg", "mali", "kgsl", "galcore", "nvhost"];

/// Opens a [`Device`]. Unless it is told otherwise, that is the best GPU, or else the CPU.
///
/// ```
/// use vmafcompare::{BackendKind, Device, Scorer};
///
/// let device = Device::builder().backend(BackendKind::Cpu).threads(2).open()?;
/// assert!(device.name().ends_with("2 threads)"));
/// let scorer = Scorer::builder().device(device).build()?;
/// # Ok::<(), vmafcompare::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct DeviceBuilder {
    backend: Option<BackendKind>,
    choice: DeviceChoice,
    imports: bool,
    is_job_small: bool,
    cpu: CpuOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct CpuOptions {
    threads: Option<NonZeroUsize>,
    mask: u64,
}

/// A device that stays open.
struct OpenDevice {
    process: u32,
    request: DeviceBuilder,
    device: Device,
}

static OPEN_DEVICES: Mutex<Vec<OpenDevice>> = Mutex::new(Vec::new());

impl CpuOptions {
    pub fn open(self) -> Result<AnyBackend, BackendError> {
        let backend = CpuBackend::new(InstructionSet::best(self.mask), self.threads)?;
        let backend = backend.reading_back_with(vk_shaders::import::read_back);
        Ok(AnyBackend::Cpu(backend.into()))
    }
}

impl DeviceBuilder {
    /// The most [threads](Self::threads) that are started.
    pub const MAX_THREADS: u32 = 1024;

    pub(super) fn new() -> Self {
        Self {
            backend: None,
            choice: DeviceChoice::Best,
            imports: false,
            is_job_small: false,
            cpu: CpuOptions::default(),
        }
    }

    /// Uses this back end and no other. `None` leaves the choice open.
    pub fn backend(mut self, backend: impl Into<Option<BackendKind>>) -> Self {
        self.backend = backend.into();
        self
    }

    /// Chooses the Vulkan device. Any but [`DeviceChoice::Best`] implies the Vulkan back end.
    pub fn device(mut self, choice: DeviceChoice) -> Self {
        self.choice = choice;
        self
    }

    /// States how frames will be imported. Only Vulkan reads device memory in place, so
    /// [`ImportPolicy::ZeroCopy`] implies that back end.
    pub fn import(mut self, policy: ImportPolicy) -> Self {
        self.imports = policy == ImportPolicy::ZeroCopy;
        self
    }

    /// Sets how many threads the CPU scores with. The default, 0, is one for each core that the process may use.
    /// All devices in a process that have the same number share their threads.
    pub fn threads(mut self, count: u32) -> Self {
        self.cpu.threads = NonZeroUsize::new(count.min(Self::MAX_THREADS) as usize);
        self
    }

    /// Rules out instruction sets, by the bits of libvmaf's `--cpumask`. No score depends on it.
    pub fn cpu_mask(mut self, mask: u64) -> Self {
        self.cpu.mask = mask;
        self
    }

    /// States that the CPU would be done before a GPU has been opened. It then scores, unless the back end is chosen.
    pub fn small_job(mut self, is_small: bool) -> Self {
        self.is_job_small = is_small;
        self
    }

    /// Whether [`Self::open`] will look for a Vulkan device. That takes a while, and this does not.
    pub fn tries_vulkan(&self) -> bool {
        match self.chosen_backend() {
            Ok(Some(chosen)) => chosen == BackendKind::Vulkan,
            // Asking Vulkan loads every driver, which takes longer than scoring a short clip.
            Ok(None) => {
                !self.is_job_small
                    && (may_have_gpu(Path::new(DEVICE_FILES)) || is_vulkan_configured())
            }
            Err(_) => false,
        }
    }

    /// Whether the device is still open to choice, so that a producer's own GPU may be preferred.
    pub fn may_follow_producer(&self) -> bool {
        self.choice == DeviceChoice::Best
            && !matches!(self.chosen_backend(), Ok(Some(BackendKind::Cpu)))
    }

    /// Fails if what was chosen is not there, or lacks what the kernels need.
    pub fn open(&self) -> Result<Device, Error> {
        let mut warnings = Vec::new();
        let chosen = self.chosen_backend()?;
        let backend = match chosen {
            _ if !self.tries_vulkan() => self.cpu.open()?,
            Some(_) => {
                let device = gpu::Device::open(&self.choice).map_err(|cause| Error::NoDevice {
                    choice: self.choice.to_string(),
                    cause: cause.to_string(),
                })?;
                if self.choice == DeviceChoice::Best && device.adapter.is_software() {
                    warnings = passed_over(
                        NoGpu::Unusable(device.unfit_gpus()),
                        Path::new(DEVICE_FILES),
                    );
                    if warnings.is_empty() {
                        warnings.push(Warning::SoftwareDevice(device.adapter.name.clone()));
                    }
                }
                device.into()
            }
            None => match gpu::Device::open_gpu() {
                Ok(device) => device.into(),
                Err(no_gpu) => {
                    warnings = passed_over(no_gpu, Path::new(DEVICE_FILES));
                    self.cpu.open()?
                }
            },
        };
        let stand_in = chosen.is_none().then_some(self.cpu);
        Ok(Device::new(backend, stand_in, warnings))
    }

    /// Like [`Self::open`], but the device and its kernels then stay until the process ends, for every later call
    /// that asks alike. It suits many short jobs.
    pub fn open_for_process(&self) -> Result<Device, Error> {
        let request = self.clone().backend(self.chosen_backend()?);
        let mut open = OPEN_DEVICES.lock();
        let process = std::process::id();
        let is_inherited_gpu =
            |of: &OpenDevice| of.process != process && of.device.kind() == BackendKind::Vulkan;
        // Its driver's threads were left behind, so any call could hang.
        if self.tries_vulkan() && open.iter().any(is_inherited_gpu) {
            let advice = "a process that was forked after scoring on a GPU cannot use one: spawn it, or have it use the CPU";
            return Err(Error::Device(advice.into()));
        }
        open.retain(|of| of.process != process || !of.device.backend().is_lost());
        if let Some(known) = open
            .iter()
            .find(|of| of.process == process && of.request == request)
        {
            return Ok(known.device.clone());
        }
        let device = self.open()?;
        open.push(OpenDevice {
            process,
            request,
            device: device.clone(),
        });
        Ok(device)
    }

    /// Gives nothing if the machine decides.
    fn chosen_backend(&self) -> Result<Option<BackendKind>, Error> {
        match (self.backend, &self.choice) {
            (Some(BackendKind::Cpu), DeviceChoice::Best | DeviceChoice::Software) => {
                Ok(self.backend)
            }
            (Some(BackendKind::Cpu), choice) => {
                Err(Error::DeviceOfOtherBackend(choice.to_string()))
            }
            (None, DeviceChoice::Best) if !self.imports => {
                let name = std::env::var_os(BACKEND_VARIABLE).unwrap_or_default();
                match name.to_string_lossy().trim() {
                    "" | "auto" => Ok(None),
                    "vulkan" => Ok(Some(BackendKind::Vulkan)),
                    "cpu" => Ok(Some(BackendKind::Cpu)),
                    other => Err(Error::UnknownBackend {
                        variable: BACKEND_VARIABLE,
                        name: other.into(),
                    }),
                }
            }
            _ => Ok(Some(BackendKind::Vulkan)),
        }
    }
}

fn may_have_gpu(devices: &Path) -> bool {
    let is_gpus = |name: &str| GPU_FILES.iter().any(|start| name.starts_with(start));
    devices.read_dir().map_or(true, |entries| {
        entries
            .flatten()
            .any(|entry| entry.file_name().to_str().is_some_and(is_gpus))
    })
}

/// A driver or a layer that the user has named may have a GPU elsewhere.
fn is_vulkan_configured() -> bool {
    std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"VK_"))
}

/// A warning for each GPU that is there and cannot score. One without a Vulkan driver shows only in `devices`,
/// the system's folder of device files.
fn passed_over(no_gpu: NoGpu, devices: &Path) -> Vec<Warning> {
    let gpus = match no_gpu {
        NoGpu::Unusable(gpus) => gpus,
        NoGpu::NoneListed(cause) => {
            log::info!("the CPU does the scoring: {cause}");
            // NVIDIA's driver may make both kinds of file for one GPU.
            let mut files = numbered_files(devices, "nvidia");
            if files.is_empty() {
                files = numbered_files(&devices.join("dri"), "renderD");
            }
            let name = |file: &PathBuf| format!("the GPU at {}", file.display());
            files
                .iter()
                .map(|file| (name(file), cause.clone()))
                .collect()
        }
    };
    let warning = |(name, cause)| Warning::GpuPassedOver { name, cause };
    gpus.into_iter().map(warning).collect()
}

fn numbered_files(folder: &Path, stem: &str) -> Vec<PathBuf> {
    let is_numbered = |name: &str| {
        name.strip_prefix(stem)
            .is_some_and(|rest| rest.parse::<u32>().is_ok())
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_numbered))
        .map(|entry| entry.path())
        .collect();
    files.sort();
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_gpus_device_file_is_a_reason_to_ask_vulkan() {
        let folder = tempfile::tempdir().unwrap();
        assert!(may_have_gpu(&folder.path().join("unreadable")));
        for (file, is_reason) in [("null", false), ("nvme0", false), ("dxg", true)] {
            std::fs::write(folder.path().join(file), "").unwrap();
            assert_eq!(may_have_gpu(folder.path()), is_reason, "{file}");
        }
    }

    #[test]
    fn a_gpu_that_vulkan_does_not_show_is_named_by_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let devices = folder.path();
        std::fs::create_dir(devices.join("dri")).unwrap();
        let warnings_with = |file: &str| {
            std::fs::write(devices.join(file), "").unwrap();
            let warnings = passed_over(NoGpu::NoneListed("no driver".into()), devices);
            Vec::from_iter(warnings.iter().map(Warning::to_string))
        };
        let warning_of = |file: &str| {
            let path = devices.join(file);
            format!(
                "the CPU does the scoring, and not the GPU at {}: no driver",
                path.display()
            )
        };
        // These are a display controller and a driver's control file.
        assert!(warnings_with("dri/card0").is_empty());
        assert!(warnings_with("nvidiactl").is_empty());
        assert_eq!(
            warnings_with("dri/renderD128"),
            [warning_of("dri/renderD128")]
        );
        assert_eq!(warnings_with("nvidia0"), [warning_of("nvidia0")]);
    }
}

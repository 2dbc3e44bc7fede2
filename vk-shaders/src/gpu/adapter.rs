//! What each physical device offers, and which one the user means.

use std::cell::LazyCell;
use std::ffi::{CStr, CString, FromBytesUntilNulError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ash::vk;

use super::VulkanDevice;
use super::instance::Instance;
use crate::error::{Error, Result, refuse};
use crate::import::visible_cuda_devices;

/// The kernels' tiles need this much shared memory and this many invocations a workgroup.
const MIN_SHARED_MEMORY: u32 = 32 * 1024;
const MIN_INVOCATIONS: u32 = 256;

/// Which device to open. It converts from the text of the `device` setting.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The best GPU that `CUDA_VISIBLE_DEVICES` does not hide. Without one it is the CPU or, for the Vulkan back end, a software device.
    Best,
    /// A Vulkan device that runs on the CPU.
    Software,
    /// The device at this position in Vulkan's list.
    Index(usize),
    /// The device that owns this file in /dev/dri.
    DrmNode(PathBuf),
    /// The device with this UUID, which CUDA reports too.
    Uuid([u8; 16]),
    /// A device whose name contains this text, in any case.
    NameFragment(String),
    /// A device that a producer has opened, whose images are then read in place.
    Producers(VulkanDevice),
}

impl From<&str> for DeviceChoice {
    fn from(text: &str) -> Self {
        match text.trim() {
            "" | "auto" => Self::Best,
            "cpu" => Self::Software,
            path if path.starts_with('/') => Self::DrmNode(path.into()),
            other => other
                .parse()
                .map_or_else(|_| Self::NameFragment(other.to_owned()), Self::Index),
        }
    }
}

/// A choice is printed as the `device` setting is written.
impl std::fmt::Display for DeviceChoice {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Best => out.write_str("auto"),
            Self::Software => out.write_str("cpu"),
            Self::Index(index) => write!(out, "{index}"),
            Self::DrmNode(path) => write!(out, "{}", path.display()),
            Self::Uuid(uuid) => write!(out, "{:032x}", u128::from_be_bytes(*uuid)),
            Self::NameFragment(fragment) => out.write_str(fragment),
            Self::Producers(_) => out.write_str("the producer's"),
        }
    }
}

/// A physical device.
pub struct Adapter {
    pub name: String,
    pub driver: String,
    pub uuid: [u8; 16],
    /// Another device could do the scoring, and a producer's frames might be on it.
    pub has_rivals: bool,
    /// The bytes of its largest heap of device memory.
    pub memory: u64,
    /// The maker's PCI id.
    pub(super) vendor: u32,
    pub(super) raw: vk::PhysicalDevice,
    pub(super) index: usize,
    pub(crate) limits: vk::PhysicalDeviceLimits,
    kind: vk::PhysicalDeviceType,
    extensions: Vec<CString>,
    drm_nodes: Vec<u64>,
    /// The requirements that it does not meet, in words.
    pub(super) lacks: Option<String>,
    /// Its place in `CUDA_VISIBLE_DEVICES`, or 0 where that has no say. Without one it scores only if it is named.
    visible_as: Option<usize>,
}

/// A device as people are told of it, whether or not it can score.
pub struct Listing {
    pub index: usize,
    pub name: String,
    pub driver: String,
    pub software: bool,
    pub hidden: bool,
}

impl Listing {
    pub fn all() -> Result<Vec<Self>> {
        let list = |found: Adapter| Self {
            software: found.is_software(),
            hidden: found.is_hidden(),
            index: found.index,
            name: found.name,
            driver: found.driver,
        };
        Ok(Adapter::all(&Instance::new(false)?)?
            .into_iter()
            .map(list)
            .collect())
    }
}

impl Adapter {
    pub(super) const AMD: u32 = 0x1002;
    pub(super) const NVIDIA: u32 = 0x10de;

    pub fn owns(&self, drm_node: &Path) -> bool {
        drm_node
            .metadata()
            .is_ok_and(|node| self.drm_nodes.contains(&node.rdev()))
    }

    pub fn is_software(&self) -> bool {
        self.kind == vk::PhysicalDeviceType::CPU
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.visible_as.is_none()
    }

    pub(super) fn supports(&self, extension: &CStr) -> bool {
        self.extensions.iter().any(|name| **name == *extension)
    }

    pub(super) fn choose(instance: &Instance, choice: &DeviceChoice) -> Result<Self> {
        Self::pick(Self::all(instance)?, choice)
    }

    /// The devices that are more than software, the best one first.
    pub(super) fn gpus(instance: &Instance) -> Result<Vec<Self>> {
        let mut gpus = Self::all(instance)?;
        gpus.retain(Self::is_gpu);
        gpus.sort_by_key(Self::rank);
        let usable_count = gpus.iter().filter(|gpu| gpu.is_usable_gpu()).count();
        for gpu in &mut gpus {
            gpu.has_rivals = usable_count > 1;
        }
        Ok(gpus)
    }

    /// A producer's device. What extensions it was opened with is not known, so none is used.
    pub(super) fn of_producer(producer: &VulkanDevice) -> Result<Self> {
        producer.check_features().map_err(Error::Refused)?;
        let mut adapter = Self::describe(&producer.0.instance, 0, producer.0.physical_device)?;
        adapter.extensions.clear();
        Self::pick(vec![adapter], &DeviceChoice::Best)
    }

    fn all(instance: &Instance) -> Result<Vec<Self>> {
        // SAFETY: the instance is valid. The loader reports "no device" as an error.
        let found = unsafe { instance.raw.enumerate_physical_devices() }.unwrap_or_default();
        if found.is_empty() {
            refuse!("no Vulkan driver found a device");
        }
        let mut all = (found.into_iter().enumerate())
            .map(|(index, raw)| Self::describe(instance, index, raw))
            .collect::<Result<Vec<_>>>()?;
        // Schedulers hand out GPUs by that variable, which Vulkan's drivers ignore.
        let visible = LazyCell::new(visible_cuda_devices);
        for gpu in all.iter_mut().filter(|of| of.vendor == Self::NVIDIA) {
            if let Some(uuids) = &*visible {
                gpu.visible_as = uuids.iter().position(|uuid| *uuid == gpu.uuid);
            }
        }
        Ok(all)
    }

    fn pick(adapters: Vec<Self>, choice: &DeviceChoice) -> Result<Self> {
        let listing: Vec<_> = adapters
            .iter()
            .map(|adapter| {
                let note = if adapter.is_hidden() {
                    " (hidden by CUDA_VISIBLE_DEVICES)"
                } else {
                    ""
                };
                format!("{}: {}{note}", adapter.index, adapter.name)
            })
            .collect();
        if let DeviceChoice::DrmNode(path) = choice {
            path.metadata()
                .map_err(|cause| Error::os(path.display().to_string(), cause))?;
        }
        let named = |adapter: &Self, fragment: &str| {
            adapter
                .name
                .to_lowercase()
                .contains(&fragment.to_lowercase())
        };
        let count = adapters.len();
        let gpus: Vec<_> = adapters
            .iter()
            .filter(|adapter| adapter.is_usable_gpu())
            .map(|gpu| gpu.index)
            .collect();
        let chosen = adapters
            .into_iter()
            .filter(|adapter| match choice {
                DeviceChoice::Best => !adapter.is_hidden(),
                DeviceChoice::Software => adapter.is_software(),
                DeviceChoice::Index(index) if *index < count => adapter.index == *index,
                // "4090" is a name, not the 4091st device.
                DeviceChoice::Index(number) => {
                    *number >= 100 && named(adapter, &number.to_string())
                }
                DeviceChoice::DrmNode(path) => adapter.owns(path),
                DeviceChoice::Uuid(uuid) => adapter.uuid == *uuid,
                DeviceChoice::NameFragment(fragment) => named(adapter, fragment),
                DeviceChoice::Producers(_) => false,
            })
            .min_by_key(|adapter| (adapter.lacks.is_some(), adapter.rank()))
            .ok_or_else(|| {
                Error::Refused(format!(
                    "none matches; the devices are {}",
                    listing.join(", ")
                ))
            })?;
        match &chosen.lacks {
            Some(requirement) => refuse!("{} lacks {requirement}", chosen.name),
            None => Ok(Self {
                has_rivals: gpus.iter().any(|&index| index != chosen.index),
                ..chosen
            }),
        }
    }

    fn is_usable_gpu(&self) -> bool {
        self.lacks.is_none() && self.is_gpu() && !self.is_hidden()
    }

    /// A software device that owns a DRM node stands for that node's GPU.
    fn is_gpu(&self) -> bool {
        !self.is_software() || !self.drm_nodes.is_empty()
    }

    /// The least is the best.
    fn rank(&self) -> impl Ord + use<> {
        let kind = match self.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
            vk::PhysicalDeviceType::CPU => 3,
            _ => 2,
        };
        (self.is_hidden(), kind, self.visible_as)
    }

    fn describe(instance: &Instance, index: usize, raw: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: `raw` came from this instance.
        let properties = unsafe { instance.raw.get_physical_device_properties(raw) };
        // SAFETY: `raw` came from this instance.
        let extensions = unsafe { instance.raw.enumerate_device_extension_properties(raw) }
            .map_err(Error::vulkan("vkEnumerateDeviceExtensionProperties"))?;
        // SAFETY: `raw` came from this instance.
        let memory = unsafe { instance.raw.get_physical_device_memory_properties(raw) };
        let heaps = memory.memory_heaps_as_slice().iter();
        let own_heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let mut adapter = Self {
            name: properties
                .device_name_as_c_str()
                .map_err(unterminated)?
                .to_string_lossy()
                .into_owned(),
            driver: String::new(),
            uuid: [0; 16],
            has_rivals: false,
            memory: own_heaps.map(|heap| heap.size).max().unwrap_or(0),
            vendor: properties.vendor_id,
            raw,
            index,
            limits: properties.limits,
            kind: properties.device_type,
            extensions: extensions
                .iter()
                .flat_map(|found| found.extension_name_as_c_str())
                .map(CString::from)
                .collect(),
            drm_nodes: Vec::new(),
            lacks: Some("Vulkan 1.2".into()),
            visible_as: Some(0),
        };
        if properties.api_version >= vk::API_VERSION_1_2 {
            adapter.describe_vulkan_1_2(instance)?;
        }
        Ok(adapter)
    }

    fn describe_vulkan_1_2(&mut self, instance: &Instance) -> Result<()> {
        let mut properties_1_1 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut properties_1_2 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut drm = vk::PhysicalDeviceDrmPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut properties_1_1)
            .push_next(&mut properties_1_2);
        if self.supports(ash::ext::physical_device_drm::NAME) {
            properties = properties.push_next(&mut drm);
        }
        let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut features_1_2);
        // SAFETY: the device's version and extensions allow every structure in both chains.
        unsafe {
            instance
                .raw
                .get_physical_device_properties2(self.raw, &mut properties);
            instance
                .raw
                .get_physical_device_features2(self.raw, &mut features);
        }
        let int64 = features.features.shader_int64;

        self.uuid = properties_1_1.device_uuid;
        self.driver = properties_1_2
            .driver_info_as_c_str()
            .map_err(unterminated)?
            .to_string_lossy()
            .into_owned();
        self.drm_nodes = [
            (drm.has_primary, drm.primary_major, drm.primary_minor),
            (drm.has_render, drm.render_major, drm.render_minor),
        ]
        .into_iter()
        .filter(|(present, ..)| *present == vk::TRUE)
        .map(|(_, major, minor)| rustix::fs::makedev(major as u32, minor as u32))
        .collect();
        let subgroup_operations = properties_1_1.subgroup_supported_operations;
        let unmet: Vec<_> = [
            (int64 == vk::TRUE, "shaderInt64"),
            (
                features_1_2.buffer_device_address == vk::TRUE,
                "bufferDeviceAddress",
            ),
            (
                features_1_2.scalar_block_layout == vk::TRUE,
                "scalarBlockLayout",
            ),
            (
                features_1_2.timeline_semaphore == vk::TRUE,
                "timeline semaphores",
            ),
            (
                subgroup_operations.contains(vk::SubgroupFeatureFlags::ARITHMETIC),
                "subgroup arithmetic",
            ),
            (
                self.limits.max_compute_shared_memory_size >= MIN_SHARED_MEMORY,
                "32 KiB of shared memory",
            ),
            (
                self.limits.max_compute_work_group_invocations >= MIN_INVOCATIONS,
                "workgroups of 256 invocations",
            ),
        ]
        .into_iter()
        .filter_map(|(met, requirement)| (!met).then_some(requirement))
        .collect();
        self.lacks = (!unmet.is_empty()).then(|| unmet.join(" and "));
        Ok(())
    }
}

/// Refuses a device whose driver left one of its strings without an end.
fn unterminated(error: FromBytesUntilNulError) -> Error {
    Error::Refused(error.to_string())
}

#[cfg(test)]
mod tests {
    use vk::PhysicalDeviceType as Kind;

    use super::*;

    /// Any two device files can stand for DRM nodes.
    const NODES: [&str; 2] = ["/dev/null", "/dev/zero"];

    /// An integrated GPU, a discrete one and a software device.
    fn laptop() -> Vec<Adapter> {
        let adapter = |(index, kind)| Adapter {
            name: format!("device {index}"),
            driver: String::new(),
            uuid: [index as u8; 16],
            has_rivals: false,
            memory: 0,
            vendor: 0,
            raw: vk::PhysicalDevice::null(),
            index,
            limits: Default::default(),
            kind,
            extensions: Vec::new(),
            drm_nodes: Vec::from_iter(
                NODES
                    .get(index)
                    .map(|node| std::fs::metadata(node).unwrap().rdev()),
            ),
            lacks: None,
            visible_as: Some(0),
        };
        [Kind::INTEGRATED_GPU, Kind::DISCRETE_GPU, Kind::CPU]
            .into_iter()
            .enumerate()
            .map(adapter)
            .collect()
    }

    #[test]
    fn a_producers_node_or_uuid_outranks_the_best_device() {
        let index = |choice| {
            Adapter::pick(laptop(), &choice)
                .ok()
                .map(|adapter| adapter.index)
        };
        assert_eq!(index(DeviceChoice::Best), Some(1));
        assert_eq!(index(DeviceChoice::DrmNode(NODES[0].into())), Some(0));
        assert_eq!(index(DeviceChoice::Uuid([0; 16])), Some(0));
        assert_eq!(index(DeviceChoice::Uuid([9; 16])), None);
    }

    #[test]
    fn cudas_list_orders_and_hides_gpus_unless_one_is_named() {
        let index = |places: [Option<usize>; 2], choice| {
            let mut adapters = laptop();
            for (gpu, place) in adapters.iter_mut().zip(places) {
                (gpu.kind, gpu.visible_as) = (Kind::DISCRETE_GPU, place);
            }
            Adapter::pick(adapters, &choice).unwrap().index
        };
        assert_eq!(index([Some(1), Some(0)], DeviceChoice::Best), 1);
        assert_eq!(index([None, Some(0)], DeviceChoice::Best), 1);
        assert_eq!(index([None, None], DeviceChoice::Best), 2);
        assert_eq!(index([None, Some(0)], "device".into()), 1);
        assert_eq!(index([None, Some(0)], DeviceChoice::Index(0)), 0);
    }

    #[test]
    fn only_a_usable_gpu_is_a_rival() {
        let mut adapters = laptop();
        adapters[0].lacks = Some("shaderInt64".into());
        assert!(
            !Adapter::pick(adapters, &DeviceChoice::Best)
                .unwrap()
                .has_rivals
        );
        assert!(
            Adapter::pick(laptop(), &DeviceChoice::Best)
                .unwrap()
                .has_rivals
        );
    }
}

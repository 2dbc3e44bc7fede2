//! Creating a logical device with the extensions and features that we use.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use super::instance::Instance;
use super::queues::Request;
use super::{Adapter, MatrixExtension, matrices};
use crate::error::{Error, Result};

/// These extensions are enabled where present. Each memory path checks for its own.
const OPTIONAL_EXTENSIONS: [&CStr; 7] = [
    ext::calibrated_timestamps::NAME,
    khr::external_memory_fd::NAME,
    khr::external_semaphore_fd::NAME,
    ext::external_memory_dma_buf::NAME,
    ext::image_drm_format_modifier::NAME,
    ext::queue_family_foreign::NAME,
    khr::shader_integer_dot_product::NAME,
];

pub(super) fn create_device(
    instance: &Instance,
    adapter: &Adapter,
    queues: &[Request],
    keeps_statistics: bool,
) -> Result<ash::Device> {
    let queue_infos: Vec<_> = queues.iter().map(Request::info).collect();
    let short_integers = matrices::has_short_integers(instance, adapter);
    let matrices = matrices::offered(instance, adapter);
    let has_matrices = !matrices.is_empty();
    let extensions: Vec<_> = OPTIONAL_EXTENSIONS
        .into_iter()
        .filter(|name| adapter.supports(name))
        .chain(matrices.iter().map(|extension| extension.name()))
        .chain(has_matrices.then_some(ext::subgroup_size_control::NAME))
        .chain(keeps_statistics.then_some(khr::pipeline_executable_properties::NAME))
        .map(CStr::as_ptr)
        .collect();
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
        .shader_int8(has_matrices)
        .vulkan_memory_model(has_matrices)
        .vulkan_memory_model_device_scope(has_matrices);
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queue_infos)
        .enabled_extension_names(&extensions)
        .enabled_features(&features)
        .push_next(&mut features_1_1)
        .push_next(&mut features_1_2);

    let mut nv_matrices =
        vk::PhysicalDeviceCooperativeMatrixFeaturesNV::default().cooperative_matrix(true);
    let mut khr_matrices =
        vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default().cooperative_matrix(true);
    let mut subgroups =
        vk::PhysicalDeviceSubgroupSizeControlFeatures::default().compute_full_subgroups(true);
    let mut dot_products = vk::PhysicalDeviceShaderIntegerDotProductFeatures::default()
        .shader_integer_dot_product(true);
    let mut statistics = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
        .pipeline_executable_info(true);
    let optional: [(bool, &mut dyn vk::ExtendsDeviceCreateInfo); 5] = [
        (matrices.contains(&MatrixExtension::Nv), &mut nv_matrices),
        (matrices.contains(&MatrixExtension::Khr), &mut khr_matrices),
        (has_matrices, &mut subgroups),
        (
            adapter.supports(khr::shader_integer_dot_product::NAME),
            &mut dot_products,
        ),
        (keeps_statistics, &mut statistics),
    ];
    for (is_enabled, feature) in optional {
        if is_enabled {
            info = info.push_next(feature);
        }
    }
    // SAFETY: every feature was confirmed or comes with its extension, and the extensions were filtered.
    unsafe { instance.raw.create_device(adapter.raw, &info, None) }
        .map_err(Error::vulkan("vkCreateDevice"))
}

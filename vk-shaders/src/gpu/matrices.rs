//! Whether kernels may multiply byte matrices as matrix.glsl does.

use std::ffi::CStr;

use ash::{ext, nv, vk};

use super::Adapter;
use super::instance::Instance;

/// The invocations that share a product.
pub(crate) const MATRIX_LANES: u32 = 32;
pub(super) const EXTENSIONS: [&CStr; 2] = [
    nv::cooperative_matrix::NAME,
    ext::subgroup_size_control::NAME,
];
/// Rows and columns of the product, and the length of its sums.
const SIZES: [u32; 3] = [16, 8, 32];

/// Whether kernels can load and compute with 16-bit integers, as those that use matrices do.
pub(super) fn has_short_integers(instance: &Instance, adapter: &Adapter) -> bool {
    let mut features_1_1 = vk::PhysicalDeviceVulkan11Features::default();
    let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut features_1_1);
    // SAFETY: the adapter came from this instance, and has Vulkan 1.2.
    unsafe {
        instance
            .raw
            .get_physical_device_features2(adapter.raw, &mut features)
    };
    [
        features.features.shader_int16,
        features_1_1.storage_buffer16_bit_access,
    ] == [vk::TRUE; 2]
}

/// Whether the device has the instruction, and every feature that kernels use with it.
pub(super) fn are_offered(instance: &Instance, adapter: &Adapter) -> bool {
    let forbidden = std::env::var_os("VMAFCOMPARE_PORTABLE")
        .is_some_and(|value| !value.is_empty() && value != "0");
    if forbidden
        || !EXTENSIONS.iter().all(|name| adapter.supports(name))
        || !has_short_integers(instance, adapter)
    {
        return false;
    }
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default();
    let mut matrices = vk::PhysicalDeviceCooperativeMatrixFeaturesNV::default();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    let mut features = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut features_1_2)
        .push_next(&mut matrices)
        .push_next(&mut sizes);
    // SAFETY: the adapter came from this instance, and has Vulkan 1.2 and the extensions.
    unsafe {
        instance
            .raw
            .get_physical_device_properties2(adapter.raw, &mut properties);
        instance
            .raw
            .get_physical_device_features2(adapter.raw, &mut features);
    }
    let needed = [
        matrices.cooperative_matrix,
        sizes.compute_full_subgroups,
        features_1_2.shader_int8,
        features_1_2.vulkan_memory_model,
        features_1_2.vulkan_memory_model_device_scope,
    ];
    let is_ours = |product: &vk::CooperativeMatrixPropertiesNV| {
        [product.m_size, product.n_size, product.k_size] == SIZES
            && [product.a_type, product.b_type] == [vk::ComponentTypeNV::UINT8; 2]
            && [product.c_type, product.d_type] == [vk::ComponentTypeNV::UINT32; 2]
            && product.scope == vk::ScopeNV::SUBGROUP
    };
    subgroups.subgroup_size == MATRIX_LANES
        && !needed.contains(&vk::FALSE)
        && products(instance, adapter).iter().any(is_ours)
}

/// Lists the matrix products of an adapter that has the extension.
fn products(
    instance: &Instance,
    adapter: &Adapter,
) -> Vec<vk::CooperativeMatrixPropertiesNV<'static>> {
    let api = nv::cooperative_matrix::Instance::new(&instance.loader, &instance.raw);
    let list = api
        .fp()
        .get_physical_device_cooperative_matrix_properties_nv;
    let mut count = 0;
    // SAFETY: the first call counts, and the second fills at most that many. A failure leaves no product that we would use.
    unsafe {
        let _ = list(adapter.raw, &mut count, std::ptr::null_mut());
        let mut products = vec![vk::CooperativeMatrixPropertiesNV::default(); count as usize];
        let _ = list(adapter.raw, &mut count, products.as_mut_ptr());
        products
    }
}

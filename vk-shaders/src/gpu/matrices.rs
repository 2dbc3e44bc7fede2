//! Whether kernels may multiply byte matrices as matrix.glsl does.

use std::ffi::CStr;

use ash::{ext, khr, nv, vk};

use super::Adapter;
use super::instance::Instance;

/// The invocations that share a product.
pub(crate) const MATRIX_LANES: u32 = 32;
/// Rows and columns of the product, and the length of its sums.
const SIZES: [u32; 3] = [16, 8, 32];
/// Those of the two factors, the addend and the result.
const TYPES: [vk::ComponentTypeKHR; 4] = [
    vk::ComponentTypeKHR::UINT8,
    vk::ComponentTypeKHR::UINT8,
    vk::ComponentTypeKHR::UINT32,
    vk::ComponentTypeKHR::UINT32,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MatrixExtension {
    Nv,
    Khr,
}

impl MatrixExtension {
    pub(super) fn name(self) -> &'static CStr {
        match self {
            Self::Nv => nv::cooperative_matrix::NAME,
            Self::Khr => khr::cooperative_matrix::NAME,
        }
    }

    /// The adapter must have the extension.
    fn has_our_product(self, instance: &Instance, adapter: &Adapter) -> bool {
        let ours = (SIZES, TYPES, vk::ScopeKHR::SUBGROUP);
        match self {
            Self::Nv => {
                let api = nv::cooperative_matrix::Instance::new(&instance.loader, &instance.raw);
                let list = api
                    .fp()
                    .get_physical_device_cooperative_matrix_properties_nv;
                products(adapter, list).iter().any(|of| {
                    let types = [of.a_type, of.b_type, of.c_type, of.d_type];
                    ([of.m_size, of.n_size, of.k_size], types, of.scope) == ours
                })
            }
            Self::Khr => {
                let api = khr::cooperative_matrix::Instance::new(&instance.loader, &instance.raw);
                let list = api
                    .fp()
                    .get_physical_device_cooperative_matrix_properties_khr;
                products(adapter, list).iter().any(|of| {
                    let types = [of.a_type, of.b_type, of.c_type, of.result_type];
                    ([of.m_size, of.n_size, of.k_size], types, of.scope) == ours
                        && of.saturating_accumulation == vk::FALSE
                })
            }
        }
    }
}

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

/// The extensions by which the device has the product, and every feature that kernels use with it. The best comes first.
pub(super) fn offered(instance: &Instance, adapter: &Adapter) -> Vec<MatrixExtension> {
    if !adapter.supports(ext::subgroup_size_control::NAME) || !has_short_integers(instance, adapter)
    {
        return Vec::new();
    }
    let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
    let mut features_1_2 = vk::PhysicalDeviceVulkan12Features::default();
    let mut sizes = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
    let mut features = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut features_1_2)
        .push_next(&mut sizes);
    // SAFETY: the adapter came from this instance, and has Vulkan 1.2 and the extension.
    unsafe {
        instance
            .raw
            .get_physical_device_properties2(adapter.raw, &mut properties);
        instance
            .raw
            .get_physical_device_features2(adapter.raw, &mut features);
    }
    let needed = [
        sizes.compute_full_subgroups,
        features_1_2.shader_int8,
        features_1_2.vulkan_memory_model,
        features_1_2.vulkan_memory_model_device_scope,
    ];
    if subgroups.subgroup_size != MATRIX_LANES || needed.contains(&vk::FALSE) {
        return Vec::new();
    }
    // Each extension promises its own feature.
    [MatrixExtension::Nv, MatrixExtension::Khr]
        .into_iter()
        .filter(|extension| adapter.supports(extension.name()))
        .filter(|extension| extension.has_our_product(instance, adapter))
        .collect()
}

fn products<T: Default + Clone>(
    adapter: &Adapter,
    list: unsafe extern "system" fn(vk::PhysicalDevice, *mut u32, *mut T) -> vk::Result,
) -> Vec<T> {
    let mut count = 0;
    // SAFETY: the first call counts, and the second fills at most that many. A failure leaves no product that we would use.
    unsafe {
        let _ = list(adapter.raw, &mut count, std::ptr::null_mut());
        let mut products = vec![T::default(); count as usize];
        let _ = list(adapter.raw, &mut count, products.as_mut_ptr());
        products
    }
}

//! What a physical device says of itself.

use ash::vk;

use crate::original;
use crate::rules::failure;

pub fn hook(name: &str) -> Option<*const ()> {
    Some(match name {
        "vkGetPhysicalDeviceProperties" => properties as _,
        "vkGetPhysicalDeviceFeatures2" => features as _,
        _ => return None,
    })
}

/// It fails by having the device pose as a GPU.
unsafe extern "system" fn properties(
    adapter: vk::PhysicalDevice,
    properties: &mut vk::PhysicalDeviceProperties,
) {
    const NAME: &str = "vkGetPhysicalDeviceProperties";
    // SAFETY: the arguments are passed on as they came.
    unsafe { original::<vk::PFN_vkGetPhysicalDeviceProperties>(NAME)(adapter, properties) };
    if failure(NAME).is_some() {
        properties.device_type = vk::PhysicalDeviceType::DISCRETE_GPU;
    }
}

/// It fails by having the device lack 64-bit integers.
unsafe extern "system" fn features(
    adapter: vk::PhysicalDevice,
    features: &mut vk::PhysicalDeviceFeatures2,
) {
    const NAME: &str = "vkGetPhysicalDeviceFeatures2";
    // SAFETY: the arguments are passed on as they came.
    unsafe { original::<vk::PFN_vkGetPhysicalDeviceFeatures2>(NAME)(adapter, features) };
    if failure(NAME).is_some() {
        features.features.shader_int64 = vk::FALSE;
    }
}

//! A second Vulkan device for the tests: lavapipe, but claiming the guest's DRM node, two more modifiers
//! and AMD's vendor id.

mod habits;
#[path = "../kernel.rs"]
#[allow(dead_code, reason = "shared with the tests")]
mod kernel;
mod modifiers;

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::{LazyLock, Mutex};
use std::{mem, ptr, slice};

use ash::vk::{self, TaggedStructure};
use libloading::Library;

use modifiers::{AUXILIARY_PITCH_RATIO, COMPRESSED, TILED, TILED_LEAD};

const NAME: &CStr = c"stand-in GPU";
const AMD: u32 = 0x1002;
/// The loader sorts devices of one kind by their ids, and this keeps lavapipe the default one.
const DEVICE_ID: u32 = 1 << 24;
/// Of /dev/dri/renderD128.
const RENDER_NODE: (i64, i64) = (226, 128);
/// Each with its number of memory planes.
const MODIFIERS: [(u64, u32); 3] = [(0, 1), (TILED, 1), (COMPRESSED, 2)];

type Function = unsafe extern "system" fn();
type Lookup = unsafe extern "system" fn(usize, *const c_char) -> Option<Function>;

// SAFETY: loading a Vulkan driver is what the loader would do.
static LAVAPIPE: LazyLock<Library> =
    LazyLock::new(|| unsafe { Library::new("libvulkan_lvp.so") }.unwrap());
/// lavapipe's versions of the functions that are replaced here.
static ORIGINALS: Mutex<BTreeMap<CString, Function>> = Mutex::new(BTreeMap::new());

/// # Safety
/// `T` must be the function's type.
unsafe fn original<T>(name: &CStr) -> T {
    // SAFETY: the caller's promise.
    unsafe { mem::transmute_copy(&ORIGINALS.lock().unwrap()[name]) }
}

/// Swaps in our version of a function, if there is one.
///
/// # Safety
/// `name` must be a C string.
unsafe fn replace(found: Option<Function>, name: *const c_char) -> Option<Function> {
    let found = found?;
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    let ours = match name.to_bytes() {
        b"vkGetDeviceProcAddr" => device_function as *const (),
        b"vkGetPhysicalDeviceProperties" => properties as _,
        b"vkGetPhysicalDeviceProperties2" => more_properties as _,
        b"vkEnumerateDeviceExtensionProperties" => extensions as _,
        b"vkGetPhysicalDeviceFormatProperties2" => format_properties as _,
        b"vkGetPhysicalDeviceImageFormatProperties2" => image_format_properties as _,
        b"vkCreateImage" => create_image as _,
        other => match habits::hook(other) {
            Some(ours) => ours,
            None => return Some(found),
        },
    };
    ORIGINALS.lock().unwrap().insert(name.into(), found);
    // SAFETY: whoever looks a function up casts it back to its own type.
    Some(unsafe { mem::transmute::<*const (), Function>(ours) })
}

/// The structure of type `T` in a chain.
///
/// # Safety
/// `chain` must be null or a valid `pNext`, which the caller may change for the time that it uses the result.
unsafe fn find<'a, T: TaggedStructure>(chain: *const std::ffi::c_void) -> Option<&'a mut T> {
    // SAFETY: the caller's promise.
    unsafe {
        let mut link = chain.cast_mut().cast::<vk::BaseOutStructure>();
        while !link.is_null() && (*link).s_type != T::STRUCTURE_TYPE {
            link = (*link).p_next;
        }
        link.cast::<T>().as_mut()
    }
}

#[unsafe(no_mangle)]
extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: &mut u32) -> vk::Result {
    type Negotiate = unsafe extern "system" fn(&mut u32) -> vk::Result;
    // SAFETY: it has the same signature as this function.
    unsafe {
        LAVAPIPE
            .get::<Negotiate>(b"vk_icdNegotiateLoaderICDInterfaceVersion")
            .unwrap()(version)
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: usize,
    name: *const c_char,
) -> Option<Function> {
    // SAFETY: it has the same signature as this function.
    unsafe {
        replace(
            LAVAPIPE
                .get::<Lookup>(b"vk_icdGetInstanceProcAddr")
                .unwrap()(instance, name),
            name,
        )
    }
}

unsafe extern "system" fn device_function(device: usize, name: *const c_char) -> Option<Function> {
    // SAFETY: as above.
    unsafe {
        replace(
            original::<Lookup>(c"vkGetDeviceProcAddr")(device, name),
            name,
        )
    }
}

unsafe extern "system" fn properties(
    device: vk::PhysicalDevice,
    answer: &mut vk::PhysicalDeviceProperties,
) {
    // SAFETY: the arguments are passed on as they came.
    unsafe {
        original::<vk::PFN_vkGetPhysicalDeviceProperties>(c"vkGetPhysicalDeviceProperties")(
            device, answer,
        )
    };
    disguise(answer);
}

fn disguise(properties: &mut vk::PhysicalDeviceProperties) {
    *properties = properties
        .vendor_id(AMD)
        .device_id(DEVICE_ID)
        .device_name(NAME)
        .unwrap();
}

unsafe extern "system" fn more_properties(
    device: vk::PhysicalDevice,
    answer: &mut vk::PhysicalDeviceProperties2,
) {
    // SAFETY: the arguments are passed on as they came, and the chain is ours to fill.
    unsafe {
        original::<vk::PFN_vkGetPhysicalDeviceProperties2>(c"vkGetPhysicalDeviceProperties2")(
            device, answer,
        );
        if let Some(drm) = find::<vk::PhysicalDeviceDrmPropertiesEXT>(answer.p_next) {
            *drm = drm
                .has_render(true)
                .render_major(RENDER_NODE.0)
                .render_minor(RENDER_NODE.1);
        }
    }
    disguise(&mut answer.properties);
}

unsafe extern "system" fn extensions(
    device: vk::PhysicalDevice,
    layer: *const c_char,
    count: &mut u32,
    list: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: every caller here first asks for the count, and makes room for that many.
    unsafe {
        let list_theirs: vk::PFN_vkEnumerateDeviceExtensionProperties =
            original(c"vkEnumerateDeviceExtensionProperties");
        let result = list_theirs(device, layer, count, list);
        if !list.is_null() {
            let ours = vk::ExtensionProperties::default()
                .extension_name(ash::ext::physical_device_drm::NAME);
            list.add(*count as usize)
                .write(ours.unwrap().spec_version(1));
        }
        *count += 1;
        result
    }
}

unsafe extern "system" fn format_properties(
    device: vk::PhysicalDevice,
    format: vk::Format,
    answer: &mut vk::FormatProperties2,
) {
    // SAFETY: as in `extensions`.
    unsafe {
        original::<vk::PFN_vkGetPhysicalDeviceFormatProperties2>(
            c"vkGetPhysicalDeviceFormatProperties2",
        )(device, format, answer);
        let Some(list) = find::<vk::DrmFormatModifierPropertiesListEXT>(answer.p_next) else {
            return;
        };
        list.drm_format_modifier_count = MODIFIERS.len() as u32;
        if let Some(entries) = list
            .p_drm_format_modifier_properties
            .cast::<[_; MODIFIERS.len()]>()
            .as_mut()
        {
            *entries = MODIFIERS.map(|(modifier, planes)| vk::DrmFormatModifierPropertiesEXT {
                drm_format_modifier: modifier,
                drm_format_modifier_plane_count: planes,
                drm_format_modifier_tiling_features: answer
                    .format_properties
                    .linear_tiling_features,
            });
        }
    }
}

unsafe extern "system" fn image_format_properties(
    device: vk::PhysicalDevice,
    query: &vk::PhysicalDeviceImageFormatInfo2,
    answer: &mut vk::ImageFormatProperties2,
) -> vk::Result {
    // SAFETY: the query is the caller's own variable, and is put back as it was.
    unsafe {
        let ask: vk::PFN_vkGetPhysicalDeviceImageFormatProperties2 =
            original(c"vkGetPhysicalDeviceImageFormatProperties2");
        let Some(tiling) = find::<vk::PhysicalDeviceImageDrmFormatModifierInfoEXT>(query.p_next)
        else {
            return ask(device, query, answer);
        };
        let asked = *tiling;
        let tiling = ptr::from_mut(tiling);
        if MODIFIERS
            .iter()
            .any(|&(modifier, _)| modifier == asked.drm_format_modifier)
        {
            tiling.write(asked.drm_format_modifier(0));
        }
        let result = ask(device, query, answer);
        tiling.write(asked);
        result
    }
}

unsafe extern "system" fn create_image(
    device: vk::Device,
    info: &vk::ImageCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    image: &mut vk::Image,
) -> vk::Result {
    // SAFETY: as in `image_format_properties`.
    unsafe {
        let create: vk::PFN_vkCreateImage = original(c"vkCreateImage");
        let Some(tiling) = find::<vk::ImageDrmFormatModifierExplicitCreateInfoEXT>(info.p_next)
        else {
            return create(device, info, allocator, image);
        };
        let asked = *tiling;
        let tiling = ptr::from_mut(tiling);
        let planes = slice::from_raw_parts(
            asked.p_plane_layouts,
            asked.drm_format_modifier_plane_count as usize,
        );
        let linear = [match (asked.drm_format_modifier, planes) {
            (0, [pixels]) => *pixels,
            (TILED, [pixels]) => pixels.offset(pixels.offset + TILED_LEAD),
            (COMPRESSED, [pixels, auxiliary])
                if auxiliary.row_pitch * AUXILIARY_PITCH_RATIO == pixels.row_pitch =>
            {
                pixels.offset(auxiliary.offset)
            }
            _ => return vk::Result::ERROR_INVALID_DRM_FORMAT_MODIFIER_PLANE_LAYOUT_EXT,
        }];
        (*tiling).drm_format_modifier = 0;
        (
            (*tiling).drm_format_modifier_plane_count,
            (*tiling).p_plane_layouts,
        ) = (1, linear.as_ptr());
        let result = create(device, info, allocator, image);
        tiling.write(asked);
        result
    }
}

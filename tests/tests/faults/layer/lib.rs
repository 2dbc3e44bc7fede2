//! A Vulkan layer that makes any driver fail on request, and counts the objects that are alive.
//! This file joins the loader's chain.

mod adapter;
mod calls;
mod cuda;
mod in_use;
mod rules;

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::sync::Mutex;

use ash::vk;

use rules::{count, failure};

type Function = unsafe extern "system" fn();
type Lookup = unsafe extern "system" fn(usize, *const c_char) -> Option<Function>;
/// Any handle, pointer or integer that is only passed on.
type Word = u64;

/// `VkLayerInstanceCreateInfo` and `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderInfo {
    kind: vk::StructureType,
    next: *mut LoaderInfo,
    /// Zero if `link` is one.
    function: i32,
    link: *mut Link,
}

#[repr(C)]
struct Link {
    next: *mut Link,
    instance_lookup: Lookup,
    /// In a device's chain.
    device_lookup: Option<Lookup>,
}

/// The next layer's functions.
static ORIGINALS: Mutex<BTreeMap<String, Function>> = Mutex::new(BTreeMap::new());

/// # Safety
/// `name` must be a C string.
unsafe fn text(name: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }
        .to_string_lossy()
        .into_owned()
}

/// # Safety
/// `T` must be the function's type.
unsafe fn original<T>(name: &str) -> T {
    // SAFETY: the caller's promise.
    unsafe { mem::transmute_copy(&ORIGINALS.lock().unwrap()[name]) }
}

fn hook(name: &str) -> Option<*const ()> {
    Some(match name {
        "vkDestroyInstance" => destroy_instance as _,
        "vkCreateDevice" => create_device as _,
        "vkDestroyDevice" => destroy_device as _,
        _ => return adapter::hook(name).or_else(|| calls::hook(name)),
    })
}

/// Asks the next layer's `lookup`, and swaps in our version of the function if there is one.
///
/// # Safety
/// `name` must be a C string, and `owner` what `lookup` takes.
unsafe fn look_up(lookup: &str, owner: usize, name: *const c_char) -> Option<Function> {
    // SAFETY: the caller's promise. Whoever looks a function up casts it back to its own type.
    unsafe {
        let cast = |ours| Some(mem::transmute::<*const (), Function>(ours));
        match text(name).as_str() {
            "vkCreateInstance" => cast(create_instance as _),
            "vkGetInstanceProcAddr" => cast(instance_function as _),
            "vkGetDeviceProcAddr" => cast(device_function as _),
            known => {
                let found = original::<Lookup>(lookup)(owner, name)?;
                let Some(ours) = hook(known) else {
                    return Some(found);
                };
                // Asked through the instance, a device's function may be a trampoline back to here.
                if lookup == "vkGetInstanceProcAddr"
                    && !matches!(known, "vkCreateDevice" | "vkDestroyInstance")
                    && adapter::hook(known).is_none()
                {
                    return Some(found);
                }
                ORIGINALS.lock().unwrap().insert(known.into(), found);
                cast(ours)
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn instance_function(
    instance: usize,
    name: *const c_char,
) -> Option<Function> {
    // SAFETY: the arguments are passed on as they came.
    unsafe { look_up("vkGetInstanceProcAddr", instance, name) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn device_function(device: usize, name: *const c_char) -> Option<Function> {
    // SAFETY: as above.
    unsafe { look_up("vkGetDeviceProcAddr", device, name) }
}

/// Takes this layer's link off the loader's list.
///
/// # Safety
/// `chain` must be the `pNext` that the loader has given a layer.
unsafe fn take_link<'a>(chain: *const c_void, kind: vk::StructureType) -> &'a Link {
    // SAFETY: the caller's promise.
    unsafe {
        let mut info = chain.cast_mut().cast::<LoaderInfo>();
        while (*info).kind != kind || (*info).function != 0 {
            info = (*info).next;
        }
        let link = &*(*info).link;
        (*info).link = link.next;
        link
    }
}

fn keep_lookup(name: &str, lookup: Lookup) {
    // SAFETY: `original` casts it back.
    ORIGINALS.lock().unwrap().insert(name.into(), unsafe {
        mem::transmute::<Lookup, Function>(lookup)
    });
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo,
    allocator: Word,
    made: Word,
) -> vk::Result {
    type Create = unsafe extern "system" fn(&vk::InstanceCreateInfo, Word, Word) -> vk::Result;
    // SAFETY: the arguments are the loader's, and are passed on as they came.
    let result = failure("vkCreateInstance").unwrap_or_else(|| unsafe {
        let lookup =
            take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO).instance_lookup;
        keep_lookup("vkGetInstanceProcAddr", lookup);
        mem::transmute::<Function, Create>(lookup(0, c"vkCreateInstance".as_ptr()).unwrap())(
            info, allocator, made,
        )
    });
    count("vkCreateInstance", (result == vk::Result::SUCCESS).into());
    result
}

unsafe extern "system" fn destroy_instance(instance: Word, allocator: Word) {
    count("vkCreateInstance", -1);
    // SAFETY: the arguments are passed on as they came.
    unsafe {
        original::<unsafe extern "system" fn(Word, Word)>("vkDestroyInstance")(instance, allocator)
    }
}

unsafe extern "system" fn create_device(
    adapter: Word,
    info: &vk::DeviceCreateInfo,
    allocator: Word,
    made: Word,
) -> vk::Result {
    type Create = unsafe extern "system" fn(Word, &vk::DeviceCreateInfo, Word, Word) -> vk::Result;
    // SAFETY: as in `create_instance`.
    let result = failure("vkCreateDevice").unwrap_or_else(|| unsafe {
        let link = take_link(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        keep_lookup("vkGetDeviceProcAddr", link.device_lookup.unwrap());
        original::<Create>("vkCreateDevice")(adapter, info, allocator, made)
    });
    count("vkCreateDevice", (result == vk::Result::SUCCESS).into());
    result
}

unsafe extern "system" fn destroy_device(device: vk::Device, allocator: Word) {
    count("vkCreateDevice", -1);
    rules::forget(device);
    in_use::forget(device);
    // SAFETY: the arguments are passed on as they came.
    unsafe {
        original::<unsafe extern "system" fn(vk::Device, Word)>("vkDestroyDevice")(
            device, allocator,
        )
    }
}

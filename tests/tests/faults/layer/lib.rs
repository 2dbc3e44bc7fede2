//! A Vulkan layer that makes any driver fail on request, and counts the objects that are alive.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::mem;
use std::sync::Mutex;

use ash::vk::{self, Handle};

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

/// After `spared` calls of a function, the next `failures` return `result`.
struct Rule {
    spared: u32,
    failures: u32,
    result: vk::Result,
}

struct State {
    /// The next layer's functions.
    originals: BTreeMap<String, Function>,
    rules: BTreeMap<String, Rule>,
    /// Devices that are lost or have hung, by dispatch table, with what their waits return.
    dead: BTreeMap<usize, vk::Result>,
    /// By the function that made them.
    alive: BTreeMap<&'static str, i64>,
    injected: i64,
}

static STATE: Mutex<State> = Mutex::new(State {
    originals: BTreeMap::new(),
    rules: BTreeMap::new(),
    dead: BTreeMap::new(),
    alive: BTreeMap::new(),
    injected: 0,
});

fn state() -> std::sync::MutexGuard<'static, State> {
    STATE.lock().unwrap()
}

/// # Safety
/// `name` must be a C string.
unsafe fn text(name: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned()
}

/// `VK_ERROR_DEVICE_LOST` loses the device for good, and `VK_TIMEOUT` hangs it. `VK_NOT_READY` makes a wait
/// last its whole time. A dispatch fails by losing a workgroup.
#[unsafe(no_mangle)]
unsafe extern "C" fn inject(function: *const c_char, spared: u32, failures: u32, result: vk::Result) {
    // SAFETY: the tests pass a C string.
    state().rules.insert(unsafe { text(function) }, Rule { spared, failures, result });
}

/// Ends all rules, and returns how many calls they have failed.
#[unsafe(no_mangle)]
extern "C" fn heal() -> i64 {
    state().rules.clear();
    mem::take(&mut state().injected)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn alive(function: *const c_char) -> i64 {
    // SAFETY: the tests pass a C string.
    state().alive.get(unsafe { text(function) }.as_str()).copied().unwrap_or(0)
}

fn failure(function: &str) -> Option<vk::Result> {
    let mut state = state();
    let rule = state.rules.get_mut(function)?;
    if rule.spared > 0 {
        rule.spared -= 1;
        return None;
    }
    rule.failures = rule.failures.checked_sub(1)?;
    let result = rule.result;
    state.injected += 1;
    Some(result)
}

fn count(function: &'static str, change: i64) {
    *state().alive.entry(function).or_default() += change;
}

/// # Safety
/// `T` must be the function's type.
unsafe fn original<T>(name: &str) -> T {
    // SAFETY: the caller's promise.
    unsafe { mem::transmute_copy(&state().originals[name]) }
}

/// Defines `plain_hook`, for functions that need nothing but failing and counting.
macro_rules! plain_hooks {
    (made [$($make:ident($($made_from:ident),*) $destroy:ident,)*] others [$($other:ident($($argument:ident),*),)*]) => {
        #[allow(non_snake_case)]
        fn plain_hook(name: &str) -> Option<*const ()> {
            $(
                unsafe extern "system" fn $make($($made_from: Word),*) -> vk::Result {
                    // SAFETY: the arguments are passed on as they came.
                    let result = failure(stringify!($make)).unwrap_or_else(|| unsafe {
                        original::<unsafe extern "system" fn($($made_from: Word),*) -> vk::Result>(stringify!($make))($($made_from),*)
                    });
                    count(stringify!($make), (result == vk::Result::SUCCESS).into());
                    result
                }
                unsafe extern "system" fn $destroy(device: Word, object: Word, allocator: Word) {
                    count(stringify!($make), -i64::from(object != 0));
                    // SAFETY: as above.
                    unsafe { original::<unsafe extern "system" fn(Word, Word, Word)>(stringify!($destroy))(device, object, allocator) }
                }
            )*
            $(
                unsafe extern "system" fn $other($($argument: Word),*) -> vk::Result {
                    // SAFETY: as above.
                    failure(stringify!($other)).unwrap_or_else(|| unsafe {
                        original::<unsafe extern "system" fn($($argument: Word),*) -> vk::Result>(stringify!($other))($($argument),*)
                    })
                }
            )*
            match name {
                $(stringify!($make) => Some($make as _), stringify!($destroy) => Some($destroy as _),)*
                $(stringify!($other) => Some($other as _),)*
                _ => None,
            }
        }
    };
}

plain_hooks! {
    made [
        vkAllocateMemory(device, info, allocator, made) vkFreeMemory,
        vkCreateBuffer(device, info, allocator, made) vkDestroyBuffer,
        vkCreateCommandPool(device, info, allocator, made) vkDestroyCommandPool,
        vkCreateComputePipelines(device, cache, count, infos, allocator, made) vkDestroyPipeline,
        vkCreatePipelineCache(device, info, allocator, made) vkDestroyPipelineCache,
        vkCreatePipelineLayout(device, info, allocator, made) vkDestroyPipelineLayout,
        vkCreateQueryPool(device, info, allocator, made) vkDestroyQueryPool,
        vkCreateSemaphore(device, info, allocator, made) vkDestroySemaphore,
        vkCreateShaderModule(device, info, allocator, made) vkDestroyShaderModule,
    ]
    others [
        vkAllocateCommandBuffers(device, info, made),
        vkBeginCommandBuffer(commands, info),
        vkBindBufferMemory(device, buffer, memory, offset),
        vkEndCommandBuffer(commands),
        vkMapMemory(device, memory, offset, size, flags, mapping),
    ]
}

fn hook(name: &str) -> Option<*const ()> {
    Some(match name {
        "vkDestroyInstance" => destroy_instance as _,
        "vkCreateDevice" => create_device as _,
        "vkDestroyDevice" => destroy_device as _,
        "vkDeviceWaitIdle" => wait_idle as _,
        "vkQueueSubmit" => submit as _,
        "vkWaitSemaphores" => wait as _,
        "vkCmdDispatch" => dispatch as _,
        _ => return plain_hook(name),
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
                let Some(ours) = hook(known) else { return Some(found) };
                // Asked through the instance, a device's function may be a trampoline back to here.
                if lookup == "vkGetInstanceProcAddr" && !matches!(known, "vkCreateDevice" | "vkDestroyInstance") {
                    return Some(found);
                }
                state().originals.insert(known.into(), found);
                cast(ours)
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn instance_function(instance: usize, name: *const c_char) -> Option<Function> {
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
    state().originals.insert(name.into(), unsafe { mem::transmute::<Lookup, Function>(lookup) });
}

unsafe extern "system" fn create_instance(info: &vk::InstanceCreateInfo, allocator: Word, made: Word) -> vk::Result {
    type Create = unsafe extern "system" fn(&vk::InstanceCreateInfo, Word, Word) -> vk::Result;
    // SAFETY: the arguments are the loader's, and are passed on as they came.
    let result = failure("vkCreateInstance").unwrap_or_else(|| unsafe {
        let lookup = take_link(info.p_next, vk::StructureType::LOADER_INSTANCE_CREATE_INFO).instance_lookup;
        keep_lookup("vkGetInstanceProcAddr", lookup);
        mem::transmute::<Function, Create>(lookup(0, c"vkCreateInstance".as_ptr()).unwrap())(info, allocator, made)
    });
    count("vkCreateInstance", (result == vk::Result::SUCCESS).into());
    result
}

unsafe extern "system" fn destroy_instance(instance: Word, allocator: Word) {
    count("vkCreateInstance", -1);
    // SAFETY: the arguments are passed on as they came.
    unsafe { original::<unsafe extern "system" fn(Word, Word)>("vkDestroyInstance")(instance, allocator) }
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

/// What a device and its queues have in common.
fn table_of(handle: impl Handle) -> usize {
    // SAFETY: every dispatchable handle points to its dispatch table's address.
    unsafe { *(handle.as_raw() as *const usize) }
}

unsafe extern "system" fn destroy_device(device: vk::Device, allocator: Word) {
    count("vkCreateDevice", -1);
    state().dead.remove(&table_of(device));
    // SAFETY: the arguments are passed on as they came.
    unsafe { original::<unsafe extern "system" fn(vk::Device, Word)>("vkDestroyDevice")(device, allocator) }
}

/// What a call returns instead of doing its work.
fn fate(function: &str, table: usize) -> Option<vk::Result> {
    let dead = state().dead.get(&table).copied();
    let result = dead.or_else(|| failure(function))?;
    if matches!(result, vk::Result::ERROR_DEVICE_LOST | vk::Result::TIMEOUT) {
        state().dead.insert(table, result);
    }
    Some(result)
}

unsafe extern "system" fn wait_idle(device: vk::Device) -> vk::Result {
    assert_ne!(fate("vkDeviceWaitIdle", table_of(device)), Some(vk::Result::TIMEOUT), "this wait would never end");
    // SAFETY: the argument is passed on as it came.
    unsafe { original::<vk::PFN_vkDeviceWaitIdle>("vkDeviceWaitIdle")(device) }
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let refusal = fate("vkQueueSubmit", table_of(queue)).filter(|&result| result != vk::Result::TIMEOUT);
    // SAFETY: the arguments are passed on as they came.
    refusal.unwrap_or_else(|| unsafe { original::<vk::PFN_vkQueueSubmit>("vkQueueSubmit")(queue, count, infos, fence) })
}

/// The real work ends first, so a hang takes no time and a lost device uses nothing.
unsafe extern "system" fn wait(device: vk::Device, info: *const vk::SemaphoreWaitInfo, timeout: u64) -> vk::Result {
    assert_ne!(timeout, u64::MAX, "a wait without a bound");
    let fate = fate("vkWaitSemaphores", table_of(device));
    if fate == Some(vk::Result::NOT_READY) {
        std::thread::sleep(std::time::Duration::from_nanos(timeout));
        return vk::Result::TIMEOUT;
    }
    let timeout = if fate.is_some() { u64::MAX } else { timeout };
    // SAFETY: the other arguments are passed on as they came.
    let result = unsafe { original::<vk::PFN_vkWaitSemaphores>("vkWaitSemaphores")(device, info, timeout) };
    fate.unwrap_or(result)
}

unsafe extern "system" fn dispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    let x = x.saturating_sub(failure("vkCmdDispatch").is_some().into());
    // SAFETY: the other arguments are passed on as they came.
    unsafe { original::<vk::PFN_vkCmdDispatch>("vkCmdDispatch")(commands, x, y, z) }
}

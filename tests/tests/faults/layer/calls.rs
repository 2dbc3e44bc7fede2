//! Our versions of a device's functions.

use ash::vk;

use crate::rules::{count, failure, fate};
use crate::{Word, original};

pub fn hook(name: &str) -> Option<*const ()> {
    Some(match name {
        "vkDeviceWaitIdle" => wait_idle as _,
        "vkQueueSubmit" => submit as _,
        "vkWaitSemaphores" => wait as _,
        "vkGetSemaphoreCounterValue" => counter as _,
        "vkCmdDispatch" => dispatch as _,
        _ => return plain_hook(name),
    })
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
        vkCreateImage(device, info, allocator, made) vkDestroyImage,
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
        vkBindImageMemory(device, image, memory, offset),
        vkEndCommandBuffer(commands),
        vkGetMemoryFdKHR(device, info, fd),
        vkGetMemoryFdPropertiesKHR(device, kind, fd, properties),
        vkGetSemaphoreFdKHR(device, info, fd),
        vkMapMemory(device, memory, offset, size, flags, mapping),
    ]
}

unsafe extern "system" fn wait_idle(device: vk::Device) -> vk::Result {
    assert_ne!(
        fate("vkDeviceWaitIdle", device),
        Some(vk::Result::TIMEOUT),
        "this wait would never end"
    );
    // SAFETY: the argument is passed on as it came.
    unsafe { original::<vk::PFN_vkDeviceWaitIdle>("vkDeviceWaitIdle")(device) }
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let refusal = fate("vkQueueSubmit", queue).filter(|&result| result != vk::Result::TIMEOUT);
    // SAFETY: the arguments are passed on as they came.
    refusal.unwrap_or_else(|| unsafe {
        original::<vk::PFN_vkQueueSubmit>("vkQueueSubmit")(queue, count, infos, fence)
    })
}

/// The real work ends first, so a hang takes no time and a lost device uses nothing.
unsafe extern "system" fn wait(
    device: vk::Device,
    info: *const vk::SemaphoreWaitInfo,
    timeout: u64,
) -> vk::Result {
    assert_ne!(timeout, u64::MAX, "a wait without a bound");
    let fate = fate("vkWaitSemaphores", device);
    if fate == Some(vk::Result::NOT_READY) {
        std::thread::sleep(std::time::Duration::from_nanos(timeout));
        return vk::Result::TIMEOUT;
    }
    let timeout = if fate.is_some() { u64::MAX } else { timeout };
    // SAFETY: the other arguments are passed on as they came.
    let result =
        unsafe { original::<vk::PFN_vkWaitSemaphores>("vkWaitSemaphores")(device, info, timeout) };
    fate.unwrap_or(result)
}

/// How the host waits for CUDA. A device that has hung still answers.
unsafe extern "system" fn counter(
    device: vk::Device,
    semaphore: vk::Semaphore,
    value: *mut u64,
) -> vk::Result {
    const NAME: &str = "vkGetSemaphoreCounterValue";
    let refusal = fate(NAME, device).filter(|&result| result != vk::Result::TIMEOUT);
    // SAFETY: the arguments are passed on as they came.
    refusal.unwrap_or_else(|| unsafe {
        original::<vk::PFN_vkGetSemaphoreCounterValue>(NAME)(device, semaphore, value)
    })
}

unsafe extern "system" fn dispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    let x = x.saturating_sub(failure("vkCmdDispatch").is_some().into());
    // SAFETY: the other arguments are passed on as they came.
    unsafe { original::<vk::PFN_vkCmdDispatch>("vkCmdDispatch")(commands, x, y, z) }
}

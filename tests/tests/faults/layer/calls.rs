//! Our versions of a device's functions.

use ash::vk::{self, Handle};

use crate::rules::{count, failure, fate};
use crate::{Word, in_use, original};

pub fn hook(name: &str) -> Option<*const ()> {
    Some(match name {
        "vkDeviceWaitIdle" => wait_idle as _,
        "vkQueueSubmit" => submit as _,
        "vkWaitSemaphores" => wait as _,
        "vkGetSemaphoreCounterValue" => counter as _,
        "vkCmdDispatch" => dispatch as _,
        "vkAllocateCommandBuffers" => allocate_commands as _,
        "vkBeginCommandBuffer" => begin as _,
        "vkCmdCopyBuffer" => copy as _,
        "vkCmdUpdateBuffer" => update as _,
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
                    in_use::freed(object);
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
    // SAFETY: the arguments are passed on as they came. The product submits one command buffer at a time, which
    // signals one timeline, whose value is the only thing chained.
    refusal.unwrap_or_else(|| unsafe {
        let info = &*infos;
        let values = &*info.p_next.cast::<vk::TimelineSemaphoreSubmitInfo>();
        in_use::submitted(
            *info.p_command_buffers,
            *info.p_signal_semaphores,
            *values.p_signal_semaphore_values,
        );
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
    let result = fate.unwrap_or(result);
    if result == vk::Result::SUCCESS {
        // SAFETY: the product waits for one semaphore at a time.
        unsafe { in_use::reached(*(*info).p_semaphores, *(*info).p_values) };
    }
    result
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

unsafe extern "system" fn allocate_commands(
    device: vk::Device,
    info: *const vk::CommandBufferAllocateInfo,
    made: *mut vk::CommandBuffer,
) -> vk::Result {
    const NAME: &str = "vkAllocateCommandBuffers";
    // SAFETY: the arguments are passed on as they came, and the product allocates one command buffer at a time.
    failure(NAME).unwrap_or_else(|| unsafe {
        let result = original::<vk::PFN_vkAllocateCommandBuffers>(NAME)(device, info, made);
        in_use::allocated(*made, (*info).command_pool);
        result
    })
}

unsafe extern "system" fn begin(
    commands: vk::CommandBuffer,
    info: *const vk::CommandBufferBeginInfo,
) -> vk::Result {
    const NAME: &str = "vkBeginCommandBuffer";
    in_use::begun(commands);
    // SAFETY: the arguments are passed on as they came.
    failure(NAME).unwrap_or_else(|| unsafe {
        original::<vk::PFN_vkBeginCommandBuffer>(NAME)(commands, info)
    })
}

unsafe extern "system" fn copy(
    commands: vk::CommandBuffer,
    source: vk::Buffer,
    target: vk::Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    in_use::named(commands, &[source.as_raw(), target.as_raw()]);
    // SAFETY: the arguments are passed on as they came.
    unsafe {
        original::<vk::PFN_vkCmdCopyBuffer>("vkCmdCopyBuffer")(
            commands, source, target, count, regions,
        )
    }
}

unsafe extern "system" fn update(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    data: *const std::ffi::c_void,
) {
    in_use::named(commands, &[buffer.as_raw()]);
    // SAFETY: the arguments are passed on as they came.
    unsafe {
        original::<vk::PFN_vkCmdUpdateBuffer>("vkCmdUpdateBuffer")(
            commands, buffer, offset, size, data,
        )
    }
}

//! What real drivers do with imported DMA-BUFs, and lavapipe does not.

use std::collections::BTreeMap;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd, OwnedFd};
use std::sync::Mutex;

use ash::vk;

use crate::kernel::Fence;
use crate::{find, original};

struct Import {
    fd: OwnedFd,
    inode: u64,
    has_address: bool,
}

static IMPORTS: Mutex<BTreeMap<vk::DeviceMemory, Import>> = Mutex::new(BTreeMap::new());
/// While there is a list, each submission adds a fence that does not signal.
static WRITERS: Mutex<Option<Vec<Fence>>> = Mutex::new(None);

pub fn hook(name: &[u8]) -> Option<*const ()> {
    Some(match name {
        b"vkAllocateMemory" => allocate as _,
        b"vkFreeMemory" => free as _,
        b"vkQueueSubmit" => submit as _,
        b"vkGetSemaphoreFdKHR" => export_fence as _,
        _ => return None,
    })
}

/// As amdgpu does, takes every submission for the writer of every import. Ending that signals the fences.
#[unsafe(no_mangle)]
extern "C" fn stand_in_writes_imports(does: bool) {
    *WRITERS.lock().unwrap() = does.then(Vec::new);
}

/// As ANV does, refuses one DMA-BUF both with a device address and without.
unsafe extern "system" fn allocate(
    device: vk::Device,
    info: &vk::MemoryAllocateInfo,
    allocator: *const vk::AllocationCallbacks,
    memory: &mut vk::DeviceMemory,
) -> vk::Result {
    // SAFETY: the arguments are passed on as they came, and the fd is open until then.
    unsafe {
        let allocate: vk::PFN_vkAllocateMemory = original(c"vkAllocateMemory");
        let Some(imported) = find::<vk::ImportMemoryFdInfoKHR>(info.p_next) else {
            return allocate(device, info, allocator, memory);
        };
        let fd = BorrowedFd::borrow_raw(imported.fd)
            .try_clone_to_owned()
            .unwrap();
        let flags = find::<vk::MemoryAllocateFlagsInfo>(info.p_next);
        let new = Import {
            inode: rustix::fs::fstat(&fd).unwrap().st_ino,
            has_address: flags
                .is_some_and(|of| of.flags.contains(vk::MemoryAllocateFlags::DEVICE_ADDRESS)),
            fd,
        };
        let mut imports = IMPORTS.lock().unwrap();
        if imports
            .values()
            .any(|old| old.inode == new.inode && old.has_address != new.has_address)
        {
            return vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;
        }
        let result = allocate(device, info, allocator, memory);
        if result == vk::Result::SUCCESS {
            imports.insert(*memory, new);
        }
        result
    }
}

unsafe extern "system" fn free(
    device: vk::Device,
    memory: vk::DeviceMemory,
    allocator: *const vk::AllocationCallbacks,
) {
    IMPORTS.lock().unwrap().remove(&memory);
    // SAFETY: the arguments are passed on as they came.
    unsafe { original::<vk::PFN_vkFreeMemory>(c"vkFreeMemory")(device, memory, allocator) }
}

unsafe extern "system" fn submit(
    queue: vk::Queue,
    count: u32,
    submissions: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    if let Some(writers) = &mut *WRITERS.lock().unwrap() {
        let writer = Fence::new();
        for import in IMPORTS.lock().unwrap().values() {
            writer.add_as_writer_of(import.fd.as_fd());
        }
        writers.push(writer);
    }
    // SAFETY: the arguments are passed on as they came.
    unsafe { original::<vk::PFN_vkQueueSubmit>(c"vkQueueSubmit")(queue, count, submissions, fence) }
}

/// Gives the last submission's fence, or else says that it has signalled.
extern "system" fn export_fence(
    _: vk::Device,
    _: &vk::SemaphoreGetFdInfoKHR,
    fd: &mut i32,
) -> vk::Result {
    let writers = WRITERS.lock().unwrap();
    let last = writers.iter().flatten().last();
    *fd = last.map_or(-1, |fence| {
        fence.sync_file.try_clone().unwrap().into_raw_fd()
    });
    vk::Result::SUCCESS
}

//! Sits between a Vulkan driver and Mesa's no-op kernel shim. It adds the import of DMA-BUFs, which the shims lack,
//! and notes what each submission asks of the kernel.

mod submissions;

use std::ffi::{c_int, c_ulong, c_void};
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::slice;
use std::sync::{LazyLock, Mutex};

use submissions::Submissions;

/// The requests' numbers and argument sizes, without their directions.
const GEM_CLOSE: c_ulong = 0x08_6409;
const PRIME_FD_TO_HANDLE: c_ulong = 0x0c_642e;
const SYNCOBJ_HANDLE_TO_FD: c_ulong = 0x10_64c1;
const I915_EXECBUFFER2: c_ulong = 0x40_6469;
const AMDGPU_CS: c_ulong = 0x18_6444;
const REQUEST_MASK: c_ulong = 0xff_ffff;

const EXEC_OBJECT_WRITE: u64 = 1 << 2;
const EXEC_OBJECT_ASYNC: u64 = 1 << 6;
const AMDGPU_CHUNK_ID_BO_HANDLES: u32 = 6;
/// The shims' own handles stay far below this.
const FIRST_IMPORT: u32 = 1 << 14;

/// The start of `drm_i915_gem_execbuffer2`.
#[repr(C)]
struct ExecBuffer {
    objects: *const ExecObject,
    count: u32,
}

/// `drm_i915_gem_exec_object2`.
#[repr(C)]
struct ExecObject {
    handle: u32,
    placement: [u64; 3],
    flags: u64,
    reserved: [u64; 2],
}

/// `drm_amdgpu_cs_in`.
#[repr(C)]
struct CommandStream {
    context_and_list: [u32; 2],
    chunk_count: u32,
    flags: u32,
    chunks: *const *const Chunk,
}

/// `drm_amdgpu_cs_chunk`.
#[repr(C)]
struct Chunk {
    id: u32,
    words: u32,
    data: *const c_void,
}

/// `drm_amdgpu_bo_list_in`. An entry is a handle and a priority.
#[repr(C)]
struct BufferList {
    operation_and_handle: [u32; 2],
    count: u32,
    entry_bytes: u32,
    entries: *const [u32; 2],
}

/// The inode of each import. Its position gives its handle, so that a second import gets the same one.
static IMPORTS: Mutex<Vec<u64>> = Mutex::new(Vec::new());
static SEEN: LazyLock<Mutex<Submissions>> = LazyLock::new(Mutex::default);

/// Also starts the counts afresh.
#[unsafe(no_mangle)]
extern "C" fn take_submissions() -> Submissions {
    std::mem::take(&mut SEEN.lock().unwrap())
}

fn handle_of(fd: BorrowedFd) -> u32 {
    let inode = rustix::fs::fstat(fd).unwrap().st_ino;
    let mut imports = IMPORTS.lock().unwrap();
    if !imports.contains(&inode) {
        imports.push(inode);
    }
    FIRST_IMPORT + imports.iter().position(|&known| known == inode).unwrap() as u32
}

fn note_i915(objects: &[ExecObject]) {
    let imports = || objects.iter().filter(|of| of.handle >= FIRST_IMPORT);
    let mut seen = SEEN.lock().unwrap();
    seen.with_imports += u32::from(imports().count() > 0);
    seen.waiting_for_imports += u32::from(imports().any(|of| of.flags & EXEC_OBJECT_ASYNC == 0));
    seen.writing_imports += u32::from(imports().any(|of| of.flags & EXEC_OBJECT_WRITE != 0));
}

/// amdgpu takes a job for the writer of everything that it lists.
fn note_amdgpu(entries: &[[u32; 2]]) {
    let lists_imports = u32::from(entries.iter().any(|&[handle, _]| handle >= FIRST_IMPORT));
    let mut seen = SEEN.lock().unwrap();
    seen.with_imports += lists_imports;
    seen.writing_imports += lists_imports;
}

/// On x86-64, a variadic call passes its arguments as any other does.
#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(fd: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    type Ioctl = unsafe extern "C" fn(c_int, c_ulong, *mut c_void) -> c_int;
    // SAFETY: each request has the argument that the kernel's headers give it, and the next `ioctl` is the shim's.
    unsafe {
        match request & REQUEST_MASK {
            PRIME_FD_TO_HANDLE => {
                let [handle, _, dma_buf] = &mut *argument.cast::<[u32; 3]>();
                *handle = handle_of(BorrowedFd::borrow_raw(*dma_buf as c_int));
                return 0;
            }
            GEM_CLOSE if *argument.cast::<u32>() >= FIRST_IMPORT => return 0,
            SYNCOBJ_HANDLE_TO_FD => {
                let [_, _, exported, _] = &mut *argument.cast::<[c_int; 4]>();
                *exported = std::fs::File::open("/dev/null").unwrap().into_raw_fd();
                SEEN.lock().unwrap().fences_exported += 1;
                return 0;
            }
            I915_EXECBUFFER2 => {
                let batch = &*argument.cast::<ExecBuffer>();
                note_i915(slice::from_raw_parts(batch.objects, batch.count as usize));
            }
            AMDGPU_CS => {
                let stream = &*argument.cast::<CommandStream>();
                for &chunk in slice::from_raw_parts(stream.chunks, stream.chunk_count as usize) {
                    if (*chunk).id == AMDGPU_CHUNK_ID_BO_HANDLES {
                        let list = &*(*chunk).data.cast::<BufferList>();
                        note_amdgpu(slice::from_raw_parts(list.entries, list.count as usize));
                    }
                }
            }
            _ => {}
        }
        let next: Ioctl = std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"ioctl".as_ptr()));
        next(fd, request, argument)
    }
}

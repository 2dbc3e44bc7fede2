//! A CUDA driver that only takes notes. Its stream runs when an event on it is polled for the second time.

use std::cell::RefCell;
use std::ffi::{c_char, c_int};
use std::os::fd::{FromRawFd, OwnedFd};

use super::driver::{
    BufferDescription, CudaStream, Driver, Handle, MemoryDescription, NOT_READY, SUCCESS,
    SemaphoreDescription, SignalParameters, Status,
};
use crate::error::Result;
use crate::import::loader::Loaded;

const FAILURE: Status = 999;

pub static MOCK_DRIVER: Loaded<Driver> = Loaded::new(driver);

#[derive(Default)]
pub struct Mock {
    /// How many copies succeed before one fails.
    pub copies_before_failure: Option<usize>,
    pub events_fail: bool,
    /// This lists the mapping that each queued copy will write. Mappings are numbered from 1.
    pub queued: Vec<u64>,
    mappings: u64,
    was_polled: bool,
}

thread_local! {
    pub static MOCK: RefCell<Mock> = RefCell::default();
}

fn driver() -> Result<Driver> {
    Ok(Driver {
        error_name,
        init,
        device,
        retain_primary_context,
        push_context: accept,
        pop_context,
        current_device,
        device_uuid,
        import_memory,
        map_memory,
        allocate,
        fill,
        free,
        destroy_memory: accept,
        import_semaphore,
        signal,
        destroy_semaphore: accept,
        copy,
        download,
        synchronize,
        create_event,
        record_event,
        query_event,
        destroy_event: accept,
    })
}

/// Defines calls that do nothing but return a status.
macro_rules! constant_calls {
    ($($name:ident($($parameter:ty),*) = $status:ident;)*) => {
        $(extern "C" fn $name($(_: $parameter),*) -> Status { $status })*
    };
}

constant_calls! {
    accept(Handle) = SUCCESS;
    pop_context(*mut Handle) = SUCCESS;
    free(u64) = SUCCESS;
    create_event(*mut Handle, u32) = SUCCESS;
    error_name(Status, *mut *const c_char) = FAILURE;
    init(u32) = FAILURE;
    retain_primary_context(*mut Handle, c_int) = FAILURE;
    allocate(*mut u64, usize) = FAILURE;
    fill(u64, u8, usize) = FAILURE;
    device(*mut c_int, c_int) = FAILURE;
    current_device(*mut c_int) = FAILURE;
    device_uuid(*mut [u8; 16], c_int) = FAILURE;
    import_semaphore(*mut Handle, *const SemaphoreDescription) = FAILURE;
    signal(*const Handle, *const SignalParameters, u32, CudaStream) = FAILURE;
    download(*mut u8, u64, usize, CudaStream) = FAILURE;
    synchronize(CudaStream) = FAILURE;
}

unsafe extern "C" fn import_memory(_: *mut Handle, memory: *const MemoryDescription) -> Status {
    // SAFETY: the description is valid, and a successful import takes the fd over.
    drop(unsafe { OwnedFd::from_raw_fd((*memory).handle.fd) });
    SUCCESS
}

/// The upper half of an address is the mapping's number.
unsafe extern "C" fn map_memory(
    address: *mut u64,
    _: Handle,
    _: *const BufferDescription,
) -> Status {
    let number = MOCK.with_borrow_mut(|mock| {
        mock.mappings += 1;
        mock.mappings
    });
    // SAFETY: the pointer is for the result.
    unsafe { address.write(number << 32) };
    SUCCESS
}

extern "C" fn copy(target: u64, _: u64, _: usize, _: CudaStream) -> Status {
    MOCK.with_borrow_mut(|mock| {
        if let Some(left) = mock.copies_before_failure {
            mock.copies_before_failure = left.checked_sub(1);
            if left == 0 {
                return FAILURE;
            }
        }
        mock.queued.push(target >> 32);
        SUCCESS
    })
}

extern "C" fn record_event(_: Handle, _: CudaStream) -> Status {
    MOCK.with_borrow(|mock| if mock.events_fail { FAILURE } else { SUCCESS })
}

extern "C" fn query_event(_: Handle) -> Status {
    MOCK.with_borrow_mut(|mock| {
        if !std::mem::replace(&mut mock.was_polled, true) {
            return NOT_READY;
        }
        mock.queued.clear();
        SUCCESS
    })
}

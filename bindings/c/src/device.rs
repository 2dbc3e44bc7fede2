//! The process's devices. They stay open, with their kernels, because some callers open a context for each picture.

use std::sync::Arc;

use parking_lot::Mutex;
use vmafcompare::host::BufferPool;
use vmafcompare::memory::CudaContext;
use vmafcompare::{Device, DeviceChoice};

use crate::abi::Configuration;
use crate::failure::{Failure, Result, Words};

/// It takes what the element's `device` does.
pub const DEVICE_VARIABLE: &str = "VMAFCOMPARE_DEVICE";

/// `vmaf_picture_alloc` is given no context, so its pictures suit the latest one's GPU. Any device can read them.
static PICTURES: Mutex<Option<DevicePool>> = Mutex::new(None);

#[derive(Default)]
struct DevicePool {
    uuid: Option<[u8; 16]>,
    pool: Arc<BufferPool>,
}

/// With `cuda`, it is that context's GPU, unless the user has chosen otherwise.
pub fn open(configuration: &Configuration, cuda: Option<&CudaContext>) -> Result<Device> {
    let named = std::env::var_os(DEVICE_VARIABLE).unwrap_or_default();
    let mut builder = Device::builder()
        .device(DeviceChoice::from(&*named.to_string_lossy()))
        .threads(configuration.threads)
        .cpu_mask(configuration.cpu_mask);
    if let Some(cuda) = cuda.filter(|_| builder.may_follow_producer()) {
        builder = builder.device(
            cuda.device()
                .map_err(|error| Failure::new(libc::EIO, error))?,
        );
    }
    let device = builder.open_for_process()?;
    let mut pictures = PICTURES.lock();
    if pictures
        .as_ref()
        .is_none_or(|pool| pool.uuid != device.uuid())
    {
        *pictures = Some(DevicePool {
            uuid: device.uuid(),
            pool: BufferPool::new(&device).into(),
        });
    }
    drop(pictures);
    for warning in device.warnings() {
        log::warn!("{}", warning.describe(&Words));
    }
    // `vmafcompare exec` tells by this line that a program has this library.
    log::info!("scoring on {}", device.name());
    Ok(device)
}

pub fn latest_pool() -> Arc<BufferPool> {
    PICTURES.lock().get_or_insert_default().pool.clone()
}

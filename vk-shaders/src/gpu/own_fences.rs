//! Telling our own work from a producer's, among the fences of a DMA-BUF.
//!
//! With device addresses, RADV lists every import in every submission, and amdgpu notes the job as the writer of
//! all that it lists. A fence tells nobody whose it is, but the kernel merges those of one timeline.

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::Arc;

use ash::khr::external_semaphore_fd;
use ash::vk;
use parking_lot::Mutex;

use super::{Adapter, Device, SyncFile};
use crate::error::{Error, Result};

const SYNC_FD: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::SYNC_FD;

/// The unfinished submissions of the whole process, none of which writes a producer's memory.
static OWN_FENCES: Mutex<Option<Arc<SyncFile>>> = Mutex::new(None);

/// Nothing unless a device notes its fences.
pub(crate) fn own_fences() -> Option<Arc<SyncFile>> {
    OWN_FENCES.lock().clone()
}

/// A semaphore that each submission signals, and whose fence is then taken out.
pub(super) struct FenceTap {
    pub semaphore: vk::Semaphore,
    /// An export has failed, and left the semaphore signalled. From then on we wait for our own work too.
    pub is_stuck: bool,
}

impl Device {
    /// Comes before a DMA-BUF is imported.
    pub(super) fn start_noting_fences(&self) -> Result<()> {
        if self.adapter.vendor != Adapter::AMD
            || !self.adapter.supports(external_semaphore_fd::NAME)
        {
            return Ok(());
        }
        let mut tap = self.fence_tap.lock();
        if tap.is_none() {
            let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SYNC_FD);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
            // SAFETY: AMD's drivers all export sync files.
            let semaphore = unsafe { self.raw.create_semaphore(&info, None) }
                .map_err(Error::vulkan("vkCreateSemaphore"))?;
            *tap = Some(FenceTap {
                semaphore,
                is_stuck: false,
            });
        }
        Ok(())
    }
}

impl FenceTap {
    /// Follows each submission that signals the semaphore.
    pub fn note_submission(&mut self, device: &Device) {
        let api = external_semaphore_fd::Device::new(&device.instance.raw, &device.raw);
        let info = vk::SemaphoreGetFdInfoKHR::default()
            .semaphore(self.semaphore)
            .handle_type(SYNC_FD);
        // SAFETY: a signal has been submitted. The export resets the semaphore.
        let fence = match unsafe { api.get_semaphore_fd(&info) } {
            // The work has finished already.
            Ok(..0) => return,
            // SAFETY: Vulkan hands over a new fd.
            Ok(fd) => SyncFile::from(unsafe { OwnedFd::from_raw_fd(fd) }),
            Err(cause) => {
                log::warn!("our own work will pass for a producer's: vkGetSemaphoreFdKHR: {cause}");
                self.is_stuck = true;
                return;
            }
        };
        let mut own = OWN_FENCES.lock();
        // A fence that is left out is only waited for.
        let merged = own.as_ref().and_then(|earlier| earlier.merge(&fence).ok());
        *own = Some(Arc::new(merged.unwrap_or(fence)));
    }
}

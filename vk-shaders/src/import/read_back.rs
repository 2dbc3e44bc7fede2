//! Reading device memory with the host alone, for a back end that has no device.

use vmafcompare_core::backend::{BackendError, Picture, PlaneReader, Route};

use super::memory::ExternalMemory;
use super::wait::wait_for_fences;
use crate::error::{Error, Result};

/// Waits for the producer, and gives `read` the picture. Returns the route that a device would have taken.
/// Host memory has none, and is not read.
pub fn read_back(picture: &Picture, read: PlaneReader) -> Result<Option<Route>, BackendError> {
    Ok(read_external_memory(picture, read)?)
}

fn read_external_memory(picture: &Picture, read: PlaneReader) -> Result<Option<Route>> {
    let layout = &picture.layout;
    let lender = picture.lender();
    wait_for_fences(&lender.dma_bufs(), picture.producer_timeout)?;
    let memory = lender.device_memory(layout.format.plane_count())?;
    let route = match memory.and_then(|memory| memory.downcast()) {
        None | Some(ExternalMemory::Host(_)) => return Ok(None),
        Some(ExternalMemory::Va(surface)) => {
            let format = picture
                .named_format()
                .ok_or_else(|| Error::refused("a VA surface needs a named format"))?;
            surface.sync(picture.producer_timeout)?;
            surface.read_back(format, layout, |layout, planes| {
                read(layout, planes);
                Ok(())
            })?;
            return Ok(Some(Route::Va));
        }
        Some(ExternalMemory::DmaBuf(planes)) => {
            planes.check_mappable()?;
            Route::DmaBuf
        }
        Some(ExternalMemory::Cuda(_)) => Route::Cuda,
    };
    lender.map(&layout.windows()?, &mut |planes| read(layout, planes))?;
    Ok(Some(route))
}

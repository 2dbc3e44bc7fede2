//! Reading device memory with the host alone, for a back end that has no device.

use vmafcompare_core::backend::{BackendError, Picture, PlaneReader, Route};
use vmafcompare_core::format::FrameLayout;

use super::memory::{ExternalMemory, finished_memory};
use crate::error::Result;

/// Waits for the producer, and gives `read` the picture. Returns the route that a device would have taken.
/// Host memory has none, and is not read.
pub fn read_back(picture: &Picture, read: PlaneReader) -> Result<Option<Route>, BackendError> {
    let Some(memory) = finished_memory(picture)? else {
        return Ok(None);
    };
    let Some(route) = memory.route(picture) else {
        return Ok(None);
    };
    memory.read_back(picture, |layout, planes| {
        read(layout, planes);
        Ok(())
    })?;
    Ok(Some(route))
}

impl ExternalMemory {
    /// Gives `read` a layout of the picture, and the bytes of each of its windows.
    pub(super) fn read_back<T>(
        &self,
        picture: &Picture,
        read: impl FnOnce(&FrameLayout, &[&[u8]]) -> Result<T>,
    ) -> Result<T> {
        match (self, picture.named_format()) {
            (Self::Vulkan(images), _) => return images.read_back(picture, read),
            // A surface in any other format is left to its producer to map.
            (Self::Va(surface), Some(format)) if format.va_fourcc().is_some() => {
                return surface.read_back(format, &picture.layout, read);
            }
            (Self::DmaBuf(planes), _) => planes.check_mappable()?,
            _ => {}
        }
        read_mapped(picture, |planes| read(&picture.layout, planes))
    }
}

/// Has the producer map the picture's windows for `read`.
pub(super) fn read_mapped<T>(
    picture: &Picture,
    read: impl FnOnce(&[&[u8]]) -> Result<T>,
) -> Result<T> {
    let mut read = Some(read);
    let mut result = None;
    picture
        .lender()
        .map(&picture.layout.windows()?, &mut |planes| {
            result = read.take().map(|read| read(planes));
        })?;
    result.ok_or_else(|| crate::Error::refused("the frame's memory was not mapped"))?
}

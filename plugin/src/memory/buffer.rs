//! A `GstBuffer`, as the library borrows it.

use std::os::fd::BorrowedFd;

use gst::prelude::*;
use vmafcompare::memory::{
    DeviceMemory, ExternalMemory, LINEAR_MODIFIER, Lender, MemoryError, PlaneWindow,
};

use super::{cuda, dmabuf, host_pool, va};

pub struct BufferLender<'a> {
    pub buffer: &'a gst::Buffer,
    /// Each plane's row 0 starts at its offset, which counts through all of the buffer's memories.
    pub offsets: [usize; 3],
    /// Only `DMA_DRM` caps state a modifier.
    pub modifier: Option<u64>,
}

impl BufferLender<'_> {
    /// Goes by the memory itself: producers send DMA-BUFs and VA surfaces under plain caps too.
    fn recognise(&self, plane_count: usize) -> Result<Option<ExternalMemory>, MemoryError> {
        let offsets = &self.offsets[..plane_count];
        // The surface behind one of the `va` plugin's DMA-BUFs knows the true modifier, which 1.22's caps lack.
        if let Some(surface) = va::surface_of(self.buffer)? {
            return Ok(Some(ExternalMemory::Va(surface)));
        }
        if let Some(planes) = dmabuf::planes_of(self.buffer, offsets, self.modifier)? {
            return Ok(Some(ExternalMemory::DmaBuf(planes)));
        }
        if let Some(tiled) = self.modifier.filter(|&stated| stated != LINEAR_MODIFIER) {
            return Err(MemoryError::Tiled(tiled));
        }
        if let Some(memory) = cuda::CudaMemory::of(self.buffer) {
            let offsets = self.offsets;
            let planes = move || memory.planes(&offsets[..plane_count]);
            return Ok(Some(ExternalMemory::Cuda(Box::new(planes))));
        }
        let first = self.buffer.iter_memories().next();
        Ok(first.and_then(host_pool::home_of).map(ExternalMemory::Host))
    }
}

impl Lender for BufferLender<'_> {
    fn map(
        &self,
        windows: &[PlaneWindow],
        read: &mut dyn FnMut(&[&[u8]]),
    ) -> Result<(), MemoryError> {
        let size = self.buffer.size() as u64;
        let mut maps = Vec::new();
        for (window, offset) in windows.iter().zip(self.offsets) {
            let bytes = window.bytes(offset as u64, size)?;
            let bytes = bytes.start as usize..bytes.end as usize;
            let (memories, start) = self.buffer.find_memory(bytes.clone()).ok_or_else(|| {
                MemoryError::Unavailable("a plane lies outside its buffer".into())
            })?;
            let map = self.buffer.map_range_readable(memories).map_err(|error| {
                MemoryError::Unavailable(format!("cannot map the buffer: {error}"))
            })?;
            maps.push((map, start..start + bytes.len()));
        }
        let planes: Vec<_> = maps
            .iter()
            .map(|(map, bytes)| &map[bytes.clone()])
            .collect();
        read(&planes);
        Ok(())
    }

    fn device_memory(&self, plane_count: usize) -> Result<Option<DeviceMemory>, MemoryError> {
        Ok(self.recognise(plane_count)?.map(DeviceMemory::from))
    }

    fn dma_bufs(&self) -> Vec<BorrowedFd<'_>> {
        self.buffer
            .iter_memories()
            .filter_map(dmabuf::fd_of)
            .collect()
    }

    fn hold(&self) -> Box<dyn Send> {
        Box::new(self.buffer.clone())
    }

    fn is_scarce(&self) -> bool {
        self.buffer
            .iter_memories()
            .any(|memory| dmabuf::fd_of(memory).is_some() || va::is_va(memory))
    }

    fn pool_capacity(&self) -> Option<u32> {
        // SAFETY: a buffer holds its pool, if it has one, until it goes back to it.
        let pool: Option<gst::BufferPool> =
            unsafe { gst::glib::translate::from_glib_none((*self.buffer.as_ptr()).pool) };
        let (.., max) = pool?.config().params()?;
        Some(if max == 0 { u32::MAX } else { max })
    }
}

//! A `GstBuffer`, as the library borrows it.

use std::ops::Range;
use std::os::fd::BorrowedFd;

use gst::prelude::*;
use vmafcompare::memory::{
    DeviceMemory, ExternalMemory, LINEAR_MODIFIER, Lender, MappedPlanes, MemoryError, PlaneWindow,
};

use super::{cuda, dmabuf, host_pool, va, vulkan};

/// The type of the memory that GStreamer allocates or wraps itself.
const SYSTEM_MEMORY: &str = "SystemMemory";

pub struct BufferLender<'a> {
    pub buffer: &'a gst::Buffer,
    /// The pad that it has come to.
    pub sink: &'a gst::Pad,
    /// Each plane's row 0 starts at its offset, which counts through all of the buffer's memories.
    pub offsets: [usize; 3],
    /// Only `DMA_DRM` caps state a modifier.
    pub modifier: Option<u64>,
}

/// Each plane's memory and its window there. Holding the buffer keeps it from its pool.
struct MappedBuffer {
    planes: Vec<(gst::MappedMemory<gst::memory::Readable>, Range<usize>)>,
    _buffer: gst::Buffer,
}

impl MappedPlanes for MappedBuffer {
    fn window(&self, plane: usize) -> &[u8] {
        let (memory, bytes) = &self.planes[plane];
        &memory[bytes.clone()]
    }
}

impl BufferLender<'_> {
    /// The memories that a plane's window lies in, and its bytes from the start of those.
    fn locate(
        &self,
        plane: usize,
        window: &PlaneWindow,
    ) -> Result<(Range<usize>, Range<usize>), MemoryError> {
        let bytes = window.bytes(self.offsets[plane] as u64, self.buffer.size() as u64)?;
        let bytes = bytes.start as usize..bytes.end as usize;
        let outside = || MemoryError::Unavailable("a plane lies outside its buffer".into());
        let (memories, start) = self.buffer.find_memory(bytes.clone()).ok_or_else(outside)?;
        Ok((memories, start..start + bytes.len()))
    }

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
        if let Some(images) = vulkan::images_of(self.buffer, self.sink)? {
            return Ok(Some(ExternalMemory::Vulkan(images)));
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
        let mut maps = Vec::new();
        for (plane, window) in windows.iter().enumerate() {
            let (memories, bytes) = self.locate(plane, window)?;
            let map = self.buffer.map_range_readable(memories).map_err(|error| {
                MemoryError::Unavailable(format!("cannot map the buffer: {error}"))
            })?;
            maps.push((map, bytes));
        }
        let planes: Vec<_> = maps
            .iter()
            .map(|(map, bytes)| &map[bytes.clone()])
            .collect();
        read(&planes);
        Ok(())
    }

    fn keep_mapped(&self, windows: &[PlaneWindow]) -> Option<Box<dyn MappedPlanes>> {
        // A buffer without a pool may wrap one of the few that an application has.
        if self.pool_capacity() != Some(u32::MAX) {
            return None;
        }
        let map = |(plane, window)| {
            let (memories, bytes) = self.locate(plane, window).ok()?;
            let memory = self.buffer.memory(memories.start)?;
            if memories.len() > 1 || !memory.is_type(SYSTEM_MEMORY) {
                return None;
            }
            Some((memory.into_mapped_memory_readable().ok()?, bytes))
        };
        Some(Box::new(MappedBuffer {
            planes: windows.iter().enumerate().map(map).collect::<Option<_>>()?,
            _buffer: self.buffer.clone(),
        }))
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

//! DMA-BUFs, imported as Vulkan external memory.

use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use gst_allocators::{DmaBufMemory, DmaBufMemoryRef};
use rustix::event::{PollFd, PollFlags, Timespec};
use vk_shaders::frame::{Detiler, Import, Source};
use vk_shaders::gpu::Device;

use super::attachment::va_modifier;
use super::caps::LINEAR;
use super::description::{Picture, check_linear};
use super::import_cache::{View, cached};

/// A frame takes a producer milliseconds. After this long it is not coming.
const FENCE_PATIENCE: Duration = Duration::from_secs(5);

struct Plane<'a> {
    memory: &'a DmaBufMemoryRef,
    /// Of row 0, in the DMA-BUF.
    offset: u64,
}

impl Plane<'_> {
    fn fd(&self) -> BorrowedFd<'_> {
        // SAFETY: a DMA-BUF memory keeps its fd open while it lives.
        unsafe { BorrowedFd::borrow_raw(self.memory.fd()) }
    }
}

/// A picture whose planes are all in DMA-BUFs.
pub struct Planes<'a> {
    picture: &'a Picture<'a>,
    planes: Vec<Plane<'a>>,
    /// If caps or memory state one. Otherwise what can be mapped is linear.
    modifier: Option<u64>,
}

impl<'a> Planes<'a> {
    pub fn of(picture: &'a Picture) -> Result<Option<Self>> {
        let buffer = picture.buffer;
        if !buffer.iter_memories().any(|memory| memory.is_memory_type::<DmaBufMemory>()) {
            return Ok(None);
        }
        let mut planes = Vec::new();
        // Offsets count through all of the buffer's memories, one after another.
        for &(_, offset) in &picture.planes {
            let found = buffer.find_memory(offset..offset.saturating_add(1));
            let (indices, within) =
                found.with_context(|| format!("a plane starts at byte {offset}, outside its buffer"))?;
            let Some(memory) = buffer.peek_memory(indices.start).downcast_memory_ref::<DmaBufMemory>() else {
                return Ok(None);
            };
            planes.push(Plane { memory, offset: (memory.offset() + within) as u64 });
        }
        let modifier = picture.modifier.or_else(|| va_modifier(planes[0].memory));
        Ok(Some(Self { picture, planes, modifier }))
    }

    /// Waits for the implicit fences of those who write the buffer. It is done on the host because
    /// a wait submitted to the queue can't be cancelled, and would stop everyone who shares it.
    pub fn wait_for_producer(&self) -> Result<()> {
        let deadline = Instant::now() + FENCE_PATIENCE;
        for plane in &self.planes {
            loop {
                let remaining = Timespec::try_from(deadline.saturating_duration_since(Instant::now()))?;
                match rustix::event::poll(&mut [PollFd::from_borrowed_fd(plane.fd(), PollFlags::IN)], Some(&remaining))
                {
                    Ok(0) => bail!("the producer's fence did not signal in {FENCE_PATIENCE:?}"),
                    Ok(_) => break,
                    Err(rustix::io::Errno::INTR) => {}
                    Err(error) => return Err(error).context("waiting for the producer's fence"),
                }
            }
        }
        Ok(())
    }

    fn modifier(&self) -> Result<u64> {
        let mappable = self.planes.iter().all(|plane| !plane.memory.flags().contains(gst::MemoryFlags::NOT_MAPPABLE));
        ensure!(mappable || self.modifier.is_some(), "the buffer may be tiled, and nothing states its modifier");
        Ok(self.modifier.unwrap_or(LINEAR))
    }

    pub fn check_mappable(&self) -> Result<()> {
        check_linear(self.modifier()?)
    }
}

pub struct DmaBufImporter {
    device: Arc<Device>,
    detiler: Detiler,
}

impl DmaBufImporter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), detiler: Detiler::new(device) }
    }

    /// A stated modifier is given to the driver. Linear memory has a second way in, as a plain
    /// buffer, which takes any stride and offset.
    pub fn import(&self, planes: &Planes) -> Result<Source> {
        let modifier = planes.modifier()?;
        if modifier != LINEAR {
            return self.as_images(planes, modifier);
        }
        planes.picture.byte_ranges()?;
        match planes.modifier {
            Some(_) => self.as_images(planes, LINEAR).or_else(|_| self.as_buffers(planes)),
            None => self.as_buffers(planes).or_else(|refusal| self.as_images(planes, LINEAR).map_err(|_| refusal)),
        }
    }

    fn as_buffers(&self, planes: &Planes) -> Result<Source> {
        let imports = planes.planes.iter().map(|plane| {
            let import = || Import::linear_dma_buf(&self.device, plane.fd());
            Ok((cached(plane.memory, &self.device, View::Whole, import)?, plane.offset))
        });
        Source::in_place(&planes.picture.layout, imports.collect::<Result<_>>()?)
    }

    fn as_images(&self, planes: &Planes, modifier: u64) -> Result<Source> {
        let layout = planes.picture.layout;
        let imports = planes.planes.iter().enumerate().map(|(index, plane)| {
            let view = View::Image { layout, plane: index, offset: plane.offset, modifier };
            let import = || Import::dma_buf_image(&self.device, plane.fd(), &layout, index, plane.offset, modifier);
            cached(plane.memory, &self.device, view, import)
        });
        self.detiler.source(&layout, imports.collect::<Result<_>>()?)
    }
}

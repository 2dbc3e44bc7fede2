//! DMA-BUFs, imported as Vulkan external memory.

use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use gst_allocators::DmaBufMemory;
use rustix::event::{PollFd, PollFlags, Timespec};
use vk_shaders::frame::{Detiler, FrameLayout, Import, Source};
use vk_shaders::gpu::{Device, MemoryPlane, Tiling};

use super::attachment::va_modifier;
use super::caps::LINEAR;
use super::description::{Picture, check_linear};
use super::import_cache::{View, cached};

fn fd_of(memory: &gst::MemoryRef) -> Option<BorrowedFd<'_>> {
    // SAFETY: a DMA-BUF memory keeps its fd open while it lives.
    memory
        .downcast_memory_ref::<DmaBufMemory>()
        .map(|memory| unsafe { BorrowedFd::borrow_raw(memory.fd()) })
}

/// Waits for the implicit fences of those who write the buffer's DMA-BUFs, if it has any. It is done on the host
/// because a wait submitted to the queue can't be cancelled, and would stop everyone who shares it.
pub fn wait_for_producer(buffer: &gst::BufferRef, timeout: Duration) -> Result<()> {
    let deadline = Instant::now() + timeout;
    for fd in buffer.iter_memories().filter_map(fd_of) {
        loop {
            let remaining = Timespec::try_from(deadline.saturating_duration_since(Instant::now()))?;
            match rustix::event::poll(
                &mut [PollFd::from_borrowed_fd(fd, PollFlags::IN)],
                Some(&remaining),
            ) {
                Ok(0) => bail!("the producer's fence did not signal in {timeout:?}"),
                Ok(_) => break,
                Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error).context("waiting for the producer's fence"),
            }
        }
    }
    Ok(())
}

/// One plane of a picture, in a DMA-BUF.
pub struct Plane<'a> {
    /// Its import lives as long as this does.
    pub owner: &'a gst::MemoryRef,
    /// Which of the owner's DMA-BUFs it is in. A VA surface may have several.
    pub part: usize,
    pub fd: BorrowedFd<'a>,
    pub tiling: Tiling,
}

/// A buffer whose planes are all in DMA-BUFs.
pub struct Planes<'a> {
    picture: &'a Picture<'a>,
    planes: Vec<Plane<'a>>,
    /// If caps or memory state one. Otherwise what can be mapped is linear.
    modifier: Option<u64>,
    mappable: bool,
}

impl<'a> Planes<'a> {
    pub fn of(picture: &'a Picture) -> Result<Option<Self>> {
        let buffer = picture.buffer;
        if !buffer
            .iter_memories()
            .any(|memory| memory.is_memory_type::<DmaBufMemory>())
        {
            return Ok(None);
        }
        let modifier = picture
            .modifier
            .or_else(|| va_modifier(buffer.peek_memory(0)));
        let mut planes = Vec::new();
        // Offsets count through all of the buffer's memories, one after another.
        for (&(_, offset), stride) in picture.planes.iter().zip(picture.layout.strides) {
            let found = buffer.find_memory(offset..offset.saturating_add(1));
            let (indices, within) = found
                .with_context(|| format!("a plane starts at byte {offset}, outside its buffer"))?;
            let owner = buffer.peek_memory(indices.start);
            let Some(fd) = fd_of(owner) else {
                return Ok(None);
            };
            let pixels = MemoryPlane {
                offset: (owner.offset() + within) as u64,
                stride: stride.unsigned_abs().into(),
            };
            let tiling = Tiling {
                modifier: modifier.unwrap_or(LINEAR),
                pixels,
                auxiliary: Vec::new(),
            };
            planes.push(Plane {
                owner,
                part: 0,
                fd,
                tiling,
            });
        }
        let mappable = planes
            .iter()
            .all(|plane| !plane.owner.flags().contains(gst::MemoryFlags::NOT_MAPPABLE));
        Ok(Some(Self {
            picture,
            planes,
            modifier,
            mappable,
        }))
    }

    fn modifier(&self) -> Result<u64> {
        ensure!(
            self.mappable || self.modifier.is_some(),
            "the buffer may be tiled, and nothing states its modifier"
        );
        Ok(self.modifier.unwrap_or(LINEAR))
    }

    pub fn check_mappable(&self) -> Result<()> {
        for Plane { owner, fd, .. } in &self.planes {
            let claimed = (owner.offset() + owner.size()) as u64;
            // One that cannot be measured may still be mapped.
            let size = rustix::fs::seek(fd, rustix::fs::SeekFrom::End(0)).unwrap_or(claimed);
            ensure!(
                claimed <= size,
                "a memory claims {claimed} bytes, but its DMA-BUF has {size}"
            );
        }
        check_linear(self.modifier()?)
    }

    /// A stated modifier is given to the driver, even if it is the linear one.
    pub fn import(&self, importer: &DmaBufImporter) -> Result<Source> {
        if self.modifier()? == LINEAR {
            // A plane that runs on into the buffer's next memory does not run on in its DMA-BUF.
            for ((window, _), Plane { owner, tiling, .. }) in
                self.picture.planes.iter().zip(&self.planes)
            {
                window.bytes(
                    tiling.pixels.offset - owner.offset() as u64,
                    owner.size() as u64,
                )?;
            }
        }
        let reading = if self.modifier.is_some() {
            Reading::AsImages
        } else {
            Reading::InPlace
        };
        importer.import(&self.picture.layout, &self.planes, reading)
    }
}

/// Which way in is tried first for linear memory. Tiled memory has only one.
pub enum Reading {
    /// As a plain buffer, which takes any stride and offset.
    InPlace,
    AsImages,
}

pub struct DmaBufImporter {
    device: Arc<Device>,
    detiler: Detiler,
}

impl DmaBufImporter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            detiler: Detiler::new(device),
        }
    }

    pub fn import(&self, layout: &FrameLayout, planes: &[Plane], first: Reading) -> Result<Source> {
        let (as_images, as_buffers) = (
            || self.as_images(layout, planes),
            || self.as_buffers(layout, planes),
        );
        match first {
            _ if planes.iter().any(|plane| plane.tiling.modifier != LINEAR) => as_images(),
            Reading::AsImages => as_images().or_else(|_| as_buffers()),
            Reading::InPlace => as_buffers().or_else(|refusal| as_images().map_err(|_| refusal)),
        }
    }

    fn as_buffers(&self, layout: &FrameLayout, planes: &[Plane]) -> Result<Source> {
        let imports = planes.iter().map(|plane| {
            let import = || Import::linear_dma_buf(&self.device, plane.fd);
            Ok((
                cached(
                    plane.owner,
                    &self.device,
                    View::Whole { part: plane.part },
                    import,
                )?,
                plane.tiling.pixels.offset,
            ))
        });
        Source::in_place(layout, imports.collect::<Result<_>>()?)
    }

    fn as_images(&self, layout: &FrameLayout, planes: &[Plane]) -> Result<Source> {
        ensure!(
            layout.strides.iter().all(|&stride| stride >= 0),
            "an image cannot have a negative stride"
        );
        let imports = planes.iter().enumerate().map(|(index, plane)| {
            let (format, size) = (layout.format, (layout.width, layout.height));
            let view = View::Image {
                format,
                size,
                plane: index,
                tiling: plane.tiling.clone(),
            };
            let import =
                || Import::dma_buf_image(&self.device, plane.fd, layout, index, &plane.tiling);
            cached(plane.owner, &self.device, view, import)
        });
        self.detiler.source(layout, imports.collect::<Result<_>>()?)
    }
}

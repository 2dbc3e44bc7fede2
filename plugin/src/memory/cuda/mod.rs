//! CUDA memory: read in place if it came from our exportable pool, else copied on the device.

mod driver;
mod library;

use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use vk_shaders::frame::{Import, SharedLandings, SharedTimeline, Source};
use vk_shaders::gpu::Device;

use super::import_cache::{View, cached};
use super::{Description, Picture, Proposal};
use driver::{MappedMemory, Semaphore, Stream};
use library::{Context, Memory};

pub fn memory_of(buffer: &gst::BufferRef) -> Option<Memory<'_>> {
    (buffer.n_memory() == 1)
        .then(|| Memory::new(buffer.peek_memory(0)))
        .flatten()
}

/// Of the device that the buffer is on.
pub fn uuid_of(buffer: &gst::BufferRef) -> Option<[u8; 16]> {
    driver::device_uuid(&memory_of(buffer)?.context()).ok()
}

/// Of the device that the producer on `pad` works on.
pub fn uuid_upstream_of(pad: &gst::Pad) -> Option<[u8; 16]> {
    driver::device_uuid(&Context::upstream_of(pad).ok()?).ok()
}

/// CUDA's number for the device, if it can share memory with it.
pub fn ordinal_of(device: &Device) -> Result<usize> {
    let ordinal = driver::device_uuids()?
        .iter()
        .position(|uuid| *uuid == device.adapter.uuid);
    let ordinal = ordinal.context("it is not a CUDA device")?;
    library::check()?;
    Ok(ordinal)
}

pub fn exportable_pool(
    pad: &gst::Pad,
    caps: &gst::Caps,
    description: &Description,
) -> Result<Proposal> {
    Ok(Proposal {
        pool: Context::upstream_of(pad)?.exportable_pool(caps, description.frame_bytes())?,
        allocator: None,
    })
}

pub struct CudaImporter {
    device: Arc<Device>,
    bridge: Option<Bridge>,
}

/// What Vulkan shares with one CUDA context.
struct Bridge {
    context: Context,
    // Declared first: dropping it waits for the copies into the landings.
    semaphore: Semaphore,
    landings: SharedLandings<MappedMemory>,
    timeline: SharedTimeline,
    last_stream: Stream,
}

impl CudaImporter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            bridge: None,
        }
    }

    pub fn import(&mut self, picture: &Picture, memory: Memory) -> Result<Source> {
        let context = memory.context();
        let bridge = match self
            .bridge
            .take()
            .filter(|bridge| bridge.context == context)
        {
            Some(bridge) => self.bridge.insert(bridge),
            None => self.bridge.insert(Bridge::new(&self.device, context)?),
        };
        let (ranges, address, stream) =
            (picture.byte_ranges()?, memory.address()?, memory.stream()?);

        // Vulkan promises to import only its own allocations. NVIDIA's driver takes CUDA's too.
        let whole = memory.plain();
        let import = || Import::shared(&self.device, memory.export()?, whole.maxsize() as u64);
        if let Ok(import) = cached(whole, &self.device, View::Whole { part: 0 }, import) {
            let planes = picture
                .planes
                .iter()
                .map(|(_, offset)| (import.clone(), (whole.offset() + offset) as u64));
            let mut source = Source::in_place(&picture.layout, planes.collect())?;
            if let Some(stream) = stream.filter(|_| memory.is_being_written()) {
                bridge.order(&mut source, stream)?;
            }
            return Ok(source);
        }

        let stream = stream.unwrap_or_default();
        let landing = bridge.landings.lease(&picture.layout, |fd, size| {
            MappedMemory::import(&bridge.context, fd, size)
        })?;
        for (bytes, &offset) in ranges.into_iter().zip(landing.offsets()) {
            // SAFETY: the range lies in the buffer, which the source keeps, with the landing, until it has arrived.
            unsafe {
                landing.mapping().copy_from(
                    offset,
                    address + bytes.start as u64,
                    bytes.len(),
                    stream,
                )
            }?;
        }
        let mut source = landing.into_source()?;
        bridge.order(&mut source, stream)?;
        Ok(source)
    }
}

impl Bridge {
    fn new(device: &Arc<Device>, context: Context) -> Result<Self> {
        ensure!(
            driver::device_uuid(&context)? == device.adapter.uuid,
            "it is on another device than {}",
            device.adapter.name
        );
        let (timeline, fd) = SharedTimeline::new(device)?;
        let semaphore = Semaphore::import(&context, fd)?;
        Ok(Self {
            context,
            semaphore,
            landings: SharedLandings::new(device),
            timeline,
            last_stream: Stream::default(),
        })
    }

    /// Makes `source` wait for everything queued on `stream` so far.
    fn order(&mut self, source: &mut Source, stream: Stream) -> Result<()> {
        // A timeline must only rise, and two streams could signal out of order.
        if std::mem::replace(&mut self.last_stream, stream) != stream {
            self.timeline.drain()?;
        }
        self.timeline
            .order(source, |value| self.semaphore.signal(value, stream))
    }
}

//! Brings frames from a CUDA context to Vulkan, in order with the producer's stream.

use std::ops::Range;
use std::sync::Arc;

use vmafcompare_core::format::{FrameLayout, PerPlane};

use super::buffer::CudaPlanes;
use super::context::CudaContext;
use super::driver::CudaStream;
use super::interop::{MappedMemory, Semaphore, wait_for_stream};
use crate::error::{Error, Result, require};
use crate::frame::{SharedStaging, SharedTimeline, Source};
use crate::gpu::Device;

pub struct CudaImporter {
    device: Arc<Device>,
    interop: Option<Interop>,
}

/// What Vulkan shares with one CUDA context.
struct Interop {
    // This field comes first, because dropping it waits for the copies into the staging buffers.
    ordering: Ordering,
    copier: Copier,
}

/// Makes Vulkan wait for CUDA's streams.
struct Ordering {
    semaphore: Semaphore,
    timeline: SharedTimeline,
    last_stream: CudaStream,
}

/// Copies frames on the device, into Vulkan's memory.
struct Copier {
    context: CudaContext,
    staging: SharedStaging<MappedMemory>,
}

impl CudaImporter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            interop: None,
        }
    }

    /// `hold` keeps the producer's buffer. It is called only if copies from it are queued that never end.
    pub fn import(
        &mut self,
        layout: &FrameLayout,
        frame: CudaPlanes,
        hold: impl FnOnce() -> Box<dyn Send>,
    ) -> Result<Source> {
        let (first, _) = frame
            .planes
            .first()
            .ok_or_else(|| Error::refused("the frame has no planes"))?;
        let context = &first.0.context;
        require!(
            frame
                .planes
                .iter()
                .all(|(buffer, _)| buffer.0.context == *context),
            "its planes are in different CUDA contexts"
        );
        let known = self
            .interop
            .take()
            .filter(|interop| interop.copier.context == *context);
        let Interop { ordering, copier } = match known {
            Some(interop) => self.interop.insert(interop),
            None => self.interop.insert(Interop::new(&self.device, context)?),
        };
        let ranges = device_ranges(layout, &frame)?;
        let stream = frame.stream;

        let imports = frame
            .planes
            .iter()
            .take(ranges.len())
            .map(|(buffer, offset)| {
                let (import, start) = buffer.import(&self.device)?;
                Some((import, start.checked_add(*offset)?))
            });
        let mut source = if let Some(imports) = imports.collect() {
            let mut source = Source::in_place(layout, imports)?;
            if !frame.is_finished {
                ordering.order(&mut source, stream)?;
            }
            source
        } else {
            let order = |source: &mut Source| ordering.order(source, stream);
            let hold = || (hold(), frame.planes.clone());
            // SAFETY: the ranges lie in the frame's buffers, which `hold` keeps, and on success the source.
            unsafe { copier.copy(layout, &ranges, stream, order, hold) }?
        };
        for (buffer, _) in frame.planes {
            source.keep_handle(buffer.0);
        }
        Ok(source)
    }
}

/// Returns the device addresses of the bytes to read in each plane.
fn device_ranges(layout: &FrameLayout, frame: &CudaPlanes) -> Result<PerPlane<Range<u64>>> {
    let windows = layout.windows()?;
    require!(
        frame.planes.len() >= windows.len(),
        "the frame needs {} planes",
        windows.len()
    );
    let ranges = windows
        .iter()
        .zip(&frame.planes)
        .map(|(window, (buffer, offset))| {
            let bytes = window.bytes(*offset, buffer.0.size)?;
            Ok(buffer.0.address + bytes.start..buffer.0.address + bytes.end)
        });
    ranges.collect()
}

impl Interop {
    fn new(device: &Arc<Device>, context: &CudaContext) -> Result<Self> {
        require!(
            context.device_uuid()? == device.adapter.uuid,
            "it is on another device than {}",
            device.adapter.name
        );
        let (timeline, fd) = SharedTimeline::new(device)?;
        let semaphore = Semaphore::import(context, fd)?;
        log::debug!(
            "a CUDA context shares a timeline with {}",
            device.adapter.name
        );
        Ok(Self {
            ordering: Ordering {
                semaphore,
                timeline,
                last_stream: CudaStream::default(),
            },
            copier: Copier {
                context: context.clone(),
                staging: SharedStaging::new(device),
            },
        })
    }
}

impl Ordering {
    /// Makes `source` wait for everything queued on `stream` so far.
    fn order(&mut self, source: &mut Source, stream: CudaStream) -> Result<()> {
        // A timeline must only rise, and two streams could signal out of order.
        if self.last_stream != stream {
            self.timeline.drain()?;
            self.last_stream = stream;
        }
        self.timeline
            .order(source, |value| self.semaphore.signal(value, stream))
    }
}

impl Copier {
    /// Queues a copy of each range into a staging buffer, and has `order` make the source wait for them.
    ///
    /// # Safety
    /// The ranges must be device memory that lives as long as the source does, and as long as what `hold` returns.
    unsafe fn copy<H>(
        &self,
        layout: &FrameLayout,
        ranges: &[Range<u64>],
        stream: CudaStream,
        order: impl FnOnce(&mut Source) -> Result<()>,
        hold: impl FnOnce() -> H,
    ) -> Result<Source> {
        let buffer = self.staging.lease(layout, |fd, size| {
            log::debug!("CUDA memory is copied on the device, into a new buffer of {size} bytes");
            MappedMemory::import(&self.context, fd, size)
        })?;
        let mut source = buffer.source()?;
        let enqueue = || {
            for (range, &offset) in ranges.iter().zip(buffer.offsets()) {
                let length = (range.end - range.start) as usize;
                // SAFETY: the range is the caller's promise, and the buffer is kept below until the copy has run.
                unsafe {
                    buffer
                        .mapping()
                        .copy_from(offset, range.start, length, stream)
                }?;
            }
            order(&mut source)
        };
        if let Err(failure) = enqueue() {
            // No signal follows the copies that are queued, and they must not land in another frame's buffer.
            if let Err(error) = wait_for_stream(&self.context, stream) {
                log::warn!("a staging buffer is leaked, since CUDA may still write it: {error}");
                std::mem::forget((buffer, hold()));
            }
            return Err(failure);
        }
        source.keep(buffer);
        Ok(source)
    }
}

#[cfg(test)]
mod tests {

    use vmafcompare_core::format::{Crop, NamedFormat};

    use super::*;
    use crate::gpu::DeviceChoice;
    use crate::import::cuda::mock::{MOCK, MOCK_DRIVER, Mock};

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Failure {
        SecondCopy,
        Ordering,
    }

    /// Copies an NV12 frame that fails, and then one that does not. Returns the mappings that are yet to be
    /// written, and whether the first frame's memory is still held.
    fn copy_after(failure: Failure, events_fail: bool) -> (Vec<u64>, bool) {
        let layout = FrameLayout {
            format: NamedFormat::Nv12.into(),
            width: 16,
            height: 16,
            crop: Crop::whole([16, 16]),
            orientation: Default::default(),
            strides: [16, 16, 0],
        };
        let copier = Copier {
            context: CudaContext::with_driver(&MOCK_DRIVER),
            staging: SharedStaging::new(&Device::open(&DeviceChoice::Best).unwrap()),
        };
        let producer = Arc::new(());
        let copy = |order: fn(&mut Source) -> Result<()>| {
            let ranges = [0..256, 256..384];
            // SAFETY: the mock reads no memory.
            unsafe {
                copier.copy(&layout, &ranges, CudaStream::default(), order, || {
                    producer.clone()
                })
            }
        };
        let mut mock = Mock::default();
        mock.copies_before_failure = (failure == Failure::SecondCopy).then_some(1);
        mock.events_fail = events_fail;
        MOCK.set(mock);
        let error = copy(|_| Err(Error::refused("no signal")))
            .err()
            .unwrap()
            .to_string();
        let cause = match failure {
            Failure::SecondCopy => "cuMemcpyDtoDAsync",
            Failure::Ordering => "no signal",
        };
        assert!(error.contains(cause), "{error}");
        copy(|_| Ok(())).unwrap();
        (MOCK.take().queued, Arc::strong_count(&producer) > 1)
    }

    #[test]
    fn a_staging_buffer_is_reused_only_after_a_failed_frames_copies_have_run() {
        for failure in [Failure::SecondCopy, Failure::Ordering] {
            assert_eq!(
                copy_after(failure, false),
                (vec![1, 1], false),
                "{failure:?}"
            );
        }
    }

    #[test]
    fn copies_that_cannot_be_waited_for_keep_their_source_and_their_target() {
        assert_eq!(copy_after(Failure::SecondCopy, true), (vec![1, 2, 2], true));
        assert_eq!(
            copy_after(Failure::Ordering, true),
            (vec![1, 1, 2, 2], true)
        );
    }
}

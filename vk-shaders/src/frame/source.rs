//! A frame that the device can read, on its way to the store.

use std::ops::Range;
use std::sync::Arc;

use vmafcompare_core::backend::Lease;
use vmafcompare_core::format::{FrameFormat, FrameLayout, Packing, PerPlane};

use super::held::HeldBuffer;
use super::import::Import;
use crate::error::{Result, require};
use crate::gpu::{Buffer, Commands, CopyClock, Device, SyncPoint};

/// The top visible row of a plane.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub address: u64,
    pub stride: i32,
}

/// The point at which the pixels will be in place.
pub(crate) struct Arrival {
    pub sync_point: SyncPoint,
    /// Someone else signals it. A submitted wait can't be cancelled, so the host waits first.
    pub foreign: bool,
}

/// The copy of a source's images to the linear buffer that its planes lie in.
pub(super) struct Detile {
    pub staging: Lease<Buffer>,
    /// The rows to copy from each image.
    pub rows: Vec<Range<u32>>,
}

pub struct Source {
    /// Where its device lies in memory, which its buffers keep alive. Cloning an `Arc` that every thread reads is slow.
    device_address: usize,
    pub(super) layout: FrameLayout,
    pub(super) planes: PerPlane<Rows>,
    pub(super) imports: PerPlane<Arc<Import>>,
    pub(super) detile: Option<Detile>,
    pub(crate) arrival: Option<Arrival>,
    /// The clock of the copy that brings it, if that is timed.
    pub(crate) clock: Option<Arc<CopyClock>>,
    kept: Vec<Box<dyn Send>>,
    kept_handles: PerPlane<Arc<dyn Send + Sync>>,
    /// The producer's buffer.
    held: Option<HeldBuffer>,
}

impl Source {
    pub(super) fn new(
        device: &Arc<Device>,
        layout: &FrameLayout,
        planes: PerPlane<Rows>,
    ) -> Result<Self> {
        let aligned = planes.iter().all(|rows| rows.address % 4 == 0);
        require!(
            aligned || layout.format.packing != Packing::Triples,
            "a plane of 10-bit triples must start on a whole word"
        );
        Ok(Self {
            device_address: Arc::as_ptr(device).addr(),
            layout: *layout,
            planes,
            imports: PerPlane::new(),
            detile: None,
            arrival: None,
            clock: None,
            kept: Vec::new(),
            kept_handles: PerPlane::new(),
            held: None,
        })
    }

    /// The format that it has in the store.
    pub(crate) fn format(&self) -> FrameFormat {
        self.layout.frame_format()
    }

    /// Whether its addresses are all on `device`.
    pub(crate) fn is_on(&self, device: &Arc<Device>) -> bool {
        self.device_address == Arc::as_ptr(device).addr()
            && self
                .imports
                .iter()
                .all(|import| Arc::ptr_eq(import.device(), device))
    }

    /// Linear planes, each given as its memory and the offset of its row 0.
    pub fn in_place(layout: &FrameLayout, planes: PerPlane<(Arc<Import>, u64)>) -> Result<Self> {
        let windows = layout.windows()?;
        require!(
            planes.len() == windows.len(),
            "the frame needs {} planes",
            windows.len()
        );
        let rows = windows
            .iter()
            .zip(&planes)
            .map(|(window, (import, offset))| {
                let buffer = import.buffer()?;
                let bytes = window.bytes(*offset, buffer.size)?;
                Ok(Rows {
                    address: buffer.address + bytes.start + window.first_row(),
                    stride: window.stride,
                })
            });
        let device = planes[0].0.device();
        let mut source = Self::new(device, layout, rows.collect::<Result<_>>()?)?;
        source.imports = planes.into_iter().map(|(import, _)| import).collect();
        Ok(source)
    }

    /// Holds `owner` until the device has read the frame.
    pub fn keep(&mut self, owner: impl Send + 'static) {
        self.kept.push(Box::new(owner));
    }

    /// Like [`Self::keep`], without an allocation. Memory that one thread allocates and another frees is slow.
    pub fn keep_handle(&mut self, handle: Arc<dyn Send + Sync>) {
        self.kept_handles.push(handle);
    }

    /// Holds what stops the producer from changing the frame, until the device has read it or has hung.
    pub(crate) fn hold(&mut self, held: HeldBuffer) {
        self.held = Some(held);
    }

    /// Releases the producer's buffer from a source that is leaked. A device that has hung may still read the
    /// pixels, but the import or the host buffer keeps those in place, and a producer whose pool is fixed cannot
    /// do without its buffer.
    pub fn give_back(&mut self) {
        self.held = None;
    }

    /// Whether the frame takes device memory of ours besides its place in the store.
    pub fn is_staged(&self) -> bool {
        self.imports.is_empty() || self.detile.is_some()
    }
}

impl Detile {
    pub fn record(&self, source: &Source, commands: &mut Commands) -> Result<()> {
        for ((import, rows), plane) in source.imports.iter().zip(&self.rows).zip(&source.planes) {
            // A picture of one row has none of chroma, and Vulkan forbids an empty copy.
            if !rows.is_empty() {
                let offset = plane.address - self.staging.address;
                commands.copy_rows(
                    import.image()?,
                    rows.clone(),
                    &self.staging,
                    offset,
                    plane.stride as u32,
                );
            }
        }
        Ok(())
    }
}

impl Drop for Source {
    /// A frame that is abandoned may still be in mid-copy.
    fn drop(&mut self) {
        if let Some(arrival) = self.arrival.take() {
            // Freeing the buffer of a producer that has hung would wait for it.
            let held = self.held.take_if(|_| arrival.foreign);
            let handles = std::mem::take(&mut self.kept_handles);
            let in_use = (std::mem::take(&mut self.kept), handles, held);
            let _ = arrival.sync_point.wait_or_leak(in_use, |_| {});
        }
    }
}

//! A frame that the device can read, on its way to the store.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::import::{Detile, Import};
use super::{FrameFormat, FrameLayout, Packing, PerPlane};
use crate::gpu::{CopyClock, Device, SyncPoint};

/// The top visible row of a plane.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    pub address: u64,
    pub stride: i32,
}

/// When the pixels will be in place.
pub(crate) struct Arrival {
    pub sync_point: SyncPoint,
    /// Someone else signals it. A submitted wait can't be cancelled, so the host waits first.
    pub foreign: bool,
}

pub struct Source {
    device: Arc<Device>,
    pub(super) layout: FrameLayout,
    pub(super) planes: PerPlane<Rows>,
    pub(super) imports: PerPlane<Arc<Import>>,
    pub(super) detile: Option<Detile>,
    pub(crate) arrival: Option<Arrival>,
    /// Of the copy that brings it, if that is timed.
    pub(crate) clock: Option<Arc<CopyClock>>,
    kept: Vec<Box<dyn Send>>,
    /// The producer's buffer.
    loan: Option<Box<dyn Send>>,
}

impl Source {
    pub(super) fn new(
        device: &Arc<Device>,
        layout: &FrameLayout,
        planes: PerPlane<Rows>,
    ) -> Result<Self> {
        let aligned = planes.iter().all(|rows| rows.address % 4 == 0);
        ensure!(
            aligned || layout.format.packing != Packing::V210,
            "a v210 plane must start on a whole word"
        );
        Ok(Self {
            device: device.clone(),
            layout: *layout,
            planes,
            imports: PerPlane::new(),
            detile: None,
            arrival: None,
            clock: None,
            kept: Vec::new(),
            loan: None,
        })
    }

    /// The format that it has in the store.
    pub(crate) fn format(&self) -> FrameFormat {
        self.layout.frame_format()
    }

    /// Whether its addresses are all on `device`.
    pub(crate) fn is_on(&self, device: &Arc<Device>) -> bool {
        Arc::ptr_eq(&self.device, device)
            && self
                .imports
                .iter()
                .all(|import| Arc::ptr_eq(import.device(), device))
    }

    /// Holds `owner` until the device has read the frame.
    pub fn keep(&mut self, owner: impl Send + 'static) {
        self.kept.push(Box::new(owner));
    }

    /// Holds what stops the producer from changing the frame, until the device has read it or has hung.
    pub fn borrow(&mut self, loan: impl Send + 'static) {
        self.loan = Some(Box::new(loan));
    }

    /// For a source that is leaked. A device that has hung may still read the pixels, but the import or the host
    /// buffer keeps those in place, and a producer whose pool is fixed cannot do without its buffer.
    pub fn give_back(&mut self) {
        self.loan = None;
    }

    /// Whether the frame takes device memory of ours besides its place in the store.
    pub fn has_landing(&self) -> bool {
        self.imports.is_empty() || self.detile.is_some()
    }
}

impl Drop for Source {
    /// A frame that is abandoned may still be in mid-copy.
    fn drop(&mut self) {
        if let Some(arrival) = self.arrival.take() {
            // Freeing the buffer of a producer that has hung would wait for it.
            let loan = self.loan.take_if(|_| arrival.foreign);
            let in_use = (std::mem::take(&mut self.kept), loan);
            let _ = arrival.sync_point.wait_or_leak(in_use, |_| {});
        }
    }
}

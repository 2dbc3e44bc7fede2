//! Copies of frames at the format that they are scored at.

use std::sync::Arc;

use vmafcompare_core::backend::{Lease, Recycler};
use vmafcompare_core::format::Conversion;

use super::store::Slot;
use crate::error::Result;
use crate::frame::Resampler;
use crate::gpu::{Buffer, Commands, Device, Placement};

/// This is more than a bitrate ladder has rungs.
const MAX_RESAMPLERS: usize = 16;

/// What one batch converts, and every copy that it reads.
#[derive(Default)]
pub(super) struct Conversions {
    /// Each resampler comes with the addresses of its source and its target.
    new: Vec<(Arc<Resampler>, [u64; 2])>,
    read: Vec<Arc<Lease<Buffer>>>,
    /// The batch's own commands fill a new resampler's tables.
    pub has_new_tables: bool,
}

pub(super) struct Converter {
    device: Arc<Device>,
    /// The newest comes last.
    resamplers: Vec<Arc<Resampler>>,
    buffers: Recycler<Buffer>,
}

impl Converter {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            resamplers: Vec::new(),
            buffers: Recycler::default(),
        }
    }

    /// The address that the converted copy of `frame` will have once `batch` has been recorded.
    pub fn address(
        &mut self,
        frame: &Slot,
        conversion: Conversion,
        batch: &mut Conversions,
        commands: &mut Commands,
    ) -> Result<u64> {
        let make = || -> Result<_> {
            let bytes = conversion.target.format.bytes();
            let create = || Buffer::new(&self.device, bytes, Placement::Device);
            let buffer = self.buffers.lease(|buffer| buffer.size >= bytes, create)?;
            let resampler = self.resampler(conversion, batch, commands)?;
            batch
                .new
                .push((resampler, [frame.address(), buffer.address]));
            Ok(Arc::new(buffer))
        };
        let copy = frame.converted.lock().get_or_make(conversion, make)?;
        let address = copy.address;
        batch.read.push(copy);
        Ok(address)
    }

    fn resampler(
        &mut self,
        conversion: Conversion,
        batch: &mut Conversions,
        commands: &mut Commands,
    ) -> Result<Arc<Resampler>> {
        if let Some(known) = self
            .resamplers
            .iter()
            .find(|resampler| resampler.conversion == conversion)
        {
            return Ok(known.clone());
        }
        if self.resamplers.len() == MAX_RESAMPLERS {
            self.resamplers.remove(0);
        }
        let resampler = Arc::new(Resampler::new(&self.device, conversion, commands)?);
        batch.has_new_tables = true;
        self.resamplers.push(resampler.clone());
        Ok(resampler)
    }
}

impl Conversions {
    /// Returns whether there was anything to record.
    pub fn record(&self, commands: &mut Commands) -> bool {
        for (resampler, frames) in &self.new {
            resampler.record(*frames, commands);
        }
        !self.new.is_empty()
    }
}

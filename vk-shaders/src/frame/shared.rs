//! Vulkan memory and a timeline, lent to another API on the same GPU so that it can deliver frames.

use std::os::fd::OwnedFd;
use std::sync::Arc;

use vmafcompare_core::backend::{Lease, Recycler};
use vmafcompare_core::format::FrameLayout;

use super::source::Arrival;
use super::source::Source;
use super::staging::StagingLayout;
use crate::error::Result;
use crate::gpu::{Buffer, Device, Placement, SyncPoint, Timeline};

/// A timeline that the other API signals.
pub struct SharedTimeline {
    last: SyncPoint,
}

impl SharedTimeline {
    /// Returns it with the opaque fd that the other API imports.
    pub fn new(device: &Arc<Device>) -> Result<(Self, OwnedFd)> {
        let last = Timeline::start(device, true)?;
        let fd = last.timeline.export()?;
        Ok((Self { last }, fd))
    }

    /// Has `signal` queue the next value, and makes `source` wait for it.
    pub fn order(
        &mut self,
        source: &mut Source,
        signal: impl FnOnce(u64) -> Result<()>,
    ) -> Result<()> {
        let next = self.last.next();
        signal(next.value)?;
        self.last = next.clone();
        source.arrival = Some(Arrival {
            sync_point: next,
            foreign: true,
        });
        Ok(())
    }

    /// Waits until every value queued so far has been signalled.
    pub fn drain(&self) -> Result<()> {
        self.last.poll()
    }
}

/// Device buffers that the other API copies frames into. `M` is its own view of one.
pub struct SharedStaging<M> {
    device: Arc<Device>,
    buffers: Recycler<(M, Buffer)>,
}

/// The buffer that one frame's windows are to be copied to.
pub struct SharedBuffer<M> {
    buffer: Lease<(M, Buffer)>,
    staging_layout: StagingLayout,
    layout: FrameLayout,
}

impl<M: Send + 'static> SharedStaging<M> {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            buffers: Recycler::default(),
        }
    }

    /// `map` gets the opaque fd and size of each new, dedicated allocation.
    pub fn lease(
        &self,
        layout: &FrameLayout,
        map: impl FnOnce(OwnedFd, u64) -> Result<M>,
    ) -> Result<SharedBuffer<M>> {
        let staging_layout = StagingLayout::verbatim(&layout.windows()?);
        let create = || -> Result<_> {
            let buffer = Buffer::new(
                &self.device,
                staging_layout.size,
                Placement::DeviceForExport,
            )?;
            let (fd, size) = buffer.export()?;
            Ok((map(fd, size)?, buffer))
        };
        let buffer = self
            .buffers
            .lease(|(_, buffer)| buffer.size >= staging_layout.size, create)?;
        Ok(SharedBuffer {
            buffer,
            staging_layout,
            layout: *layout,
        })
    }
}

impl<M: Send + 'static> SharedBuffer<M> {
    pub fn mapping(&self) -> &M {
        &self.buffer.0
    }

    /// The offset of each plane's window.
    pub fn offsets(&self) -> &[u64] {
        &self.staging_layout.offsets
    }

    /// The frame as it will lie in this buffer. The caller orders it after its copies, with
    /// [`SharedTimeline::order`], and has it keep the buffer.
    pub fn source(&self) -> Result<Source> {
        let rows = self
            .staging_layout
            .verbatim_rows(&self.layout.windows()?, self.buffer.1.address);
        Source::new(self.buffer.1.device(), &self.layout, rows)
    }
}

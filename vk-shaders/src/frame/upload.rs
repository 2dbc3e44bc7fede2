//! Sending host memory to the device on the transfer queue, where it overlaps with compute.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use vmafcompare_core::backend::Recycler;
use vmafcompare_core::format::FrameLayout;

use super::host_copy::copy_in_parallel;
use super::source::Arrival;
use super::source::Source;
use super::staging::StagingLayout;
use crate::error::{Result, require};
use crate::gpu::{
    Buffer, Commands, CopyClock, Device, MappedBuffer, Placement, QueueKind, SyncPoint, Timeline,
};

/// Host memory that the device reads directly. What a producer writes here needs no staging copy.
pub struct HostBuffer {
    buffer: MappedBuffer,
    device: Arc<Device>,
}

impl HostBuffer {
    #[doc(hidden)]
    pub fn new(device: &Arc<Device>, size: u64) -> Result<Self> {
        Ok(Self {
            buffer: MappedBuffer::new(device, size)?,
            device: device.clone(),
        })
    }

    /// The mapping, valid while `self` lives.
    pub fn start(&self) -> NonNull<u8> {
        self.buffer.start()
    }

    /// Finds `bytes` in this buffer, if they lie in it and `device` can read them there.
    fn locate(&self, device: &Arc<Device>, bytes: &[u8]) -> Option<Range<u64>> {
        let start = bytes
            .as_ptr()
            .addr()
            .checked_sub(self.start().addr().get())? as u64;
        let end = start + bytes.len() as u64;
        (Arc::ptr_eq(device, &self.device) && end <= self.buffer.size).then_some(start..end)
    }
}

struct Transfer {
    commands: Commands,
    staging: Buffer,
    clock: Option<Arc<CopyClock>>,
}

pub struct Uploader {
    device: Arc<Device>,
    /// Frames note when their copy ran.
    pub timed: bool,
    /// A live frame is copied by its own thread alone, so that it never waits behind another stream's.
    pub is_live: bool,
    last: SyncPoint,
    host_copies: Recycler<MappedBuffer>,
    transfers: Recycler<Transfer>,
}

impl Uploader {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let last = Timeline::start(device, false)?;
        Ok(Self {
            device: device.clone(),
            timed: false,
            is_live: false,
            last,
            host_copies: Recycler::default(),
            transfers: Recycler::default(),
        })
    }

    /// Copies each plane's window to mapped memory and sends that.
    pub fn upload(&mut self, layout: &FrameLayout, windows: &[&[u8]]) -> Result<Source> {
        require_windows(layout, windows)?;
        let staging_layout = StagingLayout::verbatim(&layout.windows()?);
        let create = || MappedBuffer::new(&self.device, staging_layout.size);
        let mut host_copy = self
            .host_copies
            .lease(|buffer| buffer.size >= staging_layout.size, create)?;
        let mut ranges = Vec::new();
        for (window, &offset) in windows.iter().zip(&staging_layout.offsets) {
            let target = &mut host_copy.bytes_mut()[offset as usize..][..window.len()];
            if self.is_live {
                target.copy_from_slice(window);
            } else {
                copy_in_parallel(target, window);
            }
            ranges.push(offset..offset + window.len() as u64);
        }
        let mut source = self.send(layout, &host_copy, ranges)?;
        source.keep(host_copy);
        Ok(source)
    }

    /// Sends the windows from where they are, if they all lie in `home`.
    /// The caller has the source hold whatever stops others from changing them.
    pub fn upload_in_place(
        &mut self,
        layout: &FrameLayout,
        windows: &[&[u8]],
        home: &Arc<HostBuffer>,
    ) -> Result<Option<Source>> {
        require_windows(layout, windows)?;
        let Some(ranges) = windows
            .iter()
            .map(|window| home.locate(&self.device, window))
            .collect()
        else {
            return Ok(None);
        };
        let mut source = self.send(layout, &home.buffer, ranges)?;
        source.keep(home.clone());
        Ok(Some(source))
    }

    fn send(
        &mut self,
        layout: &FrameLayout,
        host: &Buffer,
        ranges: Vec<Range<u64>>,
    ) -> Result<Source> {
        let windows = layout.windows()?;
        let staging_layout = StagingLayout::verbatim(&windows);
        let create = || -> Result<_> {
            let staging = Buffer::new(
                &self.device,
                staging_layout.size,
                Placement::DeviceForUpload,
            )?;
            let clock = if self.timed {
                CopyClock::new(&self.device)?.map(Arc::new)
            } else {
                None
            };
            Ok(Transfer {
                commands: Commands::new(&self.device, QueueKind::Transfer)?,
                staging,
                clock,
            })
        };
        let mut transfer = self.transfers.lease(
            |transfer| transfer.staging.size >= staging_layout.size,
            create,
        )?;
        let Transfer {
            commands,
            staging,
            clock,
        } = &mut *transfer;
        let mut source = Source::new(
            &self.device,
            layout,
            staging_layout.verbatim_rows(&windows, staging.address),
        )?;
        commands.begin()?;
        let copy = |commands: &mut Commands| {
            for (range, &offset) in ranges.into_iter().zip(&staging_layout.offsets) {
                commands.copy(host, range, staging, offset);
            }
        };
        match clock {
            Some(clock) => clock.time(commands, copy),
            None => copy(commands),
        }
        source.clock = clock.clone();
        let done = self.last.next();
        self.device.submit(commands, &[], &done)?;
        self.last = done.clone();
        source.arrival = Some(Arrival {
            sync_point: done,
            foreign: false,
        });
        source.keep(transfer);
        Ok(source)
    }
}

fn require_windows(layout: &FrameLayout, windows: &[&[u8]]) -> Result<()> {
    let lengths = windows.iter().map(|window| window.len() as u64);
    let complete = lengths.eq(layout.windows()?.iter().map(|window| window.length()));
    require!(complete, "the planes to upload are not the frame's windows");
    Ok(())
}

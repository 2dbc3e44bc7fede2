//! A [`HostBuffer`] with one owner, who may use it as a slice.

use std::ops::{Deref, DerefMut};
use std::slice;
use std::sync::Arc;

use super::HostBuffer;
use crate::error::Result;
use crate::gpu::Device;

pub struct PinnedBytes {
    home: Arc<HostBuffer>,
    length: usize,
}

impl PinnedBytes {
    pub fn zeroed(device: &Arc<Device>, length: usize) -> Result<Self> {
        let home = Arc::new(HostBuffer::new(device, length as u64)?);
        // SAFETY: the mapping has that many bytes.
        unsafe { home.start().write_bytes(0, length) };
        Ok(Self { home, length })
    }

    pub fn home(&self) -> &Arc<HostBuffer> {
        &self.home
    }
}

impl Deref for PinnedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the mapping has that many initialised bytes, and only their owner writes to them.
        unsafe { slice::from_raw_parts(self.home.start().as_ptr(), self.length) }
    }
}

impl DerefMut for PinnedBytes {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as above. A frame holds their owner for as long as the GPU reads them.
        unsafe { slice::from_raw_parts_mut(self.home.start().as_ptr(), self.length) }
    }
}

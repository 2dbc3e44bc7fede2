//! Buffers for frames, in memory that a GPU fetches them from where there is one.

use std::convert::Infallible;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use vk_shaders::frame::{HostBuffer, PinnedBytes};
use vmafcompare_core::backend::{Lease, Recycler};

use super::host::{HostMemory, HostPlane};
use crate::Device;

pub enum Buffer {
    Plain(Vec<u8>),
    Pinned(PinnedBytes),
}

#[derive(Default)]
pub struct BufferPool {
    gpu: Option<Device>,
    idle: Recycler<Buffer>,
}

/// Planes in one of a pool's buffers.
pub struct PooledFrame {
    pub buffer: Lease<Buffer>,
    /// Each plane's offset and stride.
    pub planes: [(usize, i32); 3],
}

impl BufferPool {
    pub fn new(scorer: &Device) -> Self {
        Self {
            gpu: (!scorer.is_software()).then(|| scorer.clone()),
            idle: Recycler::default(),
        }
    }

    pub fn is_for_gpu(&self) -> bool {
        self.gpu.is_some()
    }

    /// It goes back to the pool when it is dropped.
    pub fn take(&self, length: usize) -> Lease<Buffer> {
        // Pinned memory is scarce. Ordinary memory only costs the copy that it would have saved.
        let new = || {
            let gpu = self.gpu.as_ref().and_then(Device::vulkan);
            let pinned = gpu.and_then(|gpu| PinnedBytes::zeroed(&gpu, length).ok());
            Ok::<_, Infallible>(
                pinned.map_or_else(|| Buffer::Plain(vec![0; length]), Buffer::Pinned),
            )
        };
        let Ok(buffer) = self.idle.lease(|idle| idle.len() == length, new);
        buffer
    }
}

impl HostMemory for PooledFrame {
    fn plane(&self, index: usize) -> HostPlane<'_> {
        let (offset, stride) = self.planes[index];
        HostPlane {
            bytes: &self.buffer,
            offset,
            stride,
        }
    }

    fn home(&self) -> Option<Arc<HostBuffer>> {
        match &*self.buffer {
            Buffer::Pinned(bytes) => Some(bytes.home().clone()),
            Buffer::Plain(_) => None,
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Pinned(bytes) => bytes,
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Plain(bytes) => bytes,
            Self::Pinned(bytes) => bytes,
        }
    }
}

//! Buffers for frames, in memory that a GPU fetches them from where there is one.

use std::convert::Infallible;
use std::ops::{Deref, DerefMut};
use std::slice;
use std::sync::Arc;

use vmafcompare::Device;
use vmafcompare::memory::HostBuffer;
use vmafcompare_core::backend::{Lease, Recycler};

use super::{HostMemory, HostPlane};

pub enum Buffer {
    Plain(Vec<u8>),
    Pinned {
        home: Arc<HostBuffer>,
        length: usize,
    },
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
        let new = || match self
            .gpu
            .as_ref()
            .and_then(|gpu| gpu.host_buffer(length).ok())
        {
            Some(home) => {
                // SAFETY: the mapping has that many bytes.
                unsafe { home.start().write_bytes(0, length) };
                Ok::<_, Infallible>(Buffer::Pinned { home, length })
            }
            None => Ok(Buffer::Plain(vec![0; length])),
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
            Buffer::Pinned { home, .. } => Some(home.clone()),
            Buffer::Plain(_) => None,
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            // SAFETY: the mapping has that many initialised bytes, and only this buffer writes to them.
            Self::Pinned { home, length } => unsafe {
                slice::from_raw_parts(home.start().as_ptr(), *length)
            },
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Plain(bytes) => bytes,
            // SAFETY: as above. The library holds the buffer's lease for as long as the GPU reads it.
            Self::Pinned { home, length } => unsafe {
                slice::from_raw_parts_mut(home.start().as_ptr(), *length)
            },
        }
    }
}

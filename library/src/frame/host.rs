//! Host memory that a session may keep, and so need not copy.

use std::ops::Range;
use std::sync::Arc;

use crate::memory::{
    DeviceMemory, ExternalMemory, HostBuffer, Lender, MappedPlanes, MemoryError, PlaneWindow,
};

/// Planes that stay as they are for as long as anyone holds them.
pub trait HostMemory: Send + Sync {
    fn plane(&self, index: usize) -> HostPlane<'_>;

    /// The memory that the planes lie in, if a GPU can read it.
    fn home(&self) -> Option<Arc<HostBuffer>> {
        None
    }
}

#[derive(Clone, Copy, Default)]
pub struct HostPlane<'a> {
    pub bytes: &'a [u8],
    /// Where the top row starts in them.
    pub offset: usize,
    /// It is negative for a picture that is stored bottom up.
    pub stride: i32,
}

pub struct HostLender(pub Arc<dyn HostMemory>);

struct Windows {
    memory: Arc<dyn HostMemory>,
    bytes: Vec<Range<usize>>,
}

impl MappedPlanes for Windows {
    fn window(&self, plane: usize) -> &[u8] {
        &self.memory.plane(plane).bytes[self.bytes[plane].clone()]
    }
}

impl HostLender {
    fn locate(&self, windows: &[PlaneWindow]) -> Result<Windows, MemoryError> {
        let mut bytes = Vec::new();
        for (index, window) in windows.iter().enumerate() {
            let plane = self.0.plane(index);
            let range = window.bytes(plane.offset as u64, plane.bytes.len() as u64)?;
            bytes.push(range.start as usize..range.end as usize);
        }
        let memory = self.0.clone();
        Ok(Windows { memory, bytes })
    }
}

impl Lender for HostLender {
    fn map(
        &self,
        windows: &[PlaneWindow],
        read: &mut dyn FnMut(&[&[u8]]),
    ) -> Result<(), MemoryError> {
        let located = self.locate(windows)?;
        read(&Vec::from_iter(
            (0..windows.len()).map(|plane| located.window(plane)),
        ));
        Ok(())
    }

    fn keep_mapped(&self, windows: &[PlaneWindow]) -> Option<Box<dyn MappedPlanes>> {
        Some(Box::new(self.locate(windows).ok()?))
    }

    fn device_memory(&self, _: usize) -> Result<Option<DeviceMemory>, MemoryError> {
        Ok(self.0.home().map(|home| ExternalMemory::Host(home).into()))
    }

    fn hold(&self) -> Box<dyn Send> {
        Box::new(self.0.clone())
    }
}

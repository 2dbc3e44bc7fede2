//! The memory behind the frames that callers describe plane by plane.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;

use vk_shaders::import::{
    CudaBuffer, CudaPlanes, CudaStream, DmaBuf, DmaBufMapping, DmaBufPlane, DmaBufPlanes,
    ExternalMemory, VaSurface,
};
use vmafcompare_core::backend::{DeviceMemory, Lender, MemoryError};
use vmafcompare_core::format::{PerPlane, PlaneWindow};

/// Each plane's memory, and the offset of its row 0.
pub type Planes<'a, M> = PerPlane<(&'a M, u64)>;

pub enum Memory<'a> {
    Host(Planes<'a, [u8]>),
    DmaBuf {
        planes: Planes<'a, DmaBuf>,
        modifier: u64,
    },
    Va(&'a VaSurface),
    Cuda {
        planes: Planes<'a, CudaBuffer>,
        stream: CudaStream,
    },
}

pub struct PlaneLender<'a> {
    pub memory: Memory<'a>,
    pub owner: Option<Arc<dyn Send + Sync>>,
}

impl Lender for PlaneLender<'_> {
    fn map(
        &self,
        windows: &[PlaneWindow],
        read: &mut dyn FnMut(&[&[u8]]),
    ) -> Result<(), MemoryError> {
        match &self.memory {
            Memory::Host(planes) => {
                let planes = windows.iter().zip(planes);
                let slices = planes.map(|(window, (bytes, offset))| window.slice(bytes, *offset));
                read(&slices.collect::<Result<PerPlane<_>, _>>()?);
            }
            Memory::DmaBuf { planes, .. } => {
                let mappings = planes
                    .iter()
                    .take(windows.len())
                    .map(|(buffer, _)| DmaBufMapping::new(buffer));
                let mappings = mappings.collect::<Result<Vec<_>, _>>()?;
                let planes = windows.iter().zip(planes).zip(&mappings);
                let slices =
                    planes.map(|((window, (_, offset)), mapping)| mapping.window(window, *offset));
                read(&slices.collect::<Result<PerPlane<_>, _>>()?);
            }
            Memory::Cuda { planes, stream } => {
                let planes = windows.iter().zip(planes);
                let copies = planes
                    .map(|(window, (buffer, offset))| buffer.download(window, *offset, *stream));
                let copies = copies.collect::<Result<Vec<_>, _>>()?;
                read(&copies.iter().map(Vec::as_slice).collect::<PerPlane<_>>());
            }
            Memory::Va(_) => {
                let reason = "only its driver can read a VA surface";
                return Err(MemoryError::Unavailable(reason.into()));
            }
        }
        Ok(())
    }

    fn device_memory(&self, plane_count: usize) -> Result<Option<DeviceMemory>, MemoryError> {
        let memory = match &self.memory {
            Memory::Host(_) => return Ok(None),
            Memory::DmaBuf { planes, modifier } => {
                let planes = planes.iter().take(plane_count);
                let planes =
                    planes.map(|&(buffer, offset)| DmaBufPlane::new(buffer.clone(), offset));
                ExternalMemory::DmaBuf(DmaBufPlanes::new(planes, Some(*modifier)))
            }
            Memory::Va(surface) => ExternalMemory::Va(VaSurface::clone(surface)),
            Memory::Cuda { planes, stream } => {
                let planes = planes.iter().take(plane_count);
                let planes = planes.map(|&(buffer, offset)| (buffer.clone(), offset));
                let planes = CudaPlanes::new(planes, *stream);
                ExternalMemory::Cuda(Box::new(|| Ok(planes)))
            }
        };
        Ok(Some(memory.into()))
    }

    fn dma_bufs(&self) -> Vec<BorrowedFd<'_>> {
        match &self.memory {
            Memory::DmaBuf { planes, .. } => {
                planes.iter().map(|(buffer, _)| buffer.as_fd()).collect()
            }
            _ => Vec::new(),
        }
    }

    fn hold(&self) -> Box<dyn Send> {
        Box::new(self.owner.clone())
    }

    fn is_scarce(&self) -> bool {
        matches!(self.memory, Memory::DmaBuf { .. } | Memory::Va(_))
    }
}

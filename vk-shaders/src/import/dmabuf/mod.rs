//! DMA-BUFs, imported as Vulkan external memory.

mod buffer;
mod importer;
mod mapping;
mod planes;

pub use buffer::{DmaBuf, LINEAR_MODIFIER};
pub use importer::{DmaBufImporter, LinearReading, TiledPlane};
pub use mapping::DmaBufMapping;
pub use planes::{DmaBufPlane, DmaBufPlanes};

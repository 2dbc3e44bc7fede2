//! CUDA memory: read in place if its producer has exported it, else copied on the device.

mod buffer;
mod context;
mod driver;
mod importer;
mod interop;
#[cfg(test)]
mod mock;

pub use buffer::{CudaBuffer, CudaExport, CudaPlanes};
pub use context::{CudaContext, cuda_ordinal, visible_cuda_devices};
pub use driver::CudaStream;
pub use importer::CudaImporter;

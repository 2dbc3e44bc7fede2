//! `vmafcompare._native`. The package's Python code works out what arrays mean, and this only checks and lends their memory.

mod dlpack;
mod errors;
mod picture;
mod scorer;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{dlpack::CudaArray, scorer::Scorer};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

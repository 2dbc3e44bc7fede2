//! VA surfaces: exported once as DMA-BUFs and read in place, or else copied out by their driver.

mod api;
mod prime;
mod surface;
mod vendor;

pub use api::check_libva;
pub use surface::VaSurface;

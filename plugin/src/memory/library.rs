//! Libraries that are opened at run time, so that the plugin loads without them.

use anyhow::Result;
use libloading::Library;

/// # Safety
/// `T` must be the function's type, and the library must stay loaded while it is used.
pub unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Result<T> {
    // SAFETY: the caller's promise.
    Ok(*unsafe { library.get(name.as_bytes()) }?)
}

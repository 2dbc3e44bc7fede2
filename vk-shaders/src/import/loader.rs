//! Libraries that are opened at run time, so that scoring works without them.

use std::sync::LazyLock;

use libloading::Library;

use crate::error::{Error, Result};

/// Functions that are looked up on first use, and only once even if that fails.
pub struct Loaded<T>(LazyLock<Result<T>>);

impl<T> Loaded<T> {
    pub const fn new(load: fn() -> Result<T>) -> Self {
        Self(LazyLock::new(load))
    }

    pub fn get(&self) -> Result<&T> {
        self.0
            .as_ref()
            .map_err(|error| Error::NotInstalled(error.to_string()))
    }
}

/// # Safety
/// `T` must be the function's type, and the library must stay loaded while it is used.
pub unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Result<T> {
    // SAFETY: the caller's promise.
    Ok(*unsafe { library.get(name.as_bytes()) }?)
}

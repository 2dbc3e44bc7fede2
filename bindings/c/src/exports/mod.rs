//! The exported functions, in a file for each header.
//!
//! A pointer arrives as an `Option` of a reference or a `Box`, which has a pointer's layout and is `None` for NULL.
//! That it is otherwise valid, and who owns it, is the contract in the headers.

mod cuda;
mod feature;
mod libvmaf;
mod model;
mod picture;

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use parking_lot::{Mutex, MutexGuard};

use crate::context::Context;
use crate::failure::{Failure, Result};

/// Calls on one context may come from several threads, and take turns.
type SharedContext = Mutex<Context>;

/// Where a function puts its result. The caller need not have initialised it.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// A C string that is NULL, or lasts as long as the call.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Text(*const c_char);

impl Text {
    fn bytes(&self, name: &str) -> Result<&[u8]> {
        // SAFETY: a `Text` comes only from a caller, who passes NULL or a string.
        let string = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) });
        given(string, name).map(CStr::to_bytes)
    }

    fn string(&self, name: &str) -> Result<Cow<'_, str>> {
        self.bytes(name).map(String::from_utf8_lossy)
    }

    fn path(&self, name: &str) -> Result<&Path> {
        self.bytes(name)
            .map(|bytes| Path::new(OsStr::from_bytes(bytes)))
    }
}

fn given<T>(argument: Option<T>, name: &str) -> Result<T> {
    argument.ok_or_else(|| Failure::invalid(format!("the argument `{name}` is NULL")))
}

fn lock(context: Option<&SharedContext>) -> Result<MutexGuard<'_, Context>> {
    given(context, "vmaf").map(Mutex::lock)
}

/// Runs a function's body, and gives its status. No panic gets past it.
fn status(body: impl FnOnce() -> Result<()>) -> c_int {
    let logged = || {
        crate::logging::start();
        body().map_or_else(
            |failure| {
                log::log!(failure.level, "{}", failure.message);
                failure.code
            },
            |()| 0,
        )
    };
    catch_unwind(AssertUnwindSafe(logged)).unwrap_or(-libc::EIO)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status() {
        assert_eq!(status(|| panic!("on purpose")), -libc::EIO);
    }
}

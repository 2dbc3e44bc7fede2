//! Why a call fails: a message for the log, and one of libvmaf's negative `errno` codes for the caller.

use std::ffi::c_int;
use std::fmt::Display;

use vmafcompare::{Error, ErrorKind, Setting, Side, Track, Vocabulary};

pub struct Failure {
    pub code: c_int,
    /// A failure that callers use as an answer, such as a score that is not there yet, is no error in the log.
    pub level: log::Level,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn new(errno: c_int, message: impl Display) -> Self {
        Self {
            code: -errno,
            level: log::Level::Error,
            message: message.to_string(),
        }
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(libc::EINVAL, message)
    }

    pub fn quiet(self) -> Self {
        Self {
            level: log::Level::Debug,
            ..self
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let errno = match error.kind() {
            ErrorKind::Device | ErrorKind::Log => libc::EIO,
            _ => libc::EINVAL,
        };
        Self::new(errno, error.describe(&Words))
    }
}

/// libvmaf's interface has none of the settings that advice names, so it points to the command's.
pub struct Words;

impl Vocabulary for Words {
    fn track(&self, track: Track) -> String {
        match track.side() {
            Side::Reference => "the reference".into(),
            Side::Distorted => "the distorted video".into(),
        }
    }

    fn setting(&self, setting: &Setting) -> String {
        match setting {
            Setting::Backend(kind) => format!("VMAFCOMPARE_BACKEND={}", kind.name()),
            Setting::Device(choice) => format!("{}={choice}", crate::device::DEVICE_VARIABLE),
            other => format!("the vmafcompare command's --{other}"),
        }
    }
}

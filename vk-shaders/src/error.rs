//! Why this crate failed, and whose fault that is.

use std::borrow::Cow;
use std::io;

use ash::vk;
use rustix::io::Errno;
use vmafcompare_core::backend::{BackendError, MemoryError};
use vmafcompare_core::format::FormatError;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each message includes its cause, so no variant has a `source`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{call}: {result}")]
    Vulkan {
        call: Cow<'static, str>,
        result: vk::Result,
    },
    /// The driver has lost the device, or the device has hung. It has to be opened again.
    #[error("{0}")]
    DeviceLost(String),
    /// This is the first message that the validation layer gave.
    #[error("the Vulkan validation layer objects: {0}")]
    Validation(String),
    #[error("{call}: {name} ({status})")]
    Cuda {
        call: &'static str,
        name: String,
        status: i32,
    },
    #[error("{call}: {text}")]
    Va { call: &'static str, text: String },
    /// A system call failed. `subject` is the file, or what the call was for.
    #[error("{subject}: {cause}")]
    Os {
        subject: Cow<'static, str>,
        cause: io::Error,
    },
    /// A library, a driver or a layer is not installed.
    #[error("{0}")]
    NotInstalled(String),
    /// A frame's producer did not finish writing it in time.
    #[error("{0}")]
    ProducerTimeout(String),
    #[error(transparent)]
    Format(#[from] FormatError),
    #[error(transparent)]
    Memory(#[from] MemoryError),
    /// The device works, but cannot do what was asked of it.
    #[error("{0}")]
    Refused(String),
    #[error("compiling {name}: {cause}")]
    Kernel {
        name: &'static str,
        cause: Box<Error>,
    },
    /// A metric's passes could not be set up.
    #[error("{name}: {cause}")]
    Metric {
        name: &'static str,
        cause: Box<Error>,
    },
    /// A frame was not imported, for the reason in `refusal`, and could not be copied either.
    #[error("{refusal}; reading it back failed too: {cause}")]
    ReadBack { refusal: String, cause: Box<Error> },
}

impl Error {
    pub(crate) fn in_metric(self, name: &'static str) -> Self {
        let cause = self.into();
        Self::Metric { name, cause }
    }

    /// Returns a function for `map_err` that names the Vulkan call.
    pub(crate) fn vulkan(call: &'static str) -> impl FnOnce(vk::Result) -> Self {
        move |result| Self::Vulkan {
            call: call.into(),
            result,
        }
    }

    pub(crate) fn os(subject: impl Into<Cow<'static, str>>, cause: impl Into<io::Error>) -> Self {
        Self::Os {
            subject: subject.into(),
            cause: cause.into(),
        }
    }

    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::Refused(reason.into())
    }

    /// A failed Vulkan call is the device's fault, whatever it was made for.
    fn is_device_fault(&self) -> bool {
        matches!(self.root(), Self::Vulkan { .. } | Self::DeviceLost(_))
    }

    /// Whether memory or fds ran out, so that the same request may succeed later.
    pub(crate) fn is_shortage(&self) -> bool {
        match self.root() {
            Self::Vulkan { result, .. } => matches!(
                *result,
                vk::Result::ERROR_OUT_OF_HOST_MEMORY
                    | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
                    | vk::Result::ERROR_TOO_MANY_OBJECTS
            ),
            Self::Os { cause, .. } => Errno::from_io_error(cause) == Some(Errno::MFILE),
            _ => false,
        }
    }

    fn root(&self) -> &Self {
        match self {
            Self::Kernel { cause, .. }
            | Self::Metric { cause, .. }
            | Self::ReadBack { cause, .. } => cause.root(),
            _ => self,
        }
    }
}

impl From<libloading::Error> for Error {
    fn from(error: libloading::Error) -> Self {
        Self::NotInstalled(error.to_string())
    }
}

impl From<Error> for BackendError {
    fn from(error: Error) -> Self {
        if error.is_device_fault() {
            Self::Device(error.to_string())
        } else {
            Self::Refused(error.to_string())
        }
    }
}

/// Returns [`Error::Refused`] with the formatted reason.
macro_rules! refuse {
    ($($reason:tt)+) => {
        return Err($crate::error::Error::Refused(format!($($reason)+)))
    };
}

/// Refuses unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::error::refuse!($($reason)+);
        }
    };
}

pub(crate) use {refuse, require};

#[cfg(test)]
mod tests {
    use super::*;

    fn in_metric(cause: Error) -> Error {
        let cause = Error::Kernel {
            name: "vif/filter",
            cause: cause.into(),
        };
        Error::Metric {
            name: "vif",
            cause: cause.into(),
        }
    }

    #[test]
    fn only_vulkan_calls_and_losses_are_the_devices_fault() {
        let result = vk::Result::ERROR_UNKNOWN;
        let failed_call = in_metric(Error::vulkan("vkCreateShaderModule")(result));
        let text = format!("vif: compiling vif/filter: vkCreateShaderModule: {result}");
        assert_eq!(BackendError::from(failed_call), BackendError::Device(text));
        let lost_in_read_back = Error::ReadBack {
            refusal: "tiled".into(),
            cause: Error::DeviceLost("hung".into()).into(),
        };
        assert_eq!(
            BackendError::from(lost_in_read_back),
            BackendError::Device("tiled; reading it back failed too: hung".into())
        );
        for error in [
            in_metric(Error::refused("too large")),
            Error::Validation("a hazard".into()),
            Error::ProducerTimeout("late".into()),
            Error::os("importing", Errno::MFILE),
        ] {
            let refusal = BackendError::Refused(error.to_string());
            assert_eq!(BackendError::from(error), refusal);
        }
    }

    #[test]
    fn a_driver_that_runs_out_is_a_shortage() {
        let is_shortage = |result| Error::vulkan("vkAllocateMemory")(result).is_shortage();
        assert!(is_shortage(vk::Result::ERROR_OUT_OF_HOST_MEMORY));
        assert!(is_shortage(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        assert!(is_shortage(vk::Result::ERROR_TOO_MANY_OBJECTS));
        assert!(!is_shortage(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE));
    }
}

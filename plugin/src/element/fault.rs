//! Errors on their way to the bus.

use std::fmt;

use gst::prelude::*;
use vk_shaders::gpu::Device;
use vmafcompare_core::backend::BackendError;

/// Decides the error's GStreamer domain and code.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Settings,
    Device,
    Log,
    /// Pictures that cannot be scored as they are.
    Format,
    /// Streams that cannot be paired.
    Pairing,
}

#[derive(Debug)]
pub struct Fault {
    cause: Cause,
    error: anyhow::Error,
}

pub trait Blame<T> {
    /// A failed Vulkan call is the device's fault, whatever it was made for.
    fn blame(self, cause: Cause) -> Result<T, Fault>;
}

impl<T, E: Into<anyhow::Error>> Blame<T> for Result<T, E> {
    fn blame(self, cause: Cause) -> Result<T, Fault> {
        self.map_err(|error| {
            let error = error.into();
            let is_device = Device::has_caused(&error)
                || matches!(error.downcast_ref(), Some(BackendError::Device(_)));
            Fault {
                cause: if is_device { Cause::Device } else { cause },
                error,
            }
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&format!("{:#}", self.error).replace('\0', "\\0"))
    }
}

impl Fault {
    pub fn new(cause: Cause, text: impl Into<String>) -> Self {
        Self {
            cause,
            error: anyhow::Error::msg(text.into()),
        }
    }

    /// For a fault that a live run outlasts. `consequence` says how.
    pub fn warn(&self, element: &impl IsA<gst::Element>, consequence: &str) {
        let code = if let Cause::Log = self.cause {
            gst::ResourceError::Write
        } else {
            gst::ResourceError::Failed
        };
        gst::element_warning!(element, code, ("{self}; {consequence}"));
    }

    pub fn post(&self, element: &impl IsA<gst::Element>) {
        let text = self.to_string();
        match self.cause {
            Cause::Settings => {
                gst::element_error!(element, gst::LibraryError::Settings, ("{text}"))
            }
            Cause::Device => gst::element_error!(element, gst::ResourceError::Failed, ("{text}")),
            Cause::Log => gst::element_error!(element, gst::ResourceError::Write, ("{text}")),
            Cause::Format => gst::element_error!(element, gst::StreamError::Format, ("{text}")),
            Cause::Pairing => gst::element_error!(element, gst::StreamError::Failed, ("{text}")),
        }
    }
}

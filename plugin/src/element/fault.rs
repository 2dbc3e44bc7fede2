//! Errors on their way to the bus.

use gst::prelude::*;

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
    fn blame(self, cause: Cause) -> Result<T, Fault>;
}

impl<T> Blame<T> for anyhow::Result<T> {
    fn blame(self, cause: Cause) -> Result<T, Fault> {
        self.map_err(|error| Fault { cause, error })
    }
}

impl Fault {
    pub fn new(cause: Cause, text: impl Into<String>) -> Self {
        Self { cause, error: anyhow::Error::msg(text.into()) }
    }

    pub fn post(&self, element: &impl IsA<gst::Element>) {
        let text = format!("{:#}", self.error).replace('\0', "\\0");
        match self.cause {
            Cause::Settings => gst::element_error!(element, gst::LibraryError::Settings, ("{text}")),
            Cause::Device => gst::element_error!(element, gst::ResourceError::Failed, ("{text}")),
            Cause::Log => gst::element_error!(element, gst::ResourceError::Write, ("{text}")),
            Cause::Format => gst::element_error!(element, gst::StreamError::Format, ("{text}")),
            Cause::Pairing => gst::element_error!(element, gst::StreamError::Failed, ("{text}")),
        }
    }
}

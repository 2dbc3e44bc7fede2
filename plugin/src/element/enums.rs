//! The enumerated properties' types, each a twin of one of the library's.

use gst::glib;

use crate::workarounds::enum_names::format;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareBackend", allow_name_conflict)]
pub enum Backend {
    #[default]
    #[enum_value(name = "A GPU if one can score, else the CPU", nick = "auto")]
    Auto,
    #[enum_value(name = "Vulkan, even on a software device", nick = "vulkan")]
    Vulkan,
    #[enum_value(name = "Native kernels on the CPU", nick = "cpu")]
    Cpu,
}

impl From<Backend> for Option<vmafcompare::BackendKind> {
    fn from(backend: Backend) -> Self {
        match backend {
            Backend::Auto => None,
            Backend::Vulkan => Some(vmafcompare::BackendKind::Vulkan),
            Backend::Cpu => Some(vmafcompare::BackendKind::Cpu),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafComparePairing", allow_name_conflict)]
pub enum Pairing {
    #[default]
    #[enum_value(name = "Nearest running time", nick = "timestamp")]
    Timestamp,
    #[enum_value(name = "The nth frame with the nth frame", nick = "index")]
    Index,
    #[enum_value(name = "Nearest time since each side's first frame", nick = "elapsed")]
    Elapsed,
    #[enum_value(name = "By what the frames show", nick = "content")]
    Content,
}

impl From<Pairing> for vmafcompare::Pairing {
    fn from(pairing: Pairing) -> Self {
        match pairing {
            Pairing::Timestamp => Self::Timestamp,
            Pairing::Index => Self::Index,
            Pairing::Elapsed => Self::Elapsed,
            Pairing::Content => Self::Content,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareScaler", allow_name_conflict)]
pub enum Scaler {
    #[default]
    #[enum_value(name = "FFmpeg's bicubic: B=0, C=0.6", nick = "bicubic")]
    Bicubic,
    #[enum_value(name = "Lanczos with three lobes", nick = "lanczos")]
    Lanczos,
    #[enum_value(name = "Bilinear", nick = "bilinear")]
    Bilinear,
}

impl From<Scaler> for vmafcompare::Scaler {
    fn from(scaler: Scaler) -> Self {
        match scaler {
            Scaler::Bicubic => Self::Bicubic,
            Scaler::Lanczos => Self::Lanczos,
            Scaler::Bilinear => Self::Bilinear,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareLogFormat", allow_name_conflict)]
pub enum LogFormat {
    #[default]
    #[enum_value(name = "Go by the file's extension", nick = "auto")]
    Auto,
    #[enum_value(name = "libvmaf's JSON layout", nick = "json")]
    Json,
    #[enum_value(name = "libvmaf's XML layout", nick = "xml")]
    Xml,
    #[enum_value(name = "libvmaf's CSV layout", nick = "csv")]
    Csv,
    #[enum_value(name = "libvmaf's subtitle layout", nick = "sub")]
    Sub,
    #[enum_value(name = "Every message as a line of JSON", nick = "jsonl")]
    JsonLines,
}

impl From<LogFormat> for vmafcompare::LogFormat {
    fn from(format: LogFormat) -> Self {
        match format {
            LogFormat::Auto => Self::Auto,
            LogFormat::Json => Self::Json,
            LogFormat::Xml => Self::Xml,
            LogFormat::Csv => Self::Csv,
            LogFormat::Sub => Self::Sub,
            LogFormat::JsonLines => Self::JsonLines,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareMatching", allow_name_conflict)]
pub enum Matching {
    #[default]
    #[enum_value(name = "Bring one side to the other", nick = "match")]
    Match,
    #[enum_value(name = "Score both as they come", nick = "as-is")]
    AsIs,
}

impl From<Matching> for vmafcompare::Matching {
    fn from(matching: Matching) -> Self {
        match matching {
            Matching::Match => Self::Match,
            Matching::AsIs => Self::AsIs,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareOnError", allow_name_conflict)]
pub enum OnError {
    #[default]
    #[enum_value(
        name = "Warn, skip the pairs, and keep the video flowing",
        nick = "skip"
    )]
    Skip,
    #[enum_value(name = "Post an error and stop, as for files", nick = "fail")]
    Fail,
}

impl From<OnError> for vmafcompare::OnError {
    fn from(on_error: OnError) -> Self {
        match on_error {
            OnError::Skip => Self::Skip,
            OnError::Fail => Self::Fail,
        }
    }
}

//! The element's properties.

use std::path::PathBuf;

use gst::glib::{self, ParamSpec, Value};
use gst::prelude::*;

use crate::memory::ImportPolicy;
use crate::pairing::Rule;
use crate::report::LogFormat;

const DEFAULT_MODEL: &str = "vmaf_v0.6.1";
const DEFAULT_DEVICE: &str = "auto";
const DEFAULT_MAX_MEMORY: u64 = 2 << 30;
const DEFAULT_FRAME_MESSAGES: bool = true;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafComparePairing")]
pub enum Pairing {
    #[default]
    #[enum_value(name = "Nearest running time", nick = "timestamp")]
    Timestamp,
    #[enum_value(name = "The nth frame with the nth frame", nick = "index")]
    Index,
}

impl From<Pairing> for Rule {
    fn from(pairing: Pairing) -> Self {
        match pairing {
            Pairing::Timestamp => Self::Time,
            Pairing::Index => Self::Index,
        }
    }
}

#[derive(Clone)]
pub struct Settings {
    pub model: String,
    pub features: String,
    pub device: String,
    pub import: ImportPolicy,
    pub pairing: Pairing,
    pub max_memory: u64,
    pub frame_messages: bool,
    pub log_location: Option<String>,
    pub log_format: LogFormat,
    pub profile: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: DEFAULT_MODEL.into(),
            features: String::new(),
            device: DEFAULT_DEVICE.into(),
            import: ImportPolicy::default(),
            pairing: Pairing::default(),
            max_memory: DEFAULT_MAX_MEMORY,
            frame_messages: DEFAULT_FRAME_MESSAGES,
            log_location: None,
            log_format: LogFormat::default(),
            profile: false,
        }
    }
}

impl Settings {
    pub fn specs() -> Vec<ParamSpec> {
        vec![
            glib::ParamSpecString::builder("model")
                .nick("Model")
                .blurb("A name, a path, or libvmaf's version=/path=/name= syntax; several joined by |; or none")
                .default_value(DEFAULT_MODEL)
                .mutable_ready()
                .build(),
            glib::ParamSpecString::builder("features")
                .nick("Features")
                .blurb("Further metrics in libvmaf's syntax, joined by |: psnr=enable_mse=true|motion")
                .default_value("")
                .mutable_ready()
                .build(),
            glib::ParamSpecString::builder("device")
                .nick("Device")
                .blurb("The Vulkan device: auto, cpu, an index, part of a name, or a DRM node")
                .default_value(DEFAULT_DEVICE)
                .mutable_ready()
                .build(),
            glib::ParamSpecEnum::builder::<ImportPolicy>("import")
                .nick("Import")
                .blurb("How device memory reaches Vulkan")
                .mutable_ready()
                .build(),
            glib::ParamSpecEnum::builder::<Pairing>("pairing")
                .nick("Pairing")
                .blurb("Which two frames are compared")
                .mutable_ready()
                .build(),
            glib::ParamSpecUInt64::builder("max-memory")
                .nick("Maximum memory")
                .blurb("The most that frames waiting on the device may take, in bytes")
                .default_value(DEFAULT_MAX_MEMORY)
                .mutable_ready()
                .build(),
            glib::ParamSpecBoolean::builder("frame-messages")
                .nick("Frame messages")
                .blurb("Post a message for each scored pair")
                .default_value(DEFAULT_FRAME_MESSAGES)
                .mutable_ready()
                .build(),
            glib::ParamSpecString::builder("log-location")
                .nick("Log location")
                .blurb("The file to write the scores to")
                .mutable_ready()
                .build(),
            glib::ParamSpecEnum::builder::<LogFormat>("log-format")
                .nick("Log format")
                .blurb("The log's layout")
                .mutable_ready()
                .build(),
            glib::ParamSpecBoolean::builder("profile")
                .nick("Profile")
                .blurb("Time each pass on the device, which slows scoring, and post the totals")
                .mutable_ready()
                .build(),
            glib::ParamSpecBoxed::builder::<gst::Structure>("stats")
                .nick("Statistics")
                .blurb("The summary so far, or the last run's")
                .read_only()
                .build(),
        ]
    }

    /// GObject has checked the name and the type.
    pub fn set(&mut self, name: &str, value: &Value) {
        fn typed<'a, T: glib::value::FromValue<'a>>(value: &'a Value) -> T {
            value.get().expect("GObject checks a property's type")
        }
        let text_or = |default: &str| typed::<Option<&str>>(value).unwrap_or(default).to_owned();
        match name {
            "model" => self.model = text_or(DEFAULT_MODEL),
            "features" => self.features = text_or(""),
            "device" => self.device = text_or(DEFAULT_DEVICE),
            "import" => self.import = typed(value),
            "pairing" => self.pairing = typed(value),
            "max-memory" => self.max_memory = typed(value),
            "frame-messages" => self.frame_messages = typed(value),
            "log-location" => self.log_location = typed(value),
            "log-format" => self.log_format = typed(value),
            "profile" => self.profile = typed(value),
            _ => unreachable!("{name} is not a writable property"),
        }
    }

    pub fn get(&self, name: &str) -> Value {
        match name {
            "model" => self.model.to_value(),
            "features" => self.features.to_value(),
            "device" => self.device.to_value(),
            "import" => self.import.to_value(),
            "pairing" => self.pairing.to_value(),
            "max-memory" => self.max_memory.to_value(),
            "frame-messages" => self.frame_messages.to_value(),
            "log-location" => self.log_location.to_value(),
            "log-format" => self.log_format.to_value(),
            "profile" => self.profile.to_value(),
            _ => unreachable!("{name} is not a setting"),
        }
    }

    pub fn log_path(&self) -> Option<PathBuf> {
        self.log_location.as_deref().filter(|location| !location.is_empty()).map(PathBuf::from)
    }
}

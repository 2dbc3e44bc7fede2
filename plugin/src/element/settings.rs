//! The values of the element's properties, and the library's configuration for them.

use std::time::Duration;

use vmafcompare::{Config, Device, DeviceBuilder, Error};

use super::enums::{Backend, LogFormat, Matching, Pairing, Scaler};
use crate::memory::ImportPolicy;

pub const DEFAULT_DEVICE: &str = "auto";
pub const DEFAULT_SIZE: &str = "reference";
pub const DEFAULT_CROP: &str = "none";
pub const DEFAULT_MAX_DELAY: u64 = Config::DEFAULT_MAX_DELAY.as_nanos() as u64;

#[derive(Clone)]
pub struct Settings {
    pub model: String,
    pub features: String,
    pub backend: Backend,
    pub device: String,
    pub threads: u32,
    pub cpu_mask: u64,
    pub import: ImportPolicy,
    pub pairing: Pairing,
    pub offset: i64,
    pub max_delay: u64,
    pub max_memory: u64,
    pub ref_skip: u64,
    pub dist_skip: u64,
    pub start_frame: u64,
    pub num_frames: u64,
    pub size: String,
    pub scaler: Scaler,
    pub autorotate: bool,
    pub ref_crop: String,
    pub dist_crop: String,
    pub colour: Matching,
    pub rates: Matching,
    pub subsample: u32,
    pub frame_messages: bool,
    pub window: u64,
    pub alarms: String,
    pub attach_meta: bool,
    pub log_location: Option<String>,
    pub log_format: LogFormat,
    pub profile: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: Config::DEFAULT_MODEL.into(),
            features: String::new(),
            backend: Backend::default(),
            device: DEFAULT_DEVICE.into(),
            threads: 0,
            cpu_mask: 0,
            import: ImportPolicy::default(),
            pairing: Pairing::default(),
            offset: 0,
            max_delay: DEFAULT_MAX_DELAY,
            max_memory: Config::DEFAULT_MAX_MEMORY,
            ref_skip: 0,
            dist_skip: 0,
            start_frame: 0,
            num_frames: 0,
            size: DEFAULT_SIZE.into(),
            scaler: Scaler::default(),
            autorotate: true,
            ref_crop: DEFAULT_CROP.into(),
            dist_crop: DEFAULT_CROP.into(),
            colour: Matching::AsIs,
            rates: Matching::Match,
            subsample: 1,
            frame_messages: true,
            window: 0,
            alarms: String::new(),
            attach_meta: false,
            log_location: None,
            log_format: LogFormat::default(),
            profile: false,
        }
    }
}

impl Settings {
    pub fn device(&self) -> DeviceBuilder {
        Device::builder()
            .backend(self.backend)
            .device(self.device.as_str().into())
            .import(self.import.into())
            .threads(self.threads)
            .cpu_mask(self.cpu_mask)
    }

    pub fn config(&self) -> Result<Config, Error> {
        let end = match self.num_frames {
            0 => u64::MAX,
            count => self.start_frame.saturating_add(count),
        };
        Config::builder()
            .model(&self.model)
            .feature(&self.features)
            .import(self.import.into())
            .pairing(self.pairing.into())
            .offset(self.offset)
            .max_delay(Duration::from_nanos(self.max_delay))
            .max_memory(self.max_memory)
            .skip(self.ref_skip, self.dist_skip)
            .pairs(self.start_frame..end)
            .size(self.size.parse()?)
            .scaler(self.scaler.into())
            .autorotate(self.autorotate)
            .crop(self.ref_crop.parse()?, self.dist_crop.parse()?)
            .colour(self.colour.into())
            .rates(self.rates.into())
            .subsample(self.subsample)
            .window(Duration::from_nanos(self.window))
            .alarms(&self.alarms)
            .profile(self.profile)
            .build()
    }
}

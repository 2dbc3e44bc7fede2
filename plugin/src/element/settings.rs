//! The values of the element's properties, and the library's configuration for them.

use std::time::Duration;

use vmafcompare::{Config, Device, DeviceBuilder, Error};
use vmafcompare_core::PadNames;

use super::enums::{Backend, LogFormat, Matching, OnError, Pairing, Scaler};
use crate::memory::ImportPolicy;

#[derive(Clone)]
pub struct Settings {
    pub model: String,
    pub features: String,
    pub map: String,
    pub map_cell: u32,
    pub backend: Backend,
    pub device: String,
    pub threads: u32,
    pub cpu_mask: u64,
    pub import: ImportPolicy,
    pub on_error: OnError,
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
    pub ignore: String,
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

impl Settings {
    /// The defaults of the element with these pads.
    pub fn new(pads: PadNames) -> Self {
        let (model, features) = match pads {
            PadNames::Compare => (Config::DEFAULT_MODEL, ""),
            PadNames::Analyze => ("none", Config::NO_REFERENCE_FEATURES),
        };
        Self {
            model: model.into(),
            features: features.into(),
            map: String::new(),
            map_cell: Config::DEFAULT_MAP_CELL,
            backend: Backend::default(),
            device: "auto".into(),
            threads: 0,
            cpu_mask: 0,
            import: ImportPolicy::default(),
            on_error: OnError::default(),
            pairing: Pairing::default(),
            offset: 0,
            max_delay: Config::DEFAULT_MAX_DELAY.as_nanos() as u64,
            max_memory: Config::DEFAULT_MAX_MEMORY,
            ref_skip: 0,
            dist_skip: 0,
            start_frame: 0,
            num_frames: 0,
            size: "reference".into(),
            scaler: Scaler::default(),
            autorotate: true,
            ref_crop: "none".into(),
            dist_crop: "none".into(),
            ignore: "none".into(),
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
            .map(&self.map)
            .map_cell(self.map_cell)
            .import(self.import.into())
            .on_error(self.on_error.into())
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
            .ignore(self.ignore.parse()?)
            .colour(self.colour.into())
            .rates(self.rates.into())
            .subsample(self.subsample)
            .window(Duration::from_nanos(self.window))
            .alarms(&self.alarms)
            .profile(self.profile)
            .build()
    }
}

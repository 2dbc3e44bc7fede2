//! What to measure, and how frames are paired and scaled.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::time::Duration;

use vmafcompare_core::PerSide;
use vmafcompare_core::format::ictcp::Target;
use vmafcompare_core::metrics::Feature;
use vmafcompare_core::model::MetricSet;
use vmafcompare_core::session::Settings;
use vmafcompare_core::stats::AlarmRule;

use crate::{
    Cropping, Error, Ignoring, ImportPolicy, Matching, OnError, Pairing, Scaler, ScoringSize,
};

/// Checked settings, with their models read. It needs no device, and is cheap to clone for many sessions.
///
/// ```
/// use vmafcompare::{Config, Pairing};
///
/// let config = Config::builder()
///     .model("vmaf_v0.6.1neg")
///     .feature("psnr")
///     .pairing(Pairing::Elapsed)
///     .build()?;
/// # Ok::<(), vmafcompare::Error>(())
/// ```
#[derive(Clone)]
pub struct Config {
    pub(crate) settings: Settings,
    pub(crate) metrics: Arc<MetricSet>,
    pub(crate) needs_chroma: bool,
    pub(crate) needs_frame_rate: bool,
    pub(crate) alarms: Vec<AlarmRule>,
}

/// Builds a [`Config`]. Each setting is one of the element's properties, and docs/element.md has the details.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ConfigBuilder {
    settings: Settings,
    models: Vec<String>,
    features: Vec<String>,
    extractors: Vec<Feature>,
    target: Option<Target>,
    frame_rate: Option<f64>,
    maps: Vec<String>,
    map_cell: Option<u32>,
    alarms: String,
}

impl Config {
    /// The model that is used unless another is given.
    pub const DEFAULT_MODEL: &str = "vmaf_v0.6.1";
    /// Every metric that can be measured [without a reference](crate::SessionBuilder::without_reference).
    pub const NO_REFERENCE_FEATURES: &str = "cambi|motion|siti|blockiness|blur";
    /// The default of [`ConfigBuilder::map_cell`].
    pub const DEFAULT_MAP_CELL: u32 = 64;
    /// The default of [`ConfigBuilder::max_delay`].
    pub const DEFAULT_MAX_DELAY: Duration = Settings::DEFAULT_MAX_DELAY;
    /// The default of [`ConfigBuilder::max_memory`].
    pub const DEFAULT_MAX_MEMORY: u64 = Settings::DEFAULT_MAX_MEMORY;

    /// Starts from VMAF alone, on frames that are paired by their times.
    pub fn builder() -> ConfigBuilder {
        ConfigBuilder::default()
    }

    /// Whether a metric reads chroma. Otherwise only luma need be decoded, unless a matrix is to be
    /// [matched](ConfigBuilder::colour).
    pub fn needs_chroma(&self) -> bool {
        self.needs_chroma
    }

    /// The longest that a frame waits for its partner, apart from declared delays.
    pub fn longest_wait(&self) -> Duration {
        self.settings.longest_wait()
    }

    /// Replaces the [alarms](ConfigBuilder::alarms), without reading the models again.
    pub fn set_alarms(&mut self, alarms: &str) -> Result<(), Error> {
        self.alarms = self.settings.alarms(alarms)?;
        Ok(())
    }
}

impl ConfigBuilder {
    /// Adds a model: a built-in name, a path, libvmaf's `version=…:name=…` syntax, or `none`.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.models.push(model.into());
        self
    }

    /// Adds a metric in libvmaf's syntax, such as `psnr` or `psnr=enable_mse=true`.
    pub fn feature(mut self, feature: impl Into<String>) -> Self {
        self.features.push(feature.into());
        self
    }

    /// Adds metrics whose options did not come as a setting's text, and so may hold any character.
    #[doc(hidden)]
    pub fn extractors(mut self, features: &[Feature]) -> Self {
        self.extractors.extend_from_slice(features);
        self
    }

    /// Adds a [map](crate::DamageMap) to each pair's scores, by `vif`, `adm`, `psnr`, `ssim`, `float_ssim`, `cambi`
    /// or `ssimulacra2`. That metric is then computed, and more slowly. VMAF itself has no map.
    pub fn map(mut self, metric: impl Into<String>) -> Self {
        self.maps.push(metric.into());
        self
    }

    /// Sets the side of a map's cells: 8, 16, 32 or 64 pixels.
    pub fn map_cell(mut self, pixels: u32) -> Self {
        self.map_cell = Some(pixels);
        self
    }

    /// Sets which two frames are compared.
    pub fn pairing(mut self, pairing: Pairing) -> Self {
        self.settings.pairing = pairing;
        self
    }

    /// Sets the nanoseconds by which the distorted streams are later. It is negative if they are earlier.
    pub fn offset(mut self, nanoseconds: i64) -> Self {
        self.settings.offset = nanoseconds;
        self
    }

    /// Sets how far pairing by content searches, and how long a live frame waits for its partner.
    pub fn max_delay(mut self, delay: Duration) -> Self {
        self.settings.max_delay = delay;
        self
    }

    /// Sets the most that frames waiting on the device may take.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.settings.max_memory = bytes;
        self
    }

    /// Ignores this many leading frames of the reference and of each distorted stream.
    pub fn skip(mut self, reference: u64, distorted: u64) -> Self {
        self.settings.skip = PerSide {
            reference,
            distorted,
        };
        self
    }

    /// Scores only the pairs with these numbers. Their scores are those of a run over all pairs.
    pub fn pairs(mut self, pairs: impl RangeBounds<u64>) -> Self {
        let start = match pairs.start_bound() {
            Bound::Included(&first) => first,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match pairs.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => u64::MAX,
        };
        self.settings.range = start..end;
        self
    }

    /// Scores only every `step`th pair. Motion still sees all. A step of 0 counts as 1.
    pub fn subsample(mut self, step: u32) -> Self {
        self.settings.subsample = step.max(1).into();
        self
    }

    /// Sets the size that pictures are scored at.
    pub fn size(mut self, size: ScoringSize) -> Self {
        self.settings.size = size;
        self
    }

    /// Sets the filter that brings pictures to that size.
    pub fn scaler(mut self, scaler: Scaler) -> Self {
        self.settings.scaler = scaler;
        self
    }

    /// Sets whether pictures are turned as their [orientation](crate::Frame::orientation) asks. They are by default.
    pub fn autorotate(mut self, is_on: bool) -> Self {
        self.settings.autorotate = is_on;
        self
    }

    /// Sets the part that is scored of the reference's pictures, and of each distorted stream's.
    pub fn crop(mut self, reference: Cropping, distorted: Cropping) -> Self {
        self.settings.crops = PerSide {
            reference,
            distorted,
        };
        self
    }

    /// Sets the parts of the picture that count in neither pairing nor scores.
    pub fn ignore(mut self, ignore: Ignoring) -> Self {
        self.settings.ignore = ignore;
        self
    }

    /// Sets whether sides that state different ranges or matrices are brought to one. By default they are not.
    pub fn colour(mut self, matching: Matching) -> Self {
        self.settings.colour = matching;
        self
    }

    /// Sets whether a reference of a higher [rate](crate::FrameTimes::period) is reduced to the frames that a
    /// distorted stream kept. It is by default.
    pub fn rates(mut self, matching: Matching) -> Self {
        self.settings.rates = matching;
        self
    }

    /// Sets how frames in device memory reach the scoring device.
    pub fn import(mut self, policy: ImportPolicy) -> Self {
        self.settings.import = policy;
        self
    }

    /// Sets the frames a second that XPSNR and ColorVideoVDP go by, in place of the frames' own
    /// [period](crate::FrameTimes::period). 0 is for stills. A feature's own `fps` comes first.
    pub fn frame_rate(mut self, rate: f64) -> Self {
        self.frame_rate = Some(rate);
        self
    }

    /// Converts the pictures as for a model that is scored elsewhere.
    #[doc(hidden)]
    pub fn conversion_target(mut self, target: Option<Target>) -> Self {
        self.target = target;
        self
    }

    /// Sets what a live session does when a frame cannot be read or scored.
    pub fn on_error(mut self, on_error: OnError) -> Self {
        self.settings.on_error = on_error;
        self
    }

    /// Asks for the statistics of each stretch of running time of this length. Zero is off.
    pub fn window(mut self, length: Duration) -> Self {
        self.settings.window = length;
        self
    }

    /// Sets the alarms, such as `vmaf<70:hold=2s|freeze|black|loss`.
    pub fn alarms(mut self, alarms: impl Into<String>) -> Self {
        self.alarms = alarms.into();
        self
    }

    /// Times each pass on the device, which slows scoring.
    pub fn profile(mut self, is_on: bool) -> Self {
        self.settings.profile = is_on;
        self
    }

    /// Checks the settings and reads the models.
    pub fn build(self) -> Result<Config, Error> {
        let mut settings = self.settings;
        settings.check()?;
        let alarms = settings.alarms(&self.alarms)?;
        settings.model = if self.models.is_empty() {
            Config::DEFAULT_MODEL.into()
        } else {
            self.models.join("|")
        };
        let mut metrics = MetricSet::with_maps(
            &settings.model,
            &self.features.join("|"),
            &self.extractors,
            &self.maps.join("|"),
            self.map_cell.unwrap_or(Config::DEFAULT_MAP_CELL),
        )?;
        metrics.target = metrics.target.or(self.target);
        if let Some(rate) = self.frame_rate {
            metrics.set_frame_rate(rate)?;
        }
        let needs = metrics.needs();
        settings.earlier_pairs = needs.earlier_pairs.into();
        Ok(Config {
            settings,
            needs_chroma: needs.chroma,
            needs_frame_rate: needs.frame_rate,
            metrics: Arc::new(metrics),
            alarms,
        })
    }
}

//! Everything that a run computes: the features, each once, and the models on top of them.

use super::ModelError;
use super::file::Model;
use super::request::{parse_features, parse_models};
use crate::format::FrameFormat;
use crate::format::ictcp::Target;
use crate::metrics::{Feature, MetricError, Needs, cambi, cvvdp, frame_rate, map};

/// What features' options may depend on.
#[derive(Clone, Copy)]
pub struct Video {
    /// The distorted pictures, before they are scaled.
    pub encode: FrameFormat,
    pub scored: FrameFormat,
    /// The nanoseconds from pair to pair, if the streams state them.
    pub period: Option<u64>,
    pub is_hdr: bool,
}

pub struct MetricSet {
    pub features: Vec<Feature>,
    /// Positions in `features` of those that the user asked for by name.
    pub(super) requested: Vec<usize>,
    /// How many of `features`, from the first, are the models' inputs.
    model_inputs: usize,
    /// Each model comes with its key.
    pub(super) models: Vec<(String, Model)>,
    /// What the models have pictures converted to.
    pub target: Option<Target>,
}

impl MetricSet {
    pub fn new(model_setting: &str, feature_setting: &str) -> Result<Self, ModelError> {
        Self::with_maps(model_setting, feature_setting, &[], "", 0)
    }

    /// `more_features` follow the setting's. `maps` names metrics, joined by `|`, that make maps with cells of this side.
    pub fn with_maps(
        model_setting: &str,
        feature_setting: &str,
        more_features: &[Feature],
        maps: &str,
        cell: u32,
    ) -> Result<Self, ModelError> {
        let mut features = Vec::new();
        let mut models: Vec<(String, Model)> = Vec::new();
        let asked = parse_features(feature_setting).map_err(ModelError::Features)?;
        let mut default_key = Some("vmaf".to_owned());
        for request in parse_models(model_setting)? {
            let model = Model::load(&request)?;
            if let Some((_, first)) = models
                .first()
                .filter(|(_, first)| first.target() != model.target())
            {
                return Err(ModelError::TargetsDiffer(first.title.clone(), model.title));
            }
            for feature in model.features() {
                feature.clone().join(&mut features)?;
            }
            let key = request
                .name
                .or_else(|| default_key.take())
                .unwrap_or_else(|| model.title.clone());
            models.push((key, model));
        }
        let model_inputs = features.len();
        let requested = asked
            .into_iter()
            .chain(more_features.iter().cloned())
            .map(|feature| feature.join(&mut features))
            .collect::<Result<_, _>>()?;
        for metric in crate::syntax::entries(maps, "maps")? {
            map::ask_for(metric, cell, &mut features)?;
        }
        if features.is_empty() {
            return Err(MetricError::NoFeatures.into());
        }
        Ok(Self {
            features,
            requested,
            model_inputs,
            target: models.first().and_then(|(_, model)| model.target()),
            models,
        })
    }

    pub fn has_sdr_models(&self) -> bool {
        !self.models.is_empty() && self.target.is_none()
    }

    /// Has the features go by this rate, whatever the streams state. 0 is for stills.
    pub fn set_frame_rate(&mut self, rate: f64) -> Result<(), MetricError> {
        if !(rate >= 0.0 && rate.is_finite()) {
            return Err(MetricError::BadValue(format!(
                "a frame rate is 0 or more, not {rate}"
            )));
        }
        for feature in &mut self.features {
            frame_rate::imply(feature, rate);
        }
        Ok(())
    }

    /// The features, with the options that the video implies.
    pub fn features_for(&self, video: Video) -> Result<Vec<Feature>, MetricError> {
        let mut features = self.features.clone();
        // The models' CAMBI looks for banding at the encode's own size and depth, because scaling smooths it over.
        // The HDR models were trained on the converted pictures alone.
        if self.target.is_none() {
            for feature in &mut features[..self.model_inputs] {
                cambi::imply_encode(feature, video.encode, video.scored);
            }
        }
        for feature in &mut features {
            frame_rate::imply_late(feature, video.period)?;
            if video.is_hdr {
                cvvdp::imply_hdr(feature);
            }
        }
        Ok(features)
    }

    /// The name of a metric with this need, for the message if it cannot be met.
    pub fn metric_that(&self, needs: impl Fn(Needs) -> bool) -> Option<&'static str> {
        let mut features = self.features.iter();
        features
            .find(|feature| needs(feature.needs()))
            .map(Feature::name)
    }

    /// The features that were asked for by name, and read an HDR model's pictures in place of the video's own.
    pub fn on_converted_pictures(&self) -> Vec<&'static str> {
        let requested = self
            .requested
            .iter()
            .map(|&position| &self.features[position]);
        let converted =
            requested.filter(|feature| self.has_hdr_models() && !feature.needs().colour);
        converted.map(Feature::name).collect()
    }

    fn has_hdr_models(&self) -> bool {
        !self.models.is_empty() && self.target.is_some()
    }

    /// All that any of the features needs.
    pub fn needs(&self) -> Needs {
        let of_conversion = Needs {
            chroma: self.target.is_some(),
            ..Needs::default()
        };
        self.features
            .iter()
            .map(Feature::needs)
            .fold(of_conversion, Needs::union)
    }
}

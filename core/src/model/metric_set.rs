//! Everything that a run computes: the features, each once, and the models on top of them.

use super::ModelError;
use super::file::Model;
use super::request::{parse_features, parse_models};
use crate::format::FrameFormat;
use crate::metrics::{Feature, MetricError, Needs, cambi, map};

pub struct MetricSet {
    pub features: Vec<Feature>,
    /// Positions in `features` of those that the user asked for by name.
    pub(super) requested: Vec<usize>,
    /// How many of `features`, from the first, are the models' inputs.
    model_inputs: usize,
    /// Each model comes with its key.
    pub(super) models: Vec<(String, Model)>,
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
        let mut models = Vec::new();
        let asked = parse_features(feature_setting).map_err(ModelError::Features)?;
        let mut default_key = Some("vmaf".to_owned());
        for request in parse_models(model_setting)? {
            let model = Model::load(&request)?;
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
            models,
        })
    }

    pub fn has_models(&self) -> bool {
        !self.models.is_empty()
    }

    /// The features for an `encode` that is scored at another format. The models' CAMBI looks for banding at the
    /// encode's own size and depth, because scaling smooths it over.
    pub fn features_for(&self, encode: FrameFormat, scored: FrameFormat) -> Vec<Feature> {
        let mut features = self.features.clone();
        for feature in &mut features[..self.model_inputs] {
            cambi::imply_encode(feature, encode, scored);
        }
        features
    }

    /// The name of a metric that [needs colour](Needs::colour), for the message if a picture's is of no use.
    pub fn colour_metric(&self) -> Option<&'static str> {
        self.features
            .iter()
            .find(|feature| feature.needs().colour)
            .map(Feature::name)
    }

    /// All that any of the features needs.
    pub fn needs(&self) -> Needs {
        self.features
            .iter()
            .map(Feature::needs)
            .fold(Needs::default(), Needs::union)
    }
}

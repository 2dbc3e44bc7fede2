//! Everything that a run computes: the features, each once, and the models on top of them.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use vk_shaders::engine::Key;
use vk_shaders::frame::FrameFormat;
use vk_shaders::metrics::Feature;

use super::model::Model;
use super::predictor::{Input, Predictor};
use super::request::{parse_features, parse_models};

pub struct MetricSet {
    pub features: Vec<Feature>,
    /// Positions in `features` of those that the user asked for by name.
    requested: Vec<usize>,
    /// How many of `features`, from the first, are the models' inputs.
    model_inputs: usize,
    /// Each with its key.
    models: Vec<(String, Model)>,
}

/// One of the scores that every pair gets.
#[derive(Clone)]
pub struct Column {
    pub key: String,
    /// A model's score or a requested metric, and not just a model's input.
    pub requested: bool,
}

/// A recipe fitted to the keys that the engine yields.
pub struct Scorer {
    pub columns: Vec<Column>,
    recipe: Arc<MetricSet>,
    /// For each feature's column, the position of its value among the engine's.
    order: Vec<usize>,
    /// For each predictor of each model, the columns of its inputs.
    inputs: Vec<Vec<Vec<usize>>>,
}

impl MetricSet {
    pub fn new(model_setting: &str, feature_setting: &str) -> Result<Self> {
        let (mut features, mut models) = (Vec::new(), Vec::new());
        let asked = parse_features(feature_setting).context("features")?;
        let mut default_key = Some("vmaf".to_owned());
        for request in parse_models(model_setting)? {
            let model = Model::load(&request)?;
            for input in model
                .predictors
                .iter()
                .flat_map(|predictor| &predictor.inputs)
            {
                input.feature.clone().join(&mut features)?;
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
            .map(|feature| feature.join(&mut features))
            .collect::<Result<_>>()?;
        ensure!(
            !features.is_empty(),
            "there is nothing to measure: set model or features"
        );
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
        /// The smallest encode that CAMBI takes: its width, its height, and the longer of them.
        const SMALLEST: [u32; 3] = [180, 150, 216];
        let sides = [encode.width, encode.height, encode.width.max(encode.height)];
        let growth = SMALLEST
            .iter()
            .zip(sides)
            .map(|(&least, side)| f64::from(least) / f64::from(side))
            .fold(1.0, f64::max);
        let mut features = self.features.clone();
        for cambi in features[..self.model_inputs]
            .iter_mut()
            .filter(|feature| feature.name() == "cambi")
        {
            if (encode.width, encode.height) != (scored.width, scored.height)
                && !cambi.is_given("enc_width")
                && !cambi.is_given("enc_height")
            {
                cambi.imply(
                    "enc_width",
                    (f64::from(encode.width) * growth).round() as u32,
                );
                cambi.imply(
                    "enc_height",
                    (f64::from(encode.height) * growth).round() as u32,
                );
            }
            if encode.depth != scored.depth {
                cambi.imply("enc_bitdepth", encode.depth);
            }
        }
        features
    }

    pub fn needs_chroma(&self) -> bool {
        self.features.iter().any(Feature::needs_chroma)
    }
}

impl Scorer {
    pub fn new(recipe: &Arc<MetricSet>, keys: &[Key]) -> Result<Self> {
        // libvmaf's order, for those who read a CSV log by position: it writes motion's scores once the stream has ended.
        let is_late = |key: &Key| {
            ["integer_motion2", "integer_motion3"]
                .iter()
                .any(|late| key.name.starts_with(late))
        };
        let mut order: Vec<_> = (0..keys.len()).collect();
        order.sort_by_key(|&position| (is_late(&keys[position]), keys[position].feature));
        let keys: Vec<_> = order.iter().map(|&position| &keys[position]).collect();
        let column = |key: &&Key| Column {
            key: key.name.clone(),
            requested: recipe.requested.contains(&key.feature),
        };
        let mut columns: Vec<_> = keys.iter().map(column).collect();
        let mut inputs = Vec::new();
        for (key, model) in &recipe.models {
            let position = |input: &Input| {
                let missing = || {
                    format!(
                        "model {:?} needs {}, which these pictures and options do not give",
                        model.title, input.key
                    )
                };
                keys.iter()
                    .position(|key| key.name == input.key)
                    .with_context(missing)
            };
            let positions = model
                .predictors
                .iter()
                .map(|predictor| predictor.inputs.iter().map(position).collect());
            inputs.push(positions.collect::<Result<_>>()?);
            for (key, requested) in model.keys(key) {
                ensure!(
                    columns.iter().all(|column| column.key != key),
                    "two scores are called {key:?}; give the model another with name="
                );
                columns.push(Column { key, requested });
            }
        }
        Ok(Self {
            columns,
            recipe: recipe.clone(),
            order,
            inputs,
        })
    }

    /// How many values the engine yields for a pair.
    pub fn value_count(&self) -> usize {
        self.order.len()
    }

    /// Fills `scores` with one for each column: the engine's `values`, and then the models'.
    pub fn score(&self, values: &[f64], scores: &mut Vec<f64>) {
        scores.clear();
        scores.extend(self.order.iter().map(|&position| values[position]));
        for ((_, model), inputs) in self.recipe.models.iter().zip(&self.inputs) {
            let predict = |(predictor, columns): (&Predictor, &Vec<usize>)| {
                predictor.predict(columns.iter().map(|&column| scores[column]))
            };
            model.append_scores(
                model.predictors.iter().zip(inputs).map(predict).collect(),
                scores,
            );
        }
    }
}

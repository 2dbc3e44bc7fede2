//! Everything that a run computes: the features, each once, and the models on top of them.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use vk_shaders::engine::Key;
use vk_shaders::metrics::Feature;

use super::model::Model;
use super::request::{parse_features, parse_models};

pub struct Recipe {
    pub features: Vec<Feature>,
    /// Positions in `features` of those that the user asked for by name.
    requested: Vec<usize>,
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
    recipe: Arc<Recipe>,
    /// For each model, the columns of its inputs.
    inputs: Vec<Vec<usize>>,
}

impl Recipe {
    pub fn new(model_setting: &str, feature_setting: &str) -> Result<Self> {
        let (mut features, mut models) = (Vec::new(), Vec::new());
        let asked = parse_features(feature_setting).context("features")?;
        let mut default_key = Some("vmaf".to_owned());
        for request in parse_models(model_setting)? {
            let model = Model::load(&request)?;
            for input in &model.inputs {
                input.feature.clone().join(&mut features)?;
            }
            let key = request.name.or_else(|| default_key.take()).unwrap_or_else(|| model.title.clone());
            models.push((key, model));
        }
        let requested = asked.into_iter().map(|feature| feature.join(&mut features)).collect::<Result<_>>()?;
        ensure!(!features.is_empty(), "there is nothing to measure: set model or features");
        Ok(Self { features, requested, models })
    }

    pub fn needs_chroma(&self) -> bool {
        self.features.iter().any(Feature::needs_chroma)
    }
}

impl Scorer {
    pub fn new(recipe: &Arc<Recipe>, keys: &[Key]) -> Result<Self> {
        let column = |key: &Key| Column { key: key.name.clone(), requested: recipe.requested.contains(&key.feature) };
        let mut columns: Vec<_> = keys.iter().map(column).collect();
        let mut inputs = Vec::new();
        for (key, model) in &recipe.models {
            let positions = model.inputs.iter().map(|input| {
                let position = keys.iter().position(|key| key.name == input.key);
                position.with_context(|| {
                    format!("model {:?} needs {}, which these pictures and options do not give", model.title, input.key)
                })
            });
            inputs.push(positions.collect::<Result<_>>()?);
            ensure!(
                columns.iter().all(|column| column.key != *key),
                "two scores are called {key:?}; give the model another with name="
            );
            columns.push(Column { key: key.clone(), requested: true });
        }
        Ok(Self { columns, recipe: recipe.clone(), inputs })
    }

    /// Appends the models' scores to the engine's values, which makes one value for each column.
    pub fn complete(&self, values: &mut Vec<f64>) {
        for ((_, model), inputs) in self.recipe.models.iter().zip(&self.inputs) {
            values.push(model.predict(inputs.iter().map(|&column| values[column])));
        }
    }
}

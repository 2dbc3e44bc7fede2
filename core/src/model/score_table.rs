//! The row of scores that each pair gets: the features' values in libvmaf's order, and then the models'.

use std::sync::Arc;

use super::predictor::{Input, Predictor};
use super::{Column, MetricSet, ModelError};
use crate::metrics::Key;

/// A [`MetricSet`] fitted to the keys that a plan yields.
pub struct ScoreTable {
    pub columns: Vec<Column>,
    metric_set: Arc<MetricSet>,
    /// For each feature's column, the position of its value among the plan's.
    order: Vec<usize>,
    /// For each predictor of each model, the columns of its inputs.
    inputs: Vec<Vec<Vec<usize>>>,
}

impl ScoreTable {
    pub fn new(metric_set: &Arc<MetricSet>, keys: &[Key]) -> Result<Self, ModelError> {
        // This is libvmaf's order, for those who read a CSV log by position.
        let mut order: Vec<_> = (0..keys.len()).collect();
        order.sort_by_key(|&position| (keys[position].is_late, keys[position].feature));
        let keys: Vec<_> = order.iter().map(|&position| &keys[position]).collect();
        let column = |key: &&Key| Column {
            key: key.name.clone(),
            requested: metric_set.requested.contains(&key.feature),
            better: key.better,
        };
        let mut columns: Vec<_> = keys.iter().map(column).collect();
        let mut inputs = Vec::new();
        for (key, model) in &metric_set.models {
            let position = |input: &Input| {
                let wanted = input.key();
                let missing = || ModelError::MissingInput {
                    model: model.title.clone(),
                    key: wanted.clone(),
                };
                keys.iter()
                    .position(|key| key.name == wanted)
                    .ok_or_else(missing)
            };
            let positions = model
                .predictors
                .iter()
                .map(|predictor| predictor.inputs.iter().map(position).collect());
            inputs.push(positions.collect::<Result<_, _>>()?);
            for column in model.columns(key) {
                if columns.iter().any(|known| known.key == column.key) {
                    return Err(ModelError::DuplicateKey(column.key));
                }
                columns.push(column);
            }
        }
        Ok(Self {
            columns,
            metric_set: metric_set.clone(),
            order,
            inputs,
        })
    }

    /// How many values the plan yields for a pair.
    pub fn value_count(&self) -> usize {
        self.order.len()
    }

    /// Fills `scores` with one for each column: the plan's `values`, and then the models'.
    pub fn score(&self, values: &[f64], scores: &mut Vec<f64>) {
        scores.clear();
        scores.extend(self.order.iter().map(|&position| values[position]));
        for ((_, model), inputs) in self.metric_set.models.iter().zip(&self.inputs) {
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

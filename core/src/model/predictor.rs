//! A `model_dict`: the features it reads and the regression that turns them into a score.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::conversion;
use super::members::check_members;
use super::request::{ModelRequest, Override};
use super::svm::Regression;
use super::transform::Transform;
use crate::format::ictcp::Target;
use crate::metrics::{Feature, MetricError};
use crate::refusal::{Checked, refuse, require};

const MAX_INPUTS: usize = 64;
const MODEL_TYPES: [&str; 3] = [
    "LIBSVMNUSVR",
    "BOOTSTRAP_LIBSVMNUSVR",
    "RESIDUEBOOTSTRAP_LIBSVMNUSVR",
];

#[derive(Deserialize)]
struct Definition {
    model_type: String,
    norm_type: Normalisation,
    feature_names: Vec<String>,
    #[serde(default)]
    feature_opts_dicts: Vec<Map<String, Value>>,
    /// The score's own comes first, in both of these.
    #[serde(default)]
    slopes: Vec<f64>,
    #[serde(default)]
    intercepts: Vec<f64>,
    score_clip: Option<(f64, f64)>,
    score_transform: Option<Transform>,
    chroma_correction_parameter: Option<f64>,
    conversion_target: Option<Value>,
    model: String,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Normalisation {
    LinearRescale,
    None,
}

#[derive(Clone, Copy)]
struct Rescale {
    slope: f64,
    intercept: f64,
}

impl Rescale {
    fn apply(self, value: f64) -> f64 {
        self.slope * value + self.intercept
    }

    fn undo(self, value: f64) -> f64 {
        (value - self.intercept) / self.slope
    }
}

/// Where SpEED cannot measure chroma it gives 0, and the model estimates it from luma's `adm3`.
#[derive(Clone)]
struct ChromaCorrection {
    strength: f64,
    /// These two are positions among the inputs.
    luma: usize,
    chroma: usize,
}

#[derive(Clone)]
pub struct Input {
    pub feature: Feature,
    /// Its key without the options' suffixes.
    value: &'static str,
    rescale: Rescale,
}

impl Input {
    pub fn key(&self) -> String {
        self.feature.key(self.value)
    }
}

#[derive(Clone)]
pub struct Predictor {
    pub inputs: Vec<Input>,
    pub target: Option<Target>,
    regression: Regression,
    rescale: Rescale,
    transform: Option<Transform>,
    clip: Option<(f64, f64)>,
    chroma_correction: Option<ChromaCorrection>,
}

impl Predictor {
    pub fn new(definition: &Value, request: &ModelRequest) -> Checked<Self> {
        let definition = Definition::deserialize(definition)
            .map_err(|error| format!("its model_dict is broken: {error}"))?;
        // Only Netflix's Python tools read these two, to repeat what the others say.
        check_members(definition.others.keys(), &["feature_dict", "num_models"])?;
        if let Some(transform) = &definition.score_transform {
            check_members(transform.others.keys(), &[])?;
        }
        require!(
            MODEL_TYPES.contains(&definition.model_type.as_str()),
            "there is no model_type {:?}",
            definition.model_type
        );
        let count = definition.feature_names.len();
        require!(
            (1..=MAX_INPUTS).contains(&count),
            "it has {count} features, and must have 1 to {MAX_INPUTS}"
        );
        let rescales = definition.rescales()?;
        let inputs = (0..count)
            .map(|index| definition.input(index, rescales[index + 1], &request.overrides));
        let inputs = inputs
            .collect::<Result<Vec<_>, _>>()
            .map_err(|error| error.to_string())?;
        for Override { extractor, .. } in &request.overrides {
            require!(
                inputs
                    .iter()
                    .any(|input| input.feature.is_called(extractor)),
                "it uses no feature {extractor:?} to set options of"
            );
        }
        let chroma_correction = definition.chroma_correction()?;
        let transform = definition
            .score_transform
            .filter(|transform| transform.enabled || request.enable_transform);
        if let Some(transform) = &transform {
            transform.check()?;
        }
        let clip = definition.score_clip.filter(|_| !request.disable_clip);
        require!(
            clip.is_none_or(|(low, high)| low <= high),
            "score_clip runs backwards"
        );
        let regression = Regression::parse(&definition.model, count)
            .map_err(|reason| format!("its support vectors are broken: {reason}"))?;
        Ok(Self {
            inputs,
            target: definition
                .conversion_target
                .as_ref()
                .map(conversion::read)
                .transpose()?,
            regression,
            rescale: rescales[0],
            transform,
            clip,
            chroma_correction,
        })
    }

    /// The score before [`Self::present`]. `values` follows the order of `inputs`.
    pub fn predict(&self, values: impl Iterator<Item = f64>) -> f64 {
        let mut normalised: Vec<_> = self
            .inputs
            .iter()
            .zip(values)
            .map(|(input, value)| input.rescale.apply(value))
            .collect();
        if let Some(ChromaCorrection {
            strength,
            luma,
            chroma,
        }) = self.chroma_correction
        {
            let original = |input: usize| self.inputs[input].rescale.undo(normalised[input]);
            if original(chroma) == 0.0 {
                normalised[chroma] = self.inputs[chroma]
                    .rescale
                    .apply(strength - strength * original(luma));
            }
        }
        self.rescale.undo(self.regression.predict(&normalised))
    }

    /// Transforms and clips a score.
    pub fn present(&self, score: f64) -> f64 {
        let score = self
            .transform
            .as_ref()
            .map_or(score, |transform| transform.apply(score));
        self.clip
            .map_or(score, |(low, high)| score.clamp(low, high))
    }
}

impl Definition {
    fn chroma_correction(&self) -> Checked<Option<ChromaCorrection>> {
        let only = |part: &str| {
            let matching: Vec<_> = (0..self.feature_names.len())
                .filter(|&index| self.feature_names[index].contains(part))
                .collect();
            let [index] = matching[..] else {
                refuse!("its chroma correction needs exactly one {part} feature")
            };
            Ok(index)
        };
        let correction = |strength| {
            Ok(ChromaCorrection {
                strength,
                luma: only("adm3")?,
                chroma: only("speed_chroma")?,
            })
        };
        self.chroma_correction_parameter.map(correction).transpose()
    }

    /// Returns the score's rescale, and then each input's.
    fn rescales(&self) -> Checked<Vec<Rescale>> {
        let count = self.feature_names.len() + 1;
        if let Normalisation::None = self.norm_type {
            return Ok(vec![
                Rescale {
                    slope: 1.0,
                    intercept: 0.0
                };
                count
            ]);
        }
        require!(
            self.slopes.len() == count && self.intercepts.len() == count,
            "it needs {count} slopes and {count} intercepts"
        );
        require!(self.slopes[0] != 0.0, "its first slope is zero");
        Ok(self
            .slopes
            .iter()
            .zip(&self.intercepts)
            .map(|(&slope, &intercept)| Rescale { slope, intercept })
            .collect())
    }

    fn input(
        &self,
        index: usize,
        rescale: Rescale,
        overrides: &[Override],
    ) -> Result<Input, MetricError> {
        let (mut feature, value) = Feature::for_model_input(&self.feature_names[index])?;
        for (option, setting) in self.feature_opts_dicts.get(index).into_iter().flatten() {
            feature.set(
                option,
                &setting
                    .as_str()
                    .map_or_else(|| setting.to_string(), str::to_owned),
            )?;
        }
        for change in overrides {
            if feature.is_called(&change.extractor) {
                feature.set(&change.option, &change.value)?;
            }
        }
        Ok(Input {
            feature,
            value,
            rescale,
        })
    }
}

//! A libvmaf JSON model: one predictor, or one with the bootstrap resamples that bound its error.

use std::collections::BTreeMap;
use std::io::Read;

use serde_json::Value;

use super::members::check_members;
use super::predictor::Predictor;
use super::request::ModelRequest;
use super::{Column, Location, ModelError};
use crate::format::ictcp::Target;
use crate::metrics::{DEVIATION_SUFFIX, Direction, Feature};
use crate::refusal::{Checked, require};

/// Netflix's largest model is under 1 MiB.
const MAX_FILE: u64 = 16 << 20;
/// Netflix's bootstrap models have 21.
const MAX_MEMBERS: usize = 256;
/// The first is the record of its training.
const MODEL_MEMBERS: [&str; 2] = ["param_dict", "model_dict"];
/// What a bootstrap model adds to its key, for the scores after its resamples' own.
const INTERVAL_SUFFIXES: [&str; 4] = ["_bagging", DEVIATION_SUFFIX, "_ci_p95_lo", "_ci_p95_hi"];
/// The step over which the slope of the transform and the clip is measured.
const SLOPE_STEP: f64 = 0.01;

#[derive(Clone)]
pub struct Model {
    /// The file's name without its extension.
    pub title: String,
    /// The model proper, then any resamples.
    pub(super) predictors: Vec<Predictor>,
}

impl Model {
    pub fn load(request: &ModelRequest) -> Result<Self, ModelError> {
        let location = request.origin.locate()?;
        let path = location.path();
        let title = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self {
            title,
            predictors: read(&location, request).map_err(|reason| ModelError::File {
                path: path.into(),
                reason,
            })?,
        })
    }

    /// What pictures are converted to for it, if it is an HDR model.
    pub fn target(&self) -> Option<Target> {
        self.predictors[0].target
    }

    pub fn is_bootstrap(&self) -> bool {
        self.predictors.len() > 1
    }

    pub fn without_resamples(&self) -> Self {
        Self {
            title: self.title.clone(),
            predictors: self.predictors[..1].to_vec(),
        }
    }

    /// The extractor of each input, so that some come several times.
    pub fn features(&self) -> impl Iterator<Item = &Feature> {
        let inputs = self.predictors.iter().flat_map(|of| &of.inputs);
        inputs.map(|input| &input.feature)
    }

    pub fn features_mut(&mut self) -> impl Iterator<Item = &mut Feature> {
        let inputs = self.predictors.iter_mut().flat_map(|of| &mut of.inputs);
        inputs.map(|input| &mut input.feature)
    }

    /// A score for each of its [columns](Self::columns), from the `value` of each input's key.
    pub fn score<E>(&self, mut value: impl FnMut(&str) -> Result<f64, E>) -> Result<Vec<f64>, E> {
        let mut raw = Vec::new();
        for predictor in &self.predictors {
            let values = predictor.inputs.iter().map(|input| value(&input.key()));
            raw.push(predictor.predict(values.collect::<Result<Vec<_>, E>>()?.into_iter()));
        }
        let mut scores = Vec::new();
        self.append_scores(raw, &mut scores);
        Ok(scores)
    }

    /// A column for each score of a model that is called `key`.
    pub fn columns(&self, key: &str) -> Vec<Column> {
        let column = |suffix: &str, requested| Column {
            key: format!("{key}{suffix}"),
            requested,
            better: if suffix == DEVIATION_SUFFIX {
                Direction::Neither
            } else {
                Direction::Higher
            },
        };
        let mut columns = vec![column("", true)];
        if self.is_bootstrap() {
            columns.extend(
                (1..self.predictors.len()).map(|number| column(&format!("_{number:04}"), false)),
            );
            columns.extend(INTERVAL_SUFFIXES.map(|suffix| column(suffix, true)));
        }
        columns
    }

    /// Appends a score for each column. `raw` is each predictor's result before its transform and clip.
    pub(super) fn append_scores(&self, mut raw: Vec<f64>, scores: &mut Vec<f64>) {
        scores.extend(
            self.predictors
                .iter()
                .zip(&raw)
                .map(|(predictor, &raw)| predictor.present(raw)),
        );
        let Some(first) = self.predictors.get(1) else {
            return;
        };
        let resamples = &mut raw[1..];
        let count = resamples.len() as f64;
        let mean = resamples.iter().sum::<f64>() / count;
        let deviation = (resamples
            .iter()
            .map(|score| (score - mean).powi(2))
            .sum::<f64>()
            / count)
            .sqrt();
        let slope = (first.present(mean + SLOPE_STEP) - first.present(mean - SLOPE_STEP))
            / (2.0 * SLOPE_STEP);
        resamples.sort_by(f64::total_cmp);
        let [low, high] = [2.5, 97.5].map(|percent| {
            let rank = percent * (count - 1.0) / 100.0;
            let below = resamples[rank.floor() as usize];
            let above = resamples[rank.ceil() as usize];
            first.present(below * (1.0 - rank.fract()) + above * rank.fract())
        });
        scores.extend([first.present(mean), deviation * slope, low, high]);
    }
}

fn read(location: &Location, request: &ModelRequest) -> Checked<Vec<Predictor>> {
    let mut bytes = Vec::new();
    location
        .open()
        .and_then(|file| file.take(MAX_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    require!(
        bytes.len() as u64 <= MAX_FILE,
        "it is larger than {MAX_FILE} bytes"
    );
    parse(&bytes, request)
}

pub(super) fn parse(bytes: &[u8], request: &ModelRequest) -> Checked<Vec<Predictor>> {
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let file: BTreeMap<String, Value> = serde_json::from_slice(json)
        .map_err(|error| format!("it is not a libvmaf JSON model in UTF-8: {error}"))?;
    // A bootstrap model's members are numbered from "0".
    let unnumbered = file.keys().filter(|name| name.parse::<u32>().is_err());
    check_members(unnumbered, &MODEL_MEMBERS)?;
    let members = (0u32..).map_while(|number| file.get(&number.to_string()));
    for member in members.clone().filter_map(Value::as_object) {
        check_members(member.keys(), &MODEL_MEMBERS)?;
    }
    let members = members.map(|member| &member["model_dict"]);
    let definitions: Vec<_> = file
        .get("model_dict")
        .map_or_else(|| members.collect(), |single| vec![single]);
    require!(!definitions.is_empty(), "it has no model_dict");
    require!(
        definitions.len() <= MAX_MEMBERS,
        "it has more than {MAX_MEMBERS} members"
    );
    definitions
        .into_iter()
        .map(|definition| Predictor::new(definition, request))
        .collect()
}

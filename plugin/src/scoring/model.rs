//! A libvmaf JSON model: the features it reads and the regression that turns them into a score.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use vk_shaders::metrics::Feature;

use super::locate::locate;
use super::request::{ModelRequest, Origin, Override};
use super::svm::Regression;
use super::transform::Transform;

/// Netflix's largest model is under 1 MiB.
const LARGEST_FILE: u64 = 16 << 20;
const MOST_INPUTS: usize = 64;

#[derive(Deserialize)]
struct ModelFile {
    model_dict: Option<Definition>,
    /// The first member of a bootstrap collection.
    #[serde(rename = "0")]
    collection: Option<serde::de::IgnoredAny>,
}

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
    model: String,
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

pub struct Input {
    pub feature: Feature,
    pub key: String,
    rescale: Rescale,
}

pub struct Model {
    /// The file's name without its extension.
    pub title: String,
    pub inputs: Vec<Input>,
    regression: Regression,
    rescale: Rescale,
    transform: Option<Transform>,
    clip: Option<(f64, f64)>,
}

impl Model {
    pub fn load(request: &ModelRequest) -> Result<Self> {
        let path = match &request.origin {
            Origin::Version(name) => locate(name).with_context(|| format!("model {name:?}"))?,
            Origin::Path(path) => path.clone(),
        };
        let title = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        read(&path)
            .and_then(|definition| Self::new(title, definition, request))
            .with_context(|| format!("model {path:?}"))
    }

    fn new(title: String, definition: Definition, request: &ModelRequest) -> Result<Self> {
        ensure!(
            definition.model_type == "LIBSVMNUSVR",
            "this version cannot run a model_type of {:?}",
            definition.model_type
        );
        let count = definition.feature_names.len();
        ensure!((1..=MOST_INPUTS).contains(&count), "it has {count} features, and must have 1 to {MOST_INPUTS}");
        let rescales = definition.rescales()?;
        let inputs = (0..count).map(|index| definition.input(index, rescales[index + 1], &request.overrides));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        for Override { extractor, .. } in &request.overrides {
            ensure!(
                inputs.iter().any(|input| input.feature.name() == extractor),
                "it uses no feature {extractor:?} to set options of"
            );
        }
        let transform = definition.score_transform.filter(|transform| transform.enabled || request.enable_transform);
        transform.iter().try_for_each(Transform::check)?;
        let clip = definition.score_clip.filter(|_| !request.disable_clip);
        ensure!(clip.is_none_or(|(low, high)| low <= high), "score_clip runs backwards");
        let regression = Regression::parse(&definition.model, count).context("its support vectors are broken")?;
        Ok(Self { title, inputs, regression, rescale: rescales[0], transform, clip })
    }

    /// `values` follows the order of `inputs`.
    pub fn predict(&self, values: impl Iterator<Item = f64>) -> f64 {
        let normalise = |(input, value): (&Input, f64)| input.rescale.slope * value + input.rescale.intercept;
        let normalised: Vec<_> = self.inputs.iter().zip(values).map(normalise).collect();
        let score = (self.regression.predict(&normalised) - self.rescale.intercept) / self.rescale.slope;
        let score = self.transform.as_ref().map_or(score, |transform| transform.apply(score));
        self.clip.map_or(score, |(low, high)| score.clamp(low, high))
    }
}

fn read(path: &Path) -> Result<Definition> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= LARGEST_FILE, "it is larger than {LARGEST_FILE} bytes");
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    match serde_json::from_slice(json).context("it is not a libvmaf JSON model in UTF-8")? {
        ModelFile { model_dict: Some(definition), .. } => Ok(definition),
        ModelFile { collection: Some(_), .. } => bail!("this version cannot run bootstrap models"),
        ModelFile { .. } => bail!("it has no model_dict"),
    }
}

impl Definition {
    /// The score's, then each input's.
    fn rescales(&self) -> Result<Vec<Rescale>> {
        let count = self.feature_names.len() + 1;
        if let Normalisation::None = self.norm_type {
            return Ok(vec![Rescale { slope: 1.0, intercept: 0.0 }; count]);
        }
        ensure!(
            self.slopes.len() == count && self.intercepts.len() == count,
            "it needs {count} slopes and {count} intercepts"
        );
        ensure!(self.slopes[0] != 0.0, "its first slope is zero");
        Ok(self.slopes.iter().zip(&self.intercepts).map(|(&slope, &intercept)| Rescale { slope, intercept }).collect())
    }

    fn input(&self, index: usize, rescale: Rescale, overrides: &[Override]) -> Result<Input> {
        let (mut feature, value) = Feature::for_model_input(&self.feature_names[index])?;
        for (option, setting) in self.feature_opts_dicts.get(index).into_iter().flatten() {
            feature.set(option, &setting.as_str().map_or_else(|| setting.to_string(), str::to_owned))?;
        }
        let name = feature.name();
        for change in overrides.iter().filter(|change| change.extractor == name) {
            feature.set(&change.option, &change.value)?;
        }
        Ok(Input { key: feature.key(value), feature, rescale })
    }
}

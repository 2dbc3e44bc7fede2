//! From the flags and the inputs to the element's properties.

use std::collections::BTreeMap;
use std::fs::Metadata;

use anyhow::{Result, bail};
use vmafcompare::PerSide;
use vmafcompare_core::model::{Location, MetricSet, parse_models};

use crate::args::Score;
use crate::input::Input;

const DEFAULT_MODEL: &str = "vmaf_v0.6.1";
/// Frames before a chunk that its scores can depend on, with room to spare: motion's longest reach is four.
const CONTEXT_FRAMES: u64 = 8;
/// With `-n`, libvmaf still computes a model's features. Its score gets a key like this, which is then left out.
pub const UNWANTED_KEY: &str = "no-prediction-";

pub struct ElementConfig {
    /// What can change a pair's scores. The chunks of a title must agree on it.
    pub scoring: BTreeMap<String, String>,
    /// All that the element is told.
    pub properties: BTreeMap<String, String>,
    pub model_files: Vec<Metadata>,
    pub with_chroma: bool,
    /// Pairs before the chunk that the element never sees, so that its numbers are this much too low.
    pub passed_over: u64,
    /// For each side, the frame of the file to begin at.
    pub first_frames: PerSide<u64>,
    /// For each side, how many frames the element may get.
    pub frame_limits: PerSide<Option<u64>>,
}

impl ElementConfig {
    pub fn new(arguments: &Score, inputs: &PerSide<Input>) -> Result<Self> {
        let settings = &arguments.settings;
        let model = model(arguments);
        let pairing = pairing(arguments, inputs)?;
        let model_files = parse_models(&model)?
            .iter()
            .filter_map(|request| match request.origin.locate().ok()? {
                Location::File(path) => path.metadata().ok(),
                Location::BuiltIn(_) => None,
            })
            .collect();
        let with_chroma = MetricSet::new(&model, &settings.features())?.needs().chroma;
        let mut scoring = settings.scoring_properties();
        scoring.extend([("model".into(), model), ("pairing".into(), pairing.into())]);

        // Only where the nth frames are sure to be the nth pair can a chunk leave out what comes before it.
        let in_step =
            inputs.reference.keeps_step_with(&inputs.distorted) && settings.offset.is_none();
        let start = settings.start.unwrap_or(0);
        let step = settings.subsample();
        let passed_over = if pairing == "index" || pairing == "elapsed" && in_step {
            start.saturating_sub(CONTEXT_FRAMES) / step * step
        } else {
            0
        };
        let first_frames = inputs
            .as_ref()
            .map(|input| input.frame_count().map_or(0, |_| passed_over));
        let skips =
            PerSide::from_fn(|side| settings.skips()[side] + passed_over - first_frames[side]);
        let frame_limits = skips.map(|skip| {
            settings
                .frame_count()
                .map(|count| skip + count.saturating_sub(passed_over))
        });

        let mut properties = scoring.clone();
        properties.extend(settings.other_properties());
        let positions = [
            ("start-frame", start - passed_over),
            ("ref-skip", skips.reference),
            ("dist-skip", skips.distorted),
        ];
        let positions = positions.into_iter().filter(|&(_, frames)| frames > 0);
        properties.extend(positions.map(|(name, frames)| (name.into(), frames.to_string())));
        Ok(Self {
            scoring,
            properties,
            model_files,
            with_chroma,
            passed_over,
            first_frames,
            frame_limits,
        })
    }

    pub fn model(&self) -> &str {
        &self.scoring["model"]
    }
}

fn model(arguments: &Score) -> String {
    let models = arguments.settings.models();
    if !arguments.settings.no_prediction {
        return if models.is_empty() {
            DEFAULT_MODEL.into()
        } else {
            models.join("|")
        };
    }
    if models.is_empty() {
        return "none".into();
    }
    let entries = models
        .iter()
        .flat_map(|models| models.split('|'))
        .map(str::trim)
        .filter(|entry| !["", "none"].contains(entry));
    let renamed = entries
        .enumerate()
        .map(|(number, entry)| format!("{entry}:name={UNWANTED_KEY}{number}"));
    renamed.collect::<Vec<_>>().join("|")
}

fn pairing<'a>(arguments: &'a Score, inputs: &PerSide<Input>) -> Result<&'a str> {
    let settings = &arguments.settings;
    let asked = settings
        .pairing
        .as_deref()
        .or(settings.offset.map(|_| "elapsed"));
    let timeless = inputs
        .as_ref()
        .into_iter()
        .find(|input| input.lacks_times());
    Ok(match (asked, timeless) {
        (None | Some("index"), Some(_)) => "index",
        (Some(_), Some(timeless)) => {
            bail!(
                "{}: it has no frame rate, so it can only pair by index; give --fps",
                timeless.name
            )
        }
        (Some(asked), None) => asked,
        (None, None) if arguments.is_libvmaf_style() => "index",
        (None, None) => "elapsed",
    })
}

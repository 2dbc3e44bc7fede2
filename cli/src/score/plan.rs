//! From the flags and the inputs to the element's properties.

use std::collections::BTreeMap;
use std::fs::Metadata;

use anyhow::{Result, bail};
use vmafcompare_core::model::Location;
use vmafcompare_core::model::{MetricSet, parse_models};

use crate::args::Score;
use crate::input::Input;

const DEFAULT_MODEL: &str = "vmaf_v0.6.1";
/// Frames before a chunk that its scores can depend on, with room to spare: motion's longest reach is four.
const CONTEXT_FRAMES: u64 = 8;
/// With `-n`, libvmaf still computes a model's features. Its score gets a key like this, which is then left out.
pub const UNWANTED_KEY: &str = "no-prediction-";

pub struct Plan {
    /// What can change a pair's scores. The chunks of a title must agree on it.
    pub scoring: BTreeMap<String, String>,
    /// All that the element is told.
    pub properties: BTreeMap<String, String>,
    pub model_files: Vec<Metadata>,
    pub with_chroma: bool,
    /// Pairs before the chunk that the element never sees, so that its numbers are this much too low.
    pub passed_over: u64,
    /// For each side, the frame of the file to begin at.
    pub first_frames: [u64; 2],
    /// For each side, how many frames the element may get.
    pub frame_limits: [Option<u64>; 2],
}

impl Plan {
    pub fn new(arguments: &Score, inputs: &[Input; 2]) -> Result<Self> {
        let settings = &arguments.settings;
        let (model, pairing) = (model(arguments), pairing(arguments, inputs)?);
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
        let in_step = inputs[0].keeps_step_with(&inputs[1]) && settings.offset.is_none();
        let (start, step) = (settings.start.unwrap_or(0), settings.subsample());
        let passed_over = match pairing == "index" || pairing == "elapsed" && in_step {
            true => start.saturating_sub(CONTEXT_FRAMES) / step * step,
            false => 0,
        };
        let first_frames = inputs
            .each_ref()
            .map(|input| input.frame_count().map_or(0, |_| passed_over));
        let skips = [0, 1].map(|side| settings.skips()[side] + passed_over - first_frames[side]);
        let frame_limits = skips.map(|skip| {
            settings
                .frame_count()
                .map(|count| skip + count.saturating_sub(passed_over))
        });

        let mut properties = scoring.clone();
        properties.extend(settings.other_properties());
        let positions = [
            ("start-frame", start - passed_over),
            ("ref-skip", skips[0]),
            ("dist-skip", skips[1]),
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
    match (arguments.settings.no_prediction, models.is_empty()) {
        (false, true) => DEFAULT_MODEL.into(),
        (false, false) => models.join("|"),
        (true, true) => "none".into(),
        (true, false) => {
            let entries = models
                .iter()
                .flat_map(|models| models.split('|'))
                .map(str::trim);
            let entries = entries.filter(|entry| !["", "none"].contains(entry));
            let renamed = entries
                .enumerate()
                .map(|(number, entry)| format!("{entry}:name={UNWANTED_KEY}{number}"));
            renamed.collect::<Vec<_>>().join("|")
        }
    }
}

fn pairing<'a>(arguments: &'a Score, inputs: &[Input; 2]) -> Result<&'a str> {
    let settings = &arguments.settings;
    let asked = settings
        .pairing
        .as_deref()
        .or(settings.offset.map(|_| "elapsed"));
    Ok(
        match (asked, inputs.iter().find(|input| input.lacks_times())) {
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
        },
    )
}

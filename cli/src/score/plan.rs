//! From the flags and the inputs to what the library is told, and which frames are read.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::ops::Range;
use std::time::Duration;

use anyhow::{Result, bail};
use vmafcompare::{
    Config, ConfigBuilder, Cropping, Matching, PairInfo, Pairing, PerSide, ScoringSize, Setting,
    Side, TransferFunction, Warning,
};
use vmafcompare_core::metrics::map::MAPPED;
use vmafcompare_core::model::{HDR_MODEL, Location, MetricSet, locate, parse_models};

use crate::args::{Choice, Score};
use crate::input::{Input, Videos};

/// Frames before a chunk that its motion can depend on, with room to spare: the longest reach is four.
const CONTEXT_FRAMES: u64 = 8;
/// Fine enough to show a macroblock.
const MAP_CELL: u32 = 16;
/// With `-n`, libvmaf still computes a model's features. Its score gets a key like this, which is then left out.
pub const UNWANTED_KEY: &str = "no-prediction-";

pub struct RunPlan {
    pub config: Config,
    /// What made it, but for any map.
    pub builder: ConfigBuilder,
    /// The flags that can change a pair's scores. The chunks of a title must agree on them.
    pub scoring: BTreeMap<String, String>,
    pub pairing: Pairing,
    pub model_files: Vec<Metadata>,
    /// Pairs before the chunk that the library never sees, so that its numbers are this much too low.
    pub passed_over: u64,
    /// For each side, the frame of the file to begin at.
    pub first_frames: PerSide<u64>,
    /// For each side, about how many of the frames that the library gets come before the first pair.
    pub jump_ends: PerSide<u64>,
    /// For each side, how many frames the library may get.
    pub frame_limits: PerSide<Option<u64>>,
}

impl RunPlan {
    /// The numbers of the pairs that `--start` and `--frames` ask for.
    pub fn asked_pairs(arguments: &Score) -> Range<u64> {
        let settings = &arguments.settings;
        let start = settings.start.unwrap_or(0);
        start..settings.frames.map_or(u64::MAX, |count| start + count)
    }

    /// The number of the pair after the last, as far as the files tell it.
    pub fn expected_end(arguments: &Score, inputs: &Videos) -> Option<u64> {
        let settings = &arguments.settings;
        let lengths = PerSide::from_fn(|side| {
            Some(
                inputs[side]
                    .estimated_frames()?
                    .saturating_sub(settings.skips()[side]),
            )
        });
        let asked = settings.frames.map(|_| Self::asked_pairs(arguments).end);
        lengths
            .into_iter()
            .chain([settings.frame_count(), asked])
            .flatten()
            .min()
    }

    pub fn new(arguments: &Score, inputs: &Videos, pairs: Range<u64>) -> Result<Self> {
        let settings = &arguments.settings;
        let mut features = settings.features();
        let model = if inputs.has_reference() {
            model(arguments, default_model(arguments, inputs))
        } else {
            "none".into()
        };
        if !inputs.has_reference() && features.is_empty() {
            features = Config::NO_REFERENCE_FEATURES.into();
        }
        let pairing = pairing(arguments, inputs)?;
        let model_files = parse_models(&model)?
            .iter()
            .filter_map(|request| match request.origin.locate().ok()? {
                Location::File(path) => path.metadata().ok(),
                Location::BuiltIn(_) => None,
            })
            .collect();

        // Only where the nth frames are sure to be the nth pair can a chunk leave out what comes before it.
        let in_step = inputs[Side::Reference].keeps_step_with(&inputs[Side::Distorted])
            && settings.offset.is_none();
        let start = pairs.start;
        let step = settings.subsample();
        let may_jump = pairing == Pairing::Index || pairing == Pairing::Elapsed && in_step;
        // What is wrong with the features is said when they are built.
        let needs = MetricSet::new("none", &features)
            .map(|set| set.needs())
            .unwrap_or_default();
        let passed_over = if may_jump && !settings.writes_heatmaps() {
            start.saturating_sub(CONTEXT_FRAMES.max(needs.earlier_pairs.into())) / step * step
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
        let first_pair = start - passed_over;
        let end = if pairs.end == u64::MAX {
            u64::MAX
        } else {
            pairs.end - passed_over
        };

        let size = settings
            .size
            .as_deref()
            .map_or(Ok(ScoringSize::Reference), str::parse)?;
        let crop = |given: Option<Cropping>| match (given, size) {
            (Some(given), _) => given,
            (None, ScoringSize::Same) => Cropping::None,
            (None, _) if !inputs.has_reference() => Cropping::None,
            // A crop on one side says that the user has seen to the framing.
            (None, _)
                if settings
                    .crops()
                    .into_iter()
                    .any(|crop| matches!(crop, Some(Cropping::Fixed(_) | Cropping::None))) =>
            {
                Cropping::None
            }
            (None, _) => Cropping::AutoIfSizesDiffer,
        };
        let crops = settings.crops().map(crop);
        let usual_colour = if arguments.is_libvmaf_style() {
            Matching::AsIs
        } else {
            Matching::Match
        };
        let heatmap = &arguments.heatmap;
        let map = heatmap.file.as_ref().map(|_| {
            let usual = || usual_map(&model, &features, inputs.has_reference());
            heatmap.map.clone().unwrap_or_else(usual)
        });
        let mut builder = Config::builder()
            .model(&model)
            .feature(features)
            .map_cell(heatmap.map_cell.unwrap_or(MAP_CELL))
            .pairing(pairing)
            .offset(settings.offset.unwrap_or(0))
            .max_delay(
                settings
                    .max_delay
                    .map_or(Config::DEFAULT_MAX_DELAY, Duration::from_nanos),
            )
            .max_memory(settings.max_memory.unwrap_or(Config::DEFAULT_MAX_MEMORY))
            .skip(skips.reference, skips.distorted)
            .pairs(first_pair..end)
            .subsample(step as u32)
            .size(size)
            .scaler(settings.scaler.unwrap_or(vmafcompare::Scaler::Bicubic))
            .autorotate(settings.autorotates())
            .crop(crops.reference, crops.distorted)
            .ignore(settings.ignore.clone().unwrap_or_default())
            .colour(settings.colour.unwrap_or(usual_colour))
            .rates(settings.rates.unwrap_or(Matching::Match))
            .import(settings.import())
            .window(Duration::from_nanos(settings.window.unwrap_or(0)))
            .alarms(settings.alarms.as_deref().unwrap_or_default())
            .profile(settings.profile);
        let mut sides = inputs.as_ref().into_iter();
        if sides.clone().all(Input::is_still) {
            builder = builder.frame_rate(0.0);
        } else if needs.frame_rate && !sides.any(Input::states_times) {
            bail!(
                "{}: it has no frame rate, which xpsnr and cvvdp need; give --fps",
                inputs[Side::Distorted].name
            );
        }
        let config = builder.clone().map(map.unwrap_or_default()).build()?;

        let mut scoring = settings.scoring_flags();
        scoring.extend(settings.colorimetry.scoring_flags());
        scoring.extend(arguments.decoding.scoring_flags());
        scoring.extend([
            ("model".into(), model),
            ("pairing".into(), pairing.name().into()),
        ]);
        Ok(Self {
            config,
            builder,
            scoring,
            pairing,
            model_files,
            passed_over,
            first_frames,
            jump_ends: skips.map(|skip| skip + first_pair),
            frame_limits,
        })
    }

    /// Counts a pair and its frames from pair `origin` of the title, and not from the first that the library has seen.
    pub fn renumber(&self, pair: &mut PairInfo, origin: u64) {
        for index in [&mut pair.index, &mut pair.ref_index, &mut pair.dist_index] {
            *index += self.passed_over - origin;
        }
    }

    /// Puts a warning's frames and skips as they are in the whole title, and not in what the library has seen of it.
    pub fn renumbered(&self, mut warning: Warning) -> Warning {
        let added_skips = self.first_frames.map(|first| self.passed_over - first);
        match &mut warning {
            Warning::TimesApart {
                ref_index,
                dist_index,
                ..
            } => {
                *ref_index += self.passed_over;
                *dist_index += self.passed_over;
            }
            Warning::Misaligned {
                dist_index, remedy, ..
            } => {
                *dist_index += self.passed_over;
                match remedy {
                    Some(Setting::ReferenceSkip(frames)) => {
                        *frames = frames.saturating_sub(added_skips.reference)
                    }
                    Some(Setting::DistortedSkip(frames)) => {
                        *frames = frames.saturating_sub(added_skips.distorted)
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        warning
    }

    pub fn model(&self) -> &str {
        &self.scoring["model"]
    }
}

/// Fails for a model, a feature or a map that does not exist.
pub fn check_metrics(arguments: &Score) -> Result<()> {
    let builder = Config::builder()
        .model(model(arguments, Config::DEFAULT_MODEL))
        .feature(arguments.settings.features());
    builder
        .map(arguments.heatmap.map.clone().unwrap_or_default())
        .build()?;
    Ok(())
}

/// The metric whose map `--heatmap` draws unless it is told.
fn usual_map(model: &str, features: &str, has_reference: bool) -> String {
    let mut names = features
        .split('|')
        .filter_map(|feature| feature.split('=').next());
    let asked = names
        .find(|name| MAPPED.contains(&name.trim()))
        .filter(|_| model == "none");
    asked
        .unwrap_or(if has_reference { "vif" } else { "cambi" })
        .into()
}

/// The HDR model for two HDR videos, if it is installed. Otherwise the session's warning says how to get it.
fn default_model(arguments: &Score, inputs: &Videos) -> &'static str {
    let is_hdr = |side: Side| {
        let given = arguments.settings.colorimetry.tags()[side].transfer;
        matches!(
            given.or(inputs[side].transfer()),
            Some(TransferFunction::Smpte2084 | TransferFunction::AribStdB67)
        )
    };
    if Side::BOTH.into_iter().all(is_hdr) && locate(HDR_MODEL).is_ok() {
        HDR_MODEL
    } else {
        Config::DEFAULT_MODEL
    }
}

fn model(arguments: &Score, default: &str) -> String {
    let models = arguments.settings.models();
    if !arguments.settings.no_prediction {
        return if models.is_empty() {
            default.into()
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

fn pairing(arguments: &Score, inputs: &Videos) -> Result<Pairing> {
    if !inputs.has_reference() {
        return Ok(Pairing::Index);
    }
    let settings = &arguments.settings;
    let asked = settings
        .pairing
        .or(settings.offset.map(|_| Pairing::Elapsed));
    let mut inputs = inputs.as_ref().into_iter();
    let states_times = inputs.clone().all(Input::states_times);
    Ok(match (asked, inputs.find(|input| input.lacks_times())) {
        (None | Some(Pairing::Index), Some(_)) => Pairing::Index,
        (Some(_), Some(timeless)) => bail!(
            "{}: it has no frame rate, so it can only pair by index; give --fps",
            timeless.name
        ),
        (Some(asked), None) => asked,
        (None, None) if arguments.is_libvmaf_style() || !states_times => Pairing::Index,
        (None, None) => Pairing::Elapsed,
    })
}

//! A context's pictures on their way to features' scores.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use vmafcompare::{
    ColourRange, Device, DisplayInfo, FrameFormat, FrameScores, PerSide, Scorer, ScorerBuilder,
};
use vmafcompare_core::format::ColourTags;
use vmafcompare_core::format::ictcp::Target;
use vmafcompare_core::metrics::{Feature, FrameWindow, MetricError, Needs, Plan};

use crate::failure::{Failure, Result, Words};
use crate::picture::Picture;
use crate::scores::Scores;

/// So many pairs may wait for motion's look-ahead.
const MAX_WAITING_PAIRS: usize = 2;
/// It names the pictures' colorimetry, which libvmaf's interface does not carry.
const COLOUR_VARIABLE: &str = "VMAFCOMPARE_COLOUR";

pub struct Extraction {
    device: Device,
    features: Vec<Feature>,
    plan: Arc<Plan>,
    needs: Needs,
    target: Option<Target>,
    display: DisplayInfo,
    subsample: u32,
    scorer: Scorer,
    /// The caller's index for each pair, in the order that they came.
    indices: Vec<u32>,
    distinct_indices: BTreeSet<u32>,
    latest: VecDeque<PerSide<Picture>>,
    /// What has been [scored ahead](Self::score_ahead) since the last pair came, by the caller's indices.
    ahead: Vec<(u32, FrameScores)>,
}

/// libvmaf's pictures are in limited range.
fn stated_display() -> Result<DisplayInfo> {
    let name = std::env::var_os(COLOUR_VARIABLE).unwrap_or_default();
    if name.is_empty() {
        return Ok(DisplayInfo::default());
    }
    let named = name.to_string_lossy().parse::<ColourTags>();
    let tags = named.map_err(|cause| Failure::invalid(format!("{COLOUR_VARIABLE}: {cause}")))?;
    let range = Some(ColourRange::Limited);
    Ok(ColourTags { range, ..tags }.over(DisplayInfo::default()))
}

fn scorer_of(features: &[Feature], target: Option<Target>, device: &Device) -> ScorerBuilder {
    Scorer::builder()
        .model("none")
        .configure(|config| config.extractors(features).conversion_target(target))
        .device(device.clone())
}

impl Extraction {
    pub fn start(
        device: &Device,
        features: &[Feature],
        target: Option<Target>,
        format: FrameFormat,
        subsample: u32,
    ) -> Result<Self> {
        // The scorer would tell of pictures that are too small only some calls later.
        let scored = target.map_or(Ok(format), |target| target.format(format.size()));
        let plan = Plan::with_colour_format(scored.map_err(Failure::invalid)?, format, features)
            .map_err(Failure::invalid)?;
        if let Some(feature) = features.iter().find(|feature| feature.needs().frame_rate) {
            return Err(Failure::invalid(MetricError::NoFrameRate(feature.name())));
        }
        let display = stated_display()?;
        if target.is_some() && !display.is_hdr() {
            return Err(Failure::invalid(format!(
                "an HDR model needs the pictures' colorimetry: set {COLOUR_VARIABLE} to pq or hlg, as `vmafcompare exec --colour` does"
            )));
        }
        let scorer =
            scorer_of(features, target, device).configure(|config| config.subsample(subsample));
        Ok(Self {
            device: device.clone(),
            features: features.to_vec(),
            plan,
            target,
            display,
            needs: features
                .iter()
                .map(Feature::needs)
                .fold(Needs::default(), Needs::union),
            subsample,
            scorer: scorer.build()?,
            indices: Vec::new(),
            distinct_indices: BTreeSet::new(),
            latest: VecDeque::new(),
            ahead: Vec::new(),
        })
    }

    pub fn push(&mut self, pair: PerSide<Picture>, index: u32, scores: &mut Scores) -> Result<()> {
        let next = self.indices.len();
        let is_sequence = self.needs.past > 0
            || self.needs.earlier_pairs > 0
            || self.needs.future > 0
            || self.subsample > 1;
        if is_sequence && index as usize != next {
            return Err(Failure::invalid(format!(
                "picture {index} came in the place of {next}, and motion and subsampling need every picture in order"
            )));
        }
        if self.distinct_indices.contains(&index) {
            return Err(Failure::invalid(format!("picture {index} came twice")));
        }
        if next == 0 && self.needs.chroma && pair.reference.is_on_device() {
            log::warn!(
                "a feature reads chroma, which FFmpeg's libvmaf_cuda filter leaves blank; its libvmaf filter does not"
            );
        }
        let pushed = push(&mut self.scorer, &pair, self.display);
        if pushed.is_ok() {
            self.indices.push(index);
            self.distinct_indices.insert(index);
            if self.latest.len() > MAX_WAITING_PAIRS + usize::from(self.needs.earlier_pairs) {
                self.latest.pop_front();
            }
            self.latest.push_back(pair);
            self.ahead.clear();
        }
        self.collect(scores);
        Ok(pushed?)
    }

    fn collect(&mut self, scores: &mut Scores) {
        for frame in self.scorer.ready() {
            record(&frame, &self.indices, scores);
        }
    }

    /// Waits for all scores that need no further picture.
    pub fn catch_up(&mut self, scores: &mut Scores) -> Result<()> {
        let result = self.scorer.catch_up();
        self.collect(scores);
        Ok(result?)
    }

    pub fn finish(mut self, scores: &mut Scores) -> Result<()> {
        let results = self.scorer.finish().inspect_err(|_| self.collect(scores))?;
        for frame in &results.frames {
            record(frame, &self.indices, scores);
        }
        for warning in &results.warnings {
            log::warn!("{}", warning.describe(&Words));
        }
        scores.aggregates = results.summary.whole_run_scores().cloned().collect();
        Ok(())
    }

    /// A pair's scores come together, once motion has the next picture. libvmaf has most of them before that, so
    /// one that is asked for meanwhile is computed by itself.
    pub fn score_ahead(&mut self, key: &str, index: u32) -> Result<Option<f64>> {
        let count = self.indices.len() as u64;
        let waiting = FrameWindow::pairs_within(self.needs, count)..count;
        if !waiting.contains(&index.into()) {
            return Ok(None);
        }
        let mut known = self.ahead.iter().filter(|(known, _)| *known == index);
        if let Some(score) = known.find_map(|(_, frame)| frame.get(key)) {
            return Ok(Some(score));
        }
        let source = self.plan.keys.iter().find(|known| known.name == key);
        let feature = source.map(|known| &self.features[known.feature]);
        // A second scorer would write over the first one's files.
        let Some(feature) =
            feature.filter(|of| of.needs().future == 0 && !of.is_given("heatmaps_path"))
        else {
            return Ok(None);
        };
        let position = u64::from(index) + self.latest.len() as u64 - count;
        let mut scorer = scorer_of(std::slice::from_ref(feature), self.target, &self.device)
            .configure(|config| config.pairs(position..=position))
            .build()?;
        for pair in self.latest.iter().take(position as usize + 1) {
            push(&mut scorer, pair, self.display)?;
        }
        let frame = scorer.finish()?.frames.pop();
        let score = frame.as_ref().and_then(|frame| frame.get(key));
        self.ahead.extend(frame.map(|frame| (index, frame)));
        Ok(score)
    }
}

fn push(
    scorer: &mut Scorer,
    pair: &PerSide<Picture>,
    display: DisplayInfo,
) -> std::result::Result<(), vmafcompare::Error> {
    let frames = pair
        .as_ref()
        .map(|picture| picture.frame().display(display));
    scorer.push(&frames.reference, &frames.distorted)
}

fn record(frame: &FrameScores, indices: &[u32], scores: &mut Scores) {
    let index = indices[frame.pair.index as usize];
    for (column, &score) in frame.columns.iter().zip(&frame.scores) {
        if scores.add(&column.key, index, score).is_some() {
            log::warn!(
                "{} is both imported and computed, and the imported scores are kept",
                column.key
            );
        }
    }
}

//! What a set of features measures on one format of picture, and the keys that it yields.

use std::sync::Arc;

use super::sums::SumRange;
use super::{
    DESCRIPTORS, DamageMap, Feature, Finalize, FrameWindow, Key, Metric, MetricError, Pooling,
    Sums, Values,
};
use crate::format::FrameFormat;

pub struct Plan {
    pub format: FrameFormat,
    /// What the metrics that turn samples into light read, if there are any.
    pub colour_format: Option<FrameFormat>,
    pub keys: Vec<Key>,
    pub window: FrameWindow,
    pub metrics: Vec<PlannedMetric>,
    /// Each pair and each measured reference frame is a job, with this many 64-bit sums that start at zero.
    pub sums_per_job: usize,
    features: Vec<Feature>,
}

pub struct PlannedMetric {
    /// The extractor's name, for messages.
    pub name: &'static str,
    pub metric: Metric,
}

/// Where metrics declare their sums and the neighbouring frames that they read.
pub(super) struct PlanBuilder {
    pub format: FrameFormat,
    /// That of the metrics that turn samples into light.
    pub colour_format: FrameFormat,
    sums_per_job: usize,
    window: FrameWindow,
}

impl PlanBuilder {
    /// Reserves sums in every job.
    pub fn sums(&mut self, count: usize) -> SumRange {
        self.sums_per_job += count;
        SumRange(self.sums_per_job - count..self.sums_per_job)
    }

    pub fn keep_pairs(&mut self, count: usize) {
        self.window.earlier_pairs = self.window.earlier_pairs.max(count);
    }

    /// Has reference frames measured against the frame this far before them: at most two.
    pub fn look_back(&mut self, frames: u64) {
        self.window.frames_back = self.window.frames_back.max(frames);
    }
}

impl Plan {
    /// `features` must not repeat; see [`Feature::join`].
    pub fn new(format: FrameFormat, features: &[Feature]) -> Result<Arc<Self>, MetricError> {
        Self::with_colour_format(format, format, features)
    }

    /// Whether it measures the same of the same pictures, so that either's kernels serve both.
    pub fn is_like(&self, other: &Self) -> bool {
        let colour_format = other.colour_format.unwrap_or(other.format);
        self.is_for(other.format, colour_format, &other.features)
    }

    /// Whether [`Self::with_colour_format`] would make its like.
    pub fn is_for(
        &self,
        format: FrameFormat,
        colour_format: FrameFormat,
        features: &[Feature],
    ) -> bool {
        let mut pairs = self.features.iter().zip(features);
        (self.format, self.features.len()) == (format, features.len())
            && self.colour_format.is_none_or(|own| own == colour_format)
            && pairs.all(|(ours, theirs)| ours.is_identical(theirs))
    }

    /// The same, with another format for the metrics that turn samples into light.
    pub fn with_colour_format(
        format: FrameFormat,
        colour_format: FrameFormat,
        features: &[Feature],
    ) -> Result<Arc<Self>, MetricError> {
        check_format(format, features.iter())?;
        let of_colour = features.iter().filter(|feature| feature.needs().colour);
        let needs_colour = of_colour.clone().next().is_some();
        if needs_colour {
            check_format(colour_format, of_colour)?;
        }
        let mut builder = PlanBuilder {
            format,
            colour_format,
            sums_per_job: 0,
            window: FrameWindow::default(),
        };
        let mut metrics = Vec::new();
        for descriptor in DESCRIPTORS {
            let name = descriptor.name;
            let asked: Vec<_> = features
                .iter()
                .filter(|feature| feature.name() == name)
                .cloned()
                .collect();
            if !asked.is_empty() {
                let metric = (descriptor.plan)(&mut builder, &asked).map_err(|reason| {
                    MetricError::Unsupported {
                        feature: name,
                        reason,
                    }
                })?;
                metrics.push(PlannedMetric { name, metric });
            }
        }
        let mut plan = Self {
            format,
            colour_format: needs_colour.then_some(colour_format),
            keys: Vec::new(),
            window: builder.window,
            metrics,
            sums_per_job: builder.sums_per_job,
            features: features.to_vec(),
        };
        plan.keys = plan.list_keys(features);
        Ok(Arc::new(plan))
    }

    /// A metric names its values as it computes them, so scoring zeros lists the keys.
    fn list_keys(&self, features: &[Feature]) -> Vec<Key> {
        let zeros = vec![0; self.sums_per_job];
        let sums = Sums {
            pair: &zeros,
            reference_index: 0,
            reference: &|_| Some(&zeros),
        };
        let mut values = Vec::new();
        self.score(&sums, &mut Values::Named(&mut values));
        let keys = values.into_iter().map(|value| {
            let position = features
                .iter()
                .position(|feature| *feature == value.feature);
            Key::new(
                value.key,
                &value.feature,
                position.expect("metrics name their own features"),
            )
        });
        keys.collect()
    }

    /// Whether there are values of the run as a whole, to which every pair contributes.
    pub fn has_aggregates(&self) -> bool {
        self.keys
            .iter()
            .any(|key| key.pooling == Pooling::MeanAndAggregate)
    }

    /// What the user should know before trusting the scores at this format.
    pub fn caveats(&self) -> Vec<String> {
        self.finalizers()
            .filter_map(Finalize::caveat)
            .map(String::from)
            .collect()
    }

    /// Puts a value for each key.
    pub(super) fn score(&self, sums: &Sums, values: &mut Values) {
        for metric in self.finalizers() {
            metric.score(sums, values);
        }
    }

    /// The maps that were asked for, from one pair's sums.
    pub fn maps(&self, sums: &[u64]) -> Vec<DamageMap> {
        self.finalizers().filter_map(|of| of.map(sums)).collect()
    }

    /// The values of a run, from the totals of the sums of its `pairs` pairs.
    pub(super) fn aggregates(&self, totals: &[u128], pairs: u64) -> Vec<(String, f64)> {
        let mut values = Vec::new();
        for metric in self.finalizers() {
            metric.aggregate(totals, pairs, &mut Values::Named(&mut values));
        }
        values
            .into_iter()
            .map(|value| (value.key, value.value))
            .collect()
    }

    fn finalizers(&self) -> impl Iterator<Item = &(dyn Finalize + 'static)> {
        self.metrics
            .iter()
            .map(|planned| planned.metric.finalizer())
    }
}

fn check_format<'a>(
    format: FrameFormat,
    features: impl Iterator<Item = &'a Feature>,
) -> Result<(), MetricError> {
    if !FrameFormat::DEPTHS.contains(&format.depth) {
        return Err(MetricError::BadDepth(format));
    }
    if format.width.max(format.height) > FrameFormat::MAX_SIDE {
        return Err(MetricError::TooLarge(format));
    }
    let strictest = features
        .map(Feature::descriptor)
        .max_by_key(|descriptor| descriptor.min_side)
        .ok_or(MetricError::NoFeatures)?;
    if format.width.min(format.height) < strictest.min_side {
        return Err(MetricError::TooSmall {
            format,
            feature: strictest.name,
            min_side: strictest.min_side,
        });
    }
    Ok(())
}

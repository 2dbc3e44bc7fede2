//! The passes that a set of features needs for one format of picture, and the keys they yield.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::frame::FrameFormat;
use crate::gpu::Device;
use crate::metrics::{Feature, Metric, Planner, Schedule, Sums, Values};

/// A value that every scored pair has.
#[derive(Clone, Debug)]
pub struct Key {
    /// As in libvmaf's logs, with its option suffixes.
    pub name: String,
    /// The position of the feature that yields it, among those given to [`Plan::new`].
    pub feature: usize,
}

pub struct Plan {
    pub format: FrameFormat,
    pub keys: Vec<Key>,
    pub(super) device: Arc<Device>,
    pub(super) schedule: Schedule,
    pub(super) metrics: Vec<Box<dyn Metric>>,
}

impl Plan {
    /// No plan needs a reference frame that lies more than this before a pair's own.
    pub const FURTHEST_BACK: u64 = 4;

    /// `features` must not repeat; see [`Feature::join`].
    pub fn new(
        device: &Arc<Device>,
        format: FrameFormat,
        features: &[Feature],
    ) -> Result<Arc<Self>> {
        let largest = FrameFormat::MAX_SIDE;
        ensure!(
            format.width.max(format.height) <= largest,
            "{format} is too large: neither side may exceed {largest}"
        );
        if let Some(feature) = features
            .iter()
            .max_by_key(|feature| feature.smallest_side())
        {
            let (name, side) = (feature.name(), feature.smallest_side());
            ensure!(
                format.width.min(format.height) >= side,
                "{format} is too small for {name}, which needs at least {side}x{side}"
            );
        }
        let mut planner = Planner::new(device, format);
        let metrics = crate::metrics::plan(&mut planner, features)?;
        let schedule = planner.finish();

        // A metric names its values as it computes them, so scoring zeros lists the keys.
        let zeros = vec![0; schedule.sums_per_job];
        let mut names = Vec::new();
        for metric in &metrics {
            metric.score(
                &Sums {
                    pair: &zeros,
                    reference_index: 0,
                    reference: &|_| Some(&zeros),
                },
                &mut Values::Named(&mut names),
            );
        }
        let keys = names.into_iter().map(|value| Key {
            feature: features
                .iter()
                .position(|feature| *feature == value.feature)
                .expect("metrics name their own features"),
            name: value.key,
        });
        Ok(Arc::new(Self {
            format,
            keys: keys.collect(),
            device: device.clone(),
            schedule,
            metrics,
        }))
    }

    /// The reference frames whose sums the scores of reference frame `index` read.
    pub(super) fn references_measured(&self, index: u64) -> Range<u64> {
        // Averaging a change with the one before it reaches back as far again as the change itself.
        match self.schedule.earlier_frames as u64 {
            0 => index..index,
            back => index.saturating_sub(back)..self.references_needed(index).end,
        }
    }

    /// The most that [`Self::references_measured`] gives.
    pub(super) fn most_measured(&self) -> usize {
        (0..=Self::FURTHEST_BACK)
            .map(|index| self.references_measured(index).count())
            .max()
            .unwrap_or(0)
    }

    /// The reference frames that the scores of reference frame `index` depend on.
    pub fn references_needed(&self, index: u64) -> Range<u64> {
        let last = self
            .metrics
            .iter()
            .map(|metric| metric.last_reference_needed(index))
            .max()
            .unwrap_or(index);
        index.saturating_sub(2 * self.schedule.earlier_frames as u64)..last + 1
    }

    /// Whether a pair's scores depend on the pair before it.
    pub fn needs_last_pair(&self) -> bool {
        self.schedule.keeps_last_pair
    }

    /// Whether there are values of the run as a whole, to which every pair contributes.
    pub fn has_aggregates(&self) -> bool {
        !self
            .aggregates(&vec![0; self.schedule.sums_per_job], 1)
            .is_empty()
    }

    /// From the totals of the sums of this many pairs.
    pub(super) fn aggregates(&self, totals: &[u128], pairs: u64) -> Vec<(String, f64)> {
        let mut values = Vec::new();
        self.metrics
            .iter()
            .for_each(|metric| metric.aggregate(totals, pairs, &mut Values::Named(&mut values)));
        values
            .into_iter()
            .map(|value| (value.key, value.value))
            .collect()
    }

    /// The working memory of each pair in a batch, besides its frames.
    pub fn scratch_bytes(&self) -> u64 {
        self.schedule.scratch_per_pair.into()
    }

    /// The number of pairs that fills the device. Larger batches only add memory and delay.
    pub fn best_batch_size(&self) -> usize {
        const GPU_PIXELS: u64 = 16 * 1920 * 1080;
        const SOFTWARE_PIXELS: u64 = 320 * 240;
        const MAX_BATCH: u64 = 16;
        let pixels = if self.device.adapter.is_software() {
            SOFTWARE_PIXELS
        } else {
            GPU_PIXELS
        };
        pixels.div_ceil(self.format.pixels()).min(MAX_BATCH) as usize
    }
}

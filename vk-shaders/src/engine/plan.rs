//! The passes that a set of features needs for one shape of picture, and the keys they yield.

use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::frame::Shape;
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
    pub shape: Shape,
    pub keys: Vec<Key>,
    pub(super) device: Arc<Device>,
    pub(super) schedule: Schedule,
    pub(super) metrics: Vec<Box<dyn Metric>>,
}

impl Plan {
    /// `features` must not repeat; see [`Feature::join`].
    pub fn new(device: &Arc<Device>, shape: Shape, features: &[Feature]) -> Result<Arc<Self>> {
        let largest = Shape::LARGEST_SIDE;
        ensure!(shape.width.max(shape.height) <= largest, "{shape} is too large: neither side may exceed {largest}");
        if let Some(feature) = features.iter().max_by_key(|feature| feature.smallest_side()) {
            let (name, side) = (feature.name(), feature.smallest_side());
            ensure!(
                shape.width.min(shape.height) >= side,
                "{shape} is too small for {name}, which needs at least {side}x{side}"
            );
        }
        let mut planner = Planner::new(device, shape);
        let metrics = crate::metrics::plan(&mut planner, features)?;
        let schedule = planner.finish();

        // A metric names its values as it computes them, so scoring zeros lists the keys.
        let zeros = vec![0; schedule.sums_per_job];
        let mut names = Vec::new();
        for metric in &metrics {
            metric.score(
                &Sums { pair: &zeros, reference_index: 0, reference: &|_| Some(&zeros) },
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
        Ok(Arc::new(Self { shape, keys: keys.collect(), device: device.clone(), schedule, metrics }))
    }

    /// The working memory of each pair in a batch, besides its frames.
    pub fn scratch_bytes(&self) -> u64 {
        self.schedule.scratch_per_pair.into()
    }

    /// The number of pairs that fills the device. Larger batches only add memory and delay.
    pub fn best_batch_size(&self) -> usize {
        const GPU_PIXELS: u64 = 16 * 1920 * 1080;
        const SOFTWARE_PIXELS: u64 = 320 * 240;
        const LARGEST_BATCH: u64 = 16;
        let pixels = if self.device.adapter.is_software() { SOFTWARE_PIXELS } else { GPU_PIXELS };
        pixels.div_ceil(self.shape.pixels()).min(LARGEST_BATCH) as usize
    }
}

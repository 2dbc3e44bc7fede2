//! Maps of where in the picture a metric finds damage.
//!
//! Back ends add a metric's own terms up cell by cell, in a [`Layer`] for each of its scales. The metric then gives
//! each cell its share of the whole loss, so that a map's mean is that loss.

mod damage_map;
mod layer;

use std::ops::RangeInclusive;

pub use damage_map::DamageMap;
pub use layer::Layer;

use super::{Feature, MetricError, PlanBuilder};

/// The metrics that have a map.
pub const MAPPED: [&str; 9] = [
    "vif",
    "adm",
    "psnr",
    "ssim",
    "float_ssim",
    "cambi",
    "ssimulacra2",
    "butteraugli",
    "cvvdp",
];
/// The sides that a cell may have, in pixels.
pub const CELL_SIDES: [u32; 4] = [8, 16, 32, 64];

/// Has the first of `features` that is called `metric` make a map. It is added if there is none.
pub(crate) fn ask_for(
    metric: &str,
    cell: u32,
    features: &mut Vec<Feature>,
) -> Result<(), MetricError> {
    if !MAPPED.contains(&metric) {
        return Err(MetricError::NoMap(metric.into()));
    }
    if !CELL_SIDES.contains(&cell) {
        return Err(MetricError::BadMapCell(cell));
    }
    let position = match features.iter().position(|of| of.name() == metric) {
        Some(position) => position,
        None => Feature::new(metric)?.join(features)?,
    };
    features[position].map_cell = Some(cell);
    Ok(())
}

/// The sums of one metric's map. It has no layers unless the map was asked for.
#[derive(Clone, Default)]
pub struct MapSums {
    metric: &'static str,
    picture: [u32; 2],
    cell: Option<u32>,
    layers: Vec<Layer>,
}

/// One scale of a metric, as a map sees it.
pub(super) struct MappedScale {
    /// Its positions cover the picture.
    pub size: [u32; 2],
    /// So many positions at each edge have no value, and are not counted in a position's number.
    pub margin: u32,
    /// How many sums a cell has.
    pub terms: usize,
    /// The limits of [`Layer::shift`].
    pub shifts: RangeInclusive<u32>,
}

impl MappedScale {
    pub fn new(size: [u32; 2], terms: usize) -> Self {
        Self {
            size,
            margin: 0,
            terms,
            shifts: 0..=u32::MAX,
        }
    }
}

impl MapSums {
    pub(super) fn new(
        builder: &mut PlanBuilder,
        feature: &Feature,
        scales: impl IntoIterator<Item = MappedScale>,
    ) -> Self {
        let picture = builder.format.size();
        let layer = |cell: u32, scale: MappedScale| {
            let positions = f64::from(cell) * f64::from(scale.size[0]) / f64::from(picture[0]);
            let shift = positions.log2().round() as u32;
            let shift = shift.clamp(*scale.shifts.start(), *scale.shifts.end());
            (shift, scale)
        };
        let scales = scales.into_iter();
        let asked = scales.filter_map(|scale| Some(layer(feature.map_cell?, scale)));
        Self {
            metric: feature.name(),
            picture,
            cell: feature.map_cell,
            layers: Vec::from_iter(asked.map(|(shift, scale)| Layer::new(builder, &scale, shift))),
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.cell.is_some()
    }

    pub fn layer(&self, scale: usize) -> Option<&Layer> {
        self.layers.get(scale)
    }

    /// `losses` gets a scale's number and sums, and returns what tells a cell's share of the loss from its own sums.
    pub(super) fn draw<L: Fn(&[u64]) -> f64>(
        &self,
        sums: &[u64],
        losses: impl Fn(usize, &Layer) -> L,
    ) -> Option<DamageMap> {
        let mut map = DamageMap::blank(self.metric, self.picture, self.cell?);
        for (scale, layer) in self.layers.iter().enumerate() {
            let loss = losses(scale, layer);
            let [across, down] = [0, 1].map(|axis| layer.spans(axis, self.picture[axis]));
            map.spread(&across, &down, layer.cells(sums).map(loss));
        }
        Some(map)
    }
}

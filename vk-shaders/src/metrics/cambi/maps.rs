//! The passes that fill a map, and libvmaf's heat maps.

use bytemuck::{Pod, Zeroable, bytes_of};
use vmafcompare_core::metrics::cambi::Measurement;

use super::pooling::Keys;
use crate::gpu::{KernelSpec, spirv};
use crate::metrics::map::with_layer;
use crate::metrics::planner::Pass;
use crate::metrics::{Planner, Scope};

const INVOCATIONS: u32 = 128;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    keys_offset: u32,
    selection_offset: u32,
    width: u32,
}

/// By `stage`, the smallest pooled key of each scale must be known.
pub(super) fn plan(planner: &mut Planner, measurement: &Measurement, keys: &[Keys], stage: usize) {
    for (scale, keys) in keys.iter().enumerate() {
        let [width, height] = measurement.analysis.scale_size(scale);
        let heatmap = measurement.heatmaps.as_ref().map(|of| &of.layers[scale]);
        let layers = [(measurement.map.layer(scale), true), (heatmap, false)];
        for (layer, only_pooled) in layers.into_iter().filter(|(layer, _)| layer.is_some()) {
            let constants = with_layer(&[INVOCATIONS, only_pooled.into()], layer);
            let parameters = Parameters {
                keys_offset: keys.offset,
                selection_offset: keys.selection_offset,
                width,
            };
            planner.pass(Pass {
                name: format!("cambi-map-{scale}"),
                stage,
                scope: Scope::Pair,
                kernel: KernelSpec::new(spirv!("metrics/cambi/map"), &constants),
                groups: [width.div_ceil(INVOCATIONS), height],
                parameters: bytes_of(&parameters).to_vec(),
            });
        }
    }
}

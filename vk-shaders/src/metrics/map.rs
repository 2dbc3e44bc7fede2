//! Telling a kernel about the layer of a map that it fills.

use vmafcompare_core::metrics::map::Layer;

/// A kernel's own specialisation constants, and then those of glsl/map.glsl.
pub(super) fn with_layer(constants: &[u32], layer: Option<&Layer>) -> Vec<u32> {
    let of_layer = layer.map(|layer| {
        let offset = layer.sums.byte_offset();
        [layer.columns, layer.shift, layer.terms as u32, offset]
    });
    let constants = constants.iter().copied();
    constants.chain(of_layer.into_iter().flatten()).collect()
}

//! Which of the kernels that give the same sums suit a device.

use ash::{khr, vk};

use super::Adapter;
use super::instance::Instance;
use super::matrices::{self, MatrixExtension};

/// Set to anything but 0, it rules out matrix units and dot products.
const PORTABLE_VARIABLE: &str = "VMAFCOMPARE_PORTABLE";
/// It is `wide` or `compact`.
const TILES_VARIABLE: &str = "VMAFCOMPARE_TILES";

/// How much work an invocation takes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tiles {
    /// For NVIDIA's 255 registers.
    Wide,
    /// Within 64 registers and 64 bytes of shared memory. That is four waves on a SIMD of AMD's Vega,
    /// and no spills on Intel's GPUs.
    Compact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tuning {
    pub tiles: Tiles,
    pub dot_products: bool,
    /// How the device offers the matrix product that matrix.glsl uses.
    pub matrices: Option<MatrixExtension>,
}

impl Tuning {
    pub(super) fn of(instance: &Instance, adapter: &Adapter) -> Self {
        let tiles = match std::env::var(TILES_VARIABLE).as_deref() {
            Ok("wide") => Tiles::Wide,
            Ok("compact") => Tiles::Compact,
            _ if adapter.vendor == Adapter::NVIDIA => Tiles::Wide,
            _ => Tiles::Compact,
        };
        let is_portable = super::is_set(PORTABLE_VARIABLE);
        let has_room_for_matrices = tiles == Tiles::Wide && !is_portable;
        Self {
            tiles,
            dot_products: !is_portable && has_fast_dot_products(instance, adapter),
            matrices: matrices::offered(instance, adapter)
                .into_iter()
                .find(|_| has_room_for_matrices),
        }
    }

    pub fn is_compact(self) -> bool {
        self.tiles == Tiles::Compact
    }
}

/// A driver may have the instruction and only emulate it.
fn has_fast_dot_products(instance: &Instance, adapter: &Adapter) -> bool {
    if !adapter.supports(khr::shader_integer_dot_product::NAME) {
        return false;
    }
    let mut products = vk::PhysicalDeviceShaderIntegerDotProductProperties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut products);
    // SAFETY: the adapter came from this instance, and has the extension.
    unsafe {
        instance
            .raw
            .get_physical_device_properties2(adapter.raw, &mut properties)
    };
    products.integer_dot_product4x8_bit_packed_unsigned_accelerated == vk::TRUE
}

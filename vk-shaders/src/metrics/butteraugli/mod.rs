//! The passes of each scale, and the two that pool their distances. planes.glsl says what each leaves for the next.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::butteraugli::{
    ADAPTATION_SIGMA, Butteraugli, HIGH_SIGMA, LOW_SIGMA, MASK_SIGMA, MIDDLE_SIGMA, blur_weights,
};

use super::Planner;
use super::colour_planes::ChromaPlanes;
use super::map::with_layer;
use super::planner::{BLUR_TILE, KernelPlane, stored_bits, tiles};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

/// These mirror planes.glsl, and the kernels that they are named after.
const PLANES: u32 = 7;
const PIXEL_BYTES: u32 = 8;
const MAX_WEIGHTS: usize = 17;
const OPSIN_TILE: [u32; 2] = [32, 16];
const DISTANCE_TILE: [u32; 2] = [32, 16];
const POOL_TILE: [u32; 2] = [32, 64];

/// This mirrors `Scale` in planes.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Scale {
    plane: KernelPlane,
    offset: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct OpsinParameters {
    scale: Scale,
    luma: KernelPlane,
    chroma: ChromaPlanes,
    white: f32,
    weights: [f32; 3],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BlurParameters {
    scale: Scale,
    weights: [f32; MAX_WEIGHTS],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PoolParameters {
    full: Scale,
    halved: Scale,
    greatest_offset: u32,
    sums_offset: u32,
}

fn padded<const N: usize>(weights: &[f32]) -> [f32; N] {
    let mut padded = [0.0; N];
    padded[..weights.len()].copy_from_slice(weights);
    padded
}

pub(super) fn plan(planner: &mut Planner, metric: &Butteraugli) -> Result<()> {
    let mut scales = [Scale::zeroed(); 2];
    let mut stage = 0;
    for (number, &size) in metric.scales.iter().enumerate() {
        let (plane, offset) = planner.scratch_plane(size[0], PLANES * size[1], PIXEL_BYTES)?;
        let plane = KernelPlane {
            height: size[1],
            ..plane
        };
        scales[number] = Scale { plane, offset };
        stage = measure(planner, metric, number as u32, scales[number]);
    }
    let parameters = PoolParameters {
        full: scales[0],
        halved: scales[1],
        greatest_offset: metric.greatest.byte_offset(),
        sums_offset: metric.sums.byte_offset(),
    };
    let groups = tiles(metric.scales[0], POOL_TILE);
    let greatest = KernelSpec::new(spirv!("metrics/butteraugli/greatest"), &[]);
    planner.pair_pass(
        "butteraugli-greatest".into(),
        stage,
        greatest,
        groups,
        &parameters,
    );
    let norms = KernelSpec::new(
        spirv!("metrics/butteraugli/norms"),
        &with_layer(&[], metric.map.layer(0)),
    );
    planner.pair_pass(
        "butteraugli-norms".into(),
        stage + 1,
        norms,
        groups,
        &parameters,
    );
    Ok(())
}

/// Returns the stage from which the scale's distances can be read.
fn measure(planner: &mut Planner, metric: &Butteraugli, halvings: u32, scale: Scale) -> usize {
    let size = [scale.plane.width, scale.plane.height];
    let name = |step: &str| format!("butteraugli-{step}-{halvings}");
    let format = planner.colour_format;
    let parameters = OpsinParameters {
        scale,
        luma: format.luma().into(),
        chroma: ChromaPlanes::of(format),
        white: metric.white,
        weights: padded(&blur_weights(ADAPTATION_SIGMA)),
    };
    let opsin = KernelSpec::new(
        spirv!("metrics/butteraugli/opsin"),
        &[stored_bits(format.depth), halvings],
    );
    planner.pair_pass(
        name("opsin"),
        0,
        opsin,
        tiles(size, OPSIN_TILE),
        &parameters,
    );
    let blurs = [
        ("low", spirv!("metrics/butteraugli/low"), LOW_SIGMA),
        ("middle", spirv!("metrics/butteraugli/middle"), MIDDLE_SIGMA),
        ("high", spirv!("metrics/butteraugli/high"), HIGH_SIGMA),
        ("mask", spirv!("metrics/butteraugli/mask"), MASK_SIGMA),
    ];
    let last = blurs.len() + 1;
    for (stage, (step, spirv, sigma)) in (1..).zip(blurs) {
        let weights = padded(&blur_weights(sigma));
        let parameters = BlurParameters { scale, weights };
        planner.pair_pass(
            name(step),
            stage,
            KernelSpec::new(spirv, &[]),
            tiles(size, BLUR_TILE),
            &parameters,
        );
    }
    let distance = KernelSpec::new(spirv!("metrics/butteraugli/distance"), &[]);
    planner.pair_pass(
        name("distance"),
        last,
        distance,
        tiles(size, DISTANCE_TILE),
        &scale,
    );
    last + 1
}

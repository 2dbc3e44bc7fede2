//! The passes that make the eye's channels, and that halve, weigh and pool each band of them.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::cvvdp::{Band, Cvvdp, MASK_RADIUS, Screen};

use super::Planner;
use super::colour_planes::ChromaPlanes;
use super::map::with_layer;
use super::planner::{BLUR_TILE, KernelPlane, stored_bits, tiles};
use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};

const PIXEL_BYTES: u32 = 16;
/// The pixels of a workgroup of channels.comp, and of the kernels that take one for each invocation.
const CHANNELS_TILE: [u32; 2] = [64, 8];
const TILE: [u32; 2] = [32, 8];

/// This mirrors `Level` in level.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Level {
    plane: KernelPlane,
    offsets: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ChannelsParameters {
    screens: u64,
    filters: u64,
    filter_count: u32,
    luma: KernelPlane,
    chroma: ChromaPlanes,
    level: Level,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct HalveParameters {
    level: Level,
    next: Level,
    last_column_weights: [f32; 5],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BandParameters {
    sensitivity: u64,
    level: Level,
    next: Level,
    weights: [f32; MASK_RADIUS + 1],
    sums_offset: u32,
}

impl Level {
    fn new(planner: &mut Planner, band: &Band) -> Result<Self> {
        let [width, height] = band.size;
        let (plane, first) = planner.scratch_plane(width, height, PIXEL_BYTES)?;
        let (_, second) = planner.scratch_plane(width, height, PIXEL_BYTES)?;
        Ok(Self {
            plane,
            offsets: [first, second],
        })
    }
}

pub(super) fn plan(planner: &mut Planner, metric: &Cvvdp) -> Result<()> {
    let mut level = Level::new(planner, &metric.bands[0])?;
    plan_channels(planner, metric, level)?;
    for (number, band) in metric.bands.iter().enumerate() {
        let name = |step: &str| format!("cvvdp-{step}-{number}");
        let next_band = metric.bands.get(number + 1);
        let next = next_band
            .map(|band| Level::new(planner, band))
            .transpose()?;
        let parameters = BandParameters {
            sensitivity: planner.constants(&band.sensitivity)?,
            level,
            next: next.unwrap_or(level),
            weights: band.spread,
            sums_offset: band.sums.byte_offset(),
        };
        let layer = with_layer(&[], metric.map.layer(number));
        let Some((next, next_band)) = next.zip(next_band) else {
            let base = KernelSpec::new(spirv!("metrics/cvvdp/base"), &layer);
            planner.pair_pass(name("base"), number + 1, base, [1, 1], &parameters);
            break;
        };
        let halving = HalveParameters {
            level,
            next,
            last_column_weights: band.last_column_weights(),
        };
        let halve = KernelSpec::new(spirv!("metrics/cvvdp/halve"), &[]);
        planner.pair_pass(
            name("halve"),
            number + 1,
            halve,
            tiles(next_band.size, TILE),
            &halving,
        );
        // It writes over its level, which the stage before was the last to read.
        let contrast = KernelSpec::new(spirv!("metrics/cvvdp/contrast"), &[]);
        planner.pair_pass(
            name("contrast"),
            number + 2,
            contrast,
            tiles(band.size, TILE),
            &parameters,
        );
        let masking = KernelSpec::new(spirv!("metrics/cvvdp/masking"), &layer);
        planner.pair_pass(
            name("masking"),
            number + 3,
            masking,
            tiles(band.size, BLUR_TILE),
            &parameters,
        );
        level = next;
    }
    Ok(())
}

fn plan_channels(planner: &mut Planner, metric: &Cvvdp, level: Level) -> Result<()> {
    let format = planner.colour_format;
    let parameters = ChannelsParameters {
        screens: planner.constants::<Screen>(&[metric.screen])?,
        filters: planner.constants(&metric.filters)?,
        filter_count: metric.filters.len() as u32,
        luma: format.luma().into(),
        chroma: ChromaPlanes::of(format),
        level,
    };
    let (right, down) = format.chroma.subsampling(1);
    let kernel = KernelSpec::new(
        spirv!("metrics/cvvdp/channels"),
        &[stored_bits(format.depth), right, down],
    );
    planner.pair_pass(
        "cvvdp-channels".into(),
        0,
        kernel,
        tiles(format.size(), CHANNELS_TILE),
        &parameters,
    );
    Ok(())
}

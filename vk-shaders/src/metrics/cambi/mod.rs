//! The passes from a picture to each pixel's banding at every scale.

mod maps;
mod pooling;

use bytemuck::{Pod, Zeroable, bytes_of};
use vmafcompare_core::Side;
use vmafcompare_core::metrics::cambi::{Analysis, Cambi, Measurement, SCALES, Size, reciprocals};

use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};
use crate::metrics::planner::{KernelPlane, Pass};
use crate::metrics::{Planner, Scope};
use pooling::Keys;

/// The pixels that a workgroup makes.
const PREPARE_TILE: Size = [56, 24];
const MODE_TILE: Size = [64, 8];
/// These mirror banding.comp. The columns include the window's overhang.
const BANDING_COLUMNS: u32 = 256;
const BANDING_ROWS: u32 = 32;
const HISTOGRAM_WORDS: u32 = 30;
const COMPACT_HISTOGRAM_WORDS: u32 = 15;
const COUNTS_PER_WORD: u32 = 4;
const PIXEL_BYTES: u32 = 2;
/// The small scales cannot fill a device, so all wait for the last one and run together.
const BANDING_STAGE: usize = 1 + SCALES;

/// A picture in scratch, as levels.glsl describes it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Levels {
    plane: KernelPlane,
    offset: u32,
}

#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PrepareParameters {
    source_columns: u64,
    source_rows: u64,
    source_stride: u32,
    source_depth: u32,
    reads_reference: u32,
    smooths_dither: u32,
    flat_threshold: u32,
    target: Levels,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ModeParameters {
    source: Levels,
    target: Levels,
    spacing: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BandingParameters {
    steps: u64,
    reciprocals: u64,
    levels: Levels,
    keys_offset: u32,
    selection_offset: u32,
    radius: u32,
    darkest: i32,
    brightest: i32,
    range_count: u32,
}

pub(super) fn plan(planner: &mut Planner, cambi: &Cambi) -> Result<()> {
    for measurement in &cambi.measurements {
        let analysis = &measurement.analysis;
        let mut levels = plan_preparation(planner, measurement)?;
        let mut scales = Vec::new();
        for scale in 0..SCALES {
            levels = plan_mode(planner, analysis, scale, levels)?;
            scales.push(levels);
        }
        let keys = plan_banding(planner, analysis, &scales)?;
        pooling::plan(planner, &keys, &measurement.pool, BANDING_STAGE + 1)?;
        maps::plan(
            planner,
            measurement,
            &keys,
            BANDING_STAGE + 1 + pooling::SEARCH_STAGES,
        );
    }
    Ok(())
}

impl Levels {
    fn reserve(planner: &mut Planner, [width, height]: Size) -> Result<Self> {
        let (plane, offset) = planner.scratch_plane(width, height, PIXEL_BYTES)?;
        Ok(Self { plane, offset })
    }

    fn tiles(self, [width, height]: Size) -> [u32; 2] {
        [
            self.plane.width.div_ceil(width),
            self.plane.height.div_ceil(height),
        ]
    }
}

fn plan_preparation(planner: &mut Planner, measurement: &Measurement) -> Result<Levels> {
    let analysis = &measurement.analysis;
    let luma = planner.format.luma();
    let target = Levels::reserve(planner, analysis.size)?;
    let parameters = PrepareParameters {
        source_columns: planner.constants(&measurement.source_columns)?,
        source_rows: planner.constants(&measurement.source_rows)?,
        source_stride: luma.stride,
        source_depth: planner.format.depth,
        reads_reference: (analysis.side == Side::Reference).into(),
        smooths_dither: analysis.smooths_dither.into(),
        flat_threshold: analysis.flat_threshold(),
        target,
    };
    planner.pass(Pass {
        name: "cambi-prepare".into(),
        stage: 0,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv!("metrics/cambi/prepare"), &[]),
        groups: target.tiles(PREPARE_TILE),
        parameters: bytes_of(&parameters).to_vec(),
    });
    Ok(target)
}

fn plan_mode(
    planner: &mut Planner,
    analysis: &Analysis,
    scale: usize,
    source: Levels,
) -> Result<Levels> {
    let target = Levels::reserve(planner, analysis.scale_size(scale))?;
    let spacing = if scale > 0 || analysis.starts_halved {
        2
    } else {
        1
    };
    planner.pass(Pass {
        name: format!("cambi-mode-{scale}"),
        stage: 1 + scale,
        scope: Scope::Pair,
        kernel: KernelSpec::new(spirv!("metrics/cambi/mode"), &[]),
        groups: target.tiles(MODE_TILE),
        parameters: bytes_of(&ModeParameters {
            source,
            target,
            spacing,
        })
        .to_vec(),
    });
    Ok(target)
}

fn plan_banding(
    planner: &mut Planner,
    analysis: &Analysis,
    scales: &[Levels],
) -> Result<Vec<Keys>> {
    let step_count = analysis.steps.len() as u32;
    let radius = analysis.radius();
    let (darkest, brightest) = analysis.visible_levels().into_inner();
    // These words of a histogram are for the levels just outside its range.
    let margin = (2 * step_count).div_ceil(COUNTS_PER_WORD);
    let words = if planner.tuning.is_compact() && 2 * margin < COMPACT_HISTOGRAM_WORDS {
        COMPACT_HISTOGRAM_WORDS
    } else {
        HISTOGRAM_WORDS
    };
    let range_levels = (words - margin) * COUNTS_PER_WORD;
    let range_count = brightest.abs_diff(darkest) / range_levels + 1;
    let steps = planner.constants(&analysis.steps)?;
    let reciprocals = planner.constants(&reciprocals(analysis.window.pow(2)))?;

    let mut all_keys = Vec::new();
    for (scale, &levels) in scales.iter().enumerate() {
        let keys = Keys::reserve(planner, levels.plane.width * levels.plane.height)?;
        let [across, down] = levels.tiles([BANDING_COLUMNS - 2 * radius, BANDING_ROWS]);
        let parameters = BandingParameters {
            steps,
            reciprocals,
            levels,
            keys_offset: keys.offset,
            selection_offset: keys.selection_offset,
            radius,
            darkest,
            brightest,
            range_count,
        };
        planner.pass(Pass {
            name: format!("cambi-banding-{scale}"),
            stage: BANDING_STAGE,
            scope: Scope::Pair,
            kernel: KernelSpec::new(spirv!("metrics/cambi/banding"), &[step_count, words]),
            groups: [across * range_count, down],
            parameters: bytes_of(&parameters).to_vec(),
        });
        all_keys.push(keys);
    }
    Ok(all_keys)
}

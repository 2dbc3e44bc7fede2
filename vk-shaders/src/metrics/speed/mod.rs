//! SpEED's passes. Up to the score, each covers two planes for every channel: the reference's and the distorted one.

use bytemuck::{Pod, Zeroable, bytes_of};
use vmafcompare_core::metrics::prescale::Method;
use vmafcompare_core::metrics::speed::{
    BLOCK_SAMPLES, Detail, Instance, Sampling, Signal, Speed, Weighting,
};

use crate::error::Result;
use crate::gpu::{KernelSpec, Spirv, Tiles, spirv};
use crate::metrics::planner::Pass;
use crate::metrics::{Planner, Scope};

const FLOAT_BYTES: u32 = 4;
/// `Model` in workspace.glsl: three matrices, the eigenvalues, a spare entry for each, and two flags.
const MODEL_BYTES: u32 =
    (3 * (BLOCK_SAMPLES * BLOCK_SAMPLES + 1) + (BLOCK_SAMPLES + 1) + 2) * FLOAT_BYTES;
/// `BlockStatistics` in workspace.glsl.
const STATISTICS_BYTES: u32 = 2 * FLOAT_BYTES;
/// The covariance is symmetric.
const DISTINCT_ENTRIES: u32 = BLOCK_SAMPLES * (BLOCK_SAMPLES + 1) / 2;
const FILTER_INVOCATIONS: u32 = 256;

#[derive(Clone, Copy)]
enum Stage {
    Decimate,
    Detail,
    Covariance,
    Decompose,
    Blocks,
    Score,
}

/// This mirrors `Workspace` in workspace.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Workspace {
    decimated: [u32; 2],
    blocks: [u32; 2],
    decimated_offset: u32,
    detail_offset: u32,
    models_offset: u32,
}

impl Workspace {
    fn block_count(self) -> u32 {
        self.blocks[0] * self.blocks[1]
    }
}

/// This mirrors `Source` in decimate.comp.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Source {
    column_taps: u64,
    row_taps: u64,
    offsets: [u32; 2],
    stride: u32,
    depth: u32,
    ends_at_reference: u32,
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct DecimateParameters {
    source: Source,
    weights: u64,
    filter_width: u32,
    workspace: Workspace,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct DetailParameters {
    weights: u64,
    filter_width: u32,
    workspace: Workspace,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BlocksParameters {
    workspace: Workspace,
    statistics_offset: u32,
    neural_noise: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ScoreParameters {
    workspace: Workspace,
    weighting: Weighting,
    statistics_offset: u32,
    sums_offset: u32,
}

struct Step<'a> {
    stage: Stage,
    spirv: Spirv,
    constants: &'a [u32],
    groups: [u32; 2],
    parameters: &'a [u8],
}

impl Step<'_> {
    fn plan(self, planner: &mut Planner) -> Result<()> {
        planner.pass(Pass {
            name: self
                .spirv
                .name
                .trim_start_matches("metrics/")
                .replace('/', "-"),
            stage: self.stage as usize,
            scope: Scope::Pair,
            kernel: KernelSpec::new(self.spirv, self.constants),
            groups: self.groups,
            parameters: self.parameters.to_vec(),
        });
        Ok(())
    }
}

pub(super) fn plan(planner: &mut Planner, speed: &Speed) -> Result<()> {
    let mut workspaces = Vec::new();
    for detail in &speed.details {
        workspaces.push(plan_models(planner, detail)?);
    }
    for (position, entropies) in speed.entropies.iter().enumerate() {
        let signal = speed.details[entropies.detail].signal;
        let workspace = workspaces[entropies.detail];
        let statistics = plan_blocks(planner, signal, workspace, entropies.neural_noise)?;
        for instance in speed
            .instances
            .iter()
            .filter(|instance| instance.entropies == position)
        {
            plan_score(planner, signal, workspace, statistics, instance)?;
        }
    }
    Ok(())
}

/// Finds each plane's detail, the covariance of its blocks, and that matrix's eigenvalues and factors.
fn plan_models(planner: &mut Planner, detail: &Detail) -> Result<Workspace> {
    let Detail {
        signal,
        ref sampling,
        ..
    } = *detail;
    let decimated = sampling.decimated();
    let plane_bytes = decimated[0] * decimated[1] * FLOAT_BYTES;
    let workspace = Workspace {
        decimated,
        blocks: sampling.blocks(),
        decimated_offset: planner.scratch(signal.planes() * plane_bytes)?,
        detail_offset: planner.scratch(signal.planes() * plane_bytes)?,
        models_offset: planner.scratch(signal.planes() * MODEL_BYTES)?,
    };
    plan_decimation(planner, detail, workspace)?;
    plan_detail(planner, signal, sampling, workspace)?;
    for (stage, spirv, groups) in [
        (
            Stage::Covariance,
            spirv!("metrics/speed/covariance"),
            DISTINCT_ENTRIES,
        ),
        (Stage::Decompose, spirv!("metrics/speed/eigenvalues"), 1),
        (Stage::Decompose, spirv!("metrics/speed/factors"), 1),
    ] {
        Step {
            stage,
            spirv,
            constants: &[],
            groups: [groups, signal.planes()],
            parameters: bytes_of(&workspace),
        }
        .plan(planner)?;
    }
    Ok(workspace)
}

fn plan_decimation(planner: &mut Planner, detail: &Detail, workspace: Workspace) -> Result<()> {
    let Detail {
        signal,
        sampling,
        sources: planes,
    } = *detail;
    let source = Source {
        column_taps: planner.constants(&sampling.source_taps(0))?,
        row_taps: planner.constants(&sampling.source_taps(1))?,
        offsets: planes.map(|plane| plane.offset),
        stride: planes[0].stride,
        depth: planner.format.depth,
        ends_at_reference: (signal
            == Signal::LumaChange {
                ends_at_reference: true,
            })
        .into(),
        padding: 0,
    };
    let filter = sampling.antialias_filter();
    let method = sampling.method();
    let weights = planner.constants(&filter)?;
    let width = filter.len() as u32;
    let [columns, rows] = workspace.decimated;
    Step {
        stage: Stage::Decimate,
        spirv: spirv!("metrics/speed/decimate"),
        constants: &[
            FILTER_INVOCATIONS,
            method.tap_count(),
            (method == Method::Lanczos).into(),
            (signal != Signal::Chroma).into(),
        ],
        groups: [
            (columns * rows).div_ceil(FILTER_INVOCATIONS / width),
            signal.planes(),
        ],
        parameters: bytes_of(&DecimateParameters {
            source,
            weights,
            filter_width: width,
            workspace,
        }),
    }
    .plan(planner)
}

fn plan_detail(
    planner: &mut Planner,
    signal: Signal,
    sampling: &Sampling,
    workspace: Workspace,
) -> Result<()> {
    let filter = sampling.local_mean_filter();
    let weights = planner.constants(&filter)?;
    let width = filter.len() as u32;
    let [columns, rows] = workspace.decimated;
    Step {
        stage: Stage::Detail,
        spirv: spirv!("metrics/speed/detail"),
        constants: &[FILTER_INVOCATIONS],
        groups: [
            (columns * rows).div_ceil(FILTER_INVOCATIONS),
            signal.planes(),
        ],
        parameters: bytes_of(&DetailParameters {
            weights,
            filter_width: width,
            workspace,
        }),
    }
    .plan(planner)
}

/// Finds every block's variance and entropy, and returns their offset in scratch.
fn plan_blocks(
    planner: &mut Planner,
    signal: Signal,
    workspace: Workspace,
    neural_noise: f32,
) -> Result<u32> {
    let statistics =
        planner.scratch(signal.planes() * workspace.block_count() * STATISTICS_BYTES)?;
    let (spirv, invocations) = match planner.tuning.tiles {
        Tiles::Wide => (spirv!("metrics/speed/blocks"), 64),
        Tiles::Compact => (spirv!("metrics/speed/blocks_compact"), 128),
    };
    Step {
        stage: Stage::Blocks,
        spirv,
        constants: &[invocations],
        groups: [
            workspace.block_count().div_ceil(invocations),
            signal.planes(),
        ],
        parameters: bytes_of(&BlocksParameters {
            workspace,
            statistics_offset: statistics,
            neural_noise,
        }),
    }
    .plan(planner)?;
    Ok(statistics)
}

fn plan_score(
    planner: &mut Planner,
    signal: Signal,
    workspace: Workspace,
    statistics: u32,
    instance: &Instance,
) -> Result<()> {
    Step {
        stage: Stage::Score,
        spirv: spirv!("metrics/speed/score"),
        constants: &[],
        groups: [1, signal.channels()],
        parameters: bytes_of(&ScoreParameters {
            workspace,
            weighting: instance.weighting,
            statistics_offset: statistics,
            sums_offset: instance.totals.byte_offset(),
        }),
    }
    .plan(planner)
}

//! approximate.comp makes each scale's source. measure.comp and then total.comp yield its sums.

mod arithmetic;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::metrics::adm::geometry::{Geometry, SCALES};
use vmafcompare_core::metrics::float_adm::{
    BANDS, FloatAdm, MASK_SHARES, SUM_COUNT, Settings, reciprocal_estimates,
};

use crate::error::Result;
use crate::gpu::{KernelSpec, spirv};
use crate::metrics::level::{KernelLevel, Level};
use crate::metrics::planner::Pass;
use crate::metrics::{Planner, Scope};
use arithmetic::Factor;

/// Invocations of a workgroup, one for each position.
const GROUP: [u32; 2] = [32, 8];
/// The rows that a workgroup of measure.comp scores; the other two are its halo.
const STRIP_ROWS: u32 = GROUP[1] - 2;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct ApproximateParameters {
    source: KernelLevel,
    target: KernelLevel,
    start: [u32; 2],
    end: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MeasureParameters {
    estimates: u64,
    source: KernelLevel,
    border: [u32; 2],
    weights: [f32; BANDS],
    gain_limit: Factor,
    mask_shares: [Factor; 2],
    power: f32,
    row_sums_offset: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct TotalParameters {
    row_sums_offset: u32,
    rows: u32,
    sums_offset: u32,
}

/// Returns what each scale transforms.
fn plan_sources(planner: &mut Planner, scales: &[Geometry; SCALES]) -> Result<Vec<Level>> {
    let mut sources = vec![Level::full_size(planner)];
    for Geometry { scale, x, y } in &scales[..SCALES - 1] {
        let source = sources[*scale];
        let target = source.reserve_next(planner, [x.size, y.size])?;
        let start = [x.needed.start, y.needed.start];
        let end = [x.needed.end, y.needed.end];
        let constants = [GROUP[0], GROUP[1], source.stored_depth];
        let parameters = ApproximateParameters {
            source: source.layout,
            target: target.layout,
            start,
            end,
        };
        planner.pass(Pass {
            name: format!("float-adm-approximate{scale}"),
            stage: source.ready,
            scope: Scope::Pair,
            kernel: KernelSpec::new(spirv!("metrics/float_adm/approximate"), &constants),
            groups: [0, 1].map(|axis| (end[axis] - start[axis]).div_ceil(GROUP[axis])),
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
        sources.push(target);
    }
    Ok(sources)
}

pub(super) fn plan(planner: &mut Planner, adm: &FloatAdm) -> Result<()> {
    let scales = &adm.scales;
    let sources = plan_sources(planner, scales)?;
    let estimates = planner.constants(&reciprocal_estimates())?;
    for (settings, sums) in &adm.measurements {
        let Settings {
            scale,
            weights,
            gain_limit,
            masked,
            power,
        } = *settings;
        let Geometry { x, y, .. } = &scales[scale];
        let rows = y.scored();
        let row_sums_offset = planner.scratch((SUM_COUNT * size_of::<f32>()) as u32 * rows)?;
        let parameters = MeasureParameters {
            estimates,
            source: sources[scale].layout,
            border: [x.border, y.border],
            weights,
            gain_limit: Factor::new(gain_limit),
            mask_shares: MASK_SHARES.map(|share| Factor::new(if masked { share } else { 0.0 })),
            power,
            row_sums_offset,
        };
        let constants = [
            GROUP[0],
            GROUP[1],
            sources[scale].stored_depth,
            (power == 3.0).into(),
        ];
        // A strip is long and a scale has few, so all scales run together.
        planner.pass(Pass {
            name: format!("float-adm-scale{scale}"),
            stage: SCALES - 1,
            scope: Scope::Pair,
            kernel: KernelSpec::new(spirv!("metrics/float_adm/measure"), &constants),
            groups: [rows.div_ceil(STRIP_ROWS), 1],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });

        let parameters = TotalParameters {
            row_sums_offset,
            rows,
            sums_offset: sums.byte_offset(),
        };
        planner.pass(Pass {
            name: "float-adm-total".into(),
            stage: SCALES,
            scope: Scope::Pair,
            kernel: KernelSpec::new(spirv!("metrics/float_adm/total"), &[]),
            groups: [SUM_COUNT as u32, 1],
            parameters: bytemuck::bytes_of(&parameters).to_vec(),
        });
    }
    Ok(())
}

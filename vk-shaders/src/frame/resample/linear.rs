//! Scaling and recolouring, which are both linear, with one kernel for each plane.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::{Conversion, Mask};

use super::tables::Tables;
use crate::error::Result;
use crate::frame::batching::Addresses;
use crate::gpu::{Commands, Kernel, spirv};

/// These mirror resample.comp.
const GROUP_COLUMNS: u32 = 256;
const GROUP_ROWS: u32 = 4;
const SPAN: usize = 1024;
const QUAD: u32 = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Term {
    column_taps: u64,
    row_taps: u64,
    column_tap_count: u32,
    row_tap_count: u32,
    offset: u32,
    stride: u32,
    weight: f32,
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    terms: u64,
    rectangles: u64,
    term_count: u32,
    rectangle_count: u32,
    grey: u32,
    constant: f32,
    width: u32,
    height: u32,
    target_stride: u32,
    group_columns: u32,
}

struct PlanePass {
    /// Where the plane lies in the target.
    offset: u32,
    parameters: Parameters,
    groups: [u32; 3],
}

pub(super) struct Linear {
    kernel: Kernel,
    planes: Vec<PlanePass>,
}

impl Linear {
    pub fn new(conversion: Conversion, tables: &mut Tables) -> Result<Self> {
        let Conversion { source, target, .. } = conversion;
        let kernel = Kernel::new(
            tables.device,
            spirv!("frame/resample/resample"),
            &[source.format.depth, target.format.depth],
        )?;
        let mut planes = Vec::new();
        let source_planes: Vec<_> = source.format.planes().collect();
        for (mix, to) in conversion.planes().iter().zip(target.format.planes()) {
            let mut group_columns = GROUP_COLUMNS;
            let mut terms = Vec::new();
            for term in &mix.terms {
                let columns = &term.columns;
                // The span starts and ends on whole quads.
                let fitting = (SPAN - columns.count - 2 * QUAD as usize) as f64 / columns.step;
                group_columns = group_columns.min(fitting as u32 / QUAD * QUAD);
                let from = source_planes[term.component];
                terms.push(Term {
                    column_taps: tables.send(&columns.table)?,
                    row_taps: tables.send(&term.rows.table)?,
                    column_tap_count: columns.count as u32,
                    row_tap_count: term.rows.count as u32,
                    offset: from.offset,
                    stride: from.stride,
                    weight: term.weight,
                    padding: 0,
                });
            }
            let parameters = Parameters {
                rectangles: tables.send_rectangles(&mix.mask)?,
                rectangle_count: mix.mask.rectangles().len() as u32,
                grey: Mask::grey(target.format.depth).into(),
                terms: tables.send(&terms)?,
                term_count: terms.len() as u32,
                constant: mix.constant,
                width: to.width,
                height: to.height,
                target_stride: to.stride,
                group_columns,
            };
            let padded_width = to.stride / target.format.depth.div_ceil(8);
            let groups = [
                padded_width.div_ceil(group_columns),
                to.height.div_ceil(GROUP_ROWS),
                1,
            ];
            planes.push(PlanePass {
                offset: to.offset,
                parameters,
                groups,
            });
        }
        Ok(Self { kernel, planes })
    }

    pub fn record(&self, frames: [u64; 2], commands: &mut Commands) {
        for PlanePass {
            offset,
            parameters,
            groups,
        } in &self.planes
        {
            let planes = Addresses {
                source: frames[0],
                target: frames[1] + u64::from(*offset),
            };
            commands.dispatch(
                &self.kernel,
                &[bytemuck::bytes_of(&planes), bytemuck::bytes_of(parameters)],
                *groups,
            );
        }
    }
}

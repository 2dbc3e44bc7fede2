//! Bringing a stored frame to the framing, size, depth, chroma and colour that it is scored at.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::{Conversion, Crop, Mask};

use super::batching::Addresses;
use crate::error::Result;
use crate::gpu::{Buffer, Commands, Device, Kernel, Placement, spirv};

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

pub(crate) struct Resampler {
    pub conversion: Conversion,
    kernel: Kernel,
    planes: Vec<PlanePass>,
    _tables: Vec<Buffer>,
}

impl Resampler {
    /// Records the writing of its tables. A barrier must come before [`Self::record`].
    pub fn new(
        device: &Arc<Device>,
        conversion: Conversion,
        commands: &mut Commands,
    ) -> Result<Self> {
        conversion.check()?;
        let Conversion { source, target, .. } = conversion;
        let kernel = Kernel::new(
            device,
            spirv!("frame/resample/resample"),
            &[source.format.depth, target.format.depth],
        )?;
        let mut planes = Vec::new();
        let mut tables = Vec::new();
        let mut send = |bytes: &[u8]| -> Result<u64> {
            let table = Buffer::new(device, bytes.len() as u64, Placement::Device)?;
            commands.write(&table, bytes);
            let address = table.address;
            tables.push(table);
            Ok(address)
        };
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
                    column_taps: send(bytemuck::cast_slice(&columns.table))?,
                    row_taps: send(bytemuck::cast_slice(&term.rows.table))?,
                    column_tap_count: columns.count as u32,
                    row_tap_count: term.rows.count as u32,
                    offset: from.offset,
                    stride: from.stride,
                    weight: term.weight,
                    padding: 0,
                });
            }
            let corners = |of: &Crop| [of.x, of.y, of.x + of.width, of.y + of.height];
            let rectangles = Vec::from_iter(mix.mask.rectangles().iter().map(corners));
            let parameters = Parameters {
                rectangles: if rectangles.is_empty() {
                    0
                } else {
                    send(bytemuck::cast_slice(&rectangles))?
                },
                rectangle_count: rectangles.len() as u32,
                grey: Mask::grey(target.format.depth).into(),
                terms: send(bytemuck::cast_slice(&terms))?,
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
        Ok(Self {
            conversion,
            kernel,
            planes,
            _tables: tables,
        })
    }

    /// The addresses are of whole frames: the source's and the target's.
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

//! Bringing a stored frame to the size, depth and chroma that it is scored at.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::{Conversion, Taps};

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
struct Parameters {
    column_taps: u64,
    row_taps: u64,
    column_tap_count: u32,
    row_tap_count: u32,
    source_stride: u32,
    width: u32,
    height: u32,
    target_stride: u32,
    group_columns: u32,
    padding: u32,
}

struct PlanePass {
    /// Where the plane lies in the source, and in the target.
    offsets: [u32; 2],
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
        let Conversion {
            source,
            target,
            filter,
        } = conversion;
        let kernel = Kernel::new(
            device,
            spirv!("frame/resample/resample"),
            &[source.format.depth, target.format.depth],
        )?;
        let mut planes = Vec::new();
        let mut tables = Vec::new();
        for (component, (from, to)) in source
            .format
            .planes()
            .zip(target.format.planes())
            .enumerate()
        {
            let from_axes = source.axes(component);
            let to_axes = target.axes(component);
            let [columns, rows] =
                [0, 1].map(|axis| Taps::new(filter, from_axes[axis], to_axes[axis]));
            let mut send = |taps: &Taps| -> Result<u64> {
                let table = Buffer::new(
                    device,
                    size_of_val(&taps.table[..]) as u64,
                    Placement::Device,
                )?;
                commands.write(&table, bytemuck::cast_slice(&taps.table));
                let address = table.address;
                tables.push(table);
                Ok(address)
            };
            // The span starts and ends on whole quads.
            let fitting = ((SPAN - columns.count - 2 * QUAD as usize) as f64 / columns.step) as u32;
            let group_columns = fitting.min(GROUP_COLUMNS) / QUAD * QUAD;
            let parameters = Parameters {
                column_taps: send(&columns)?,
                row_taps: send(&rows)?,
                column_tap_count: columns.count as u32,
                row_tap_count: rows.count as u32,
                source_stride: from.stride,
                width: to.width,
                height: to.height,
                target_stride: to.stride,
                group_columns,
                padding: 0,
            };
            let padded_width = to.stride / target.format.depth.div_ceil(8);
            let groups = [
                padded_width.div_ceil(group_columns),
                to.height.div_ceil(GROUP_ROWS),
                1,
            ];
            planes.push(PlanePass {
                offsets: [from.offset, to.offset],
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
            offsets,
            parameters,
            groups,
        } in &self.planes
        {
            let [source, target] = [0, 1].map(|end| frames[end] + u64::from(offsets[end]));
            let planes = Addresses { source, target };
            commands.dispatch(
                &self.kernel,
                &[bytemuck::bytes_of(&planes), bytemuck::bytes_of(parameters)],
                *groups,
            );
        }
    }
}

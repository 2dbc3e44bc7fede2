//! The conversion for HDR models: one kernel mixes the source to ICtCp in floats, and another makes samples of those.

use bytemuck::{Pod, Zeroable};
use vmafcompare_core::format::Conversion;
use vmafcompare_core::format::ictcp::{self, HdrSource, LevelChange, Recipe};

use super::tables::Tables;
use crate::error::Result;
use crate::frame::batching::Addresses;
use crate::gpu::{Commands, Kernel, spirv};

/// The pixels of a workgroup of mix.comp, and of finish.comp.
const MIX_TILE: [u32; 2] = [32, 32];
const FINISH_TILE: [u32; 2] = [64, 8];

/// This mirrors `Resize` in resize.glsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Resize {
    column_taps: u64,
    row_taps: u64,
    offset: u32,
    stride: u32,
    levels: LevelChange,
    width: u32,
    height: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MixParameters {
    resizes: u64,
    mixings: u64,
    light: u64,
    signal: u64,
    width: u32,
    height: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FinishParameters {
    resize: Resize,
    rectangles: u64,
    rectangle_count: u32,
    target_stride: u32,
}

struct Finish {
    kernel: Kernel,
    parameters: FinishParameters,
    /// Where the plane lies in the target.
    offset: u32,
    groups: [u32; 3],
}

pub(super) struct ToIctcp {
    mix: Kernel,
    parameters: MixParameters,
    planes: Vec<Finish>,
    /// Three planes, which all frames use in turn. That keeps them in the cache.
    floats: u64,
}

impl Resize {
    /// `offset` and `stride` are of the plane that it reads.
    fn new(resize: &ictcp::Resize, offset: u32, stride: u32, tables: &mut Tables) -> Result<Self> {
        let [width, height] = resize.size();
        Ok(Self {
            column_taps: tables.send(&resize.columns.table)?,
            row_taps: tables.send(&resize.rows.table)?,
            offset,
            stride,
            levels: resize.levels,
            width,
            height,
        })
    }
}

/// As `Method` in resize.glsl.
fn method(resize: &ictcp::Resize) -> [u32; 4] {
    [
        resize.columns.count as u32,
        resize.rows.count as u32,
        resize.is_across_first.into(),
        resize.peak.unwrap_or(0),
    ]
}

impl ToIctcp {
    pub fn new(conversion: Conversion, source: HdrSource, tables: &mut Tables) -> Result<Self> {
        let recipe = Recipe::new(conversion, source);
        let [width, height] = recipe.size;
        let float_stride = width * size_of::<f32>() as u32;
        let mut resizes = Vec::new();
        for (resize, plane) in recipe
            .to_floats
            .iter()
            .zip(conversion.source.format.planes())
        {
            resizes.push(Resize::new(resize, plane.offset, plane.stride, tables)?);
        }
        let target = conversion.target.format;
        let mut planes = Vec::new();
        for (component, (resize, plane)) in
            recipe.to_samples.iter().zip(target.planes()).enumerate()
        {
            let mask = conversion.mask.in_plane(target, component);
            let padded_width = plane.stride / size_of::<u16>() as u32;
            planes.push(Finish {
                kernel: Kernel::new(
                    tables.device,
                    spirv!("frame/resample/finish"),
                    &method(resize),
                )?,
                parameters: FinishParameters {
                    resize: Resize::new(
                        resize,
                        component as u32 * float_stride * height,
                        float_stride,
                        tables,
                    )?,
                    rectangles: tables.send_rectangles(&mask)?,
                    rectangle_count: mask.rectangles().len() as u32,
                    target_stride: plane.stride,
                },
                offset: plane.offset,
                groups: [
                    padded_width.div_ceil(FINISH_TILE[0]),
                    plane.height.div_ceil(FINISH_TILE[1]),
                    1,
                ],
            });
        }
        let [luma, chroma, _] = recipe.to_floats.each_ref().map(method);
        let constants = [
            &[conversion.source.format.depth, recipe.is_mixed.into()][..],
            &luma,
            &chroma,
        ]
        .concat();
        Ok(Self {
            mix: Kernel::new(tables.device, spirv!("frame/resample/mix"), &constants)?,
            parameters: MixParameters {
                resizes: tables.send(&resizes)?,
                mixings: tables.send(&[recipe.mixing])?,
                light: tables.send(&recipe.light)?,
                signal: tables.send(&recipe.signal)?,
                width,
                height,
            },
            planes,
            floats: tables.reserve(3 * u64::from(float_stride * height))?,
        })
    }

    pub fn record(&self, [source, target]: [u64; 2], commands: &mut Commands) {
        let MixParameters { width, height, .. } = self.parameters;
        let mixing = Addresses {
            source,
            target: self.floats,
        };
        commands.dispatch(
            &self.mix,
            &[
                bytemuck::bytes_of(&mixing),
                bytemuck::bytes_of(&self.parameters),
            ],
            [width.div_ceil(MIX_TILE[0]), height.div_ceil(MIX_TILE[1]), 1],
        );
        commands.barrier();
        for plane in &self.planes {
            let finishing = Addresses {
                source: self.floats,
                target: target + u64::from(plane.offset),
            };
            let parameters = [
                bytemuck::bytes_of(&finishing),
                bytemuck::bytes_of(&plane.parameters),
            ];
            commands.dispatch(&plane.kernel, &parameters, plane.groups);
        }
        commands.barrier();
    }
}

//! libva's description of an exported surface, and what it means for Vulkan. Pure arithmetic.

use vmafcompare_core::format::NamedFormat;

use crate::error::{Error, Result, refuse, require};
use crate::gpu::{MemoryPlane, Tiling};

/// `DRM_FORMAT_MOD_INVALID`: the layout is the driver's secret.
const UNSTATED: u64 = 0x00ff_ffff_ffff_ffff;

/// `VADRMPRIMESurfaceDescriptor`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptor {
    pub fourcc: u32,
    pub width: u32,
    pub height: u32,
    pub object_count: u32,
    pub objects: [Object; 4],
    pub layer_count: u32,
    pub layers: [Layer; 4],
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Object {
    pub fd: i32,
    /// Mesa has reported 0 here, so the fd is measured instead.
    pub size: u32,
    pub modifier: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Layer {
    pub drm_format: u32,
    pub plane_count: u32,
    pub objects: [u32; 4],
    pub offsets: [u32; 4],
    pub pitches: [u32; 4],
}

/// One plane of the picture, which becomes one Vulkan image or buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane {
    /// Which of the descriptor's objects holds it.
    pub object: usize,
    pub tiling: Tiling,
}

impl Descriptor {
    /// The planes of a picture in `format`.
    ///
    /// Separate layers give each plane a layer: its pixels, then its auxiliary planes. A composed
    /// layer lists the pixels of every plane, and then their auxiliary planes in the same order.
    pub fn planes(&self, format: NamedFormat) -> Result<Vec<Plane>> {
        // Mesa calls YUY2 by its DRM name.
        let names = [format.va_fourcc(), format.drm_fourcc()];
        require!(
            names.contains(&Some(self.fourcc)),
            "the surface holds {}, but the caps say {format}",
            self.fourcc.to_le_bytes().escape_ascii()
        );
        let wanted = format.plane_count();
        let layers = self
            .layers
            .get(..self.layer_count as usize)
            .ok_or_else(|| Error::refused("the surface has too many layers"))?;
        match layers {
            _ if layers.len() == wanted => {
                layers.iter().map(|layer| self.plane(layer, 0, 1)).collect()
            }
            [composed] if (composed.plane_count as usize).is_multiple_of(wanted) => (0..wanted)
                .map(|first| self.plane(composed, first, wanted))
                .collect(),
            _ => refuse!(
                "the surface's {} layers do not make up the {wanted} planes of {format}",
                layers.len()
            ),
        }
    }

    /// Makes a plane from the layer's entry `first`, and every `step`th after it.
    fn plane(&self, layer: &Layer, first: usize, step: usize) -> Result<Plane> {
        let count = layer.plane_count as usize;
        require!(
            first < count && count <= layer.objects.len(),
            "a layer of the surface has {count} planes"
        );
        let entries = (first..count).step_by(step);
        let object = layer.objects[first];
        require!(
            object < self.object_count.min(4),
            "a plane lies in object {object}, which the surface lacks"
        );
        // That would take a disjoint image, which neither Intel's nor AMD's Vulkan driver offers with compression.
        require!(
            entries.clone().all(|entry| layer.objects[entry] == object),
            "a plane and its auxiliary plane lie in different DMA-BUFs"
        );
        let pitch = layer.pitches[first];
        require!(
            i32::try_from(pitch).is_ok(),
            "a plane of the surface has a pitch of {pitch}"
        );
        let modifier = self.objects[object as usize].modifier;
        require!(
            modifier != UNSTATED,
            "the driver does not say how the surface is tiled"
        );
        let part = |entry: usize| MemoryPlane {
            offset: layer.offsets[entry].into(),
            stride: layer.pitches[entry].into(),
        };
        let tiling = Tiling {
            modifier,
            pixels: part(first),
            auxiliary: entries.skip(1).map(part).collect(),
        };
        Ok(Plane {
            object: object as usize,
            tiling,
        })
    }
}

#[cfg(test)]
mod tests;

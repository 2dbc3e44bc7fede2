//! Which chroma sample libvmaf gives each pixel.

use bytemuck::{Pod, Zeroable};

use crate::frame::{FrameFormat, StorePlane};

/// libvmaf pads its rows with zeros to a multiple of this many samples.
const ROW_ALIGNMENT: u32 = 32;

/// Mirrors `ChromaLayout` in ciede.comp.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct ChromaLayout {
    offsets: [u32; 2],
    shift: [u32; 2],
    last: [u32; 2],
    width: u32,
    padded_width: u32,
    stride: u32,
}

impl ChromaLayout {
    /// libvmaf mixes the axes up, so at 4:2:2 it doubles the rows and reads on past the end of each. At an odd
    /// width it also reads one sample too many. Both are repeated here as long as they stay within the plane.
    /// Beyond it libvmaf's result is undefined, and each pixel takes the nearest sample.
    pub fn new(format: FrameFormat, [cb, cr]: [StorePlane; 2]) -> Self {
        let (right, down) = format.chroma.subsampling(1);
        let padded_width = cb.width.next_multiple_of(ROW_ALIGNMENT);
        let reach = [(format.width - 1) >> down, (format.height - 1) >> right];
        let (shift, last) = match reach[1] + reach[0] / padded_width < cb.height {
            true => ([down, right], reach),
            false => ([right, down], [cb.width - 1, cb.height - 1]),
        };
        Self {
            offsets: [cb.offset, cr.offset],
            shift,
            last,
            width: cb.width,
            padded_width,
            stride: cb.stride,
        }
    }
}

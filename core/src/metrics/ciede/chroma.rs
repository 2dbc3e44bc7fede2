//! Which chroma sample libvmaf gives each pixel.

use bytemuck::{Pod, Zeroable};

use crate::format::{FrameFormat, StorePlane};

/// libvmaf pads its rows with zeros to a multiple of this many samples.
const ROW_ALIGNMENT: u32 = 32;

/// Where a pixel finds its chroma. Back ends may hand it to their kernels as it is.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ChromaLayout {
    /// The offsets of Cb and Cr in a stored frame.
    pub offsets: [u32; 2],
    /// How far right a pixel's column and row shift.
    pub shift: [u32; 2],
    /// The last column and row that are read.
    pub last: [u32; 2],
    pub width: u32,
    /// Columns from `width` up to this read as zero, and those beyond continue in the next row.
    pub padded_width: u32,
    pub stride: u32,
}

impl ChromaLayout {
    /// libvmaf mixes the axes up, so at 4:2:2 it doubles the rows and reads on past the end of each. At an odd
    /// width it also reads one sample too many. Both are repeated here as long as they stay within the plane.
    /// Beyond it libvmaf's result is undefined, and each pixel takes the nearest sample.
    pub(super) fn new(format: FrameFormat, [cb, cr]: [StorePlane; 2]) -> Self {
        let (right, down) = format.chroma.subsampling(1);
        let padded_width = cb.width.next_multiple_of(ROW_ALIGNMENT);
        let reach = [(format.width - 1) >> down, (format.height - 1) >> right];
        let (shift, last) = if reach[1] + reach[0] / padded_width < cb.height {
            ([down, right], reach)
        } else {
            ([right, down], [cb.width - 1, cb.height - 1])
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

//! One component of a frame, as kernels read it.

use bytemuck::Pod;

use crate::simd::prefetch;

/// What a plane holds: bytes at 8 bits, and words at any greater depth. No sample exceeds its depth.
pub(crate) trait Sample:
    Pod + Send + Sync + Into<u16> + Into<u32> + Into<i32> + Into<f32> + Into<f64>
{
    /// `value` must fit.
    fn narrow(value: u16) -> Self;
}

impl Sample for u8 {
    #[inline(always)]
    fn narrow(value: u16) -> Self {
        value as u8
    }
}

impl Sample for u16 {
    #[inline(always)]
    fn narrow(value: u16) -> Self {
        value
    }
}

/// It may lie in a producer's buffer, so its rows have no alignment beyond a sample's, and nothing follows them.
#[derive(Clone, Copy)]
pub(crate) struct Plane<'a> {
    pub width: usize,
    pub height: usize,
    pub depth: u32,
    pub(super) stride: usize,
    pub(super) bytes: &'a [u8],
}

impl<'a> Plane<'a> {
    /// A plane at 16 bits in a kernel's own memory. Its rows start `stride` samples apart.
    pub fn of_words(samples: &'a [u16], width: usize, height: usize, stride: usize) -> Self {
        Self {
            width,
            height,
            depth: u16::BITS,
            stride: stride * size_of::<u16>(),
            bytes: bytemuck::cast_slice(samples),
        }
    }

    /// Whether its samples are `u16`, and not `u8`.
    #[inline(always)]
    pub fn is_deep(self) -> bool {
        self.depth > u8::BITS
    }

    /// Exactly `width` samples.
    #[inline(always)]
    pub fn row<T: Sample>(self, y: usize) -> &'a [T] {
        debug_assert_eq!(size_of::<T>() > 1, self.is_deep());
        bytemuck::cast_slice(&self.bytes[y * self.stride..][..self.width * size_of::<T>()])
    }

    /// Starts to bring a row into the cache, if there is such a row.
    #[inline(always)]
    pub fn prefetch_row(self, y: usize) {
        if y < self.height {
            let sample_bytes = 1 + usize::from(self.is_deep());
            prefetch(&self.bytes[y * self.stride..][..self.width * sample_bytes]);
        }
    }

    /// One sample of any depth, for plain kernels.
    #[inline(always)]
    pub fn at(self, x: usize, y: usize) -> u16 {
        if self.is_deep() {
            self.row::<u16>(y)[x]
        } else {
            self.row::<u8>(y)[x].into()
        }
    }

    /// The top 8 bits of each sample of a row.
    #[inline(always)]
    pub fn narrow_row(self, y: usize, target: &mut [u8]) {
        let shift = self.depth - u8::BITS;
        self.convert_row(y, target, |sample| (sample >> shift) as u8);
    }

    /// Converts a row of any depth into the start of `target`. The compiler makes vector code of this.
    #[inline(always)]
    pub fn convert_row<T>(self, y: usize, target: &mut [T], convert: impl Fn(u16) -> T) {
        let target = &mut target[..self.width];
        if self.is_deep() {
            for (target, &sample) in target.iter_mut().zip(self.row::<u16>(y)) {
                *target = convert(sample);
            }
        } else {
            for (target, &sample) in target.iter_mut().zip(self.row::<u8>(y)) {
                *target = convert(sample.into());
            }
        }
    }
}

/// A plane that is being filled.
pub(crate) struct PlaneMut<'a> {
    pub width: usize,
    pub height: usize,
    pub depth: u32,
    pub(super) stride: usize,
    pub(super) bytes: &'a mut [u8],
}

impl PlaneMut<'_> {
    /// Exactly `width` samples.
    #[inline(always)]
    pub fn row<T: Sample>(&mut self, y: usize) -> &mut [T] {
        debug_assert_eq!(size_of::<T>() > 1, self.depth > u8::BITS);
        bytemuck::cast_slice_mut(&mut self.bytes[y * self.stride..][..self.width * size_of::<T>()])
    }
}

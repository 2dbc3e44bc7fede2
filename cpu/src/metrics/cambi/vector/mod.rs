//! The index as rows stream through each scale.
//!
//! Smooth pixels come in runs of one level, so a vector addition puts a whole run into the histograms, and a few
//! loads read all of its counts. Only those pixels reach the arithmetic in floats, and the pool.

mod banding;
mod histograms;
mod modes;
mod pooling;
mod preparation;
mod runs;

use vmafcompare_core::metrics::cambi::{Measurement, PooledValues, SCALES};

use crate::frame::Plane;
use crate::scratch::Scratch;
use crate::simd::{Vectors, with_vectors};
use banding::{Contrast, Counts};
use histograms::{Histograms, Window};
use modes::ModeFilter;
use pooling::Values;
use preparation::Preparation;

/// A pixel is its level, with this bit unless it is smooth. As a number, it then lies far above every level.
const TEXTURED: u16 = 0x8000;

/// What stays the same from one picture to the next.
pub(super) struct Kernel {
    vectors: Vectors,
    window: Window,
    contrast: Contrast,
}

impl Kernel {
    pub fn new(vectors: Vectors, measurement: &Measurement, reciprocals: &[f32]) -> Self {
        Self {
            vectors,
            window: Window::new(&measurement.analysis),
            contrast: Contrast::new(&measurement.analysis, reciprocals),
        }
    }

    pub fn measure(
        &self,
        measurement: &Measurement,
        luma: Plane,
        scratch: &Scratch,
    ) -> [PooledValues; SCALES] {
        let vectors = self.vectors;
        let size = |scale| {
            measurement
                .analysis
                .scale_size(scale)
                .map(|side| side as usize)
        };
        let [widest, _] = size(0);
        let mut preparation = Preparation::new(vectors, measurement, luma, scratch);
        let mut filter = ModeFilter::new(vectors, widest, scratch);
        let mut histograms = Histograms::new(vectors, &self.window, widest, scratch);
        let mut counts = Counts::new(vectors, &self.contrast, scratch);
        let mut values = Values::new(vectors, scratch);
        // Each scale overwrites the rows that it has read with those of the next.
        let [stride, coarser_height] = size(1);
        let coarser: &mut [u16] = scratch.zeroed(stride * coarser_height);

        std::array::from_fn(|scale| {
            let [width, height] = size(scale);
            filter.start(width, height);
            for y in 0..height {
                while let Some((row, pixels)) = filter.next_input(y) {
                    if scale == 0 {
                        preparation.make_row(row, pixels);
                    } else {
                        pixels[..width].copy_from_slice(&coarser[row * stride..][..width]);
                    }
                }
                let pixels = filter.output(y);
                if y % 2 == 0 {
                    let halved = &mut coarser[y / 2 * stride..][..width.div_ceil(2)];
                    with_vectors!(vectors, _simd => halve(pixels, halved));
                }
                histograms.slide(pixels, &mut counts, &mut values);
            }
            histograms.empty(&mut counts, &mut values);
            counts.flush(&mut values);
            values.pool(measurement.pool.pooled_counts[scale] as usize)
        })
    }
}

/// Keeps every second pixel. The source has an even length, if only by its padding.
#[inline(always)]
fn halve(pixels: &[u16], halved: &mut [u16]) {
    let (pairs, _) = pixels.as_chunks::<2>();
    for (halved, &pair) in halved.iter_mut().zip(pairs) {
        // Reading both tells the compiler that whole vectors may be loaded.
        *halved = u32::from_le(bytemuck::cast(pair)) as u16;
    }
}

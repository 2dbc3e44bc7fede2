//! A frame's pixels, each with its luma and the chroma that falls to it, for the metrics of colour.

use bytemuck::Zeroable;
use fearless_simd::Simd;
use vmafcompare_core::metrics::ciede::ChromaLayout;

use crate::frame::{Frame, Plane};
use crate::scratch::Scratch;
use crate::simd::real::Packed;

#[derive(Clone, Copy)]
pub(super) struct Pixels<'a> {
    pub luma: Plane<'a>,
    /// A grey picture has none.
    chroma: Option<Chroma<'a>>,
}

#[derive(Clone, Copy)]
struct Chroma<'a> {
    planes: [Plane<'a>; 2],
    layout: ChromaLayout,
}

impl<'a> Pixels<'a> {
    pub fn new(frame: &'a Frame, layout: ChromaLayout) -> Self {
        let planes = [frame.plane(1), frame.plane(2)];
        Self {
            luma: frame.luma(),
            chroma: Some(Chroma { planes, layout }),
        }
    }

    /// Each pixel takes the nearest chroma.
    pub fn nearest(frame: &'a Frame) -> Self {
        let Some(cb) = frame.format.planes().nth(1) else {
            return Self {
                luma: frame.luma(),
                chroma: None,
            };
        };
        let layout = ChromaLayout {
            shift: frame.format.chroma.subsampling(1).into(),
            last: [cb.width - 1, cb.height - 1],
            width: cb.width,
            padded_width: cb.width,
            ..Zeroable::zeroed()
        };
        Self::new(frame, layout)
    }

    /// Y, Cb and Cr.
    pub fn at(&self, x: usize, y: usize) -> [f32; 3] {
        let [cb, cr] = match &self.chroma {
            Some(chroma) => chroma.at(x, y),
            None => [self.neutral_chroma(); 2],
        };
        [self.luma.at(x, y), cb, cr].map(f32::from)
    }

    fn neutral_chroma(&self) -> u16 {
        1 << (self.luma.depth - 1)
    }
}

impl Chroma<'_> {
    /// The column or row that a pixel's x or y leads to.
    fn index(&self, axis: usize, position: usize) -> usize {
        (position >> self.layout.shift[axis]).min(self.layout.last[axis] as usize)
    }

    fn at(&self, x: usize, y: usize) -> [u16; 2] {
        let mut column = self.index(0, x);
        let mut row = self.index(1, y);
        while column >= self.layout.padded_width as usize {
            column -= self.layout.padded_width as usize;
            row += 1;
        }
        if column < self.layout.width as usize {
            self.planes.map(|plane| plane.at(column, row))
        } else {
            [0; 2]
        }
    }
}

/// The Y, Cb and Cr of one row after another, for vector kernels.
pub(super) struct PixelRow<'a> {
    pixels: Pixels<'a>,
    /// Zeros follow the picture's width.
    pub components: [&'a mut [f32]; 3],
    /// The row of chroma that `components` hold, which the next row of pixels may share.
    chroma_row: Option<usize>,
}

impl<'a> PixelRow<'a> {
    pub fn new(pixels: Pixels<'a>, length: usize, scratch: &'a Scratch) -> Self {
        let mut components = [(); 3].map(|()| scratch.zeroed(length));
        for chroma in &mut components[1..] {
            chroma[..pixels.luma.width].fill(pixels.neutral_chroma().into());
        }
        Self {
            pixels,
            components,
            chroma_row: None,
        }
    }

    #[inline(always)]
    pub fn read(&mut self, y: usize) {
        let [luma, cb, cr] = &mut self.components;
        self.pixels.luma.convert_row(y, luma, f32::from);
        let Some(chroma) = &self.pixels.chroma else {
            return;
        };
        let row = chroma.index(1, y);
        if self.chroma_row.replace(row) == Some(row) {
            return;
        }
        for (plane, target) in chroma.planes.into_iter().zip([&mut **cb, &mut **cr]) {
            if chroma.layout.shift[0] == 0 {
                plane.convert_row(row, target, f32::from);
            } else {
                let (pairs, _) = target.as_chunks_mut();
                plane.convert_row(row, pairs, |sample| [f32::from(sample); 2]);
            }
        }
        let covered = (chroma.layout.width as usize) << chroma.layout.shift[0];
        for x in covered..self.pixels.luma.width {
            [cb[x], cr[x]] = chroma.at(x, y).map(f32::from);
        }
    }
}

/// The vectors at `x` of three rows.
#[inline(always)]
pub(super) fn load_three<S: Simd, F: Packed<S>>(
    simd: S,
    rows: &[impl AsRef<[f32]>; 3],
    x: usize,
) -> [F; 3] {
    [
        F::load(simd, &rows[0].as_ref()[x..]),
        F::load(simd, &rows[1].as_ref()[x..]),
        F::load(simd, &rows[2].as_ref()[x..]),
    ]
}

#[inline(always)]
pub(super) fn store_three<S: Simd, F: Packed<S>>(
    values: [F; 3],
    rows: &mut [impl AsMut<[f32]>; 3],
    x: usize,
) {
    values[0].store(&mut rows[0].as_mut()[x..]);
    values[1].store(&mut rows[1].as_mut()[x..]);
    values[2].store(&mut rows[2].as_mut()[x..]);
}

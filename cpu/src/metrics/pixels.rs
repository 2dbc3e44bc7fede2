//! A frame's pixels, each with its luma and the chroma that falls to it, for the metrics of colour.

use bytemuck::Zeroable;
use vmafcompare_core::metrics::ciede::ChromaLayout;

use crate::frame::{Frame, Plane};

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

//! The mode filter, in row loops that the compiler vectorises.

use super::TEXTURED;
use super::runs::GROUP;
use crate::metrics::cambi::mode;
use crate::scratch::Scratch;
use crate::simd::{Vectors, with_vectors};

/// An input row starts this far into its buffer, which keeps it aligned and leaves room for its left neighbour.
const MARGIN: usize = 32;

pub(super) struct ModeFilter<'a> {
    vectors: Vectors,
    width: usize,
    height: usize,
    /// How many rows have been put in.
    received: usize,
    /// These two are rings of the last rows: as they were put in, and their levels' modes across.
    inputs: [&'a mut [u16]; 2],
    across: [&'a mut [u16]; 3],
    output: &'a mut [u16],
}

impl<'a> ModeFilter<'a> {
    pub fn new(vectors: Vectors, widest: usize, scratch: &'a Scratch) -> Self {
        Self {
            vectors,
            width: 0,
            height: 0,
            received: 0,
            inputs: std::array::from_fn(|_| scratch.zeroed(MARGIN + padded(widest))),
            across: std::array::from_fn(|_| scratch.zeroed(padded(widest))),
            output: scratch.zeroed(padded(widest)),
        }
    }

    pub fn start(&mut self, width: usize, height: usize) {
        self.width = width;
        self.height = height;
        self.received = 0;
    }

    /// The number of a row that the output of row `y` still needs, and where to put it.
    pub fn next_input(&mut self, y: usize) -> Option<(usize, &mut [u16])> {
        let row = self.received;
        if row == self.height.min(y + 2) {
            return None;
        }
        self.received += 1;
        Some((row, &mut self.inputs[row % 2][MARGIN..]))
    }

    /// The row is followed by textured pixels up to the end of its last `GROUP`, and by one more.
    #[inline(never)]
    pub fn output(&mut self, y: usize) -> &[u16] {
        let length = padded(self.width) - 1;
        with_vectors!(self.vectors, _simd => {
            let first_unfiltered = if y == 0 { 0 } else { y + 1 };
            for row in first_unfiltered..self.received {
                self.filter_across(row, length);
            }
            let pixels = &self.inputs[y % 2][MARGIN..][..length];
            let output = &mut self.output[..length];
            if y == 0 || y == self.height - 1 {
                output.copy_from_slice(pixels);
            } else {
                // The mode does not depend on the rows' order.
                let [first, second, third] = self.across.each_ref().map(|row| &row[..length]);
                for x in 0..length {
                    output[x] = pixels[x] & TEXTURED | mode(first[x], second[x], third[x]);
                }
            }
        });
        self.output[self.width..=length].fill(TEXTURED);
        &self.output[..=length]
    }

    #[inline(always)]
    fn filter_across(&mut self, y: usize, length: usize) {
        let pixels = &mut self.inputs[y % 2][MARGIN - 1..][..length + 2];
        pixels[0] = pixels[1];
        pixels[self.width + 1] = pixels[self.width];
        for (across, three) in self.across[y % 3].iter_mut().zip(pixels.windows(3)) {
            let [left, centre, right] = [three[0], three[1], three[2]];
            *across = mode(left & !TEXTURED, centre & !TEXTURED, right & !TEXTURED);
        }
    }
}

fn padded(width: usize) -> usize {
    width.next_multiple_of(GROUP) + 1
}

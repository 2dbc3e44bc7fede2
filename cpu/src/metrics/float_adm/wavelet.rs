//! The Daubechies-2 transform, down the columns and then along the rows.

use std::ops::Range;

use vmafcompare_core::metrics::adm::geometry::Geometry;

use super::{BandRows, reflect};
use crate::frame::Plane;
use crate::scratch::Scratch;

const TAPS: usize = 4;
const LOW_PASS: [f32; TAPS] = [0.482_962_9, 0.836_516_3, 0.224_143_86, -0.129_409_52];
const HIGH_PASS: [f32; TAPS] = [LOW_PASS[3], -LOW_PASS[2], LOW_PASS[1], -LOW_PASS[0]];
const MID_GREY: f32 = 128.0;

/// What a scale transforms.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Luma(Plane<'a>),
    Approximation { width: usize, samples: &'a [f32] },
}

impl<'a> Source<'a> {
    /// The low-pass band of the scale with this source and `geometry`, as far as coarser scales read it.
    pub fn approximation(self, geometry: &Geometry, scratch: &'a Scratch) -> Self {
        let width = geometry.x.size as usize;
        let samples = scratch.zeroed(width * geometry.y.size as usize);
        let columns = geometry.x.needed.start as usize..geometry.x.needed.end as usize;
        let mut transform = Transform::new(self, scratch);
        for y in geometry.y.needed.clone().map(|y| y as usize) {
            transform.load_rows(y);
            transform.filter_down(LOW_PASS);
            let target = &mut samples[y * width..][columns.clone()];
            transform.filter_along(LOW_PASS, columns.start, target);
        }
        Self::Approximation { width, samples }
    }

    fn width(self) -> usize {
        match self {
            Self::Luma(plane) => plane.width,
            Self::Approximation { width, .. } => width,
        }
    }

    /// Luma is brought to the range of 8 bits, with mid-grey at zero.
    fn read_row(self, y: isize, target: &mut [f32]) {
        match self {
            Self::Luma(plane) => {
                let unit = 1.0 / f32::from(1u16 << (plane.depth - u8::BITS));
                let centre = |sample| f32::from(sample) * unit - MID_GREY;
                plane.convert_row(reflect(y, plane.height), target, centre);
            }
            Self::Approximation { width, samples } => {
                let y = reflect(y, samples.len() / width);
                target.copy_from_slice(&samples[y * width..][..width]);
            }
        }
    }
}

pub(super) struct Transform<'a> {
    source: Source<'a>,
    /// The source's rows under the taps.
    rows: [&'a mut [f32]; TAPS],
    /// The band's row that they are for.
    loaded: Option<usize>,
    /// Those rows filtered down the columns, from one position before the row to two after it.
    filtered: &'a mut [f32],
}

impl<'a> Transform<'a> {
    pub fn new(source: Source<'a>, scratch: &'a Scratch) -> Self {
        Self {
            source,
            rows: std::array::from_fn(|_| scratch.zeroed(source.width())),
            loaded: None,
            filtered: scratch.zeroed(source.width() + TAPS - 1),
        }
    }

    /// Row `y` of the detail bands. The first and last of `columns` may lie just outside them.
    pub fn details(&mut self, y: usize, columns: Range<isize>, bands: &mut BandRows) {
        let [horizontal, vertical, diagonal] = bands;
        self.load_rows(y);
        self.filter_down(LOW_PASS);
        self.filter_with_margin(HIGH_PASS, &columns, vertical);
        self.filter_down(HIGH_PASS);
        self.filter_with_margin(LOW_PASS, &columns, horizontal);
        self.filter_with_margin(HIGH_PASS, &columns, diagonal);
    }

    fn load_rows(&mut self, y: usize) {
        let follows = self.loaded.is_some_and(|loaded| loaded + 1 == y);
        let shared = if follows { TAPS - 2 } else { 0 };
        self.rows.rotate_right(shared);
        for tap in shared..TAPS {
            self.source
                .read_row((2 * y + tap) as isize - 1, self.rows[tap]);
        }
        self.loaded = Some(y);
    }

    fn filter_down(&mut self, taps: [f32; TAPS]) {
        let width = self.source.width();
        let [first, second, third, fourth] = self.rows.each_ref().map(|row| &row[..width]);
        let filtered = &mut self.filtered[1..][..width];
        for x in 0..width {
            filtered[x] = convolve(taps, [first[x], second[x], third[x], fourth[x]]);
        }
        for outside in [0, width + 1, width + 2] {
            self.filtered[outside] = self.filtered[1 + reflect(outside as isize - 1, width)];
        }
    }

    fn filter_along(&self, taps: [f32; TAPS], first_column: usize, target: &mut [f32]) {
        let (pairs, _) = self.filtered[2 * first_column..].as_chunks::<2>();
        for ((target, left), right) in target.iter_mut().zip(pairs).zip(&pairs[1..]) {
            *target = convolve(taps, [left[0], left[1], right[0], right[1]]);
        }
    }

    fn filter_with_margin(&self, taps: [f32; TAPS], columns: &Range<isize>, target: &mut [f32]) {
        let width = self.source.width().div_ceil(2);
        let last = target.len() - 1;
        self.filter_along(taps, (columns.start + 1) as usize, &mut target[1..last]);
        for end in [0, last] {
            let column = reflect(columns.start + end as isize, width);
            self.filter_along(taps, column, &mut target[end..=end]);
        }
    }
}

#[inline(always)]
fn convolve(taps: [f32; TAPS], samples: [f32; TAPS]) -> f32 {
    taps[0] * samples[0] + taps[1] * samples[1] + taps[2] * samples[2] + taps[3] * samples[3]
}

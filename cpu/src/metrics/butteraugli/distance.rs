//! Each pixel's distance at one scale. Differences that line up count more, and the reference's detail masks all.

use super::bands::Comparison;
use crate::metrics::padded_plane::PaddedPlane;
use crate::scratch::Scratch;
use crate::simd::real::Real;
use crate::simd::{Lanes, Vectors, with_lanes};

const REACH: usize = 4;
const ROWS: usize = 2 * REACH + 1;

/// A line runs through a pixel, and takes in these offsets on either side.
struct Line {
    offsets: &'static [[isize; 2]],
    /// How many of its turns and mirror images are other lines.
    forms: usize,
    /// How often each counts.
    weight: f64,
}

const fn line(offsets: &'static [[isize; 2]], forms: usize, weight: f64) -> Line {
    Line {
        offsets,
        forms,
        weight,
    }
}

const SPARSE_LINES: [Line; 5] = [
    line(&[[2, 0], [4, 0]], 2, 1.0),
    line(&[[2, 2], [3, 3]], 2, 1.0),
    line(&[[2, 1], [4, 1]], 4, 1.0),
    line(&[[2, 1], [3, 2]], 4, 1.0),
    line(&[[2, 1], [4, 2]], 4, 1.0),
];
const DENSE_LINES: [Line; 4] = [
    line(&[[1, 0], [2, 0], [3, 0], [4, 0]], 2, 1.0),
    line(&[[1, 1], [2, 2], [3, 3]], 2, 1.0),
    line(&[[1, 0], [2, 1], [3, 1], [4, 1]], 4, 2.0),
    line(&[[1, 1], [2, 1], [3, 2]], 4, 1.0),
];

/// The rows around one of a plane, with a value of choice beyond its edges.
struct Window<'a> {
    rows: [&'a mut [f32]; ROWS],
    outside: f32,
}

impl<'a> Window<'a> {
    fn new(plane: &PaddedPlane, outside: f32, scratch: &'a Scratch) -> Self {
        let mut rows = [(); ROWS].map(|()| scratch.zeroed(plane.stride + 2 * REACH));
        rows.iter_mut().for_each(|row| row.fill(outside));
        let mut window = Self { rows, outside };
        (0..REACH).for_each(|y| window.take_in(plane, y));
        window
    }

    /// Moves down by a row, so that `y` is its last.
    fn take_in(&mut self, plane: &PaddedPlane, y: usize) {
        self.rows.rotate_left(1);
        let row = &mut self.rows[ROWS - 1][REACH..][..plane.width];
        if y < plane.height {
            row.copy_from_slice(&plane.row(y)[..plane.width]);
        } else {
            row.fill(self.outside);
        }
    }

    /// The middle row, moved by an offset.
    #[inline(always)]
    fn run(&self, [right, down]: [isize; 2], length: usize) -> &[f32] {
        &self.rows[REACH.wrapping_add_signed(down)][REACH.wrapping_add_signed(right)..][..length]
    }
}

pub(super) fn distances<'a>(
    vectors: Option<Vectors>,
    comparison: Comparison<'a>,
    scratch: &Scratch,
) -> PaddedPlane<'a> {
    let Comparison {
        differences,
        errors: [mut low, mut others],
        mask,
    } = comparison;
    let differences = differences.as_flattened();
    let mut windows = Vec::from_iter(
        differences
            .iter()
            .map(|plane| Window::new(plane, 0.0, scratch)),
    );
    // Large enough never to be among the least, and small enough to stay finite.
    let mut masks = Window::new(&mask, 1e9, scratch);
    for y in 0..mask.height {
        let errors = others.row_mut(y);
        for (number, (window, plane)) in windows.iter_mut().zip(differences).enumerate() {
            window.take_in(plane, y + REACH);
            let is_highest_band = number >= differences.len() - 2;
            for line in if is_highest_band {
                &DENSE_LINES[..]
            } else {
                &SPARSE_LINES
            } {
                add_line(vectors, window, line, errors);
            }
        }
        masks.take_in(&mask, y + REACH);
        let low = low.row_mut(y);
        with_lanes!(vectors, lanes => apply_mask(lanes, &masks, errors, low));
    }
    low
}

/// Adds the squared sum along each form of a line: as it is, turned by a right angle, and the mirror images of both.
fn add_line(vectors: Option<Vectors>, window: &Window, line: &Line, errors: &mut [f32]) {
    for form in 0..line.forms {
        let middle = window.run([0, 0], errors.len());
        let mut runs = [[middle; 2]; REACH];
        for (runs, &[x, y]) in runs.iter_mut().zip(line.offsets) {
            let [x, y] = [[x, y], [-y, x], [y, x], [x, -y]][form];
            *runs = [[x, y], [-x, -y]].map(|offset| window.run(offset, errors.len()));
        }
        with_lanes!(vectors, lanes => match line.offsets.len() {
            2 => add_squares(lanes, middle, [runs[0], runs[1]], line.weight, errors),
            3 => add_squares(lanes, middle, [runs[0], runs[1], runs[2]], line.weight, errors),
            _ => add_squares(lanes, middle, runs, line.weight, errors),
        });
    }
}

#[inline(always)]
fn add_squares<L: Lanes, const N: usize>(
    lanes: L,
    middle: &[f32],
    runs: [[&[f32]; 2]; N],
    weight: f64,
    errors: &mut [f32],
) {
    for x in (0..errors.len()).step_by(L::COUNT) {
        let mut sum = lanes.load(middle, x);
        for [one, other] in runs {
            sum = sum + (lanes.load(one, x) + lanes.load(other, x));
        }
        lanes.store(sum * sum * weight + lanes.load(errors, x), errors, x);
    }
}

/// Turns the lowest band's errors into the distances.
#[inline(always)]
fn apply_mask<L: Lanes>(lanes: L, masks: &Window, errors: &[f32], low: &mut [f32]) {
    const AROUND: [[isize; 2]; 8] = [
        [-3, -3],
        [0, -3],
        [3, -3],
        [-3, 0],
        [3, 0],
        [-3, 3],
        [0, 3],
        [3, 3],
    ];
    const JUST_VISIBLE: f64 = 17.83 * 0.79079917404;
    let middle = masks.run([0, 0], low.len());
    let around = AROUND.map(|offset| masks.run(offset, low.len()));
    for x in (0..low.len()).step_by(L::COUNT) {
        // A smooth place nearby shows errors, so the mask leans to the three least around.
        let own = lanes.load(middle, x);
        let mut least = [own, own * 2.0, own * 2.0];
        for run in around {
            let mask = lanes.load(run, x);
            least = [
                least[0].min(mask),
                least[1].min(least[0].max(mask)),
                least[2].min(least[1].max(mask)),
            ];
        }
        let mask = least[0] * 0.45 + least[1] * 0.3 + least[2] * 0.25;
        let low_gain = own.constant(0.505054525019) / (mask * 3.87449418804 + 0.20025578522) + 1.0;
        let gain = own.constant(2.5485944793) / (mask * 0.451936922203 + 0.829591754942) + 1.0;
        let error = lanes.load(low, x) * low_gain * low_gain + lanes.load(errors, x) * gain * gain;
        lanes.store(error.sqrt() * (1.0 / JUST_VISIBLE), low, x);
    }
}

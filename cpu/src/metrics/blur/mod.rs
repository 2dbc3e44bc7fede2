//! Finds the edges of a picture, and measures their widths.

use vmafcompare_core::metrics::blur::{
    Blur, MAX_REACH, SECTOR_TANGENTS, SMOOTHING, SMOOTHING_TOTAL, STRONG_GRADIENT, WEAK_GRADIENT,
    WIDTH_BITS, diagonal_widths,
};
use vmafcompare_core::metrics::sums::set_limb_sum;

use super::sobel;
use crate::frame::Plane;
use crate::metrics::Planner;
use crate::scratch::Scratch;
use crate::simd::vectorise_loops;

/// The step to the right and downwards that each direction of the gradient stands for.
const STEPS: [[isize; 2]; 4] = [[1, 0], [1, 1], [0, 1], [1, -1]];
/// A pixel's mark holds its direction, and one of these if the gradient has a ridge there.
const DIRECTION: u8 = 3;
const WEAK: u8 = 4;
const STRONG: u8 = 8;

pub(super) fn plan(planner: &mut Planner, blur: &Blur) {
    let vectors = planner.vectors;
    let range = blur.sums.clone();
    let diagonal_widths = diagonal_widths();
    planner.pair_pass("blur", move |job, scratch, sums| {
        let luma = job.luma().distorted;
        let picture = vectorise_loops!(vectors, smooth(luma, scratch));
        let marks = vectorise_loops!(vectors, mark_ridges(&picture, scratch));
        let mut count = 0;
        let mut total = 0;
        for (position, &mark) in marks.iter().enumerate() {
            if mark >= WEAK && is_edge(marks, position, picture.width) {
                let step = STEPS[usize::from(mark & DIRECTION)];
                let steps = picture.steps_across(position, step);
                count += u64::from(steps > 0);
                total += if step.contains(&0) {
                    (steps as u64) << WIDTH_BITS
                } else {
                    diagonal_widths[steps].into()
                };
            }
        }
        let sums = range.of_mut(sums);
        sums[0] = count;
        set_limb_sum(&mut sums[1..], total.into());
    });
}

struct Smoothed<'a> {
    samples: &'a [u8],
    width: usize,
    height: usize,
}

#[inline(always)]
fn smooth<'a>(luma: Plane, scratch: &'a Scratch) -> Smoothed<'a> {
    const SIDE: usize = SMOOTHING.len();
    const RADIUS: usize = SIDE / 2;
    let Plane { width, height, .. } = luma;
    let samples = scratch.zeroed::<u8>(width * height);
    let mut rows = [(); SIDE].map(|()| scratch.zeroed::<u8>(width));
    let totals = scratch.zeroed::<u16>(width - 2 * RADIUS);
    for y in 0..height {
        rows.rotate_left(1);
        luma.narrow_row(y, rows[SIDE - 1]);
        samples[y * width..][..width].copy_from_slice(rows[SIDE - 1]);
        if y + 1 < SIDE {
            continue;
        }
        totals.fill(0);
        for (row, weights) in rows.iter().zip(SMOOTHING) {
            for (total, window) in totals.iter_mut().zip(row.windows(SIDE)) {
                let terms = weights.iter().zip(window);
                *total += terms
                    .map(|(weight, &sample)| weight * u16::from(sample))
                    .sum::<u16>();
            }
        }
        for (sample, total) in samples[(y - RADIUS) * width + RADIUS..]
            .iter_mut()
            .zip(&*totals)
        {
            *sample = (total / SMOOTHING_TOTAL) as u8;
        }
    }
    Smoothed {
        samples,
        width,
        height,
    }
}

/// The position in [`STEPS`] of the nearest direction. A gradient between two counts as vertical.
#[inline(always)]
fn direction([right, down]: [i32; 2]) -> u8 {
    let [shallow, steep] = SECTOR_TANGENTS.map(|tangent| tangent * right.abs());
    let rise = down.abs() << 16;
    let diagonal = if (right < 0) == (down < 0) { 1 } else { 3 };
    if rise < shallow {
        0
    } else if shallow < rise && rise < steep {
        diagonal
    } else {
        2
    }
}

/// Gives each pixel its mark. The picture's border has no gradient.
#[inline(always)]
fn mark_ridges<'a>(picture: &Smoothed, scratch: &'a Scratch) -> &'a [u8] {
    let Smoothed { width, height, .. } = *picture;
    let marks = scratch.zeroed::<u8>(width * height);
    let mut magnitudes = [(); 3].map(|()| scratch.zeroed::<u16>(width));
    for y in 1..height {
        magnitudes.rotate_left(1);
        if y + 1 == height {
            magnitudes[2].fill(0);
        } else {
            let row = |y: usize| &picture.samples[y * width..][..width];
            let targets = magnitudes[2][1..]
                .iter_mut()
                .zip(&mut marks[y * width + 1..]);
            for ((magnitude, mark), gradient) in
                targets.zip(sobel::gradients([row(y - 1), row(y), row(y + 1)]))
            {
                *magnitude = (gradient[0].abs() + gradient[1].abs()) as u16;
                *mark = direction(gradient);
            }
        }
        let [above, middle, below] = magnitudes.each_ref().map(|row| row.windows(3));
        let neighbourhoods = above.zip(middle).zip(below);
        for (mark, ((above, middle), below)) in
            marks[(y - 1) * width + 1..].iter_mut().zip(neighbourhoods)
        {
            let rivals = [
                middle[0].max(middle[2]),
                above[0].max(below[2]),
                above[1].max(below[1]),
                above[2].max(below[0]),
            ];
            let rival = match *mark {
                0 => rivals[0],
                1 => rivals[1],
                2 => rivals[2],
                _ => rivals[3],
            };
            let ridge = if middle[1] > rival { middle[1] } else { 0 };
            *mark |= (u8::from(ridge > WEAK_GRADIENT) * WEAK)
                | (u8::from(ridge > STRONG_GRADIENT) * STRONG);
        }
    }
    marks
}

/// For a ridge, which never lies on the border: whether it is strong, or has a strong neighbour.
fn is_edge(marks: &[u8], position: usize, width: usize) -> bool {
    let has_strong = |centre: usize| {
        marks[centre - 1..=centre + 1]
            .iter()
            .any(|mark| mark & STRONG != 0)
    };
    has_strong(position) || has_strong(position - width) || has_strong(position + width)
}

impl Smoothed<'_> {
    /// How many steps the slope through a pixel lasts. It has none if it runs out of the picture.
    fn steps_across(&self, position: usize, [right, down]: [isize; 2]) -> usize {
        let (x, y) = (position % self.width, position / self.width);
        let at = |steps: isize| {
            let x = x
                .checked_add_signed(steps * right)
                .filter(|&x| x < self.width)?;
            let y = y
                .checked_add_signed(steps * down)
                .filter(|&y| y < self.height)?;
            Some(isize::from(self.samples[y * self.width + x]))
        };
        let slope = if at(0) > at(-1) { 1 } else { -1 };
        let reach = |way: isize| {
            let mut last = at(0)?;
            for steps in 0..MAX_REACH {
                let next = at(way * (steps as isize + 1))?;
                if (next - last) * way * slope <= 0 {
                    return Some(steps);
                }
                last = next;
            }
            Some(MAX_REACH)
        };
        reach(-1).zip(reach(1)).map_or(0, |(back, on)| back + on)
    }
}

//! The crate's algorithm, step by step. With `SINGLE` each step is rounded to a float, as in the crate.
//! Without it the same steps stay in doubles, so the two differ by rounding and nothing else.

use std::array::from_fn;
use std::f64::consts::PI;

// The comparisons with the crate itself are what check these.
use vmafcompare_core::metrics::ssimulacra2::weights;

/// The blur's response to an impulse, from the centre outwards.
const TAPS: [f64; RADIUS] = [
    0.2646211054881986,
    0.21292859201042227,
    0.10933537277746035,
    0.03601111465836439,
    0.009414367809653733,
];
const RADIUS: usize = 5;
const SCALES: usize = 6;

/// Linear RGB with BT.709's primaries.
#[derive(Clone)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[f64; 3]>,
}

impl Image {
    pub fn transposed(&self) -> Self {
        Self {
            width: self.height,
            height: self.width,
            pixels: transpose(&self.pixels, self.width),
        }
    }
}

fn transpose<T: Copy>(plane: &[T], width: usize) -> Vec<T> {
    (0..width)
        .flat_map(|x| plane[x..].iter().step_by(width).copied())
        .collect()
}

/// One of the three cosines that add up to the blur. Nothing damps it, so it never forgets a rounding error.
struct Oscillator {
    gain: f64,
    feedback: f64,
}

pub struct Plain<const SINGLE: bool>;
pub type Floats = Plain<true>;
pub type Doubles = Plain<false>;

impl<const SINGLE: bool> Plain<SINGLE> {
    #[inline(always)]
    fn round(value: f64) -> f64 {
        if SINGLE {
            f64::from(value as f32)
        } else {
            value
        }
    }

    fn halve(image: &Image) -> Image {
        let width = image.width.div_ceil(2);
        let height = image.height.div_ceil(2);
        let at = |x: usize, y: usize| {
            image.pixels[y.min(image.height - 1) * image.width + x.min(image.width - 1)]
        };
        let mean = |index: usize| {
            let corners = [0, 1, 2, 3].map(|corner| {
                at(
                    index % width * 2 + corner % 2,
                    index / width * 2 + corner / 2,
                )
            });
            from_fn(|channel| {
                corners
                    .iter()
                    .fold(0.0, |sum, rgb| Self::round(sum + Self::round(rgb[channel])))
                    / 4.0
            })
        };
        Image {
            width,
            height,
            pixels: (0..width * height).map(mean).collect(),
        }
    }

    fn xyb(image: &Image) -> [Vec<f64>; 3] {
        let r = Self::round;
        let rest = |first: f64, second: f64| r(r(1.0 - r(first)) - r(second));
        let cones = [
            [0.3, rest(0.078, 0.3), 0.078],
            [0.23, rest(0.078, 0.23), 0.078],
            [0.24342269, 0.20476745, rest(0.24342269, 0.20476745)],
        ];
        let bias = r(0.0037930734);
        let black = r(bias.cbrt());
        let convert = |rgb: &[f64; 3]| {
            let absorbed =
                |cone: [f64; 3]| (0..3).rfold(bias, |sum, at| r(r(cone[at]) * r(rgb[at]) + sum));
            let [l, m, s] = cones.map(|cone| r(r(absorbed(cone).max(0.0).cbrt()) - black));
            let y = r(l + m) / 2.0;
            [
                r(7.0 * r(l - m) + r(0.42)),
                r(y + r(0.01)),
                r(r(s - y) + r(0.55)),
            ]
        };
        let pixels: Vec<_> = image.pixels.iter().map(convert).collect();
        from_fn(|channel| pixels.iter().map(|pixel| pixel[channel]).collect())
    }

    fn oscillators() -> [Oscillator; 3] {
        [1.0, 3.0, 5.0].map(|harmonic| {
            let radius = RADIUS as f64;
            let turn = harmonic * PI / (2 * RADIUS) as f64;
            let side: f64 = (1..RADIUS)
                .map(|tap| TAPS[tap] * (turn * tap as f64).cos())
                .sum();
            let gain = -(TAPS[0] + 2.0 * side) / radius * (turn * (radius + 1.0)).cos();
            Oscillator {
                gain: Self::round(gain),
                feedback: Self::round(2.0 * turn.cos()),
            }
        })
    }

    /// `advance` gets an oscillator's weighted input, its weighted last output, and the output before that.
    fn blur_rows(plane: &[f64], width: usize, advance: impl Fn(f64, f64, f64) -> f64) -> Vec<f64> {
        let oscillators = Self::oscillators();
        let mut blurred = Vec::with_capacity(plane.len());
        for row in plane.chunks(width) {
            let at = |x: usize| row.get(x).copied().unwrap_or(0.0);
            let mut last = [0.0; 3];
            let mut before = [0.0; 3];
            for entering in 0..width + RADIUS - 1 {
                let input = Self::round(at(entering) + at(entering.wrapping_sub(2 * RADIUS)));
                for (index, Oscillator { gain, feedback }) in oscillators.iter().enumerate() {
                    let next = advance(gain * input, feedback * last[index], before[index]);
                    (before[index], last[index]) = (last[index], next);
                }
                if entering >= RADIUS - 1 {
                    blurred.push(Self::round(Self::round(last[0] + last[1]) + last[2]));
                }
            }
        }
        blurred
    }

    /// The crate adds the same three terms in one order across and in another down.
    fn blur(plane: &[f64], width: usize) -> Vec<f64> {
        let r = Self::round;
        let height = plane.len() / width;
        let across = Self::blur_rows(plane, width, |input, last, before| {
            r(last + r(r(input) - before))
        });
        let down = Self::blur_rows(&transpose(&across, width), height, |input, last, before| {
            r(input + r(last - before))
        });
        transpose(&down, height)
    }

    fn norms(one: &[f64], other: &[f64], width: usize) -> [[f64; 3]; 2] {
        let r = Self::round;
        let product = |x: &[f64], y: &[f64]| {
            Self::blur(
                &Vec::from_iter(x.iter().zip(y).map(|(x, y)| r(x * y))),
                width,
            )
        };
        let mu1 = Self::blur(one, width);
        let mu2 = Self::blur(other, width);
        let s11 = product(one, one);
        let s22 = product(other, other);
        let s12 = product(one, other);
        let stabiliser = r(0.0009);
        let mut totals = [[0.0; 3]; 2];
        for at in 0..one.len() {
            let mu1 = mu1[at];
            let mu2 = mu2[at];
            let luminance = r(1.0 - r(mu1 - mu2) * r(mu1 - mu2));
            let shared = r(2.0 * r(s12[at] - r(mu1 * mu2)) + stabiliser);
            let spread = r(r(r(s11[at] - r(mu1 * mu1)) + r(s22[at] - r(mu2 * mu2))) + stabiliser);
            let gained = (1.0 + r(other[at] - mu2).abs()) / (1.0 + r(one[at] - mu1).abs()) - 1.0;
            for (map, error) in [1.0 - r(r(luminance * shared) / spread), gained, -gained]
                .into_iter()
                .enumerate()
            {
                totals[0][map] += error.max(0.0);
                totals[1][map] += error.max(0.0).powi(4);
            }
        }
        let [means, fourths] = totals.map(|totals| totals.map(|total| total / one.len() as f64));
        [means, fourths.map(|mean| mean.powf(0.25))]
    }

    pub fn score(images: &[Image; 2]) -> f64 {
        let halve = |pair: &[Image; 2]| {
            (pair[0].width.min(pair[0].height) >= 8).then(|| pair.each_ref().map(Self::halve))
        };
        let scales = std::iter::successors(Some(images.clone()), halve)
            .take(SCALES)
            .map(|pair| -> [_; 3] {
                let [one, other] = pair.each_ref().map(Self::xyb);
                from_fn(|channel| Self::norms(&one[channel], &other[channel], pair[0].width))
            });
        let scales = &Vec::from_iter(scales);
        weights::score(
            (0..3)
                .flat_map(|channel| scales.iter().flat_map(move |scale| scale[channel]))
                .flatten(),
        )
    }
}

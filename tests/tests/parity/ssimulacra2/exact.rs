//! The crate's algorithm in doubles, which shows how much of a difference is the crate's own rounding.

use std::array::from_fn;

// The comparisons with the crate itself are what check these.
#[path = "../../../../vk-shaders/src/metrics/ssimulacra2/weights.rs"]
mod weights;

/// What the crate's recursive filter gives for an impulse, from the centre outwards.
const TAPS: [f64; 5] =
    [0.2646211054881986, 0.21292859201042227, 0.10933537277746035, 0.03601111465836439, 0.009414367809653733];

/// Linear RGB with BT.709's primaries.
#[derive(Clone)]
pub struct Image {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[f64; 3]>,
}

impl Image {
    fn halved(&self) -> Self {
        let (width, height) = (self.width.div_ceil(2), self.height.div_ceil(2));
        let at = |x: usize, y: usize| self.pixels[y.min(self.height - 1) * self.width + x.min(self.width - 1)];
        let mean = |index: usize| {
            let corners = [0, 1, 2, 3].map(|corner| at(index % width * 2 + corner % 2, index / width * 2 + corner / 2));
            from_fn(|channel| corners.iter().map(|corner| corner[channel] / 4.0).sum())
        };
        Self { width, height, pixels: (0..width * height).map(mean).collect() }
    }

    fn xyb(&self) -> [Vec<f64>; 3] {
        const BIAS: f64 = 0.0037930734;
        const CONES: [[f64; 3]; 3] = [[0.3, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476745, 0.55180986]];
        let convert = |&rgb: &[f64; 3]| {
            let [l, m, s] = super::apply(CONES, rgb).map(|cone| (cone + BIAS).max(0.0).cbrt() - BIAS.cbrt());
            [7.0 * (l - m) + 0.42, (l + m) / 2.0 + 0.01, s - (l + m) / 2.0 + 0.55]
        };
        let pixels: Vec<_> = self.pixels.iter().map(convert).collect();
        from_fn(|channel| pixels.iter().map(|pixel| pixel[channel]).collect())
    }
}

/// Blurs rows and transposes, twice.
fn blur(plane: &[f64], width: usize) -> Vec<f64> {
    let pass = |plane: &[f64], width: usize| -> Vec<f64> {
        let column = |x: usize| {
            let window = x.saturating_sub(TAPS.len() - 1)..(x + TAPS.len()).min(width);
            plane.chunks(width).map(move |row| window.clone().map(|at| row[at] * TAPS[at.abs_diff(x)]).sum())
        };
        (0..width).flat_map(column).collect()
    };
    pass(&pass(plane, width), plane.len() / width)
}

fn norms(one: &[f64], other: &[f64], width: usize) -> [[f64; 3]; 2] {
    const C2: f64 = 0.0009;
    let product = |x: &[f64], y: &[f64]| blur(&Vec::from_iter(x.iter().zip(y).map(|(x, y)| x * y)), width);
    let (mu1, mu2) = (blur(one, width), blur(other, width));
    let (s11, s22, s12) = (product(one, one), product(other, other), product(one, other));
    let errors = Vec::from_iter((0..one.len()).map(|at| {
        let (mu1, mu2) = (mu1[at], mu2[at]);
        let structure = (2.0 * (s12[at] - mu1 * mu2) + C2) / (s11[at] - mu1 * mu1 + s22[at] - mu2 * mu2 + C2);
        let gained = (1.0 + (other[at] - mu2).abs()) / (1.0 + (one[at] - mu1).abs()) - 1.0;
        [1.0 - (1.0 - (mu1 - mu2).powi(2)) * structure, gained, -gained].map(|error| error.max(0.0))
    }));
    [1, 4].map(|power| {
        let total = |map: usize| errors.iter().map(|errors| errors[map].powi(power)).sum::<f64>();
        from_fn(|map| (total(map) / one.len() as f64).powf(1.0 / f64::from(power)))
    })
}

pub fn score(images: [Image; 2]) -> f64 {
    let halve =
        |pair: &[Image; 2]| (pair[0].width.min(pair[0].height) >= 8).then(|| pair.each_ref().map(Image::halved));
    let scales = std::iter::successors(Some(images), halve).take(6).map(|pair| -> [_; 3] {
        let [one, other] = pair.each_ref().map(Image::xyb);
        from_fn(|channel| norms(&one[channel], &other[channel], pair[0].width))
    });
    let scales = &Vec::from_iter(scales);
    weights::score((0..3).flat_map(|channel| scales.iter().flat_map(move |scale| scale[channel])).flatten())
}

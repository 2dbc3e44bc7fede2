//! Seeded pictures that push kernels to their limits.

use fastrand::Rng;
use vmafcompare_core::PerSide;
use vmafcompare_core::format::FrameFormat;

use crate::scoring::Samples;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// Waves and grain, of which the distorted picture has a little less or more.
    Texture,
    /// A dark slope in steps, where variances are tiny and bands show.
    Slope,
    /// Unrelated samples over the whole range.
    Noise,
    /// Black or white at random.
    Extremes,
    /// Black and white squares against their inverse, which gives the largest sums.
    Squares,
    /// White against black.
    Flat,
    /// The same noise on both sides.
    Identical,
}

impl Content {
    pub const ALL: [Self; 7] = [
        Self::Texture,
        Self::Slope,
        Self::Noise,
        Self::Extremes,
        Self::Squares,
        Self::Flat,
        Self::Identical,
    ];

    /// Pair number `frame` of a clip.
    pub fn pair(self, formats: PerSide<FrameFormat>, frame: usize, seed: u64) -> PerSide<Samples> {
        let mut clip = Rng::with_seed(seed);
        let square = 1 << clip.usize(..4);
        let contrast = 0.5 + clip.f64();
        let shared_seed = clip.u64(..).wrapping_add(frame as u64);
        let draw = |format: FrameFormat, is_distorted: bool| {
            let mut shared = Rng::with_seed(shared_seed);
            let mut own = Rng::with_seed(shared_seed ^ (1 << 40 << u32::from(is_distorted)));
            let is_white = |count: usize| f64::from(count.is_multiple_of(2) == is_distorted);
            Samples::from_fn(format, |component, x, y| match self {
                Self::Texture => {
                    let u = (x + 3 * frame + 40 * component) as f64;
                    let v = y as f64;
                    let waves = (u / 9.0).sin() * (v / 13.0).cos() + (u * v / 900.0).sin() / 2.0;
                    let scene = 0.2 * waves + 0.1 * (shared.f64() - 0.5);
                    if is_distorted {
                        0.5 + contrast * scene + 0.02 * own.f64()
                    } else {
                        0.5 + scene
                    }
                }
                Self::Slope => {
                    let steps = (x + 2 * y + frame) / (4 * square + usize::from(is_distorted));
                    (24 + steps % 128) as f64 / 255.0
                }
                Self::Noise => own.f64(),
                Self::Extremes => f64::from(own.bool()),
                Self::Squares => is_white(x / square + y / square + frame),
                Self::Flat => is_white(frame),
                Self::Identical => shared.f64(),
            })
        };
        PerSide {
            reference: draw(formats.reference, false),
            distorted: draw(formats.distorted, true),
        }
    }
}

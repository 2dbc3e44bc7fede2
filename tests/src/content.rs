//! Generated pictures, and ways to damage them. Everything is seeded.

use fastrand::Rng;

use crate::picture::{Clip, Geometry, Picture, Plane};

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    /// Waves of several sizes with some grain, drifting from frame to frame.
    Texture,
    Gradient,
    Edges,
    Noise,
    Flat,
    /// Every sample is the lowest or the highest value.
    Extremes,
}

#[derive(Clone, Copy, Debug)]
pub enum Damage {
    None,
    Grain,
    Blur,
    /// Raises the contrast of detail, which the gain limits act on.
    Sharpen,
    Quantise,
    Invert,
}

pub fn draw(geometry: Geometry, pattern: Pattern, frame: usize, rng: &mut Rng) -> Picture {
    let peak = f64::from(geometry.peak());
    let level = rng.f64();
    Picture::from_fn(geometry, |component, x, y| {
        let u = (x + 2 * frame + frame * frame / 4 + 11 * component) as f64;
        let v = (y + frame) as f64;
        let share = match pattern {
            Pattern::Texture => {
                let waves =
                    0.2 * (u / 9.0).sin() * (v / 7.0).cos() + 0.12 * ((u + v * 0.6) / 2.3).sin();
                0.5 + waves + 0.1 * (u * v / 300.0).sin() + 0.06 * (rng.f64() - 0.5)
            }
            Pattern::Gradient => (u + v / 2.0) / (geometry.width + geometry.height) as f64,
            Pattern::Edges => {
                0.1 + 0.8 * f64::from(((u / 13.0) as u32 + (v / 9.0 + u / 40.0) as u32) % 2)
            }
            Pattern::Noise => rng.f64(),
            Pattern::Flat => level,
            Pattern::Extremes => f64::from(rng.bool()),
        };
        (share.clamp(0.0, 1.0) * peak).round() as u16
    })
}

pub fn damage(picture: &Picture, kind: Damage, rng: &mut Rng) -> Picture {
    let peak = f64::from(picture.geometry.peak());
    let blurred = |plane: &Plane, x: usize, y: usize| {
        let around = [
            (x.saturating_sub(1), y),
            (x + 1, y),
            (x, y.saturating_sub(1)),
            (x, y + 1),
            (x, y),
        ];
        around
            .iter()
            .map(|&(x, y)| f64::from(plane.at(x, y)))
            .sum::<f64>()
            / 5.0
    };
    picture.map(|plane, x, y| {
        let value = f64::from(plane.at(x, y));
        match kind {
            Damage::None => value,
            Damage::Grain => value + (rng.f64() - 0.5) * peak / 24.0,
            Damage::Blur => blurred(plane, x, y),
            Damage::Sharpen => {
                value + 0.8 * (value - blurred(plane, x, y)) + 0.2 * (value - peak / 2.0)
            }
            Damage::Quantise => (value * 14.0 / peak).round() * peak / 14.0,
            Damage::Invert => peak - value,
        }
    })
}

fn clip(
    geometry: Geometry,
    seed: u64,
    recipe: impl IntoIterator<Item = (Pattern, Damage)>,
) -> Clip {
    let mut rng = Rng::with_seed(seed);
    let pair = |(frame, (pattern, kind))| {
        let reference = draw(geometry, pattern, frame, &mut rng);
        let distorted = damage(&reference, kind, &mut rng);
        (reference, distorted)
    };
    recipe.into_iter().enumerate().map(pair).collect()
}

/// Moving texture in which every pair scores differently.
pub fn moving(geometry: Geometry, frames: usize, seed: u64) -> Clip {
    let kinds = [
        Damage::Blur,
        Damage::Sharpen,
        Damage::Grain,
        Damage::Quantise,
    ];
    clip(
        geometry,
        seed,
        kinds
            .into_iter()
            .cycle()
            .take(frames)
            .map(|kind| (Pattern::Texture, kind)),
    )
}

/// Every pattern under every kind of damage.
pub fn combinations() -> impl Iterator<Item = (Pattern, Damage)> {
    let patterns = [
        Pattern::Texture,
        Pattern::Gradient,
        Pattern::Edges,
        Pattern::Noise,
        Pattern::Flat,
        Pattern::Extremes,
    ];
    let kinds = [
        Damage::None,
        Damage::Grain,
        Damage::Blur,
        Damage::Sharpen,
        Damage::Quantise,
        Damage::Invert,
    ];
    kinds
        .into_iter()
        .flat_map(move |kind| patterns.map(|pattern| (pattern, kind)))
}

/// A frame for each of the [`combinations`].
pub fn everything(geometry: Geometry, seed: u64) -> Clip {
    clip(geometry, seed, combinations())
}

/// A frame for each pair of colours, the reference's first.
pub fn flat_pairs(geometry: Geometry, pairs: impl IntoIterator<Item = [[u16; 3]; 2]>) -> Clip {
    let flat = |colour: [u16; 3]| Picture::from_fn(geometry, |component, _, _| colour[component]);
    pairs
        .into_iter()
        .map(|[one, other]| (flat(one), flat(other)))
        .collect()
}

/// The sample that covers a luma position. An odd side's last position takes its neighbour's chroma.
pub fn nearest(picture: &Picture, component: usize, x: usize, y: usize) -> u16 {
    let plane = &picture.planes[component];
    let Geometry { width, height, .. } = picture.geometry;
    let scaled = |at: usize, side: usize, own: usize| {
        if own < side {
            (at / 2).min(side / 2 - 1)
        } else {
            at
        }
    };
    plane.at(
        scaled(x, width, plane.width),
        scaled(y, height, plane.height()),
    )
}

//! Generated video that behaves like a programme: shots with a wandering camera and moving things, stills, and black.

use fastrand::Rng;

use crate::picture::{Geometry, Picture};

const BLACK: f32 = 16.0;
/// The side of the landscape that the camera looks at. It wraps around.
const SIDE: usize = 512;
const THINGS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shot {
    /// The camera's usual speed, in picture widths a frame.
    Moving(f32),
    /// The last picture stays, with fresh grain.
    Still,
    Black,
}

/// Cloudy noise, with detail at every size.
struct Landscape(Vec<f32>);

impl Landscape {
    fn new(rng: &mut Rng) -> Self {
        let mut heights = vec![128.0; SIDE * SIDE];
        for (cell, strength) in [(128, 70.0), (32, 60.0), (8, 45.0), (4, 30.0)] {
            let count = SIDE / cell;
            let corners: Vec<_> = (0..count * count)
                .map(|_| strength * (rng.f32() - 0.5))
                .collect();
            for (index, height) in heights.iter_mut().enumerate() {
                *height += interpolate(
                    &corners,
                    count,
                    (index % SIDE) as f32 / cell as f32,
                    (index / SIDE) as f32 / cell as f32,
                );
            }
        }
        Self(heights)
    }
}

/// Interpolates in a square that wraps around, whose side is a power of two.
fn interpolate(values: &[f32], side: usize, x: f32, y: f32) -> f32 {
    let left = x as usize;
    let top = y as usize;
    let at = |right: usize, down: usize| {
        values[((top + down) & (side - 1)) * side + ((left + right) & (side - 1))]
    };
    let mix = |from: f32, to: f32, share: f32| from + (to - from) * share;
    let across = x - left as f32;
    let down = y - top as f32;
    mix(
        mix(at(0, 0), at(1, 0), across),
        mix(at(0, 1), at(1, 1), across),
        down,
    )
}

/// A point that keeps its speed and slowly turns.
#[derive(Clone, Copy)]
struct Wanderer {
    position: [f32; 2],
    heading: f32,
}

impl Wanderer {
    fn new(rng: &mut Rng) -> Self {
        Self {
            position: [rng.f32(), rng.f32()],
            heading: rng.f32() * std::f32::consts::TAU,
        }
    }

    fn advance(&mut self, speed: f32, wrap: f32, rng: &mut Rng) {
        self.heading += 0.3 * (rng.f32() - 0.5);
        let step = [self.heading.cos(), self.heading.sin()];
        self.position =
            [0, 1].map(|axis| (self.position[axis] + speed * step[axis]).rem_euclid(wrap));
    }
}

/// Each shot with its number of frames. Every moving shot starts with a cut. 8-bit formats only.
pub fn film(geometry: Geometry, shots: &[(Shot, usize)], seed: u64) -> Vec<Picture> {
    /// How many picture widths the landscape's side is.
    const WIDTHS: f32 = 2.0;
    let rng = &mut Rng::with_seed(seed);
    let landscape = Landscape::new(rng);
    let pixel = 1.0 / geometry.width as f32;
    let mut actors = [(); 1 + THINGS].map(|_| Wanderer::new(rng));
    let mut pictures = Vec::new();
    for &(shot, frames) in shots {
        if matches!(shot, Shot::Moving(_)) {
            actors = actors.map(|_| Wanderer::new(rng));
        }
        for _ in 0..frames {
            if let Shot::Moving(speed) = shot {
                actors[0].advance(speed, WIDTHS, rng);
                actors[1..]
                    .iter_mut()
                    .for_each(|thing| thing.advance(2.0 * speed, 1.0, rng));
            }
            pictures.push(Picture::from_fn(geometry, |component, x, y| {
                if component > 0 || shot == Shot::Black {
                    return if component > 0 { 128 } else { BLACK as u16 };
                }
                let x = x as f32 * pixel;
                let y = y as f32 * pixel;
                let [camera, things @ ..] = &actors;
                let covers = |thing: &&Wanderer| {
                    (x - thing.position[0]).abs() < 0.06
                        && (y - 0.56 * thing.position[1]).abs() < 0.05
                };
                let [left, top] = things
                    .iter()
                    .find(covers)
                    .map_or(camera.position, |thing| thing.position.map(|at| 1.0 - at));
                let scale = SIDE as f32 / WIDTHS;
                let grain = 3.0 * (rng.f32() - 0.5);
                (interpolate(&landscape.0, SIDE, (x + left) * scale, (y + top) * scale) + grain)
                    .clamp(BLACK, 235.0) as u16
            }));
        }
    }
    pictures
}

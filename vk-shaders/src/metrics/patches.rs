//! Pictures for tests that hold one kernel to another.

use fastrand::Rng;
use vmafcompare_core::PerSide;
use vmafcompare_core::format::StorePlane;

/// Patches that are flat, faint, noisy and extreme, and the same with grain.
pub(crate) fn patches(plane: StorePlane, depth: u32, rng: &mut Rng) -> PerSide<Vec<u8>> {
    let peak = (1i32 << depth) - 1;
    let sample_bytes = depth.div_ceil(8) as usize;
    let mut pictures = PerSide::from_fn(|_| vec![0; plane.bytes() as usize]);
    for (x, y) in (0..plane.height).flat_map(|y| (0..plane.width).map(move |x| (x, y))) {
        let reference = match (x / 37 + y / 23) % 4 {
            0 => rng.i32(0..=peak),
            1 => peak,
            2 => peak / 2 + rng.i32(0..=peak / 40),
            _ => peak * i32::from(rng.bool()),
        };
        let distorted = (reference + rng.i32(-peak / 30..=peak / 30)).clamp(0, peak);
        for (picture, sample) in [
            (&mut pictures.reference, reference),
            (&mut pictures.distorted, distorted),
        ] {
            let offset = (y * plane.stride) as usize + x as usize * sample_bytes;
            picture[offset..][..sample_bytes]
                .copy_from_slice(&sample.to_le_bytes()[..sample_bytes]);
        }
    }
    pictures
}

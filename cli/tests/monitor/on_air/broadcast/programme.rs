//! Endless video whose every frame carries its number. The number is in the chroma, which alignment does not read.

use gst_video::VideoFormat::I420;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::{Geometry, Picture};

pub const GEOMETRY: Geometry = Geometry::new(128, 96, I420);
pub const RATE: u64 = 25;
/// Each bit is a stripe of this many chroma samples.
const STRIPE: usize = 4;
const BITS: usize = GEOMETRY.width / 2 / STRIPE;

pub struct Programme(Vec<Picture>);

impl Programme {
    /// It repeats after longer than any delay that is searched.
    pub fn new() -> Self {
        Self(film(
            GEOMETRY,
            &[(Shot::Moving(0.01), 3 * RATE as usize); 4],
            7,
        ))
    }

    pub fn frame(&self, number: u64) -> Vec<u8> {
        let mut picture = self.0[number as usize % self.0.len()].clone();
        for (index, sample) in picture.planes[1].samples.iter_mut().enumerate() {
            *sample = if number >> (index / STRIPE % BITS) & 1 == 1 {
                192
            } else {
                64
            };
        }
        Layout::plain(GEOMETRY).bytes(&picture)
    }
}

pub fn number_of(picture: &Picture) -> u64 {
    (0..BITS)
        .map(|bit| u64::from(picture.planes[1].at(bit * STRIPE + STRIPE / 2, 20) > 128) << bit)
        .sum()
}

//! CIEDE2000.

use std::array::from_fn;

use fastrand::Rng;
use gst_video::VideoFormat::{
    Gray8, I420, I42010le, I42012le, I42210le, Y42b, Y444, Y44410le, Y44412le, Y44416le,
};
use needs::needs;
use vmafcompare_tests::parity::{assert_matches, assert_refused, check, run};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{clips, content, oracle};

#[test]
fn every_pattern_depth_and_chroma() {
    let cases = [
        (64, 48, I420),
        (70, 66, I42010le),
        (34, 30, I42012le),
        (33, 65, Y444),
        (45, 37, Y44416le),
    ];
    for (width, height, format) in cases {
        check(
            &content::everything(Geometry::new(width, height, format), 62),
            "none",
            "ciede",
        );
    }
}

/// Every pixel of a frame has the same pair of colours, so no rounding error averages out.
#[test]
fn single_colours() {
    let mut rng = Rng::with_seed(63);
    let unrelated = (0..300).map(|_| from_fn(|_| from_fn(|_| rng.u16(0..256))));
    check(
        &content::flat_pairs(Geometry::new(2, 2, Y444), unrelated),
        "none",
        "ciede",
    );
    let greys = (0..1023)
        .step_by(11)
        .map(|level| [[level, 512, 512], [level + 1, 512, 512]]);
    check(
        &content::flat_pairs(Geometry::new(2, 2, Y44410le), greys),
        "none",
        "ciede",
    );
}

/// Here the last bit of any step shows in the score.
fn check_single_colours(count: usize) {
    let mut rng = Rng::with_seed(68);
    for format in [Y444, Y44410le, Y44412le, Y44416le] {
        let geometry = Geometry::new(2, 2, format);
        let peak = geometry.peak();
        let neighbours = (0..count).map(|index| {
            // Every other colour is pale, where a* is stretched the most.
            let chroma = if index % 2 == 0 {
                1..peak
            } else {
                peak / 16 * 7..peak / 16 * 9
            };
            let colour = [rng.u16(1..peak), rng.u16(chroma.clone()), rng.u16(chroma)];
            [colour, colour.map(|sample| sample - 1 + rng.u16(0..3))]
        });
        check(&content::flat_pairs(geometry, neighbours), "none", "ciede");
    }
}

#[test]
fn single_colours_one_step_apart() {
    check_single_colours(600);
}

#[needs("full-size")]
#[test]
fn many_single_colours_one_step_apart() {
    check_single_colours(10_000);
}

/// It finds the zeros that pad a row, and then the next row.
#[test]
fn libvmaf_reads_past_the_end_of_chroma_rows() {
    let cases = [
        (64, 20, Y42b),
        (65, 5, Y42b),
        (45, 37, Y42b),
        (150, 21, I42210le),
        (33, 32, I420),
        (67, 2, I42010le),
    ];
    for (width, height, format) in cases {
        check(
            &content::moving(Geometry::new(width, height, format), 2, 69),
            "none",
            "ciede",
        );
    }
}

/// libvmaf would read outside the planes, so it is given the same picture in 4:4:4.
#[test]
fn elsewhere_a_pixel_takes_the_nearest_chroma() {
    let cases = [
        (32, 33, I420, Y444),
        (35, 27, I42010le, Y44410le),
        (65, 32, I420, Y444),
        (65, 2, Y42b, Y444),
    ];
    for (width, height, format, full_format) in cases {
        let clip = content::moving(Geometry::new(width, height, format), 2, 70);
        let expand = |picture: &Picture| {
            Picture::from_fn(
                Geometry::new(width, height, full_format),
                |component, x, y| content::nearest(picture, component, x, y),
            )
        };
        let [reference, distorted] = clip.sides().map(|side| side.iter().map(expand).collect());
        let expected = oracle::score(
            &Clip {
                reference,
                distorted,
            },
            "none",
            "ciede",
        )
        .frames;
        assert_matches(
            &run(&clip, "ciede").ok().scores(),
            &expected,
            &format!("{width}x{height} {format:?} ciede"),
        );
    }
}

#[test]
fn grey_pictures_are_refused() {
    assert_refused(
        Geometry::new(32, 32, Gray8),
        "ciede",
        &["ciede", "no chroma"],
    );
}

#[needs("clips")]
#[test]
fn netflix_clips() {
    for (_, clip) in clips::netflix(3) {
        check(&clip, "none", "ciede");
    }
}

at_full_size!(full_size_pictures, "slow");
fn full_size_pictures(geometry: Geometry) {
    check(&content::moving(geometry, 2, 66), "none", "ciede");
}

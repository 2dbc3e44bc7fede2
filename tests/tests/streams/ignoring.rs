//! `ignore`: the scores are libvmaf's for pictures that are painted grey there.

use gst_video::VideoFormat::{self, I420, I42010le, Nv12, Y444};
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::graphics::Overlay;
use vmafcompare_tests::parity::assert_matches;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, compare};
use vmafcompare_tests::{content, oracle};

use crate::{BRISK, CEILING, CHEAP, SMALL, programme};

const WIDE: Geometry = Geometry::new(160, 96, I420);

/// Each rectangle is a width, a height, an x and a y, in luma samples.
fn painted(picture: &Picture, rectangles: &[[usize; 4]]) -> Picture {
    let geometry = picture.geometry;
    Picture::from_fn(geometry, |component, x, y| {
        let plane = &picture.planes[component];
        let across = geometry.width / plane.width;
        let down = geometry.height / plane.height();
        let touches = |&[width, height, left, top]: &[usize; 4]| {
            (left / across..(left + width).div_ceil(across)).contains(&x)
                && (top / down..(top + height).div_ceil(down)).contains(&y)
        };
        if rectangles.iter().any(touches) {
            1 << (geometry.depth() - 1)
        } else {
            plane.at(x, y)
        }
    })
}

fn check_rectangles(format: VideoFormat) {
    let clip = content::moving(Geometry::new(80, 50, format), 3, 1);
    let feeds = clip.sides().map(Feed::plain);
    let outcome = compare(
        feeds.each_ref(),
        "features=psnr ignore=100%x10%+0+90%|21x9+65+3",
    )
    .ok();
    let paint = |picture| painted(picture, &[[80, 5, 0, 45], [15, 9, 65, 3]]);
    let [reference, distorted] = clip.sides().map(|side| side.iter().map(paint).collect());
    let expected = oracle::score(
        &Clip {
            reference,
            distorted,
        },
        "version=vmaf_v0.6.1",
        "psnr",
    );
    assert_matches(
        &outcome.scores(),
        &expected.frames,
        &format!("masked {format}"),
    );
    assert!(
        outcome.setups[0].to_string().contains("80x5+0+45"),
        "{}",
        outcome.setups[0]
    );
}

#[test]
fn rectangles_are_grey_on_both_sides() {
    [I420, Nv12, I42010le, Y444]
        .into_iter()
        .for_each(check_rectangles);
}

fn with_graphics(pictures: &[Picture]) -> Feed {
    let dress =
        |(number, picture)| Overlay::Ticker.over(&Overlay::Clock.over(picture, number), number);
    Feed::plain(&Vec::from_iter(pictures.iter().enumerate().map(dress)))
}

#[test]
fn auto_finds_the_overlays_of_either_side_and_nothing_else() {
    let pictures = film(WIDE, &[(BRISK, 40)], 1);
    let [clean, dressed] = [Feed::plain(&pictures), with_graphics(&pictures)];
    for (feeds, pairing) in [
        ([&clean, &dressed], "content"),
        ([&dressed, &clean], "index"),
    ] {
        let outcome = compare(feeds, &format!("{CHEAP} ignore=auto pairing={pairing}")).ok();
        let scores = outcome.scores();
        assert!(
            scores[20..]
                .iter()
                .all(|scores| scores["psnr_y"] == CEILING),
            "{scores:?}"
        );
    }

    let encode = crate::rendition(&pictures, 1, 38);
    let [plain, auto] = ["none", "auto"]
        .map(|ignore| compare([&clean, &encode], &format!("{CHEAP} ignore={ignore}")).ok());
    assert_eq!(plain.scores(), auto.scores());
}

#[test]
fn a_ticker_that_is_ignored_hides_no_freeze() {
    let pictures = film(WIDE, &[(BRISK, 20), (Shot::Still, 40)], 1);
    let feeds = [Feed::plain(&pictures), with_graphics(&pictures)];
    for (ignore, raised) in [("none", 0), ("auto", 1), ("100%x10%+0+90%|25%x15%+0+0", 1)] {
        let outcome = compare(
            feeds.each_ref(),
            &format!("{CHEAP} alarms=dist-freeze ignore={ignore}"),
        )
        .ok();
        assert_eq!(outcome.alarms.len(), raised, "{ignore}");
    }
}

#[test]
fn a_rectangle_outside_the_picture_is_an_error() {
    let feed = Feed::plain(&programme(2));
    let outside = format!("8x8+{}+0", SMALL.width);
    compare([&feed, &feed], &format!("{CHEAP} ignore={outside}")).failed(&["ignore", "64x48"]);
}

//! `pairing=content` on a feed with graphics, fades, bars and adverts.

use gst_video::VideoFormat::I420;
use needs::needs;
use vmafcompare_tests::clips;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::graphics::{Overlay, dissolve, letterboxed, shifted};
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, compare};

use crate::{BRISK, CHEAP, SMALL, programme, rendition};

const WIDE: Geometry = Geometry::new(256, 144, I420);
const RATE: usize = 25;

fn follow(studio: &[Picture], air: &Feed, settings: &str) -> Outcome {
    let settings = format!("{CHEAP} pairing=content alarms=loss {settings}");
    compare([&Feed::plain(studio), air], &settings).ok()
}

/// The air shows each of the studio's frames, after an encoder and a delay. At most `lost` of them may go unscored.
#[track_caller]
fn check_followed(
    what: &str,
    studio: &[Picture],
    air: &[Picture],
    quantiser: u32,
    lost: usize,
) -> Outcome {
    let outcome = follow(
        studio,
        &rendition(air, 1, quantiser).delayed(FRAME * 17),
        "",
    );
    assert_eq!(
        outcome.each("ref-index"),
        outcome.each("dist-index"),
        "{what}"
    );
    assert!(
        outcome.frames.len() + lost >= studio.len(),
        "{what}: {} pairs",
        outcome.frames.len()
    );
    assert_eq!(
        (outcome.lock_states(), outcome.alarm_changes()),
        (vec!["searching", "locked"], vec![]),
        "{what}"
    );
    outcome
}

fn shots() -> Vec<Picture> {
    film(
        WIDE,
        &[(Shot::Moving(0.01), 50), (Shot::Moving(0.004), 50)],
        3,
    )
}

fn real_clip() -> Vec<Picture> {
    clips::decode(&clips::path("seeking_384x288.mp4"), I420)
}

fn check_overlays(studio: &[Picture]) {
    use Overlay::{Clock, Logo, LowerThird, Ticker};
    let middle = studio.len() / 3..2 * studio.len() / 3;
    let cases: [(&[Overlay], _); 3] = [
        (&[Logo, Clock, Ticker], 0..studio.len()),
        (&[LowerThird], 0..studio.len()),
        (&[LowerThird], middle),
    ];
    for (overlays, frames) in cases {
        let dress = |(number, picture): (usize, &Picture)| {
            let shown = overlays.iter().filter(|_| frames.contains(&number));
            shown.fold(picture.clone(), |picture, overlay| {
                overlay.over(&picture, number)
            })
        };
        let air = Vec::from_iter(studio.iter().enumerate().map(dress));
        check_followed(&format!("{overlays:?} in {frames:?}"), studio, &air, 28, 0);
    }
}

#[test]
fn the_lock_holds_under_graphics() {
    check_overlays(&shots());
}

#[needs("clips")]
#[test]
fn the_lock_holds_under_graphics_on_a_real_clip() {
    check_overlays(&real_clip());
}

#[needs("clips")]
#[test]
fn bars_and_a_shift_are_followed_and_named() {
    let studio = real_clip();
    let air = Vec::from_iter(studio.iter().map(|picture| letterboxed(picture, 0.125)));
    let outcome = check_followed("bars", &studio, &air, 28, RATE / 2);
    assert!(outcome.warned("dist-crop=auto"), "{:?}", outcome.warnings);
    let air = Vec::from_iter(studio.iter().map(|picture| shifted(picture, 0.025, 0.025)));
    let outcome = check_followed("a shift", &studio, &air, 28, RATE / 2);
    assert!(outcome.warned("shifted"), "{:?}", outcome.warnings);
}

#[test]
fn the_delay_stays_through_fades_and_dissolves() {
    let first = film(WIDE, &[(BRISK, 30), (Shot::Still, 100)], 4);
    let black = film(WIDE, &[(Shot::Black, 130)], 4);
    let mut second = film(WIDE, &[(BRISK, 20), (Shot::Still, 110)], 5);
    second.reverse();
    for (what, next) in [("a fade", &black), ("a dissolve", &second)] {
        let mix = |number: usize| {
            let share = (number as f64 - 40.0) / 60.0;
            dissolve(&first[number], &next[number], share.clamp(0.0, 1.0))
        };
        let studio = Vec::from_iter((0..first.len()).map(mix));
        for quantiser in [18, 32] {
            check_followed(
                &format!("{what} at {quantiser}"),
                &studio,
                &studio,
                quantiser,
                0,
            );
        }
    }
}

/// The programme goes on air until `BREAK`, and from `resumed` on after an advert of this many frames.
fn with_advert(length: usize, resumed: usize, settings: &str) -> (Outcome, Vec<u64>) {
    const BREAK: usize = 50;
    let studio = programme(resumed + 12 * RATE);
    let advert = film(SMALL, &[(BRISK, length)], 9);
    let air = [&studio[..BREAK], &advert, &studio[resumed..]].concat();
    let outcome = follow(&studio, &Feed::plain(&air), settings);
    let pairs = outcome
        .each("ref-index")
        .into_iter()
        .zip(outcome.each("dist-index"));
    for (reference, distorted) in pairs {
        assert!(studio[reference as usize] == air[distorted as usize]);
    }
    let after = outcome.each("ref-index").split_off(BREAK);
    (outcome, after)
}

#[test]
fn the_programme_is_found_within_a_second_of_an_advert() {
    let cases = [
        (125, 175, ""),
        (25, 50, ""),
        (125, 50, "max-delay=6000000000"),
    ];
    for (length, resumed, settings) in cases {
        let (_, scored) = with_advert(length, resumed, settings);
        assert!(
            scored[0] as usize <= resumed + RATE && scored.len() >= 11 * RATE,
            "{length} {resumed}"
        );
    }
}

#[test]
fn an_advert_that_is_longer_than_the_search_names_the_setting() {
    let (outcome, scored) = with_advert(125, 50, "");
    assert!(scored.is_empty());
    assert!(
        outcome.warned("5.00 s later") && outcome.warned("max-delay="),
        "{:?}",
        outcome.warnings
    );
}

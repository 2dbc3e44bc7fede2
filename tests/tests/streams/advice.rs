//! Warnings about streams whose scores would mislead.

use gst::ClockTime;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{Feed, Outcome, compare};

use crate::{BRISK, CHEAP, SMALL, programme, rendition, warnings_about_the_streams};

/// Leaves out those about the device and the streams' lengths.
fn warnings(outcome: Outcome) -> Vec<String> {
    let mut warnings = warnings_about_the_streams(&outcome.ok());
    warnings.retain(|text| !text.contains("was longer"));
    warnings
}

#[test]
fn a_shift_is_named_once_with_the_setting_that_mends_it() {
    let pictures = programme(40);
    let whole = Feed::plain(&pictures);
    let encode = rendition(&pictures, 1, 26);
    let from =
        |feed: &Feed, first: usize| Feed::new(feed.caps.clone(), feed.buffers[first..].to_vec());
    let cases = [
        (
            [
                whole.clone(),
                encode.clone().delayed(ClockTime::from_mseconds(200)),
            ],
            "",
            "5 frames earlier",
            "offset=200000000",
        ),
        (
            [whole.clone(), from(&encode, 1)],
            "pairing=elapsed",
            "1 frame later",
            "offset=-40000000",
        ),
        (
            [whole.clone(), from(&encode, 3)],
            "pairing=index ref-skip=1",
            "2 frames later",
            "ref-skip=3",
        ),
        (
            [from(&whole, 2), encode.clone()],
            "pairing=index",
            "2 frames earlier",
            "dist-skip=2",
        ),
    ];
    for (feeds, settings, shift, remedy) in cases {
        let [warning] = &warnings(compare(feeds.each_ref(), &format!("{CHEAP} {settings}")))[..]
        else {
            panic!("{shift}: not one warning")
        };
        assert!(
            warning.contains(shift) && warning.contains(&format!("set {remedy} ")),
            "{warning}"
        );
        assert_eq!(
            warnings(compare(
                feeds.each_ref(),
                &format!("{CHEAP} {settings} {remedy}")
            )),
            [""; 0]
        );
    }
}

#[test]
fn a_frame_lost_midway_points_to_content_pairing() {
    let whole = Feed::plain(&programme(20));
    let renumbered = Feed::new(
        whole.caps.clone(),
        whole
            .clone()
            .only((0..20).filter(|&index| index != 7))
            .buffers,
    );
    let warnings = warnings(compare([&whole, &renumbered], CHEAP));
    assert!(
        warnings.len() == 1 && warnings[0].contains("lost or repeated, so set pairing=content"),
        "{warnings:?}"
    );
}

#[test]
fn poor_encodes_and_stills_are_not_taken_for_a_shift() {
    let pictures = film(
        SMALL,
        &[
            (BRISK, 20),
            (Shot::Still, 30),
            (Shot::Moving(0.001), 40),
            (Shot::Black, 20),
        ],
        1,
    );
    assert_eq!(
        warnings(compare(
            [&Feed::plain(&pictures), &rendition(&pictures, 2, 45)],
            CHEAP
        )),
        [""; 0]
    );
}

#[test]
fn code_values_are_scored_whatever_the_tags_say() {
    let pictures = programme(2);
    let reference = Feed::plain(&pictures);
    let distorted = Feed::plain(&[pictures[1].clone(), pictures[0].clone()]);
    let untagged = |mut feed: Feed| {
        feed.caps
            .make_mut()
            .structure_mut(0)
            .unwrap()
            .remove_field("colorimetry");
        feed
    };
    let [reference, distorted] = [reference, distorted].map(untagged);
    let plain = compare([&reference, &distorted], "").ok().scores();
    let cases: [([&str; 2], &[&str]); 6] = [
        (["colorimetry=bt709", "untagged=true"], &[]),
        (
            ["colorimetry=(string)1:3:5:1", "colorimetry=bt709"],
            &["ref_sink is full range and dist_sink is limited range"],
        ),
        (
            ["colorimetry=bt709", "colorimetry=bt601"],
            &["Bt601 matrix"],
        ),
        (
            ["colorimetry=bt2100-pq"; 2],
            &["The model for HDR is hdr_vmaf_v1.1.8_3d0h"],
        ),
        (
            ["colorimetry=bt2100-pq", "colorimetry=bt2020"],
            &["ref_sink is PQ and dist_sink is SDR", "trained on SDR"],
        ),
        (
            ["interlace-mode=interleaved", "interlace-mode=progressive"],
            &["scored woven"],
        ),
    ];
    for (tags, expected) in cases {
        let outcome = compare(
            [
                &reference.clone().tagged(tags[0]),
                &distorted.clone().tagged(tags[1]),
            ],
            "",
        );
        assert_eq!(outcome.scores(), plain);
        let warnings = warnings(outcome);
        assert!(
            warnings.len() == expected.len()
                && warnings
                    .iter()
                    .zip(expected)
                    .all(|(warning, part)| warning.contains(part)),
            "{tags:?}: {warnings:?}"
        );
    }
}

#[test]
fn ciede_of_4_2_2_comes_with_a_warning() {
    let feed = Feed::plain(&film(
        Geometry {
            format: gst_video::VideoFormat::Y42b,
            ..SMALL
        },
        &[(BRISK, 1)],
        1,
    ));
    assert!(
        compare([&feed, &feed], "model=none features=ciede")
            .ok()
            .warned("convert to 4:4:4")
    );
}

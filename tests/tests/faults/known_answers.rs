//! A driver that computes wrongly.

use ash::vk;
use gst_video::VideoFormat::{I42010le, Y444, Y44410le};
use vmafcompare_core::Side;
use vmafcompare_core::self_test::answers::{CASES, SCALER};
use vmafcompare_core::self_test::pictures;
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{oracle, parity};

use crate::driver::Driver;
use crate::{CHEAP, SMALL, feeds, keeper, of_files};

#[test]
fn the_known_answers_are_libvmafs() {
    let _turn = Driver::take();
    let mut wrong = Vec::new();
    // These cases expect what the kernels give, and the parity tests hold those kernels to plain references.
    let not_in_libvmaf = [SCALER, "ssim", "ssimulacra2"];
    let cases = CASES
        .iter()
        .filter(|case| !not_in_libvmaf.contains(&case.name));
    let features = Vec::from_iter(cases.clone().map(|case| case.name)).join("|");
    for (depth_index, format) in [Y444, Y44410le].into_iter().enumerate() {
        let geometry = Geometry::new(pictures::WIDTH, pictures::HEIGHT, format);
        let depth = pictures::DEPTHS[depth_index];
        assert_eq!(geometry.depth(), depth);
        let picture = |side, frame| {
            Picture::from_fn(geometry, |component, x, y| {
                pictures::sample(side, frame, component, (x, y), depth)
            })
        };
        let clip: Clip = (0..pictures::FRAMES)
            .map(|frame| {
                (
                    picture(Side::Reference, frame),
                    picture(Side::Distorted, frame),
                )
            })
            .collect();
        let theirs = &oracle::score(&clip, "none", &features).frames[pictures::PAIR];
        for &(key, known) in cases.clone().flat_map(|case| case.expected) {
            if (known[depth_index] - theirs[key]).abs() > parity::tolerance(key) {
                wrong.push(format!(
                    "{key} at {} bits is {:.10}",
                    geometry.depth(),
                    theirs[key]
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_wrong_driver_is_refused_and_a_right_one_is_checked_once() {
    let driver = Driver::take();
    let feeds = feeds(SMALL, 2);
    let run = |settings: &str, is_wrong: bool| {
        driver.inject(
            "vkCmdDispatch",
            0,
            if is_wrong { u32::MAX } else { 0 },
            vk::Result::ERROR_UNKNOWN,
        );
        of_files(settings).run(feeds.each_ref())
    };
    driver.empty_cache();
    // A refusal is not remembered as a pass.
    for _ in 0..2 {
        assert!(
            run(CHEAP, true)
                .failed(&["computes wrongly", "psnr_y"])
                .frames
                .is_empty()
        );
    }
    let sound = run(CHEAP, false).ok().scores();
    // On a new device, so only the file can have told it that the check has been passed.
    assert_ne!(run(CHEAP, true).ok().scores(), sound);

    let _keeper = keeper(CHEAP);
    let deep = crate::feeds(
        Geometry {
            format: I42010le,
            ..SMALL
        },
        1,
    );
    assert!(
        of_files(CHEAP)
            .run(deep.each_ref())
            .failed(&["computes wrongly"])
            .frames
            .is_empty()
    );
    assert!(
        run(&format!("{CHEAP} size=80x60"), true)
            .failed(&["computes wrongly in scaler"])
            .frames
            .is_empty()
    );
    for extractor in ["motion", "vif", "adm", "float_psnr"] {
        let outcome = run(&format!("model=none features={extractor}"), true);
        assert!(
            outcome
                .failed(&["computes wrongly", extractor])
                .frames
                .is_empty()
        );
    }
}

//! A driver that computes wrongly.

use ash::vk;
use gst_video::VideoFormat::I42010le;
use vmafcompare_tests::picture::Geometry;

use crate::driver::Driver;
use crate::{CHEAP, SMALL, feeds, keeper, of_files};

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

//! Nothing is freed that a hung device may still use, whichever wait it hangs in.

use crate::driver::{Driver, HANG};
use crate::{SMALL, feeds, of_files};

/// Hangs a run in its first wait, the next run in its second, and so on until one is left to finish.
fn hang_in_each_wait(settings: &str) {
    let driver = Driver::take();
    let feeds = feeds(SMALL, 1);
    let (function, result, message) = HANG;
    // This run checks the known answers, whose waits are those of any other run.
    of_files(settings).run(feeds.each_ref()).ok();
    driver.freed_in_use();
    let mut careless_waits = Vec::new();
    let mut hangs = 0;
    loop {
        driver.inject(function, hangs, 1, result);
        let outcome = of_files(settings).run(feeds.each_ref());
        if !driver.heal() {
            outcome.ok();
            break;
        }
        if driver.freed_in_use() > 0 {
            careless_waits.push(hangs);
        }
        // The last waits are for copies that a finished batch has read, so no score depends on them.
        if outcome.error.is_some() {
            outcome.failed(&[message]);
        }
        hangs += 1;
    }
    assert!(hangs >= 2, "a run waits for its tables and for its batch");
    assert!(
        careless_waits.is_empty(),
        "objects in use were freed after waits {careless_waits:?} of {hangs}"
    );
}

#[test]
fn while_tables_are_written_or_frames_are_scored() {
    hang_in_each_wait("model=none features=psnr size=80x60");
}

#[test]
fn while_the_devices_arithmetic_is_probed() {
    hang_in_each_wait("model=none features=ciede");
}

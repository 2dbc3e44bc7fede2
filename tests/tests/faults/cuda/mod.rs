//! Faults with frames in CUDA memory, read in place or copied on the device.

mod producer;

use ash::vk;
use needs::needs;

use crate::driver::{Death, Driver, HANG, IN_A_SUBMISSION, IN_A_WAIT};
use crate::imported::{BAD_CROPS, BAD_PLANES, CROPPINGS, Kind, REARRANGEMENTS, Show};
use crate::{CHEAP, SMALL, feeds, of_files};
use producer::{Allocation, Stall, feed};

const IN_PLACE: Kind = Kind {
    name: "exportable CUDA memory",
    route: "cuda",
    settings: "",
    make: |pictures| feed(pictures, Allocation::Exportable),
};
const COPIED: Kind = Kind {
    name: "private CUDA memory",
    make: |pictures| feed(pictures, Allocation::Private),
    ..IN_PLACE
};

const WHILE_WAITING_FOR_CUDA: Death = (
    "vkGetSemaphoreCounterValue",
    vk::Result::ERROR_DEVICE_LOST,
    "was lost in",
);
const DEATHS: [Death; 3] = [IN_A_SUBMISSION, IN_A_WAIT, WHILE_WAITING_FOR_CUDA];
const CALLS: [&str; 4] = [
    "vkGetSemaphoreFdKHR",
    "vkCreateBuffer",
    "vkAllocateMemory",
    "vkBindBufferMemory",
];

/// Both routes are tried even if the first fails.
fn on_both_routes(test: fn(&Kind)) {
    // The layer must be in place before anything opens a device.
    drop(Driver::take());
    let fails = |kind: &&Kind| {
        std::panic::catch_unwind(|| {
            kind.warm_up();
            test(kind)
        })
        .is_err()
    };
    let failed = Vec::from_iter(
        [&IN_PLACE, &COPIED]
            .into_iter()
            .filter(fails)
            .map(|kind| kind.name),
    );
    assert!(failed.is_empty(), "{failed:?}");
}

#[needs("cuda", "gstreamer-1.24")]
#[test]
fn each_call_of_an_import_may_fail() {
    on_both_routes(|kind| kind.outlasts_failures_of(&CALLS));
}

#[needs("cuda", "gstreamer-1.24")]
#[test]
fn each_call_to_cuda_may_fail() {
    on_both_routes(|kind| {
        kind.outlasts_failures_of(&[
            "cuCtxPushCurrent",
            "cuCtxGetDevice",
            "cuDeviceGetUuid",
            "cuImportExternalSemaphore",
            "cuSignalExternalSemaphoresAsync",
        ])
    });
    COPIED.outlasts_failures_of(&[
        "cuImportExternalMemory",
        "cuExternalMemoryGetMappedBuffer",
        "cuMemcpyDtoDAsync",
    ]);
}

#[needs("cuda", "gstreamer-1.24")]
#[test]
fn only_the_device_copy_exports_memory_and_that_may_fail() {
    drop(Driver::take());
    COPIED.outlasts_failures_of(&["vkGetMemoryFdKHR"]);
    let driver = Driver::take();
    driver.inject("vkGetMemoryFdKHR", 0, u32::MAX, vk::Result::ERROR_UNKNOWN);
    Show::new(&IN_PLACE, false, "").score_every_buffer();
    assert!(!driver.heal());
}

#[needs("cuda", "gstreamer-1.24")]
#[test]
fn a_run_of_files_ends_when_the_device_is_lost() {
    on_both_routes(|kind| {
        DEATHS
            .into_iter()
            .for_each(|death| kind.ends_a_run_of_files_at(death))
    });
}

#[needs("cuda", "gstreamer-1.24")]
#[test]
fn a_live_run_imports_the_same_buffers_on_the_new_device() {
    on_both_routes(|kind| kind.resumes_a_live_run_after(&DEATHS));
}

#[needs("cuda", "gstreamer-1.24")]
#[test]
fn the_producer_gets_its_buffers_back_from_a_device_that_has_hung() {
    on_both_routes(|kind| {
        kind.ends_a_run_of_files_at(HANG);
        kind.resumes_a_live_run_after(&[HANG]);
    });
}

#[needs("cuda", "gstreamer-1.24")]
#[test]
fn metas_that_do_not_fit_are_refused_and_others_are_followed() {
    on_both_routes(|kind| {
        kind.refuses(&[&BAD_CROPS[..], &BAD_PLANES].concat());
        kind.follows(&[CROPPINGS, REARRANGEMENTS].concat());
    });
}

#[needs("cuda", "gstreamer-1.24", "full-size")]
#[test]
fn a_stream_that_never_finishes_is_an_error() {
    let driver = Driver::take();
    let mut shows = [IN_PLACE, COPIED].map(|kind| (Show::new(&kind, false, ""), kind.name));
    shows
        .iter_mut()
        .for_each(|(show, _)| show.score_every_buffer());
    // No earlier frame may be caught in the stall.
    shows
        .iter_mut()
        .for_each(|(show, _)| show.wait_for_buffers());
    let stall = Stall::begin();
    shows.iter_mut().for_each(|(show, _)| show.send_on(1));
    shows.iter_mut().for_each(|(show, _)| show.wait_for_error());
    drop(stall);
    for (show, name) in shows {
        show.stop(name)
            .0
            .failed(&["the producer did not finish its frame"]);
    }
    // What was leaked keeps the device open, and other tests must not be given that one.
    driver.inject(IN_A_SUBMISSION.0, 0, 1, IN_A_SUBMISSION.1);
    of_files(CHEAP)
        .run(feeds(SMALL, 1).each_ref())
        .failed(&[IN_A_SUBMISSION.2]);
}

//! Faults with frames in DMA-BUFs and VA surfaces.

#[path = "../tests/faults/driver.rs"]
#[allow(dead_code, reason = "shared with the host's tests")]
mod driver;
#[path = "../tests/faults/imported/mod.rs"]
#[allow(dead_code, unused_imports, reason = "shared with the host's tests")]
mod imported;
#[path = "../tests/faults/rig.rs"]
mod rig;

use std::process::Command;

use needs::needs;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::Picture;
use vmafcompare_tests::pipeline::Feed;
use vmafcompare_tests::process::printed;

use crate::control::Behaviour;
use crate::feeds::{Style, feed, one_fd};
use crate::modifiers::TILED;
use crate::surfaces;
use driver::{HANG, IN_A_SUBMISSION, IN_A_WAIT};
pub use imported::draw;
use imported::{BAD_CROPS, BAD_PLANES, CROPPINGS, Kind, REARRANGEMENTS};

const BUFFERS: Kind = Kind {
    name: "DMA-BUFs as buffers",
    route: "dmabuf",
    settings: "device=stand-in",
    make: |pictures| dma_bufs(pictures, Style::Old),
};
const IMAGES: Kind = Kind {
    name: "DMA-BUFs as images",
    make: |pictures| dma_bufs(pictures, Style::Drm("NV12")),
    ..BUFFERS
};
const SURFACES: Kind = Kind {
    name: "tiled VA surfaces",
    route: "va",
    make: |pictures| {
        surfaces::fill(
            pictures,
            Behaviour {
                modifier: TILED,
                ..Behaviour::default()
            },
        )
    },
    ..BUFFERS
};

fn dma_bufs(pictures: &[Picture], style: Style) -> Feed {
    /// Suits lavapipe's images.
    const STRIDE: usize = 256;
    let mut layout = Layout::plain(pictures[0].geometry);
    let luma = STRIDE * layout.frame.height;
    (layout.offsets, layout.strides, layout.size) =
        (vec![0, luma], vec![STRIDE as i32; 2], luma * 3 / 2);
    feed(pictures, &layout, style, one_fd)
}

/// The one test that is quick under emulation.
const QUICK_TEST: &str = "faults::a_live_run_imports_the_same_surfaces_on_the_new_device";

/// Runs the ignored tests that `filter` selects, and returns how many passed. The layer has to be there before any
/// device, and the other tests' devices must not be lost.
fn run_in_another_process(filter: &[&str]) -> usize {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--test-threads", "1", "--color", "never"])
        .args(filter)
        .output()
        .unwrap();
    let report = printed(&output);
    assert!(output.status.success(), "{report}");
    let (_, counts) = report.split_once("test result: ok. ").unwrap();
    counts.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn one_passes_in_another_process() {
    assert_eq!(run_in_another_process(&["--exact", QUICK_TEST]), 1);
}

#[needs("full-size")]
#[test]
fn the_rest_pass_in_another_process() {
    let filter = [
        "faults::",
        "--skip",
        QUICK_TEST,
        "--skip",
        "in_another_process",
    ];
    assert_ne!(run_in_another_process(&filter), 0);
}

#[test]
#[ignore = "runs only in another process"]
fn each_call_of_an_import_may_fail() {
    let either = [
        "vkGetMemoryFdPropertiesKHR",
        "vkCreateBuffer",
        "vkAllocateMemory",
        "vkBindBufferMemory",
    ];
    BUFFERS.outlasts_failures_of(&either);
    SURFACES.outlasts_failures_of(&[&either[..], &["vkCreateImage", "vkBindImageMemory"]].concat());
}

#[test]
#[ignore = "runs only in another process"]
fn a_run_of_files_ends_when_the_device_is_lost() {
    for kind in [BUFFERS, SURFACES] {
        kind.warm_up();
        [IN_A_SUBMISSION, IN_A_WAIT]
            .into_iter()
            .for_each(|death| kind.ends_a_run_of_files_at(death));
    }
}

#[test]
#[ignore = "runs only in another process"]
fn a_live_run_imports_the_same_dma_bufs_on_the_new_device() {
    BUFFERS.warm_up();
    BUFFERS.resumes_a_live_run_after(&[IN_A_SUBMISSION, IN_A_WAIT]);
}

/// The stand-in has lavapipe's UUID, and only the stand-in imports these.
#[test]
#[ignore = "runs only in another process"]
fn a_live_run_imports_the_same_surfaces_on_the_new_device() {
    SURFACES.warm_up();
    SURFACES.resumes_a_live_run_after(&[IN_A_WAIT]);
}

#[test]
#[ignore = "runs only in another process"]
fn the_producer_gets_its_buffers_back_from_a_device_that_has_hung() {
    SURFACES.ends_a_run_of_files_at(HANG);
    BUFFERS.resumes_a_live_run_after(&[HANG]);
}

#[test]
#[ignore = "runs only in another process"]
fn metas_that_do_not_fit_are_refused_and_others_are_followed() {
    for kind in [BUFFERS, IMAGES] {
        kind.refuses(&[&BAD_CROPS[..], &BAD_PLANES].concat());
        kind.follows(&[CROPPINGS, REARRANGEMENTS].concat());
    }
    SURFACES.refuses(&BAD_CROPS);
    SURFACES.refuses(&[(
        |layout, _| (layout.frame.height, layout.origin) = (16000, (0, 15000)),
        "leaves the",
    )]);
    SURFACES.follows(&CROPPINGS);
}

//! What Intel's and AMD's drivers do, as the stand-ins copy it.

use std::time::Duration;

use gst_video::VideoFormat::Nv12;
use libloading::Library;
use vmafcompare_tests::content;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, compare};

use crate::control::{Behaviour, Finish};
use crate::dmabuf::Writable;
use crate::feeds::{Style, feed, one_fd};
use crate::modifiers::TILED;
use crate::{GEOMETRY, QUICK, assert_scores, assert_zero_copy, surfaces};

fn on_the_stand_in() -> String {
    surfaces::behave(Behaviour::default());
    format!("{QUICK} device=stand-in")
}

#[test]
fn surfaces_of_a_mesa_whose_sync_does_not_wait_are_read_back() {
    let clip = content::moving(GEOMETRY, 2, 41);
    let behaviour = Behaviour {
        modifier: TILED,
        finish: Finish::WhenCopiedByOldMesa,
        ..Behaviour::default()
    };
    let feeds = clip
        .sides()
        .map(|pictures| surfaces::feed(pictures, behaviour));
    let outcome = compare(feeds.each_ref(), QUICK).ok();
    let refusal = compare(feeds.each_ref(), &format!("{QUICK} import=zero-copy"));
    surfaces::behave(Behaviour::default());
    assert_scores(&outcome, &clip, "Mesa 22.3");
    assert_eq!(outcome.routes(), ["readback"; 2]);
    refusal.failed(&["Mesa 22.3.6 does not tell when a surface is finished"]);
}

#[test]
fn one_dma_buf_is_imported_as_images_and_as_a_buffer() {
    // Its rows suit lavapipe's images.
    let geometry = Geometry::new(256, 32, Nv12);
    let pictures = content::moving(geometry, 1, 42).reference;
    let layout = Layout::plain(geometry);
    let memory = one_fd(&layout.bytes(&pictures[0]));
    let feeds = [Style::Drm("NV12"), Style::Old]
        .map(|style| feed(&pictures, &layout, style, |_| memory.clone()));
    let outcome = compare(
        feeds.each_ref(),
        &format!("{} profile=true", on_the_stand_in()),
    )
    .ok();
    assert_zero_copy(&outcome);
    let passes: gst::Structure = outcome.profile.as_ref().unwrap().get("passes").unwrap();
    assert!(passes.has_field("detile"));
    let clip = Clip {
        reference: pictures.clone(),
        distorted: pictures,
    };
    assert_scores(&outcome, &clip, "one DMA-BUF twice");
}

/// While it lives, every submission stays the unfinished writer of every import.
struct SubmissionsAsWriters(Library);

impl SubmissionsAsWriters {
    fn begin() -> Self {
        let folder = std::env::var("LIBVA_DRIVERS_PATH").unwrap();
        // SAFETY: the loader has loaded it already.
        let habit = Self(unsafe { Library::new(format!("{folder}/libstand_in_gpu.so")) }.unwrap());
        habit.set(true);
        habit
    }

    fn set(&self, is_on: bool) {
        // SAFETY: this is the driver's signature.
        unsafe {
            self.0
                .get::<extern "C" fn(bool)>(b"stand_in_writes_imports")
        }
        .unwrap()(is_on);
    }
}

impl Drop for SubmissionsAsWriters {
    fn drop(&mut self) {
        self.set(false);
    }
}

#[test]
fn our_own_fences_are_not_waited_for_and_a_producers_still_is() {
    let settings = on_the_stand_in();
    let clip = content::moving(GEOMETRY, 1, 43);
    let layout = Layout::plain(GEOMETRY);
    let buffer = Writable::new(&layout.bytes(&clip.reference[0]));
    let reference = Feed::plain(&clip.reference);
    let distorted = feed(&clip.distorted, &layout, Style::Old, |_| {
        vec![buffer.memory.clone()]
    });
    let run = || compare([&reference, &distorted], &settings).ok();
    // The first run compiles the kernels and imports the buffer. The second leaves fences on it.
    run();
    let habit = SubmissionsAsWriters::begin();
    run();
    let fence = buffer.fence();
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(Duration::from_secs(2));
            buffer.write(&layout.bytes(&clip.distorted[0]));
            fence.signal();
        });
        run()
    });
    drop(habit);
    assert_eq!(outcome.routes(), ["upload", "dmabuf"]);
    assert_scores(&outcome, &clip, "a late write among our own fences");
}

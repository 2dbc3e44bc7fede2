//! One memory, which has been imported, under metas that change.

use ash::vk;
use vmafcompare_tests::content;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::parity::assert_matches;
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{FRAME, Feed, Pipeline};

use super::super::driver::Driver;
use super::super::rig::{keeper, of_files};
use super::{GEOMETRY, Kind, are_back, layout_of, sound_scores, wait_for};

/// The memory is made for a frame of this size, and the pictures are crops of it.
const ROOMY: Geometry = Geometry {
    width: 96,
    height: 128,
    ..GEOMETRY
};

pub type Change = fn(&mut Layout);
/// Spoils the layout or the size of the crop. With what the error must say.
pub type Spoil = (fn(&mut Layout, &mut Geometry), &'static str);

pub const CROPPINGS: [Change; 2] = [
    |layout| layout.origin = (26, 82),
    |layout| layout.origin = (2, 6),
];
/// Not for VA surfaces, whose layout is the driver's.
pub const REARRANGEMENTS: [Change; 2] = [
    |layout| {
        (layout.frame.height, layout.strides) =
            (64, layout.strides.iter().map(|stride| 2 * stride).collect())
    },
    |layout| *layout = layout.clone().upside_down(),
];

pub const BAD_CROPS: [Spoil; 5] = [
    (
        |layout, _| layout.origin = (28, 0),
        "leaves the 96x128 frame",
    ),
    (
        |layout, _| layout.origin = (0, 84),
        "leaves the 96x128 frame",
    ),
    (
        |layout, _| layout.origin = (u32::MAX as usize, 0),
        "leaves the 96x128 frame",
    ),
    (|_, crop| crop.height = 0, "is empty"),
    (
        |layout, _| layout.frame.height = u32::MAX as usize,
        "too large",
    ),
];
pub const BAD_PLANES: [Spoil; 8] = [
    (|layout, _| layout.strides[1] = 10, "a stride of 10"),
    (|layout, _| layout.strides[0] *= -1, "a plane spans bytes -"),
    (
        |layout, _| layout.strides[0] = i32::MIN,
        "a plane spans bytes -",
    ),
    (
        |layout, _| layout.strides[1] = i32::MAX,
        "a plane spans bytes",
    ),
    (
        |layout, _| layout.offsets[1] = layout.size - 1,
        "a plane spans bytes",
    ),
    (
        |layout, _| layout.offsets[1] = usize::MAX,
        "18446744073709551615",
    ),
    // The first row of the crop would wrap round to the start of the memory.
    (
        |layout, _| {
            (layout.offsets[0], layout.origin) = (usize::MAX - layout.strides[0] as usize, (0, 2))
        },
        "a plane s",
    ),
    (
        |layout, _| (layout.frame.height, layout.origin) = (16000, (0, 15000)),
        "a plane spans bytes",
    ),
];

struct Canvas {
    pipeline: Pipeline,
    /// Of one buffer.
    feed: Feed,
    /// As the memory was made.
    layout: Layout,
}

impl Canvas {
    /// Scores the first pair.
    fn start(kind: &Kind, clip: &Clip) -> Self {
        let mut feed = (kind.make)(&content::moving(ROOMY, 1, 33).reference);
        feed.caps.make_mut().set("width", GEOMETRY.width as i32);
        feed.caps.make_mut().set("height", GEOMETRY.height as i32);
        let layout = layout_of(&feed.buffers[0]);
        let mut canvas = Self {
            pipeline: of_files(&kind.settings_with("")),
            feed,
            layout,
        };
        canvas.pipeline.play();
        canvas.score(clip, 0, |_| {});
        canvas
    }

    /// Moves the memory to a new buffer, since a pool's metas cannot be changed.
    fn describe(&mut self, layout: &Layout, crop: Geometry, frame: usize) -> &mut gst::BufferRef {
        let memory = self.feed.buffers.remove(0).memory(0).unwrap();
        self.feed.buffers.push(gst::Buffer::new());
        let buffer = self.feed.buffers[0].make_mut();
        buffer.append_memory(memory);
        buffer.set_pts(FRAME * frame as u64);
        layout.describe(buffer, crop);
        buffer
    }

    fn score(&mut self, clip: &Clip, frame: usize, change: Change) {
        let mut layout = self.layout.clone();
        change(&mut layout);
        let bytes = layout.bytes(&clip.distorted[frame]);
        self.describe(&layout, GEOMETRY, frame)
            .map_writable()
            .unwrap()
            .copy_from_slice(&bytes);
        self.pipeline
            .send("ref", &Feed::plain(&clip.reference).only([frame]));
        self.pipeline.send("dist", &self.feed);
        let is_over = |pipeline: &Pipeline| {
            pipeline.outcome.frames.len() > frame && are_back(&self.feed.buffers)
        };
        wait_for(&mut self.pipeline, "a score", is_over);
        assert_eq!(self.pipeline.outcome.error, None, "{layout:?}");
    }
}

impl Kind {
    pub fn follows(&self, changes: &[Change]) {
        let _turn = Driver::take();
        let clip = content::moving(GEOMETRY, 1 + changes.len(), 34);
        let mut canvas = Canvas::start(self, &clip);
        (1..)
            .zip(changes)
            .for_each(|(frame, &change)| canvas.score(&clip, frame, change));
        let outcome = canvas.pipeline.stop();
        assert_eq!(outcome.routes(), ["upload", self.route]);
        assert_matches(&outcome.scores(), &sound_scores(&clip), self.name);
    }

    /// Each must end the run before the device is given anything more to do.
    pub fn refuses(&self, spoils: &[Spoil]) {
        let driver = Driver::take();
        let _keeper = keeper(&self.settings_with(""));
        let clip = content::moving(GEOMETRY, 1, 35);
        for (case, (spoil, cause)) in spoils.iter().enumerate() {
            let mut canvas = Canvas::start(self, &clip);
            let what = format!("{}, case {case}", self.name);
            let mut layout = canvas.layout.clone();
            let mut crop = GEOMETRY;
            spoil(&mut layout, &mut crop);
            canvas.describe(&layout, crop, 1);
            driver.inject("vkQueueSubmit", 0, u32::MAX, vk::Result::ERROR_UNKNOWN);
            canvas.pipeline.send_all("dist", &canvas.feed);
            wait_for(&mut canvas.pipeline, "an error", |_| false);
            let outcome = canvas.pipeline.stop();
            assert!(
                !driver.heal(),
                "{what} reached the device: {:?}",
                outcome.error
            );
            assert_eq!(outcome.routes(), ["upload", self.route], "{what}");
            assert_matches(
                &outcome.failed(&["dist_sink", cause]).scores(),
                &sound_scores(&clip),
                &what,
            );
        }
    }
}

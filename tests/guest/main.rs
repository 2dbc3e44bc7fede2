//! Real DMA-BUFs, real fences, a real capture driver and the real VA libraries. `boot`, beside this file, provides the machine.

mod consumer;
#[path = "drivers/control.rs"]
mod control;
mod dmabuf;
mod h264;
mod kernel;
#[path = "drivers/modifiers.rs"]
#[allow(dead_code, reason = "shared with the drivers")]
mod modifiers;
mod surfaces;
mod va;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use gst::prelude::*;
use gst_video::VideoFormat::{self, Gray8, I420, Nv12, P01010le, V210, Yuy2};
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::parity::{DEFAULT_MODEL, assert_matches, check_feeds};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline, compare, source};
use vmafcompare_tests::{content, environment, oracle};

use dmabuf::Writable;

/// Between them these see every sample, and their kernels compile quickly under emulation.
const FEATURES: &str = "psnr|motion";
const QUICK: &str = "model=none features=psnr|motion";
const GEOMETRY: Geometry = Geometry::new(70, 46, Nv12);

/// How the caps announce DMA-BUFs.
#[derive(Clone, Copy, Debug)]
enum Style<'a> {
    /// Not at all, as v4l2src before 1.26.
    Plain,
    Old,
    Drm(&'a str),
}

fn caps(geometry: Geometry, style: Style) -> gst::Caps {
    let mut caps = vmafcompare_tests::packing::video_info(geometry).to_caps().unwrap();
    if !matches!(style, Style::Plain) {
        caps.make_mut().set_features_simple(Some(gst::CapsFeatures::new(["memory:DMABuf"])));
    }
    if let Style::Drm(name) = style {
        caps.make_mut().set("format", "DMA_DRM");
        caps.make_mut().set("drm-format", name);
    }
    caps
}

fn buffer(memories: impl IntoIterator<Item = gst::Memory>, layout: &Layout, geometry: Geometry) -> gst::Buffer {
    let mut buffer = gst::Buffer::new();
    memories.into_iter().for_each(|memory| buffer.make_mut().append_memory(memory));
    layout.describe(buffer.make_mut(), geometry);
    buffer
}

fn feed(pictures: &[Picture], layout: &Layout, style: Style, memories: impl Fn(&[u8]) -> Vec<gst::Memory>) -> Feed {
    let geometry = pictures[0].geometry;
    Feed::new(
        caps(geometry, style),
        pictures.iter().map(|picture| buffer(memories(&layout.bytes(picture)), layout, geometry)),
    )
}

fn one_fd(bytes: &[u8]) -> Vec<gst::Memory> {
    vec![Writable::new(bytes).memory]
}

/// What this version of `v4l2src` calls its DMA-BUFs.
fn capture_caps(Geometry { width, height, format }: Geometry, fourcc: &str) -> String {
    environment::init();
    match gst::version().1 {
        26.. => format!("video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format={fourcc},width={width},height={height}"),
        _ => format!("video/x-raw,format={format},width={width},height={height}"),
    }
}

/// Answers the latency queries that reach a source pad.
fn claim_liveness(pad: &gst::Pad, live: bool) {
    pad.add_probe(gst::PadProbeType::QUERY_UPSTREAM, move |_, probed| match probed.query_mut().unwrap().view_mut() {
        gst::QueryViewMut::Latency(query) => {
            query.set(live, gst::ClockTime::ZERO, None);
            gst::PadProbeReturn::Handled
        }
        _ => gst::PadProbeReturn::Ok,
    });
}

/// The scores must be libvmaf's, and bit for bit those from system memory.
#[track_caller]
fn assert_scores(outcome: &Outcome, clip: &Clip, what: &str) {
    assert_matches(&outcome.scores(), &oracle::score(clip, "none", FEATURES).frames, what);
    assert_eq!(outcome.scores(), compare(clip.sides().map(Feed::plain).each_ref(), QUICK).ok().scores(), "{what}");
}

#[track_caller]
fn assert_zero_copy(outcome: &Outcome) {
    assert_eq!((outcome.routes(), outcome.count("host-copies")), (["dmabuf"; 2], 0));
}

#[test]
fn linear_buffers_are_imported_under_every_style_of_caps() {
    let mut rng = Rng::with_seed(1);
    // With the alignment of strides and offsets, and whether the planes become images.
    let cases: [(VideoFormat, Style, usize, bool); 9] = [
        (Nv12, Style::Plain, 1, false),
        (Nv12, Style::Old, 1, false),
        (V210, Style::Old, 4, false),
        (Nv12, Style::Drm("NV12"), 256, true),
        (I420, Style::Drm("YU12"), 256, true),
        (Yuy2, Style::Drm("YUYV"), 256, true),
        (P01010le, Style::Drm("P010"), 256, true),
        (Gray8, Style::Drm("R8  "), 256, true),
        (P01010le, Style::Drm("P010"), 1, false),
    ];
    for (format, style, alignment, as_images) in cases {
        let geometry = Geometry::new(71, 45, format);
        let (clip, mut layout) = (content::moving(geometry, 3, 2), Layout::random(geometry, alignment, &mut rng));
        while alignment == 1 && layout.strides[0] % 2 == 0 {
            layout = Layout::random(geometry, alignment, &mut rng);
        }
        let feeds = clip.sides().map(|pictures| feed(pictures, &layout, style, one_fd));
        let outcome = compare(feeds.each_ref(), &format!("{QUICK} import=zero-copy profile=true")).ok();
        let what = format!("{format:?} {style:?}");
        assert_zero_copy(&outcome);
        assert_scores(&outcome, &clip, &what);
        assert_eq!(
            outcome.profile.unwrap().get::<gst::Structure>("passes").unwrap().has_field("detile"),
            as_images,
            "{what}"
        );
    }
}

#[test]
fn planes_may_have_a_dma_buf_each_at_any_offset_in_it() {
    const LEAD: usize = 512;
    let (clip, layout) = (content::moving(GEOMETRY, 2, 3), Layout::random(GEOMETRY, 256, &mut Rng::with_seed(3)));
    let fd_each = |bytes: &[u8]| {
        let planes: [_; 2] = bytes.split_at(layout.offsets[1]).into();
        planes.map(|plane| Writable::new(&[&[0; LEAD], plane].concat()).memory.share(LEAD..)).to_vec()
    };
    let feeds = [
        feed(&clip.reference, &layout, Style::Old, fd_each),
        feed(&clip.distorted, &layout, Style::Drm("NV12"), fd_each),
    ];
    let outcome = compare(feeds.each_ref(), QUICK).ok();
    assert_zero_copy(&outcome);
    assert_scores(&outcome, &clip, "an fd for each plane");
}

#[test]
fn the_default_model_scores_dma_bufs() {
    if std::env::var_os("VMAFCOMPARE_FULL_SIZE").is_none() {
        return environment::skip("its kernels take minutes to compile under emulation; set VMAFCOMPARE_FULL_SIZE=1");
    }
    let clip = content::moving(GEOMETRY, 3, 4);
    let feeds = clip.sides().map(|pictures| feed(pictures, &Layout::plain(GEOMETRY), Style::Old, one_fd));
    assert_zero_copy(&check_feeds(&clip, feeds.each_ref(), DEFAULT_MODEL, ""));
}

/// One DMA-BUF carries every distorted frame in turn, as in a producer's pool.
struct Recycling {
    pipeline: Pipeline,
    clip: Clip,
    layout: Layout,
    surface: Writable,
    feed: Feed,
}

impl Recycling {
    fn start(frames: usize, style: Style, properties: &str) -> Self {
        let (clip, layout) =
            (content::moving(GEOMETRY, frames, 5), Layout::random(GEOMETRY, 256, &mut Rng::with_seed(5)));
        let surface = Writable::new(&vec![0; layout.size]);
        let feed = feed(&clip.distorted, &layout, style, |_| vec![surface.memory.clone()]);
        let pipeline = Pipeline::comparing(&format!("{QUICK} {properties}"));
        pipeline.send_all("ref", &Feed::plain(&clip.reference));
        Self { pipeline, clip, layout, surface, feed }
    }

    fn draw(&self, frame: usize) {
        self.surface.write(&self.layout.bytes(&self.clip.distorted[frame]));
    }

    fn send(&self, frame: usize) {
        self.pipeline.send("dist", &self.feed.clone().only([frame]));
    }

    fn wait_for(&mut self, frame: usize) {
        self.pipeline.wait_until(|outcome| outcome.frames.len() > frame);
    }

    fn score(&mut self, frame: usize) {
        self.draw(frame);
        self.send(frame);
        self.wait_for(frame);
    }

    fn finish(self, what: &str) {
        self.pipeline.end("dist");
        assert_scores(&self.pipeline.finish().ok(), &self.clip, what);
    }
}

#[test]
fn an_import_is_made_once_and_shows_the_memorys_new_contents() {
    let imports = Arc::new(Mutex::new(0));
    let mut run = Recycling::start(5, Style::Old, "");
    let counter = imports.clone();
    gst::log::remove_default_log_function();
    gst::log::set_threshold_for_name("vmafcompare", gst::DebugLevel::Debug);
    let listener = gst::log::add_log_function(move |_, _, _, _, _, _, message| {
        *counter.lock().unwrap() += u32::from(message.get().is_some_and(|text| text.starts_with("imported")));
    });
    (0..5).for_each(|frame| run.score(frame));
    gst::log::remove_log_function(listener);
    run.finish("one recycled DMA-BUF");
    assert_eq!(*imports.lock().unwrap(), 1);
}

#[test]
fn a_late_fence_is_waited_for() {
    for (style, properties) in [(Style::Old, ""), (Style::Drm("NV12"), ""), (Style::Old, "import=readback")] {
        let mut run = Recycling::start(2, style, properties);
        // With everything compiled and imported, a read that did not wait would be over at once.
        run.score(0);
        let fence = run.surface.fence();
        run.send(1);
        std::thread::sleep(Duration::from_millis(1500));
        run.draw(1);
        fence.signal();
        run.wait_for(1);
        run.finish(&format!("a late fence under {style:?} {properties}"));
    }
}

#[test]
fn a_fence_that_never_signals_is_an_error() {
    let mut run = Recycling::start(2, Style::Old, "");
    run.score(0);
    let _fence = run.surface.fence();
    run.send(1);
    assert_eq!(run.pipeline.finish().failed(&["dist_sink", "fence did not signal"]).count("frames"), 1);
}

#[test]
fn a_refused_import_falls_back_under_auto_and_fails_under_zero_copy() {
    let (clip, layout) = (content::moving(GEOMETRY, 3, 6), Layout::plain(GEOMETRY));
    let feeds = [
        feed(&clip.reference, &layout, Style::Old, one_fd),
        feed(&clip.distorted, &layout, Style::Old, |bytes| vec![dmabuf::read_only(bytes)]),
    ];
    let outcome = compare(feeds.each_ref(), QUICK).ok();
    assert_eq!((outcome.routes(), outcome.count("host-copies")), (["dmabuf", "readback"], 3));
    assert!(
        outcome.setups[0].get::<&str>("reason").unwrap().starts_with("dist_sink: dmabuf memory was not imported: vk")
    );
    assert_scores(&outcome, &clip, "a refused import");
    compare(feeds.each_ref(), &format!("{QUICK} import=zero-copy")).failed(&["dist_sink", "zero-copy", "not imported"]);

    let forced = compare(feeds.each_ref(), &format!("{QUICK} import=readback")).ok();
    assert_eq!((forced.routes(), forced.count("host-copies")), (["readback"; 2], 6));
    assert_eq!(forced.scores(), outcome.scores());
}

#[test]
fn a_tiled_buffer_is_never_read_as_linear() {
    const INTEL_Y_TILED: u64 = 0x0100_0000_0000_0002;
    let (clip, layout) = (content::moving(GEOMETRY, 1, 7), Layout::plain(GEOMETRY));
    let reference = Feed::plain(&clip.reference);
    let stated = feed(&clip.distorted, &layout, Style::Drm("NV12:0x0100000000000002"), one_fd);
    compare([&reference, &stated], QUICK).failed(&["not-negotiated"]);

    // GStreamer 1.22's va plugin notes the modifier on the memory and not in the caps.
    let noted = feed(&clip.distorted, &layout, Style::Old, one_fd);
    // SAFETY: the value is static, and the memory is alive.
    unsafe {
        use gst::glib::translate::IntoGlib;
        let (memory, quark) =
            (noted.buffers[0].peek_memory(0).as_mut_ptr().cast(), gst::glib::Quark::from_str("DRMModifier"));
        gst::ffi::gst_mini_object_set_qdata(
            memory,
            quark.into_glib(),
            std::ptr::from_ref(&INTEL_Y_TILED).cast_mut().cast(),
            None,
        );
    }
    for import in ["auto", "readback"] {
        compare([&reference, &noted], &format!("{QUICK} import={import}")).failed(&["tiled", "0x0100000000000002"]);
    }
}

#[test]
fn v4l2src_is_scored_without_a_host_copy() {
    const FRAMES: usize = 12;
    for (format, fourcc) in [(Nv12, "NV12"), (Yuy2, "YUYV")] {
        let geometry = Geometry::new(320, 180, format);
        let (reference, layout) = (content::moving(geometry, FRAMES, 8).reference, Layout::plain(geometry));
        let caps = capture_caps(geometry, fourcc);
        let camera = format!("v4l2src name=camera io-mode=dmabuf num-buffers={FRAMES} ! {caps}");
        let element = format!("vmafcompare name=c {QUICK} pairing=index import=zero-copy");
        let pipeline = Pipeline::new(&format!(
            "{} ! c.ref_sink {camera} ! c.dist_sink {element} ! fakesink name=out sync=false",
            source("ref")
        ));

        // Every score is checked, and an emulated device would have to skip some of a live stream's.
        claim_liveness(&pipeline.element("camera").static_pad("src").unwrap(), false);

        // Copied as they pass, since the driver reuses its buffers.
        let captured = Arc::new(Mutex::new(Vec::new()));
        let (keep, info) = (captured.clone(), vmafcompare_tests::packing::video_info(geometry));
        pipeline.element("out").static_pad("sink").unwrap().add_probe(gst::PadProbeType::BUFFER, move |_, probed| {
            let bytes = probed.buffer().unwrap().map_readable().unwrap().to_vec();
            keep.lock().unwrap().push(vmafcompare_tests::packing::unpack(&gst::Buffer::from_slice(bytes), &info));
            gst::PadProbeReturn::Ok
        });
        pipeline.send_all("ref", &feed(&reference, &layout, Style::Old, one_fd));
        let outcome = pipeline.finish().ok();
        let clip = Clip { reference, distorted: captured.lock().unwrap().clone() };
        assert!(clip.distorted.len() == FRAMES && clip.distorted[0] != clip.distorted[FRAMES - 1]);
        assert_zero_copy(&outcome);
        assert_scores(&outcome, &clip, &caps);
    }
}

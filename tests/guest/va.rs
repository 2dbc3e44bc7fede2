//! VA surfaces, through the real libva, libgstva and `vah264dec`. The driver finishes a surface only when it is
//! synced, so every score here would be wrong without the sync.

use gst::prelude::*;
use gst_video::VideoFormat::{Nv12, P01010le, Vuya, Y210, Y212Le, Y410, Y412Le};
use vmafcompare_tests::content;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline, SIDES, compare, source};

use crate::control::{Behaviour, Export, Finish};
use crate::feeds::{self, Style, one_fd};
use crate::modifiers::{COMPRESSED, TILED};
use crate::surfaces::{self, STAND_IN};
use crate::{GEOMETRY, PSNR, QUICK, assert_psnr, assert_scores, h264};

/// Intel's Y tiling, which neither Vulkan device here knows.
const UNKNOWN_MODIFIER: u64 = 0x0100_0000_0000_0002;
const UNSTATED_MODIFIER: u64 = 0x00ff_ffff_ffff_ffff;

fn with_modifier(modifier: u64) -> Behaviour {
    Behaviour {
        modifier,
        ..Behaviour::default()
    }
}

fn device(outcome: &Outcome) -> &str {
    outcome.setups[0].get("device").unwrap()
}

/// The driver is a second witness that nothing was copied.
#[track_caller]
fn assert_in_place(outcome: &Outcome, route: &str, what: &str) {
    assert_eq!(
        (outcome.routes(), outcome.count("host-copies")),
        ([route; 2], 0),
        "{what}"
    );
    assert_eq!(
        (device(outcome), surfaces::census().downloads),
        (STAND_IN, 0),
        "{what}"
    );
}

#[test]
fn surfaces_of_every_layout_are_read_in_place() {
    let cases = [
        (Nv12, 0, false, Export::AnyLayers, Finish::WhenSynced),
        (
            P01010le,
            0,
            true,
            Export::AnyLayers,
            Finish::WhenSyncedWithoutTimeout,
        ),
        (
            Nv12,
            0,
            true,
            Export::ComposedOnly,
            Finish::WithDecodingError,
        ),
        (Nv12, TILED, true, Export::AnyLayers, Finish::WhenSynced),
        (
            P01010le,
            TILED,
            false,
            Export::ComposedOnly,
            Finish::WhenSynced,
        ),
        (
            P01010le,
            COMPRESSED,
            false,
            Export::AnyLayers,
            Finish::WhenSynced,
        ),
        (
            Nv12,
            COMPRESSED,
            false,
            Export::ComposedOnly,
            Finish::WhenSynced,
        ),
    ];
    for (format, modifier, object_per_plane, export, finish) in cases {
        let behaviour = Behaviour {
            modifier,
            object_per_plane,
            export,
            finish,
        };
        let clip = content::moving(Geometry::new(71, 45, format), 2, 11);
        let feeds = clip
            .sides()
            .map(|pictures| surfaces::feed(pictures, behaviour));
        let outcome = compare(
            feeds.each_ref(),
            &format!("{QUICK} import=zero-copy profile=true"),
        )
        .ok();
        let what = format!("{format:?} {behaviour:?}");
        assert_in_place(&outcome, "va", &what);
        assert_scores(&outcome, &clip, &what);
        let detiled = outcome
            .profile
            .unwrap()
            .get::<gst::Structure>("passes")
            .unwrap()
            .has_field("detile");
        assert_eq!(detiled, modifier != 0, "{what}");
    }
}

#[test]
fn packed_surfaces_are_read_in_place_or_read_back() {
    for (format, modifier) in [
        (Y210, TILED),
        (Y212Le, 0),
        (Y410, TILED),
        (Y412Le, TILED),
        (Vuya, TILED),
    ] {
        let clip = content::moving(Geometry::new(70, 45, format), 1, 16);
        let tiled = surfaces::feed(&clip.reference, with_modifier(modifier));
        let refused = surfaces::feed(&clip.distorted, with_modifier(UNKNOWN_MODIFIER));
        let outcome = compare([&tiled, &refused], PSNR).ok();
        assert_eq!(outcome.routes(), ["va", "readback"], "{format:?}");
        assert_psnr(&outcome, &clip);
    }
}

#[test]
fn each_refusal_lands_on_readback_with_its_reason() {
    let cases = [
        (
            Nv12,
            Behaviour {
                export: Export::Refuse,
                ..with_modifier(TILED)
            },
            "",
            "vaExportSurfaceHandle: an unsupported",
        ),
        (
            Nv12,
            Behaviour {
                export: Export::Overstated,
                ..with_modifier(0)
            },
            "",
            "a plane spans bytes",
        ),
        (
            Nv12,
            Behaviour {
                export: Export::Overstated,
                ..with_modifier(TILED)
            },
            "",
            "does not fit its DMA-BUF",
        ),
        (
            P01010le,
            with_modifier(UNKNOWN_MODIFIER),
            "",
            "cannot import modifier 0x0100000000000002",
        ),
        (
            Nv12,
            with_modifier(UNSTATED_MODIFIER),
            "",
            "does not say how the surface is tiled",
        ),
        (
            Nv12,
            with_modifier(COMPRESSED),
            "device=llvmpipe",
            "0x0100000000000006 with its auxiliary planes",
        ),
        (
            Nv12,
            with_modifier(TILED),
            "import=readback",
            "import=readback",
        ),
        (
            P01010le,
            with_modifier(TILED),
            "backend=cpu",
            "the CPU does the scoring",
        ),
    ];
    for (format, behaviour, properties, cause) in cases {
        let clip = content::moving(Geometry::new(71, 45, format), 2, 12);
        let feeds = clip
            .sides()
            .map(|pictures| surfaces::feed(pictures, behaviour));
        let outcome = compare(feeds.each_ref(), &format!("{QUICK} {properties}")).ok();
        assert_eq!(
            (outcome.routes(), outcome.count("host-copies")),
            (["readback"; 2], 4),
            "{cause}"
        );
        let reason: &str = outcome.setups[0].get("reason").unwrap();
        assert!(
            reason.starts_with("ref_sink: va memory was not imported: ") && reason.contains(cause),
            "{reason}"
        );
        assert_scores(&outcome, &clip, cause);
        if properties.is_empty() {
            compare(feeds.each_ref(), &format!("{QUICK} import=zero-copy"))
                .failed(&["zero-copy", cause]);
        }
    }
}

#[test]
fn a_surface_that_is_never_finished_is_an_error() {
    let clip = content::moving(GEOMETRY, 1, 13);
    let stuck = surfaces::feed(
        &clip.distorted,
        Behaviour {
            finish: Finish::Never,
            ..Behaviour::default()
        },
    );
    compare([&Feed::plain(&clip.reference), &stuck], QUICK)
        .failed(&["dist_sink", "did not finish its VA surface"]);
}

#[test]
fn memory_may_differ_between_the_sinks_and_change_in_mid_stream() {
    let clip = content::moving(GEOMETRY, 5, 14);
    let kinds = [
        ("va", surfaces::feed(&clip.distorted, with_modifier(TILED))),
        ("upload", Feed::plain(&clip.distorted)),
        (
            "dmabuf",
            feeds::feed(
                &clip.distorted,
                &Layout::plain(GEOMETRY),
                Style::Old,
                one_fd,
            ),
        ),
        (
            "readback",
            surfaces::feed(&clip.distorted, with_modifier(UNKNOWN_MODIFIER)),
        ),
        ("va", surfaces::feed(&clip.distorted, Behaviour::default())),
    ];
    let mut pipeline = Pipeline::comparing(QUICK);
    pipeline.send_all("ref", &Feed::plain(&clip.reference));
    pipeline.send("dist", &kinds[0].1.clone().only([0]));
    pipeline.wait_until(|outcome| !outcome.setups.is_empty());
    (1..kinds.len()).for_each(|frame| pipeline.send("dist", &kinds[frame].1.clone().only([frame])));
    pipeline.end("dist");
    let outcome = pipeline.finish().ok();
    let routes = |field| {
        outcome
            .setups
            .iter()
            .map(|setup| setup.get::<&str>(field).unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (routes("ref-import"), routes("dist-import")),
        (vec!["upload"; 5], kinds.map(|(route, _)| route).to_vec())
    );
    assert_scores(&outcome, &clip, "changing memory");
}

/// A clip as two H.264 files.
struct Files {
    clip: Clip,
    paths: [String; 2],
    _folder: tempfile::TempDir,
}

impl Files {
    fn new(frames: usize, margin: usize) -> Self {
        let clip = content::moving(GEOMETRY, frames, 15);
        let folder = tempfile::tempdir().unwrap();
        let paths = SIDES.map(|side| format!("{}/{side}.h264", folder.path().display()));
        for (path, pictures) in paths.iter().zip(clip.sides()) {
            std::fs::write(path, h264::encode(pictures, margin)).unwrap();
        }
        Self {
            clip,
            paths,
            _folder: folder,
        }
    }

    /// In `producer`, `FILE` stands for each side's path and `SIDE` for its name.
    fn pipeline(&self, producer: &str, properties: &str, tail: &str) -> Pipeline {
        let [reference, distorted] = [0, 1].map(|side| {
            producer
                .replace("SIDE", SIDES[side])
                .replace("FILE", &self.paths[side])
        });
        let element = format!("vmafcompare name=c {QUICK} pairing=index {properties}");
        Pipeline::new(&format!(
            "{reference} ! c.ref_sink {distorted} ! c.dist_sink {element} {tail}"
        ))
    }
}

const DECODER: &str = "filesrc location=FILE ! h264parse ! vah264dec";

#[test]
fn vah264dec_is_scored_without_a_host_copy_and_its_surfaces_go_on() {
    let files = Files::new(3, 0);
    let producers = [
        DECODER,
        &format!("{DECODER} ! tee name=SIDE SIDE. ! queue ! fakesink SIDE. ! queue"),
        "filesrc location=FILE ! decodebin3",
        "uridecodebin3 uri=file://FILE ! queue",
    ];
    for producer in producers {
        surfaces::behave(with_modifier(TILED));
        let pipeline = files.pipeline(producer, "", "! appsink name=out sync=false");
        pipeline.play();
        let samples = pipeline.drain("out");
        let outcome = pipeline.finish().ok();
        assert_in_place(&outcome, "va", producer);
        assert_scores(&outcome, &files.clip, producer);
        let is_surface = |sample: &gst::Sample| {
            sample
                .caps()
                .unwrap()
                .features(0)
                .unwrap()
                .contains("memory:VAMemory")
                && sample.buffer().unwrap().peek_memory(0).is_type("VAMemory")
        };
        assert_eq!(
            samples.iter().filter(|sample| is_surface(sample)).count(),
            3,
            "{producer}"
        );
    }
}

#[test]
fn a_decoders_surfaces_are_exported_once_and_cropped_by_their_meta() {
    const FRAMES: usize = 40;
    let files = Files::new(FRAMES, 6);
    surfaces::behave(Behaviour::default());
    let outcome = files.pipeline(DECODER, "", "").finish().ok();
    assert_in_place(&outcome, "va", "a crop");
    assert_scores(&outcome, &files.clip, "a crop");
    let census = surfaces::census();
    assert!(
        census.exports > 0 && census.exports <= census.most_surfaces && census.exports < 2 * FRAMES,
        "{census:?}"
    );
}

/// Before 1.24 their caps state no modifier.
#[test]
fn the_va_plugins_dma_bufs_are_read_under_their_true_modifier() {
    let files = Files::new(3, 0);
    let producer = format!("{DECODER} ! video/x-raw(memory:DMABuf)");
    surfaces::behave(with_modifier(TILED));
    let outcome = files.pipeline(&producer, "", "! fakesink").finish().ok();
    assert_in_place(&outcome, "dmabuf", "tiled DMA-BUFs");
    assert_scores(&outcome, &files.clip, "tiled DMA-BUFs");

    // Later versions negotiate the modifier, so this cannot arise.
    if gst::version().1 < 24 {
        surfaces::behave(with_modifier(UNKNOWN_MODIFIER));
        let outcome = files.pipeline(&producer, "", "! fakesink").finish().ok();
        assert_eq!(outcome.routes(), ["readback"; 2]);
        assert_scores(&outcome, &files.clip, "DMA-BUFs that Vulkan lacks");
    }
}

/// The encoder maps the surfaces for itself. They reach us under plain caps.
#[test]
fn a_software_encoder_downstream_costs_the_element_no_copy() {
    let files = Files::new(3, 0);
    surfaces::behave(with_modifier(TILED));
    let outcome = files
        .pipeline(
            DECODER,
            "import=zero-copy",
            "! x264enc speed-preset=ultrafast ! fakesink",
        )
        .finish()
        .ok();
    assert_eq!(
        (outcome.routes(), surfaces::census().downloads),
        (["va"; 2], 3)
    );
    assert_scores(&outcome, &files.clip, "before an encoder");
}

#[test]
fn the_device_is_the_producers_even_if_its_decoder_is_plugged_late() {
    let files = Files::new(3, 0);
    surfaces::behave(with_modifier(TILED));
    let reference = Feed::plain(&files.clip.reference);
    assert_ne!(device(&compare([&reference; 2], QUICK).ok()), STAND_IN);

    // Loading decodebin3's plugins under emulation can outlast the element's timeout.
    files
        .pipeline("filesrc location=FILE ! decodebin3", "", "")
        .finish()
        .ok();

    let distorted = format!(
        "filesrc name=file location={} ! decodebin3 ! c.dist_sink",
        files.paths[1]
    );
    let pipeline = Pipeline::new(&format!(
        "{} ! c.ref_sink {distorted} vmafcompare name=c {QUICK} pairing=index",
        source("ref")
    ));
    let file = pipeline.element("file");
    let (arrived, arrival) = std::sync::mpsc::channel();
    file.set_locked_state(true);
    pipeline
        .element("c")
        .static_pad("ref_sink")
        .unwrap()
        .add_probe(gst::PadProbeType::BUFFER, move |_, _| {
            arrived.send(()).unwrap();
            gst::PadProbeReturn::Remove
        });
    pipeline.send_all("ref", &reference);
    arrival.recv().unwrap();
    file.set_locked_state(false);
    file.sync_state_with_parent().unwrap();
    let outcome = pipeline.finish().ok();
    assert_eq!(
        (device(&outcome), outcome.routes()),
        (STAND_IN, ["upload", "va"])
    );
    assert_scores(&outcome, &files.clip, "system memory against decodebin3");
}

#[test]
fn only_the_drm_formats_of_the_producers_device_are_offered() {
    surfaces::behave(Behaviour::default());
    let caps_for = |producer: &str, properties: &str| {
        let pipeline = Pipeline::new(&format!(
            "{producer} ! c.ref_sink vmafcompare name=c {QUICK} {properties}"
        ));
        pipeline.inner.set_state(gst::State::Paused).unwrap();
        let sink = pipeline.element("c").static_pad("ref_sink").unwrap();
        sink.query_caps(None)
    };
    let names = |caps: &gst::Caps, modifier: u64| {
        caps.to_string().contains(&format!("NV12:{modifier:#018x}"))
    };
    let decoder = "appsrc ! vah264dec";
    let offered = caps_for(decoder, "");
    assert!(names(&offered, TILED));
    assert!(!names(&offered, COMPRESSED) && !names(&offered, UNKNOWN_MODIFIER));
    assert!(
        !names(&caps_for(decoder, "import=readback"), TILED)
            && !names(&caps_for("appsrc", ""), TILED)
    );

    // The `va` plugin has no other modifier to give, and its surfaces can be read back.
    let unknown = format!(
        "video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format=NV12:{UNKNOWN_MODIFIER:#018x}"
    );
    let unknown: gst::Caps = unknown.parse().unwrap();
    assert!(offered.can_intersect(&unknown));
    assert!(!caps_for("appsrc", "device=stand-in").can_intersect(&unknown));
}

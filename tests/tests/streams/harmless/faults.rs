//! Frames that cannot be read or scored.

use gst_video::VideoFormat::{Gray8, I420};
use vmafcompare_tests::content;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{FRAME, Feed};

use super::Station;
use crate::{CEILING, SMALL, warnings_about_the_streams};

/// Spoils a good frame, and says what the warning must name.
pub type Fault = (fn(Feed) -> Feed, &'static str);

pub const FAULTS: [Fault; 8] = [
    (
        |frame| replaced(frame, Geometry::new(96, 40, I420)),
        "96x40",
    ),
    (
        |frame| {
            replaced(
                frame,
                Geometry {
                    format: Gray8,
                    ..SMALL
                },
            )
        },
        "luma",
    ),
    (|frame| frame.tagged("format=Y41B"), "cannot be scored"),
    (|frame| frame.tagged("width=20000"), "too large"),
    (
        |frame| replaced(frame, Geometry::new(1280, 960, I420)),
        "max-memory",
    ),
    (with_a_bad_stride, "stride of 10"),
    (never_finished, "did not signal"),
    (|frame| frame.timed(|_| (None, None)), "no timestamp"),
];

fn in_place_of(frame: &Feed, caps: gst::Caps, buffer: gst::Buffer) -> Feed {
    Feed::new(caps, [buffer]).timed(|_| (frame.buffers[0].pts(), Some(FRAME)))
}

fn replaced(frame: Feed, geometry: Geometry) -> Feed {
    let mut other = Feed::plain(&content::flat_pairs(geometry, [[[90; 3]; 2]]).reference);
    in_place_of(&frame, other.caps, other.buffers.remove(0))
}

fn with_a_bad_stride(frame: Feed) -> Feed {
    let mut layout = Layout::plain(SMALL);
    let mut buffer = gst::Buffer::from_slice(vec![0; layout.size]);
    layout.strides[0] = 10;
    layout.describe(buffer.make_mut(), SMALL);
    in_place_of(&frame, frame.caps.clone(), buffer)
}

/// A DMA-BUF can be polled once its producer has finished. A pipe that nobody writes to stands in for one that never can.
fn never_finished(frame: Feed) -> Feed {
    use gst_allocators::prelude::*;
    static PIPE: std::sync::OnceLock<(std::io::PipeReader, std::io::PipeWriter)> =
        std::sync::OnceLock::new();
    let fd = PIPE
        .get_or_init(|| std::io::pipe().unwrap())
        .0
        .try_clone()
        .unwrap();
    let allocator = gst_allocators::DmaBufAllocator::new();
    // SAFETY: the memory owns the descriptor, and is never mapped.
    let memory = unsafe { allocator.alloc_dmabuf(fd, frame.buffers[0].size()) };
    let mut buffer = gst::Buffer::new();
    buffer.make_mut().append_memory(memory.unwrap());
    in_place_of(&frame, frame.caps.clone(), buffer)
}

const SETTINGS: &str = "max-delay=60000000000 max-memory=10000000";

fn spoilt_frames(station: &Station, side: usize, spoil: fn(Feed) -> Feed) -> [Option<Feed>; 2] {
    [0, 1].map(|at| {
        Some(if at == side {
            spoil(station.frame())
        } else {
            station.frame()
        })
    })
}

#[test]
fn a_fault_costs_a_warning_and_its_pairs_and_then_scoring_resumes() {
    const SPOILT: u64 = 6;
    for (spoil, cause) in FAULTS {
        for (side, is_first) in [(0, false), (1, false), (0, true)] {
            // A setting that cannot work from the start is an error.
            if is_first && cause == "max-memory" {
                continue;
            }
            let mut station = Station::new(SETTINGS);
            if !is_first {
                station.score_some();
            }
            let spoilt =
                (FRAME * station.due).nseconds()..(FRAME * (station.due + SPOILT)).nseconds();
            for _ in 0..SPOILT {
                station.send(spoilt_frames(&station, side, spoil));
            }
            station.score_some();
            let sent = station.sent[1];
            let outcome = station.finish();
            let what = format!("{cause} on side {side}: {:?}", outcome.warnings);
            let warnings = warnings_about_the_streams(&outcome);
            let told = warnings
                .iter()
                .filter(|text| text.contains(cause) && text.contains("skipped"));
            assert!((1..=2).contains(&told.count()), "{what}");
            assert!(
                !outcome.each("pts").iter().any(|pts| spoilt.contains(pts)),
                "{what}"
            );
            assert!(
                outcome
                    .scores()
                    .iter()
                    .all(|scores| scores["psnr_y"] == CEILING),
                "{what}"
            );
            let unscored = outcome.count("skipped") + outcome.count("dist-unmatched");
            assert_eq!(outcome.count("frames") + unscored, sent, "{what}");
            assert!(
                cause == "no timestamp" || outcome.count("skipped") >= SPOILT,
                "{what}"
            );
        }
    }
}

#[test]
fn on_error_fail_a_bad_setting_and_a_forbidden_copy_are_errors() {
    let (spoil, cause) = FAULTS[0];
    let cases = [
        ("on-error=fail", cause),
        ("alarms=vmfa<70", "\"vmfa\""),
        ("max-memory=1000", "max-memory"),
        ("import=zero-copy", "zero-copy"),
    ];
    for (settings, cause) in cases {
        let station = Station::new(&format!("{SETTINGS} {settings}"));
        let reference = if settings.starts_with("on-error") {
            spoil(station.frame())
        } else {
            station.frame()
        };
        station.pipeline.send("ref", &reference);
        station.pipeline.send("dist", &station.frame());
        station.pipeline.finish().failed(&[cause]);
    }
}

#[test]
fn a_run_that_scores_nothing_ends_with_a_warning() {
    let mut station = Station::new(SETTINGS);
    station.send([None, Some(station.frame())]);
    assert!(station.finish().warned("no frames were paired"));
}

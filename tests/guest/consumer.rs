//! What the element does to a producer's pool: how many buffers it holds, when it lets go, and what it keeps.

use std::sync::{Arc, Mutex};

use gst::prelude::*;
use vmafcompare_tests::content;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::Clip;
use vmafcompare_tests::pipeline::{FRAME, Feed, Pipeline, source};

use crate::control::Behaviour;
use crate::feeds::{Style, feed, one_fd};
use crate::surfaces::{self, Pool};
use crate::{GEOMETRY, QUICK, assert_scores, claim_liveness};

/// Feeds `dist_sink` from the test's own thread, so that nothing but the element holds its buffers.
struct Producer {
    pipeline: Pipeline,
    pad: gst::Pad,
}

impl Producer {
    fn start(clip: &Clip, caps: &gst::Caps, properties: &str) -> Self {
        let pipeline = Pipeline::new(&format!(
            "{} ! c.ref_sink vmafcompare name=c {QUICK} {properties}",
            source("ref")
        ));
        let pad = gst::Pad::builder(gst::PadDirection::Src).build();
        pad.link(&pipeline.element("c").static_pad("dist_sink").unwrap())
            .unwrap();
        pad.set_active(true).unwrap();
        pipeline.play();
        pad.push_event(gst::event::StreamStart::new("dist"));
        pad.push_event(gst::event::Caps::new(caps));
        pad.push_event(gst::event::Segment::new(&gst::FormattedSegment::<
            gst::ClockTime,
        >::new()));
        pipeline.send_all("ref", &Feed::plain(&clip.reference));
        Self { pipeline, pad }
    }

    fn push(&self, mut buffer: gst::Buffer, index: usize) {
        buffer.get_mut().unwrap().set_pts(FRAME * index as u64);
        self.pad.push(buffer).unwrap();
    }

    fn drain(&self) {
        assert!(self.pad.peer_query(&mut gst::query::Drain::new()));
    }

    /// The fewest buffers that the element asks of a pool.
    fn ask_for_allocation(&self) -> usize {
        let mut query = gst::query::Allocation::new(self.pad.current_caps().as_ref(), true);
        assert!(self.pad.peer_query(&mut query));
        query.allocation_pools().next().unwrap().2 as usize
    }

    fn finish(self, clip: &Clip, what: &str) {
        self.pad.push_event(gst::event::Eos::new());
        let outcome = self.pipeline.finish().ok();
        assert_scores(&outcome, clip, what);
        assert_eq!(
            outcome.count("host-copies"),
            clip.reference.len() as u64,
            "only the reference is copied"
        );
    }
}

#[test]
fn no_more_buffers_are_held_than_were_asked_for_and_all_come_back_on_demand() {
    const BURST: usize = 6;
    let clip = content::moving(GEOMETRY, 4 * BURST, 21);
    let Feed { caps, buffers } = feed(
        &clip.distorted,
        &Layout::plain(GEOMETRY),
        Style::Old,
        one_fd,
    );
    let producer = Producer::start(&clip, &caps, "");
    let asked = producer.ask_for_allocation();
    let held = || {
        buffers
            .iter()
            .filter(|buffer| !buffer.is_writable())
            .count()
    };
    let mut other_caps = caps.clone();
    other_caps.make_mut().set("interlace-mode", "mixed");
    let demands: [(&str, &dyn Fn()); 4] = [
        ("a drain query", &|| producer.drain()),
        ("an allocation query", &|| _ = producer.ask_for_allocation()),
        ("new caps", &|| {
            assert!(producer.pad.push_event(gst::event::Caps::new(&other_caps)))
        }),
        ("a flush", &|| {
            producer.pad.push_event(gst::event::FlushStart::new());
            producer.pad.push_event(gst::event::FlushStop::new(true));
        }),
    ];
    let mut most = 0;
    for (burst, (what, demand)) in buffers.chunks(BURST).zip(demands) {
        for buffer in burst {
            producer.pad.push(buffer.clone()).unwrap();
            most = most.max(held());
        }
        demand();
        assert_eq!(held(), 0, "after {what}");
    }
    assert!(
        (1..=asked).contains(&most),
        "held {most}, asked for {asked}"
    );
}

#[test]
fn a_pool_of_one_surface_never_starves() {
    const FRAMES: usize = 8;
    let clip = content::moving(GEOMETRY, FRAMES, 22);
    surfaces::behave(Behaviour::default());
    let pool = Pool::new(GEOMETRY, 1);
    let producer = Producer::start(&clip, &pool.caps(), "");
    clip.distorted
        .iter()
        .enumerate()
        .for_each(|(index, picture)| producer.push(pool.fill(picture), index));
    producer.finish(&clip, "one surface");
    assert_eq!(surfaces::census().exports, 1);
}

#[derive(Debug, PartialEq)]
struct Holdings {
    fds: usize,
    /// lavapipe maps each DMA-BUF that it imports.
    imports: usize,
    surfaces: usize,
}

impl Holdings {
    fn now() -> Self {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        Self {
            fds: std::fs::read_dir("/proc/self/fd").unwrap().count(),
            imports: maps.lines().filter(|line| line.contains("/dmabuf")).count(),
            surfaces: surfaces::census().surfaces,
        }
    }
}

/// What malloc has handed out, which includes lavapipe's device memory.
fn heap_bytes() -> usize {
    // SAFETY: it only reads the allocator's counters.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

/// Each new pool gets the last one's surface ids and fds, so an import that outlived its memory would show old pixels.
#[test]
fn nothing_accumulates_while_a_producer_recreates_its_pool() {
    const POOLS: usize = 100;
    const WARM_UP: usize = 10;
    // Scores and messages take some of this. A leaked landing buffer or picture would take more.
    const MAX_BYTES_PER_POOL: usize = 4 << 10;
    let clip = content::moving(GEOMETRY, 2 * POOLS, 23);
    let dma_buf = |index| {
        feed(
            &clip.distorted[index..=index],
            &Layout::plain(GEOMETRY),
            Style::Old,
            one_fd,
        )
        .buffers
        .remove(0)
    };
    surfaces::behave(Behaviour {
        modifier: crate::modifiers::TILED,
        ..Behaviour::default()
    });
    let producer = Producer::start(&clip, &Pool::new(GEOMETRY, 1).caps(), "device=stand-in");
    let mut history = Vec::new();
    for round in 0..POOLS {
        let pool = Pool::new(GEOMETRY, 2);
        producer.push(pool.fill(&clip.distorted[2 * round]), 2 * round);
        producer.push(dma_buf(2 * round + 1), 2 * round + 1);
        producer.drain();
        let imports_while_alive = Holdings::now().imports;
        drop(pool);
        let holdings = Holdings::now();
        assert!(holdings.imports < imports_while_alive);
        history.push((holdings, heap_bytes()));
    }
    let (first, heap_before) = &history[WARM_UP];
    let (_, heap_after) = &history[POOLS - 1];
    assert!(
        history[WARM_UP..]
            .iter()
            .all(|(holdings, _)| holdings == first),
        "{history:?}"
    );
    assert!(
        *heap_after < heap_before + (POOLS - WARM_UP) * MAX_BYTES_PER_POOL,
        "{history:?}"
    );
    producer.finish(&clip, "recreated pools");
}

/// Bus messages are posted by the thread that lets buffers go, so a handler that blocks stands for a busy device.
#[test]
fn a_busy_device_does_not_empty_a_live_streams_pool() {
    const FRAMES: usize = 12;
    const POOL: usize = 6;
    let clip = content::moving(GEOMETRY, FRAMES, 24);
    surfaces::behave(Behaviour::default());
    let pool = Pool::new(GEOMETRY, POOL as u32);
    let producer = Producer::start(&clip, &pool.caps(), "pairing=index");
    claim_liveness(&producer.pad, true);
    let gate = Arc::new(Mutex::new(()));
    let closed = gate.lock().unwrap();
    let barrier = gate.clone();
    producer
        .pipeline
        .inner
        .bus()
        .unwrap()
        .set_sync_handler(move |_, message| {
            if message.has_name("vmafcompare-setup") {
                drop(barrier.lock());
            }
            gst::BusSyncReply::Pass
        });
    // Filling would block for ever if the element kept every surface.
    clip.distorted
        .iter()
        .enumerate()
        .for_each(|(index, picture)| producer.push(pool.fill(picture), index));
    drop(closed);
    producer.pad.push_event(gst::event::Eos::new());
    let outcome = producer.pipeline.finish().ok();
    let [scored, skipped, unmatched] =
        ["frames", "skipped", "dist-unmatched"].map(|field| outcome.count(field) as usize);
    assert!(
        scored < FRAMES && scored + skipped + unmatched == FRAMES,
        "{}",
        outcome.summary()
    );
}

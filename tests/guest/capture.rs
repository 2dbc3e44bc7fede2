//! `v4l2src`, on the kernel's `vivid` driver.

use std::sync::{Arc, Mutex};

use gst::prelude::*;
use gst_video::VideoFormat::{Nv12, Yuy2};
use gst_video::{VideoCropMeta, VideoMeta};
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::pipeline::{Pipeline, compare, source};
use vmafcompare_tests::{content, environment};

use crate::feeds::{Style, feed, one_fd};
use crate::{GEOMETRY, QUICK, assert_scores, assert_zero_copy, claim_liveness};

/// What this version of `v4l2src` calls its DMA-BUFs.
fn capture_caps(
    Geometry {
        width,
        height,
        format,
    }: Geometry,
    fourcc: &str,
) -> String {
    environment::init();
    match gst::version().1 {
        26.. => format!(
            "video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format={fourcc},width={width},height={height}"
        ),
        _ => format!("video/x-raw,format={format},width={width},height={height}"),
    }
}

#[test]
fn v4l2src_is_scored_without_a_host_copy() {
    const FRAMES: usize = 12;
    for (format, fourcc) in [(Nv12, "NV12"), (Yuy2, "YUYV")] {
        let geometry = Geometry::new(320, 180, format);
        let reference = content::moving(geometry, FRAMES, 8).reference;
        let layout = Layout::plain(geometry);
        let caps = capture_caps(geometry, fourcc);
        let camera = format!("v4l2src name=camera io-mode=dmabuf num-buffers={FRAMES} ! {caps}");
        let element = format!("vmafcompare name=c {QUICK} pairing=index import=zero-copy");
        let pipeline = Pipeline::new(&format!(
            "{} ! c.ref_sink {camera} ! c.dist_sink {element} ! fakesink name=out sync=false",
            source("ref")
        ));

        // Every score is checked, and an emulated device would have to skip some of a live stream's.
        claim_liveness(
            &pipeline.element("camera").static_pad("src").unwrap(),
            false,
        );

        // Copied as they pass, since the driver reuses its buffers.
        let captured = Arc::new(Mutex::new(Vec::new()));
        let keep = captured.clone();
        let info = vmafcompare_tests::packing::video_info(geometry);
        pipeline
            .element("out")
            .static_pad("sink")
            .unwrap()
            .add_probe(gst::PadProbeType::BUFFER, move |_, probed| {
                let bytes = probed.buffer().unwrap().map_readable().unwrap().to_vec();
                keep.lock()
                    .unwrap()
                    .push(vmafcompare_tests::packing::unpack(
                        &gst::Buffer::from_slice(bytes),
                        &info,
                    ));
                gst::PadProbeReturn::Ok
            });
        pipeline.send_all("ref", &feed(&reference, &layout, Style::Old, one_fd));
        let outcome = pipeline.finish().ok();
        let clip = Clip {
            reference,
            distorted: captured.lock().unwrap().clone(),
        };
        assert!(clip.distorted.len() == FRAMES && clip.distorted[0] != clip.distorted[FRAMES - 1]);
        assert_zero_copy(&outcome);
        assert_scores(&outcome, &clip, &caps);
    }
}

#[test]
fn v4l2src_behind_a_tee_does_not_stall_with_its_smallest_pool() {
    const FRAMES: u64 = 300;
    const MAX_POOL: usize = 32;
    const SMALLEST_POOL: usize = 2;
    let geometry = Geometry {
        width: 320,
        height: 180,
        ..GEOMETRY
    };
    // A live stream would be over before an emulated device had compiled its kernels.
    let warm_up = feed(
        &content::moving(geometry, 2, 25).reference,
        &Layout::plain(geometry),
        Style::Old,
        one_fd,
    );
    compare([&warm_up; 2], "model=none features=motion").ok();
    let caps = capture_caps(geometry, "NV12");
    let pipeline = Pipeline::new(&format!(
        "v4l2src name=camera io-mode=dmabuf num-buffers={FRAMES} ! {caps},framerate=60/1 ! tee name=t \
         t. ! queue ! c.ref_sink t. ! queue ! c.dist_sink vmafcompare name=c model=none features=motion import=zero-copy"
    ));
    let asked = Arc::new(Mutex::new(None));
    let hoard = Arc::new(Mutex::new(Vec::new()));
    let note = asked.clone();
    let pad = pipeline.element("camera").static_pad("src").unwrap();
    pad.add_probe(
        gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PULL,
        move |_, probed| {
            if let gst::QueryView::Allocation(query) = probed.query().unwrap().view() {
                let metas = query
                    .find_allocation_meta::<VideoMeta>()
                    .and(query.find_allocation_meta::<VideoCropMeta>());
                *note.lock().unwrap() = query
                    .allocation_pools()
                    .next()
                    .map(|(.., min, _)| (min, metas.is_some()));
            }
            gst::PadProbeReturn::Ok
        },
    );
    // v4l2src adds buffers whenever it runs short, so the only way to a small pool is to keep all the others.
    let kept = hoard.clone();
    pad.add_probe(gst::PadProbeType::BUFFER, move |_, probed| {
        let mut kept = kept.lock().unwrap();
        if kept.len() < MAX_POOL - SMALLEST_POOL {
            kept.push(probed.buffer().unwrap().clone());
        }
        gst::PadProbeReturn::Ok
    });
    let outcome = pipeline.finish().ok();
    assert_zero_copy(&outcome);
    // An emulated device may still fall behind for a moment.
    assert_eq!(
        outcome.count("frames") + outcome.count("skipped"),
        FRAMES,
        "{}",
        outcome.summary()
    );
    assert!(
        outcome.count("frames") > FRAMES / 2,
        "{}",
        outcome.summary()
    );
    let (min, metas) = asked
        .lock()
        .unwrap()
        .expect("the tee forwards a pool entry");
    assert!(metas && min as usize > SMALLEST_POOL);
}

//! How pictures may lie in DMA-BUFs, and those that cannot be imported.

use fastrand::Rng;
use gst_video::VideoFormat::{
    self, Gray8, I420, Nv12, P01010le, V210, Vuya, Y210, Y410, Y412Le, Yuy2,
};
use needs::needs;
use vmafcompare_tests::content;
use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::parity::{DEFAULT_MODEL, check_feeds};
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{Feed, compare};

use crate::dmabuf::{self, Writable};
use crate::feeds::{Style, feed, one_fd};
use crate::{GEOMETRY, PSNR, QUICK, assert_psnr, assert_scores, assert_zero_copy};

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
        let clip = content::moving(geometry, 3, 2);
        let mut layout = Layout::random(geometry, alignment, &mut rng);
        while alignment == 1 && layout.strides[0] % 2 == 0 {
            layout = Layout::random(geometry, alignment, &mut rng);
        }
        let feeds = clip
            .sides()
            .map(|pictures| feed(pictures, &layout, style, one_fd));
        let outcome = compare(
            feeds.each_ref(),
            &format!("{QUICK} import=zero-copy profile=true"),
        )
        .ok();
        let what = format!("{format:?} {style:?}");
        assert_zero_copy(&outcome);
        assert_scores(&outcome, &clip, &what);
        assert_eq!(
            outcome
                .profile
                .unwrap()
                .get::<gst::Structure>("passes")
                .unwrap()
                .has_field("detile"),
            as_images,
            "{what}"
        );
    }
}

#[test]
fn packed_formats_are_imported_as_images_and_as_buffers() {
    for (format, name) in [
        (Y210, "Y210"),
        (Y410, "Y410"),
        (Y412Le, "Y412"),
        (Vuya, "AYUV"),
    ] {
        let geometry = Geometry::new(71, 45, format);
        let clip = content::moving(geometry, 1, 17);
        let layout = Layout::random(geometry, 256, &mut Rng::with_seed(17));
        let images = feed(&clip.reference, &layout, Style::Drm(name), one_fd);
        let buffers = feed(&clip.distorted, &layout, Style::Old, one_fd);
        // The VA tests compile the same kernels there.
        crate::surfaces::behave(Default::default());
        let outcome = compare([&images, &buffers], &format!("{PSNR} device=stand-in")).ok();
        assert_zero_copy(&outcome);
        assert_psnr(&outcome, &clip);
    }
}

#[test]
fn planes_may_have_a_dma_buf_each_at_any_offset_in_it() {
    const LEAD: usize = 512;
    let clip = content::moving(GEOMETRY, 2, 3);
    let layout = Layout::random(GEOMETRY, 256, &mut Rng::with_seed(3));
    let fd_each = |bytes: &[u8]| {
        let planes: [_; 2] = bytes.split_at(layout.offsets[1]).into();
        planes
            .map(|plane| {
                Writable::new(&[&[0; LEAD], plane].concat())
                    .memory
                    .share(LEAD..)
            })
            .to_vec()
    };
    let feeds = [
        feed(&clip.reference, &layout, Style::Old, fd_each),
        feed(&clip.distorted, &layout, Style::Drm("NV12"), fd_each),
    ];
    let outcome = compare(feeds.each_ref(), QUICK).ok();
    assert_zero_copy(&outcome);
    assert_scores(&outcome, &clip, "an fd for each plane");
}

/// What follows the first memory in its DMA-BUF is not the rest of the plane.
#[test]
fn a_plane_that_runs_on_into_another_dma_buf_is_read_back() {
    let clip = content::moving(GEOMETRY, 1, 9);
    let layout = Layout::plain(GEOMETRY);
    let halves = |bytes: &[u8]| {
        <[_; 2]>::from(bytes.split_at(layout.offsets[1] / 2))
            .map(one_fd)
            .concat()
    };
    let split = feed(&clip.distorted, &layout, Style::Old, halves);
    let outcome = compare([&Feed::plain(&clip.reference), &split], QUICK).ok();
    assert_scores(&outcome, &clip, "a split plane");
    assert_eq!(outcome.routes(), ["upload", "readback"]);
}

#[test]
fn a_dma_buf_smaller_than_its_memory_claims_is_refused() {
    let geometry = Geometry::new(256, 64, Nv12);
    let clip = content::moving(geometry, 1, 10);
    let layout = Layout::plain(geometry);
    let short = feed(&clip.distorted, &layout, Style::Drm("NV12"), |bytes| {
        vec![dmabuf::overstated(bytes.len())]
    });
    let causes = [
        "dist_sink",
        "a plane spans bytes 0 to 16384",
        "claims 24576 bytes, but its DMA-BUF has 8192",
    ];
    compare([&Feed::plain(&clip.reference), &short], QUICK).failed(&causes);
}

#[needs("full-size")]
#[test]
fn the_default_model_scores_dma_bufs() {
    let clip = content::moving(GEOMETRY, 3, 4);
    let feeds = clip
        .sides()
        .map(|pictures| feed(pictures, &Layout::plain(GEOMETRY), Style::Old, one_fd));
    assert_zero_copy(&check_feeds(&clip, feeds.each_ref(), DEFAULT_MODEL, ""));
}

#[test]
fn a_refused_import_falls_back_under_auto_and_fails_under_zero_copy() {
    let clip = content::moving(GEOMETRY, 3, 6);
    let layout = Layout::plain(GEOMETRY);
    let feeds = [
        feed(&clip.reference, &layout, Style::Old, one_fd),
        feed(&clip.distorted, &layout, Style::Old, |bytes| {
            vec![dmabuf::read_only(bytes)]
        }),
    ];
    let outcome = compare(feeds.each_ref(), QUICK).ok();
    assert_eq!(
        (outcome.routes(), outcome.count("host-copies")),
        (["dmabuf", "readback"], 3)
    );
    assert!(
        outcome.setups[0]
            .get::<&str>("reason")
            .unwrap()
            .starts_with("dist_sink: dmabuf memory was not imported: vk")
    );
    assert_scores(&outcome, &clip, "a refused import");
    compare(feeds.each_ref(), &format!("{QUICK} import=zero-copy")).failed(&[
        "dist_sink",
        "zero-copy",
        "not imported",
    ]);

    let forced = compare(feeds.each_ref(), &format!("{QUICK} import=readback")).ok();
    assert_eq!(
        (forced.routes(), forced.count("host-copies")),
        (["readback"; 2], 6)
    );
    assert_eq!(forced.scores(), outcome.scores());
}

#[test]
fn a_tiled_buffer_is_never_read_as_linear() {
    const INTEL_Y_TILED: u64 = 0x0100_0000_0000_0002;
    let clip = content::moving(GEOMETRY, 1, 7);
    let layout = Layout::plain(GEOMETRY);
    let reference = Feed::plain(&clip.reference);
    let stated = feed(
        &clip.distorted,
        &layout,
        Style::Drm("NV12:0x0100000000000002"),
        one_fd,
    );
    compare([&reference, &stated], QUICK).failed(&["not-negotiated"]);

    // GStreamer 1.22's va plugin notes the modifier on the memory and not in the caps.
    let noted = feed(&clip.distorted, &layout, Style::Old, one_fd);
    // SAFETY: the value is static, and the memory is alive.
    unsafe {
        use gst::glib::translate::IntoGlib;
        let memory = noted.buffers[0].peek_memory(0).as_mut_ptr().cast();
        let quark = gst::glib::Quark::from_str("DRMModifier");
        gst::ffi::gst_mini_object_set_qdata(
            memory,
            quark.into_glib(),
            std::ptr::from_ref(&INTEL_Y_TILED).cast_mut().cast(),
            None,
        );
    }
    for import in ["auto", "readback"] {
        compare([&reference, &noted], &format!("{QUICK} import={import}"))
            .failed(&["tiled", "0x0100000000000002"]);
    }
}

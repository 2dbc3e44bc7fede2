//! Streams of DMA-BUFs.

use vmafcompare_tests::packing::Layout;
use vmafcompare_tests::picture::{Geometry, Picture};
use vmafcompare_tests::pipeline::Feed;

use crate::dmabuf::Writable;

/// How the caps announce DMA-BUFs.
#[derive(Clone, Copy, Debug)]
pub enum Style<'a> {
    /// Not at all, as v4l2src before 1.26.
    Plain,
    Old,
    Drm(&'a str),
}

fn caps(geometry: Geometry, style: Style) -> gst::Caps {
    let mut caps = vmafcompare_tests::packing::video_info(geometry)
        .to_caps()
        .unwrap();
    if !matches!(style, Style::Plain) {
        caps.make_mut()
            .set_features_simple(Some(gst::CapsFeatures::new(["memory:DMABuf"])));
    }
    if let Style::Drm(name) = style {
        caps.make_mut().set("format", "DMA_DRM");
        caps.make_mut().set("drm-format", name);
    }
    caps
}

fn buffer(
    memories: impl IntoIterator<Item = gst::Memory>,
    layout: &Layout,
    geometry: Geometry,
) -> gst::Buffer {
    let mut buffer = gst::Buffer::new();
    memories
        .into_iter()
        .for_each(|memory| buffer.make_mut().append_memory(memory));
    layout.describe(buffer.make_mut(), geometry);
    buffer
}

pub fn feed(
    pictures: &[Picture],
    layout: &Layout,
    style: Style,
    memories: impl Fn(&[u8]) -> Vec<gst::Memory>,
) -> Feed {
    let geometry = pictures[0].geometry;
    Feed::new(
        caps(geometry, style),
        pictures
            .iter()
            .map(|picture| buffer(memories(&layout.bytes(picture)), layout, geometry)),
    )
}

pub fn one_fd(bytes: &[u8]) -> Vec<gst::Memory> {
    vec![Writable::new(bytes).memory]
}

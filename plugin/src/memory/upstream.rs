//! The way that a sink's buffers have come.

use gst::prelude::*;

/// How many pads are looked through, since a pipeline may have a loop.
const MAX_CHAIN: usize = 64;

/// The source pads before `sink`, the nearest first. The way leads into bins and out of them.
pub fn pads_upstream_of(sink: &gst::Pad) -> impl Iterator<Item = gst::Pad> {
    let earlier = |src: &gst::Pad| {
        src.iterate_internal_links()
            .into_iter()
            .next()?
            .ok()?
            .peer()
    };
    std::iter::successors(sink.peer(), earlier).take(MAX_CHAIN)
}

/// The nearest of those that makes a choice of caps. A queue's templates pass anything, and so do an unlinked
/// `decodebin3`'s.
pub fn producer_of(sink: &gst::Pad) -> Option<gst::Pad> {
    pads_upstream_of(sink).find(|src| {
        let caps = src.pad_template_caps();
        !caps.is_any()
            && caps
                .iter_with_features()
                .all(|(_, features)| !features.is_any())
    })
}

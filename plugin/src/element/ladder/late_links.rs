//! Renditions that are linked only once their demuxers have started, as `gst-launch-1.0` links a `decodebin`.

use std::time::{Duration, Instant};

use gst::prelude::*;

use super::VmafLadder;
use crate::element::surroundings;

/// An element may also never be linked.
const TIMEOUT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

fn is_yet_to_be_linked(element: &gst::Element) -> bool {
    let is_dynamic = |template: &gst::PadTemplate| {
        (template.direction(), template.presence())
            == (gst::PadDirection::Src, gst::PadPresence::Sometimes)
    };
    !element.is::<VmafLadder>()
        && element.pad_template_list().iter().any(is_dynamic)
        && !element.src_pads().iter().any(|pad| pad.is_linked())
}

pub fn is_live(reference: &gst::Pad) -> bool {
    let mut query = gst::query::Latency::new();
    reference.peer_query(&mut query) && query.result().0
}

/// Holds the reference's first frame back for them. That would stall a live source, or an encoder that it feeds too.
pub fn wait_for_renditions(reference: &gst::Pad) {
    let ancestors = std::iter::successors(reference.parent(), |object| object.parent());
    let Some(pipeline) = ancestors.last().and_downcast::<gst::Bin>() else {
        return;
    };
    if is_live(reference) || surroundings::is_shared(reference) {
        return;
    }
    let deadline = Instant::now() + TIMEOUT;
    // An error says that the pipeline has changed meanwhile.
    let is_due =
        |element: Result<gst::Element, _>| element.ok().is_none_or(|of| is_yet_to_be_linked(&of));
    while pipeline.iterate_recurse().into_iter().any(is_due)
        && !reference.pad_flags().contains(gst::PadFlags::FLUSHING)
        && Instant::now() < deadline
    {
        std::thread::sleep(POLL_INTERVAL);
    }
}

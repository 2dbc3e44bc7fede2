//! `videoflip` and its kin turn pictures, and may pass their `image-orientation` tag on as it was. In GStreamer 1.22.0
//! they always do. Heeding that tag would turn the pictures twice.

use gst::prelude::*;
use gst_video::VideoOrientationMethod;

use crate::memory::pads_upstream_of;

const PROPERTY: &str = "video-direction";

/// Whether an element before `sink` has been told to turn the pictures.
pub fn is_turned_upstream(sink: &gst::Pad) -> bool {
    let mut elements = pads_upstream_of(sink).filter_map(|pad| pad.parent_element());
    elements.any(|element| {
        element.has_property(PROPERTY)
            && (element
                .property_value(PROPERTY)
                .get::<VideoOrientationMethod>())
            .is_ok_and(|method| method != VideoOrientationMethod::Identity)
    })
}

//! The elements. `vmafcompare` scores a distorted video against its reference, `vmafladder` several, and
//! `vmafanalyze` a video by itself.
//!
//! ```sh
//! gst-launch-1.0 -m filesrc location=ref.mp4 ! decodebin ! c.ref_sink \
//!     filesrc location=dis.mp4 ! decodebin ! c.dist_sink vmafcompare name=c ! fakesink
//! gst-launch-1.0 -m filesrc location=dis.mp4 ! decodebin ! vmafanalyze ! fakesink
//! ```

mod analyze;
mod bus;
mod compare;
mod enums;
mod ladder;
mod messages;
mod meta;
mod meter;
mod negotiation;
mod output_queue;
mod pads;
mod properties;
mod run;
mod runs;
mod seeking;
mod settings;
mod sink;
mod streaming;
mod subclass;
mod surroundings;

pub use analyze::VmafAnalyze;
pub use compare::VmafCompare;
use gst::glib;
use gst::prelude::*;
pub use ladder::VmafLadder;
use vmafcompare::{Side, Track};

glib::wrapper! {
    /// What the elements have in common, which is all but their pads and their properties.
    pub struct VmafMeter(ObjectSubclass<meter::VmafMeter>) @extends gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    let elements = [
        ("vmafcompare", VmafCompare::static_type()),
        ("vmafladder", VmafLadder::static_type()),
        ("vmafanalyze", VmafAnalyze::static_type()),
    ];
    for (name, element) in elements {
        gst::Element::register(Some(plugin), name, gst::Rank::NONE, element)?;
    }
    Ok(())
}

/// The session's track for a sink.
fn track(side: Side) -> Track {
    Track::on(side, 0)
}

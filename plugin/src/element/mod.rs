//! `vmafcompare` scores a distorted video against its reference, on the GPU or the CPU.
//!
//! ```sh
//! gst-launch-1.0 -m filesrc location=ref.mp4 ! decodebin ! c.ref_sink \
//!     filesrc location=dis.mp4 ! decodebin ! c.dist_sink vmafcompare name=c ! fakesink
//! ```

mod bus;
mod enums;
mod imp;
mod messages;
mod meta;
mod negotiation;
mod output_queue;
mod pads;
mod run;
mod runs;
mod seeking;
mod settings;
mod sink;
mod streaming;

use std::sync::Arc;

use gst::glib;
use gst::prelude::*;
use gst::subclass::prelude::*;
use vmafcompare::{Event, Side, Track};

glib::wrapper! {
    /// The `vmafcompare` element.
    pub struct VmafCompare(ObjectSubclass<imp::VmafCompare>) @extends gst::Element, gst::Object;
}

impl VmafCompare {
    /// Gives `handler` the element's scores, warnings and errors as typed events, in place of bus messages.
    /// It is called on the element's own threads, and must not change the element's state there.
    pub fn set_event_handler(&self, handler: impl Fn(Event) + Send + Sync + 'static) {
        *self.imp().event_handler.lock() = Some(Arc::new(handler));
    }
}

impl Default for VmafCompare {
    fn default() -> Self {
        glib::Object::new()
    }
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    gst::Element::register(
        Some(plugin),
        "vmafcompare",
        gst::Rank::NONE,
        VmafCompare::static_type(),
    )
}

/// The session's track for a sink.
fn track(side: Side) -> Track {
    Track::on(side, 0)
}

//! `vmafcompare` scores a distorted video against its reference, on the GPU.
//!
//! ```sh
//! gst-launch-1.0 -m filesrc location=ref.mp4 ! decodebin ! c.ref_sink \
//!     filesrc location=dis.mp4 ! decodebin ! c.dist_sink vmafcompare name=c ! fakesink
//! ```

mod fault;
mod imp;
mod late_preroll;
mod negotiation;
mod outlet;
mod run;
mod seeking;
mod session;
mod settings;
mod sink;

use gst::glib;
use gst::prelude::*;
use vmafcompare_core::Side;

glib::wrapper! {
    pub struct VmafCompare(ObjectSubclass<imp::VmafCompare>) @extends gst::Element, gst::Object;
}

pub fn register(plugin: &gst::Plugin) -> Result<(), glib::BoolError> {
    crate::report::meta::register();
    gst::Element::register(
        Some(plugin),
        "vmafcompare",
        gst::Rank::NONE,
        VmafCompare::static_type(),
    )
}

fn pad_name(side: Side) -> &'static str {
    match side {
        Side::Reference => "ref_sink",
        Side::Distorted => "dist_sink",
    }
}

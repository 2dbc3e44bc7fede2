//! The `vmafcompare` GStreamer plugin. See docs/element.md for the element's interface.

#[forbid(unsafe_code)]
mod element;
#[doc(hidden)]
pub mod internal;
mod memory;
#[forbid(unsafe_code)]
mod report;
#[forbid(unsafe_code)]
mod scoring;
mod signals;

use std::sync::LazyLock;

use element::register;
#[cfg(feature = "fuzzing")]
pub use memory::caps::properties;
use vmafcompare_core::pairing;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    gst::DebugCategory::new(
        "vmafcompare",
        gst::DebugColorFlags::empty(),
        Some("Video quality on the GPU"),
    )
});

gst::plugin_define!(
    vmafcompare,
    env!("CARGO_PKG_DESCRIPTION"),
    register,
    env!("CARGO_PKG_VERSION"),
    "BSD",
    env!("CARGO_PKG_NAME"),
    "vmafcompare",
    "vmafcompare"
);

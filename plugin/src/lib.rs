//! The `vmafcompare` GStreamer plugin. See docs/element.md for the elements' interface.
//!
//! A Rust program that links this crate calls `plugin_register_static`, or makes a [`VmafCompare`], a
//! [`VmafLadder`] or a [`VmafAnalyze`] itself.

mod bus_watch;
#[deny(unsafe_code)]
mod element;
mod memory;
#[forbid(unsafe_code)]
mod workarounds;

use std::sync::LazyLock;

pub use element::{VmafAnalyze, VmafCompare, VmafLadder};
#[cfg(feature = "fuzzing")]
pub use memory::caps::properties;

static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    gst::DebugCategory::new(
        "vmafcompare",
        gst::DebugColorFlags::empty(),
        Some("Video quality on the GPU or the CPU"),
    )
});

/// Sends the `log` crate's records, which explain the library's decisions, to `GST_DEBUG=vmafcompare`.
/// It does nothing if the program has a logger already.
pub fn log_to_gstreamer() {
    let logger = gst::log::DebugCategoryLogger::new(*CAT);
    if log::set_boxed_logger(Box::new(logger)).is_ok() {
        log::set_max_level(log::LevelFilter::Trace);
    }
}

fn plugin_init(plugin: &gst::Plugin) -> Result<(), gst::glib::BoolError> {
    // A plugin file has a `log` crate of its own. A program that links the plugin chooses its own logger.
    if plugin.filename().is_some() {
        log_to_gstreamer();
    }
    element::register(plugin)
}

gst::plugin_define!(
    vmafcompare,
    env!("CARGO_PKG_DESCRIPTION"),
    plugin_init,
    env!("CARGO_PKG_VERSION"),
    "BSD",
    env!("CARGO_PKG_NAME"),
    "vmafcompare",
    "vmafcompare"
);

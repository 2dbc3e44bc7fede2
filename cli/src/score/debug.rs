//! `GST_DEBUG=vmafcompare:5`, which explains the command's runs as it does the element's.

use anyhow::Result;

/// Starting GStreamer takes time, so that is done only if it has been asked for.
pub fn start_logging() -> Result<()> {
    if std::env::var_os("GST_DEBUG").is_some() {
        gst::init()?;
        let category = gst::DebugCategory::new("vmafcompare", gst::DebugColorFlags::empty(), None);
        log::set_boxed_logger(Box::new(gst::log::DebugCategoryLogger::new(category)))?;
        log::set_max_level(log::LevelFilter::Trace);
    }
    Ok(())
}

//! Reading the element's messages back into what they were made from.

use anyhow::Result;
use gst::StructureRef;
use gstvmafcompare::internal::{FrameTimes, PairInfo, Reason};

use super::plan::UNWANTED_KEY;
use crate::results::{AGGREGATE_PREFIX, Facts};

/// None for GStreamer's unknown time.
pub fn time(message: &StructureRef, field: &str) -> Option<u64> {
    message.get(field).ok().filter(|&time| time != u64::MAX)
}

/// Returns the keys of the scores to keep.
pub fn read_setup(
    message: &StructureRef,
    Facts { setup, command, .. }: &mut Facts,
) -> Result<Vec<String>> {
    [setup.device, setup.ref_import, setup.dist_import] =
        ["device", "ref-import", "dist-import"].map(|name| message.get(name).ok());
    let number = |name: &str| message.get::<u64>(name).ok().map(|number| number as u32);
    [setup.width, setup.height, setup.depth] = ["width", "height", "depth"].map(number);
    [command.reference.size, command.distorted.size] = ["ref", "dist"].map(|side| {
        Some([
            number(&format!("{side}-width"))?,
            number(&format!("{side}-height"))?,
        ])
    });
    let keys = message.get::<gst::ArrayRef>("keys")?;
    Ok(keys
        .iter()
        .filter_map(|key| key.get::<String>().ok())
        .filter(|key| !key.starts_with(UNWANTED_KEY))
        .collect())
}

/// The element has not counted the pairs that were `passed_over`.
pub fn pair(message: &StructureRef, passed_over: u64) -> Result<PairInfo> {
    let number = |name| message.get::<u64>(name).map(|number| number + passed_over);
    Ok(PairInfo {
        index: number("index")?,
        ref_index: number("ref-index")?,
        dist_index: number("dist-index")?,
        ref_pts: time(message, "ref-pts"),
        times: FrameTimes {
            pts: time(message, "pts"),
            running_time: time(message, "running-time"),
            stream_time: time(message, "stream-time"),
            duration: time(message, "duration"),
            discont: message.get("discont")?,
        },
    })
}

/// The statistics of `keys` are made again from the frames, as `merge` makes them. Only the rest is taken from here.
pub fn read_summary(message: &StructureRef, keys: &[String], facts: &mut Facts) {
    facts.reason = match message.get::<&str>("reason") {
        Ok("eos") => Reason::Eos,
        Ok("stop") => Reason::Stop,
        _ => Reason::Error,
    };
    let counts = &mut facts.counts;
    [
        counts.ref_unmatched,
        counts.dist_unmatched,
        counts.skipped,
        counts.host_copies,
    ] = ["ref-unmatched", "dist-unmatched", "skipped", "host-copies"]
        .map(|name| message.get(name).unwrap_or(0));
    let is_statistic = |name: &str| {
        keys.iter()
            .filter_map(|key| name.strip_prefix(key))
            .any(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    let aggregates = message
        .iter()
        .filter(|(name, _)| name.starts_with(AGGREGATE_PREFIX) && !is_statistic(name));
    facts.aggregates = aggregates
        .filter_map(|(name, value)| Some((name.to_string(), value.get().ok()?)))
        .collect();
}

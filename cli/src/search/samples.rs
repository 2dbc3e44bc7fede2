//! Parts of the title, one after another in a y4m file.

use std::fs::File;
use std::io::BufWriter;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

use crate::args::Search;
use crate::ffmpeg::{DecodeOptions, Y4mWriter};
use crate::input::Input;

/// For a title that states no rate.
const USUAL_PERIOD: u64 = 40_000_000;

/// Each lies in the middle of its share of the title. A short title is taken whole, and one of no stated length from its start.
fn ranges(frames: Option<u64>, count: u64, length: u64) -> Vec<Range<u64>> {
    match frames {
        Some(frames) if frames > count * length => {
            let start = |number| frames * (2 * number + 1) / (2 * count) - length / 2;
            (0..count)
                .map(|number| start(number)..start(number) + length)
                .collect()
        }
        _ => Vec::from_iter(std::iter::once(0..count * length)),
    }
}

/// Returns the number of frames.
pub fn write(
    title: &Input,
    arguments: &Search,
    options: &DecodeOptions,
    path: &Path,
) -> Result<u64> {
    let mut period = None;
    title.read_again(std::slice::from_ref(&(0..1)), options, |_, _, times| {
        period = times.period;
        false
    })?;
    let length =
        (arguments.sample_length / period.unwrap_or(USUAL_PERIOD).max(1)).clamp(1, u32::MAX.into());
    let wanted = ranges(title.estimated_frames(), arguments.samples.into(), length);
    let mut writer = Y4mWriter::new(BufWriter::new(File::create(path)?));
    let (mut frames, mut written) = (0, Ok(()));
    title.read_again(&wanted, options, |_, picture, _| {
        frames += 1;
        written = writer.write(picture, period);
        written.is_ok()
    })?;
    written.with_context(|| format!("cannot write its samples to {path:?}"))?;
    Ok(frames)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_spread_evenly_and_never_overlap() {
        assert_eq!(ranges(Some(1000), 2, 50), [225..275, 725..775]);
        assert_eq!(ranges(Some(10), 3, 3), [0..3, 4..7, 7..10]);
    }
}

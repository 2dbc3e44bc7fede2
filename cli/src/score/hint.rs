//! Naming a better model than the default.

use vmafcompare::{Config, FrameFormat};
use vmafcompare_core::model::HDR_MODEL;

/// Pictures with at least this many pixels are nearer to 2160p than to 1080p.
const MIN_UHD_PIXELS: u64 = 2880 * 1620;
/// Frames that come at least this often are of a high rate: 45 a second.
const MAX_HIGH_RATE_PERIOD: u64 = 1_000_000_000 / 45;

/// For a run that got `model` by default, on pictures of `format` that are `period` nanoseconds apart.
pub fn better_model(model: &str, format: FrameFormat, period: Option<u64>) -> Option<String> {
    let family = match model {
        HDR_MODEL => "hdr_vmaf_v1.1.8",
        Config::DEFAULT_MODEL => "vmaf_v1.0.16",
        _ => return None,
    };
    let is_uhd = format.pixels() >= MIN_UHD_PIXELS;
    let is_fast = period.is_some_and(|period| period <= MAX_HIGH_RATE_PERIOD);
    let (video, variant) = match (is_uhd, is_fast) {
        (true, true) => ("2160p at a high frame rate", "hfr_1d5h_2160"),
        (true, false) => ("2160p", "1d5h_2160"),
        (false, true) => ("a high frame rate", "hfr_3d0h"),
        (false, false) => return None,
    };
    Some(format!(
        "Hint: {model} was trained on 1080p at up to 30 frames a second. For {video}, add --model {family}_{variant}"
    ))
}

#[cfg(test)]
mod tests {
    use vmafcompare::Chroma;
    use vmafcompare_core::model::{BuiltIn, Download};

    use super::*;

    #[test]
    fn each_hint_names_a_model_that_exists() {
        let built_in = BuiltIn::models().map(|(name, _)| name);
        let names = Vec::from_iter(built_in.chain(Download::all().iter().map(Download::name)));
        for model in [Config::DEFAULT_MODEL, HDR_MODEL] {
            for (height, rate, ending) in [
                (1080, 30, None),
                (1080, 50, Some("hfr_3d0h")),
                (2160, 24, Some("_1d5h_2160")),
                (2160, 60, Some("hfr_1d5h_2160")),
            ] {
                let format = FrameFormat {
                    width: height * 16 / 9,
                    height,
                    depth: 10,
                    chroma: Chroma::Yuv420,
                };
                let hint = better_model(model, format, Some(1_000_000_000 / rate));
                let named = hint.as_deref().and_then(|hint| hint.rsplit(' ').next());
                assert_eq!(named.is_some(), ending.is_some());
                assert!(
                    named.zip(ending).is_none_or(
                        |(name, ending)| name.ends_with(ending) && names.contains(&name)
                    ),
                    "{hint:?}"
                );
            }
        }
    }
}

//! The option of the metrics whose result depends on the frame rate.

use super::{Feature, MetricError, OptionSpec};

/// A session always sets it. The default serves the self-test.
pub(super) const FPS: OptionSpec = OptionSpec::number("fps", 25.0, 0.0, MAX_RATE);
pub(super) const MAX_RATE: f64 = 240.0;

/// Frames a second. A period is whole nanoseconds, so the rate is rounded back to what it was.
pub fn of_period(period: u64) -> f64 {
    (1e12 / period as f64).round() / 1e3
}

/// Tells a feature the video's rate, unless its own option does.
pub fn imply(feature: &mut Feature, rate: f64) {
    feature.imply(FPS.name, rate);
}

/// The same once a session has begun, and has made room for no more frames than the feature asked for.
pub fn imply_late(feature: &mut Feature, period: Option<u64>) -> Result<(), MetricError> {
    let before = feature.needs();
    if !before.frame_rate {
        return Ok(());
    }
    let rate = of_period(period.ok_or(MetricError::NoFrameRate(feature.name()))?);
    imply(feature, rate);
    if feature.needs().earlier_pairs > before.earlier_pairs {
        return Err(MetricError::HighFrameRate {
            feature: feature.name(),
            rate,
        });
    }
    Ok(())
}

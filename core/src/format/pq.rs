//! The perceptual quantiser of SMPTE ST 2084.

/// The luminance of a signal of 1, in cd/m².
pub const PEAK: f64 = 10000.0;
pub const M1: f64 = 2610.0 / 16384.0;
pub const M2: f64 = 2523.0 / 32.0;
pub const C1: f64 = 3424.0 / 4096.0;
pub const C2: f64 = 2413.0 / 128.0;
pub const C3: f64 = 2392.0 / 128.0;

/// As a share of the peak. These two round as zimg's do, whose tables HDR VMAF was trained with.
pub(crate) fn to_light(signal: f32) -> f32 {
    let power = signal.max(0.0).powf(1.0 / M2 as f32);
    let ratio = (power - C1 as f32).max(0.0) / (C2 as f32 - C3 as f32 * power);
    ratio.powf(1.0 / M1 as f32)
}

pub(crate) fn to_signal(light: f32) -> f32 {
    if light <= 0.0 {
        return 0.0;
    }
    let power = light.powf(M1 as f32);
    let excess = ((C1 - 1.0) as f32 + (C2 - C3) as f32 * power) / (1.0 + C3 as f32 * power);
    (1.0 + excess).powf(M2 as f32)
}

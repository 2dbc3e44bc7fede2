//! The filters over time that make the eye's three sustained channels and its transient one.

use std::f64::consts::TAU;

use super::CHANNELS;

/// The filters span this many seconds.
const SPAN: f64 = 0.25;
/// Each channel's response is exp(−(f^exponent − centre^exponent)^steepness / width), at f Hz.
const EXPONENTS: [f64; CHANNELS] = [1.3314, 1.1196, 0.947901, 0.1898];
const WIDTHS: [f64; CHANNELS] = [5.79336, 14.1255, 6.63661, 0.12314];
const CENTRES: [f64; CHANNELS] = [0.0, 0.0, 0.0, 5.0];
const STEEPNESS: [i32; CHANNELS] = [1, 1, 1, 2];

/// How many frames before its own a pair's filters read.
pub(super) fn reach(rate: f64) -> u8 {
    (2.0 * (SPAN * rate / 2.0).ceil()) as u8
}

/// The channels' weights for a pair's own frame, and then for each one before. A rate of 0 is for stills.
pub(super) fn filters(rate: f64) -> Vec<[f32; CHANNELS]> {
    if rate == 0.0 {
        return vec![[1.0, 1.0, 1.0, 0.0]];
    }
    let half = i32::from(reach(rate) / 2);
    let length = f64::from(2 * half + 1);
    // The inverse Fourier transform of the response, which is sampled from 0 to half the rate.
    let weight = |offset: i32, channel: usize| {
        let wave = |step: i32| {
            let frequency = rate / 2.0 * f64::from(step.abs()) / f64::from(half);
            let exponent = EXPONENTS[channel];
            let distance = frequency.powf(exponent) - CENTRES[channel].powf(exponent);
            let response = (-distance.powi(STEEPNESS[channel]) / WIDTHS[channel]).exp();
            response * (TAU * f64::from(step * offset) / length).cos()
        };
        ((-half..=half).map(wave).sum::<f64>() / length) as f32
    };
    Vec::from_iter(
        (-half..=half).map(|offset| std::array::from_fn(|channel| weight(offset, channel))),
    )
}

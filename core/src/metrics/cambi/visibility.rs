//! At which 10-bit levels a step of each size can be seen on the display.

use bytemuck::{Pod, Zeroable};

use super::{
    CAMBI_EOTF, EOTF, EOTFS, Feature, LUMINANCE_THRESHOLD, MAX_LOG_CONTRAST, TVI_THRESHOLD, either,
};
use crate::refusal::{Checked, require};

const BLACK: i32 = 64;
const WHITE: i32 = 940;
const HIGHEST_LEVEL: i32 = 1023;
/// The eye's response to a step grows by one at each of these sizes.
const WEIGHT_RISES: [i32; 9] = [1, 2, 3, 4, 6, 8, 12, 16, 23];

/// The levels at which a step of one size is visible, and how much it counts. Back ends may hand it to their
/// kernels as it is.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub struct Step {
    pub darkest: i32,
    pub brightest: i32,
    pub weight: f32,
}

/// From a signal between 0 and 1 to cd/m².
struct Display(fn(f64) -> f64);

/// The steps of one level, two levels, and so on.
pub(super) fn steps(feature: &Feature) -> Checked<Vec<Step>> {
    let display = Display(
        if EOTFS[either(feature, &CAMBI_EOTF, &EOTF) as usize] == "pq" {
            pq
        } else {
            bt1886
        },
    );
    let largest: i32 = 1 << feature.number(&MAX_LOG_CONTRAST) as u32;
    let first_lit = display.first_level_reaching(feature.number(&LUMINANCE_THRESHOLD))?;
    let step = |size: i32| Step {
        // libvmaf compares this threshold with levels that it has raised by the largest step.
        darkest: (first_lit + 1 - size - largest).max(0),
        brightest: display.brightest_showing(size, feature.number(&TVI_THRESHOLD)),
        weight: WEIGHT_RISES.partition_point(|&rise| rise <= size) as f32,
    };
    let steps: Vec<_> = (1..=largest).map(step).collect();
    // libvmaf writes outside its histograms when the range of levels is empty.
    require!(
        steps.iter().any(|step| step.darkest <= step.brightest),
        "no band is visible at any level: lower {} or {}",
        LUMINANCE_THRESHOLD.name,
        TVI_THRESHOLD.name
    );
    Ok(steps)
}

impl Display {
    fn luminance(&self, level: i32) -> f64 {
        self.0(f64::from(level.clamp(BLACK, WHITE) - BLACK) / f64::from(WHITE - BLACK))
    }

    /// Returns zero if black itself is bright enough.
    fn first_level_reaching(&self, luminance: f64) -> Checked<i32> {
        let level = (BLACK..=WHITE)
            .find(|&level| self.luminance(level) >= luminance)
            .ok_or_else(|| {
                format!(
                    "{} is {luminance}, and the display's white is just below that",
                    LUMINANCE_THRESHOLD.name
                )
            })?;
        Ok(if level == BLACK { 0 } else { level })
    }

    /// The level above which a step of `size` changes the luminance by too small a share.
    fn brightest_showing(&self, size: i32, share: f64) -> i32 {
        let shows = |level| {
            self.luminance(level + size) - self.luminance(level) > share * self.luminance(level)
        };
        let mut low = BLACK;
        let mut high = WHITE - size - 1;
        if !shows(low) {
            return 0;
        }
        if shows(high) {
            return if shows(high + 1) { HIGHEST_LEVEL } else { high };
        }
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            (low, high) = if shows(middle) {
                (middle, high)
            } else {
                (low, middle)
            };
        }
        low
    }
}

/// ITU-R BT.1886.
fn bt1886(signal: f64) -> f64 {
    const GAMMA: f64 = 2.4;
    const BLACK_AND_WHITE_LUMINANCE: [f64; 2] = [0.01, 300.0];
    let [black, white] = BLACK_AND_WHITE_LUMINANCE.map(|luminance| luminance.powf(1.0 / GAMMA));
    (white - black).powf(GAMMA) * (signal + black / (white - black)).powf(GAMMA)
}

/// SMPTE ST 2084, with its names for the constants.
fn pq(signal: f64) -> f64 {
    const M1: f64 = 2610.0 / 16384.0;
    const M2: f64 = 2523.0 / 32.0;
    const C1: f64 = 3424.0 / 4096.0;
    const C2: f64 = 2413.0 / 128.0;
    const C3: f64 = 2392.0 / 128.0;
    const PEAK_LUMINANCE: f64 = 10000.0;
    let root = signal.powf(1.0 / M2);
    PEAK_LUMINANCE * ((root - C1).max(0.0) / (C2 - C3 * root)).powf(1.0 / M1)
}

//! Hybrid log-gamma, of ITU-R BT.2100.

/// The reference display's peak in cd/m², and its system gamma.
pub const PEAK: f64 = 1000.0;
pub const GAMMA: f64 = 1.2;
pub const A: f64 = 0.17883277;
pub const B: f64 = 0.28466892;
pub const C: f64 = 0.55991073;

/// The scene's light, from 0 to 1.
pub(crate) fn to_scene(signal: f32) -> f32 {
    let signal = signal.max(0.0);
    if signal <= 0.5 {
        signal * signal * (1.0 / 3.0)
    } else {
        (((signal - C as f32) / A as f32).exp() + B as f32) / 12.0
    }
}

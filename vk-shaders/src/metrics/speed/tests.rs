//! The device's division and roots against the host's, where rounding is hardest.

use fastrand::Rng;

use crate::gpu::spirv;
use crate::metrics::probe;

const CASES: usize = 4096;

fn exact(a: f32, b: f32) -> [f64; 3] {
    let (a, b) = (f64::from(a), f64::from(b));
    [a / b, b.sqrt(), 1.0 / b.sqrt()]
}

/// Within 2^-15 ulp of halfway between two floats.
fn is_near_a_tie(value: f64) -> bool {
    const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    (value.to_bits() % (1 << DROPPED_BITS)).abs_diff(1 << (DROPPED_BITS - 1)) < 1 << (DROPPED_BITS - 15)
}

#[test]
fn division_and_roots_round_correctly() -> anyhow::Result<()> {
    let mut rng = Rng::with_seed(1);
    let mut positive = || f32::from_bits(rng.u32(1e-9f32.to_bits()..1e9f32.to_bits()));
    let mut pairs = [1.0, -1.0].into_iter().cycle().map(|sign| (sign * positive(), positive()));
    let mut cases: Vec<_> = pairs.by_ref().take(CASES).collect();
    cases.extend(pairs.filter(|&(a, b)| exact(a, b).into_iter().any(is_near_a_tie)).take(CASES));

    let items: Vec<_> = cases.iter().map(|&(a, b)| bytemuck::cast([a, b, 0.0, 0.0])).collect();
    for (&(a, b), result) in cases.iter().zip(probe::run(spirv!("metrics/speed/probe"), 1.0, &items)?) {
        assert_eq!(bytemuck::cast::<_, [f32; 4]>(result)[..3], exact(a, b).map(|value| value as f32), "{a} and {b}");
    }
    Ok(())
}

//! The host's half of glsl/float_float.glsl, whose pairs of floats stand in for doubles.

use std::sync::Arc;

use super::probe;
use crate::error::Result;
use crate::gpu::{Device, spirv};

/// This mirrors `FloatFloat`.
pub(super) fn float_float(value: f64) -> [f32; 2] {
    let high = value as f32;
    [high, (value - f64::from(high)) as f32]
}

/// Whether the device's `fma` rounds only once, which Vulkan neither promises nor reports. It then gives a
/// product's rounding error in one step, and the same error as the portable way does in eleven.
pub(super) fn fuses_products(device: &Arc<Device>) -> Result<bool> {
    let factors = (1..=probe::INVOCATIONS)
        .map(|index| [(index as f32).sqrt(), -(index as f32).cbrt(), 0.0, 0.0]);
    let items: Vec<_> = factors.map(bytemuck::cast).collect();
    let errors = probe::run_on(device, spirv!("metrics/glsl/product_probe"), 1.0, &items)?;
    Ok(errors
        .into_iter()
        .map(bytemuck::cast::<_, [f32; 4]>)
        .all(|[fused, portable, ..]| fused == portable))
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::gpu::DeviceChoice;

    const CASES: usize = 4096;

    fn exact(a: f32, b: f32) -> [f64; 3] {
        let a = f64::from(a);
        let b = f64::from(b);
        [a / b, b.sqrt(), 1.0 / b.sqrt()]
    }

    /// Within 2^-15 ulp of halfway between two floats.
    fn is_near_a_tie(value: f64) -> bool {
        const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
        (value.to_bits() % (1 << DROPPED_BITS)).abs_diff(1 << (DROPPED_BITS - 1))
            < 1 << (DROPPED_BITS - 15)
    }

    #[test]
    fn division_and_roots_round_correctly() -> Result<()> {
        let mut rng = Rng::with_seed(1);
        let mut positive = || f32::from_bits(rng.u32(1e-9f32.to_bits()..1e9f32.to_bits()));
        let mut pairs = [1.0, -1.0]
            .into_iter()
            .cycle()
            .map(|sign| (sign * positive(), positive()));
        let mut cases: Vec<_> = pairs.by_ref().take(CASES).collect();
        cases.extend(
            pairs
                .filter(|&(a, b)| exact(a, b).into_iter().any(is_near_a_tie))
                .take(CASES),
        );

        let items: Vec<_> = cases
            .iter()
            .map(|&(a, b)| bytemuck::cast([a, b, 0.0, 0.0]))
            .collect();
        for (&(a, b), result) in cases.iter().zip(probe::run(
            spirv!("metrics/glsl/rounded_probe"),
            1.0,
            &items,
        )?) {
            assert_eq!(
                bytemuck::cast::<_, [f32; 4]>(result)[..3],
                exact(a, b).map(|value| value as f32),
                "{a} and {b}"
            );
        }
        Ok(())
    }

    #[test]
    fn a_products_error_is_exact_either_way() -> Result<()> {
        let device = Device::open(&DeviceChoice::Best)?;
        let mut rng = Rng::with_seed(2);
        let mut factor =
            || f32::from_bits(rng.u32(1e-9f32.to_bits()..1e9f32.to_bits()) | rng.u32(..2) << 31);
        let cases: Vec<_> = (0..CASES).map(|_| [factor(), factor(), 0.0, 0.0]).collect();
        let errors = probe::run_on(
            &device,
            spirv!("metrics/glsl/product_probe"),
            1.0,
            bytemuck::cast_slice(&cases),
        )?;
        let mut always_fused = true;
        for (&[a, b, ..], &[fused, portable, ..]) in cases
            .iter()
            .zip(bytemuck::cast_slice::<_, [f32; 4]>(&errors))
        {
            assert_eq!(portable, a.mul_add(b, -(a * b)), "{a} and {b}");
            always_fused &= fused == portable;
        }
        assert_eq!(fuses_products(&device)?, always_fused);
        Ok(())
    }
}

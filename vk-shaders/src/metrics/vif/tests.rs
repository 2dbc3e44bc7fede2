//! information.glsl against real doubles.

use fastrand::Rng;

use crate::gpu::spirv;
use crate::metrics::probe;

const EPSILON: f64 = 65536.0 * 1e-10;

fn with_doubles([variance, distorted_variance, covariance, _]: [i32; 4], limit: f64) -> [i32; 2] {
    let gain = f64::from(covariance) / (f64::from(variance) + EPSILON);
    let noise = f64::from(distorted_variance) - gain * f64::from(covariance);
    [
        (gain.min(limit) * gain.min(limit) * f64::from(variance)) as i32,
        (noise as i32).max(0),
    ]
}

/// Variance, distorted variance and covariance, mostly with a quotient just above a whole number.
fn moments(rng: &mut Rng) -> Option<[i32; 4]> {
    let variance = 2f64.powf(17.0 + 13.0 * rng.f64()) as i64;
    let whole_gain = [0, 1, 1, 1, 2, 7, 100][rng.usize(..7)];
    // covariance² mod variance is then step², and the doubles turn near step² = gain² · EPSILON · variance.
    let turning = (EPSILON * variance as f64).sqrt() * whole_gain.max(1) as f64;
    let covariance = match rng.u8(..4) {
        0 => 2f64.powf(30.0 * rng.f64()) as i64,
        _ => whole_gain * variance + (turning * 4.0 * (rng.f64() - 0.5)) as i64,
    };
    let quotient = covariance.checked_mul(covariance)? / variance;
    let distorted = quotient
        + if rng.bool() {
            rng.i64(-2..3)
        } else {
            2f64.powf(30.0 * rng.f64()) as i64
        };
    (covariance > 0 && (1..=1 << 30).contains(&distorted))
        .then_some([variance, distorted, covariance, 0].map(|value| value as i32))
}

#[test]
fn both_paths_give_what_doubles_give() -> crate::error::Result<()> {
    let mut rng = Rng::with_seed(1);
    for limit in [100.0, 1.0, 2.0, 1.2] {
        let items: Vec<_> = std::iter::repeat_with(|| moments(&mut rng))
            .flatten()
            .take(1 << 18)
            .collect();
        let mut unsure = 0;
        for (&item, result) in
            items
                .iter()
                .zip(probe::run(spirv!("metrics/vif/probe"), limit, &items)?)
        {
            let expected = with_doubles(item, limit);
            assert_eq!(
                result[2..],
                expected,
                "emulated doubles for {item:?} at limit {limit}"
            );
            match result[0] {
                -1 => unsure += 1,
                _ => assert_eq!(
                    result[..2],
                    expected,
                    "fast path for {item:?} at limit {limit}"
                ),
            }
        }
        assert!(
            (items.len() / 10..items.len() * 9 / 10).contains(&unsure),
            "both paths are exercised: {unsure} unsure"
        );
    }
    Ok(())
}

//! decouple.glsl against real floats and doubles.

use fastrand::Rng;

use crate::gpu::spirv;
use crate::metrics::probe;

fn is_aligned(item: [i32; 4]) -> bool {
    let [a, b, c, d] = item.map(i64::from);
    let [product, first, second] =
        [a * c + b * d, a * a + b * b, c * c + d * d].map(|value| f64::from(value as f32));
    let cosine_squared = f64::from(1f64.to_radians().cos().powi(2) as f32);
    product >= 0.0 && product * product >= cosine_squared * first * second
}

/// Two vectors of any length, mostly very near to one degree apart.
fn vectors(rng: &mut Rng) -> [i32; 4] {
    let direction = 360.0 * rng.f64();
    let apart = if rng.u8(..8) == 0 {
        360.0 * rng.f64()
    } else {
        1.0 + (rng.f64() - 0.5) * 0.1f64.powi(rng.i32(1..5))
    };
    let [(a, b), (c, d)] = [direction, direction + apart].map(|degrees| {
        let length = 2f64.powf(30.9 * rng.f64()) - 1.0;
        let (sine, cosine) = degrees.to_radians().sin_cos();
        ((length * cosine) as i32, (length * sine) as i32)
    });
    [a, b, c, d]
}

#[test]
fn the_angle_test_and_the_gain_round_as_libvmaf_rounds() -> crate::error::Result<()> {
    let mut rng = Rng::with_seed(2);
    for limit in [1.2, 99.9, 100.0] {
        let items: Vec<_> = std::iter::repeat_with(|| vectors(&mut rng))
            .take(1 << 18)
            .collect();
        let mut certain = 0;
        for (&item, result) in
            items
                .iter()
                .zip(probe::run(spirv!("metrics/adm/probe"), limit, &items)?)
        {
            assert_eq!(result[0] != 0, is_aligned(item), "{item:?}");
            assert_eq!(
                result[2],
                (f64::from(item[0].abs()) * limit) as i32,
                "{item:?} times {limit}"
            );
            certain += result[1] as usize;
        }
        assert!(
            (items.len() / 5..items.len() * 4 / 5).contains(&certain),
            "both paths are exercised: {certain} certain"
        );
    }
    Ok(())
}

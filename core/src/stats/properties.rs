//! What holds for any input: alarms are refused or take turns, and pooling agrees with sorting.

use std::collections::HashSet;

use trials::{mutants, repeat};

use super::{Alarms, Pool, Reading, parse_alarms};

#[test]
fn any_alarm_setting_is_refused_or_raises_and_clears_in_turn() {
    mutants(
        3000,
        &[
            "vmaf<70:hold=2s:clear=500ms|freeze",
            "psnr_y>1e2|black:hold=1min|loss:clear=0",
        ],
        |text| {
            let Ok(rules) = parse_alarms(text) else {
                return false;
            };
            assert!(
                rules
                    .iter()
                    .all(|rule| parse_alarms(&rule.name).unwrap()[0].trigger == rule.trigger)
            );
            let (mut alarms, mut raised) = (Alarms::default(), HashSet::new());
            for step in 0..20 {
                assert_eq!(alarms.replace(rules.clone()), []);
                let (start, end) = ((1 << (3 * step)) - 1, (8 << (3 * step)) - 1);
                let reading = Reading {
                    start,
                    end,
                    bad: step % 4 > 1,
                    score: Some(1.0),
                    cause: None,
                };
                for change in alarms.observe(|_| Some(reading)) {
                    assert_eq!(change.raised, reading.bad);
                    assert!(if change.raised {
                        raised.insert(change.name)
                    } else {
                        raised.remove(&change.name)
                    });
                }
            }
            assert_eq!(
                HashSet::from_iter(
                    alarms
                        .replace(Vec::new())
                        .into_iter()
                        .map(|change| change.name)
                ),
                raised
            );
            true
        },
    );
}

#[test]
fn pooling_agrees_with_sorting() {
    repeat(200, |rng| {
        let (spread, steps) = (10f64.powi(rng.i32(-3..=2)), f64::from(rng.u32(1..100_000)));
        let count = if rng.u8(..50) == 0 {
            70_000
        } else {
            rng.usize(1..300)
        };
        let mut values: Vec<_> = (0..count)
            .map(|_| (rng.f64().powi(2) * steps).round() / steps * spread)
            .collect();
        let mut pool = Pool::new(true);
        values
            .iter()
            .chain(&[f64::NAN, f64::INFINITY])
            .for_each(|&value| pool.add(value, None));
        values.sort_by(f64::total_cmp);
        let (statistics, mean) = (
            pool.statistics().unwrap(),
            values.iter().sum::<f64>() / count as f64,
        );
        let deviation = (values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / count as f64)
            .sqrt();
        assert_eq!(
            (statistics.min.value, statistics.max.value, pool.non_finite),
            (values[0], values[count - 1], 2)
        );
        assert!(
            (statistics.mean - mean).abs() < 1e-9
                && (statistics.standard_deviation - deviation).abs() < 1e-7
        );
        for percent in [1.0, 50.0, 99.0] {
            let rank = percent / 100.0 * (count - 1) as f64;
            let (below, above) = (values[rank as usize], values[rank.ceil() as usize]);
            assert!(
                (pool.percentile(percent).unwrap() - (below + (above - below) * rank.fract()))
                    .abs()
                    <= 0.01
            );
        }
    });
}

//! What holds for any input: alarms are refused or take turns, and pooling agrees with sorting.

use std::collections::HashSet;

use super::{Alarms, Reading, parse_alarms};
use crate::fuzzing::Target;

pub fn alarm_setting() -> Target {
    Target::new(
        [
            "vmaf<70:hold=2s:clear=500ms|freeze|dist-loss",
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
            let mut alarms = Alarms::default();
            let mut raised = HashSet::new();
            for step in 0..20 {
                assert_eq!(alarms.replace(rules.clone()), []);
                let start = (1 << (3 * step)) - 1;
                let end = (8 << (3 * step)) - 1;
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
    )
}

#[test]
fn any_alarm_setting_is_refused_or_raises_and_clears_in_turn() {
    alarm_setting().test(3000);
}

#[cfg(test)]
mod pooling {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use crate::fuzzing::runner;
    use crate::stats::Pool;

    /// Scores of any magnitude, on a grid so that some are equal. A few runs are very long.
    fn scores() -> impl Strategy<Value = Vec<f64>> {
        let fractions = prop_oneof![49 => vec(0.0..1.0, 1..300), 1 => vec(0.0..1.0, 70_000)];
        (-3..=2, 1..100_000u32, fractions).prop_map(|(exponent, steps, fractions)| {
            let steps = f64::from(steps);
            let score =
                |fraction: f64| (fraction.powi(2) * steps).round() / steps * 10f64.powi(exponent);
            fractions.into_iter().map(score).collect()
        })
    }

    fn check(mut values: Vec<f64>) {
        let mut pool = Pool::new(Default::default(), true);
        for &value in values.iter().chain(&[f64::NAN, f64::INFINITY]) {
            pool.add(value, None);
        }
        values.sort_by(f64::total_cmp);
        let count = values.len();
        let statistics = pool.statistics().unwrap();
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares = values.iter().map(|value| (value - mean).powi(2));
        let deviation = (squares.sum::<f64>() / count as f64).sqrt();
        assert_eq!(
            (statistics.min.value, statistics.max.value, pool.non_finite),
            (values[0], values[count - 1], 2)
        );
        assert!((statistics.mean - mean).abs() < 1e-9);
        assert!((statistics.standard_deviation - deviation).abs() < 1e-7);
        for percent in [1.0, 50.0, 99.0] {
            let rank = percent / 100.0 * (count - 1) as f64;
            let below = values[rank as usize];
            let above = values[rank.ceil() as usize];
            let expected = below + (above - below) * rank.fract();
            assert!((pool.percentile(percent).unwrap() - expected).abs() <= 0.01);
        }
    }

    #[test]
    fn pooling_agrees_with_sorting() {
        let outcome = runner(200).run(&scores(), |values| {
            check(values);
            Ok(())
        });
        outcome.unwrap();
    }
}

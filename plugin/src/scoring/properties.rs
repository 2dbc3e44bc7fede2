//! What holds for any input: parsers refuse it or give something usable, and pooling agrees with sorting.

use super::request::{parse_features, parse_models};
use super::svm::Regression;
use super::{Alarms, Pool, Reading, model, parse_alarms};
use crate::trials::{mutants, repeat};

const VECTORS: &str = "svm_type nu_svr\nkernel_type rbf\ngamma 0.5\ntotal_sv 2\nrho -1\nSV\n2 1:1 2:3\n-4 2:1\n";

#[test]
fn any_model_setting_is_refused_or_names_its_models() {
    mutants(
        &["version=a:name=x:enable_transform|path=b.json:vif.vif_enhn_gain_limit=1", "none|c:disable_clip=false"],
        |text| {
            let named = |model: &super::request::ModelRequest| model.name.as_deref() != Some("");
            parse_models(text)
                .inspect(|models| assert!(models.len() <= text.split('|').count() && models.iter().all(named)))
                .is_ok()
        },
    );
}

#[test]
fn any_feature_setting_is_refused_or_has_keys() {
    let samples = [
        "psnr=enable_mse=true:min_sse=0.5|cambi=enc_width=640:eotf=pq",
        "adm=adm_csf_mode=2|float_ssim=scale=4|motion_v2",
    ];
    mutants(&samples, |text| {
        let Ok(features) = parse_features(text) else { return false };
        let is_plain =
            |key: String| key.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-+".contains(letter));
        assert!(features.iter().all(|feature| is_plain(feature.key(feature.name()))));
        true
    });
}

#[test]
fn any_alarm_setting_is_refused_or_raises_and_clears_in_turn() {
    mutants(&["vmaf<70:hold=2s:clear=500ms|freeze", "psnr_y>1e2|black:hold=1min|loss:clear=0"], |text| {
        let (Ok(rules), mut alarms) = (parse_alarms(text), Alarms::default()) else { return false };
        alarms.replace(rules.into_iter().take(1).collect());
        let reading = |step: u64| Reading {
            start: step << 58,
            end: (step + 1) << 58,
            bad: step % 8 < 3,
            score: Some(1.0),
            cause: None,
        };
        let changes = (0..40).flat_map(|step| alarms.observe(|_| Some(reading(step))));
        assert!(changes.zip([true, false].into_iter().cycle()).all(|(change, raised)| change.raised == raised));
        true
    });
}

#[test]
fn any_support_vectors_are_refused_or_read_the_same_with_other_whitespace() {
    mutants(&[VECTORS], |text| {
        let predict =
            |text: &str| Regression::parse(text, 2).map(|regression| regression.predict(&[0.5, 1.0]).to_bits()).ok();
        assert_eq!(predict(text), predict(&text.replace(' ', " \t").replace('\n', " \r\n\n")));
        predict(text).is_some()
    });
}

#[test]
fn any_model_file_is_refused_or_scores_within_its_clip() {
    let definition = serde_json::json!({"model_dict": {
        "model_type": "LIBSVMNUSVR", "norm_type": "linear_rescale", "model": VECTORS,
        "feature_names": ["VMAF_integer_feature_adm3_score", "VMAF_integer_feature_motion2_score"],
        "feature_opts_dicts": [{"adm_enhn_gain_limit": 1.0}], "slopes": [0.01, 2, 3], "intercepts": [0, 1, -1],
        "score_clip": [0, 100], "score_transform": {"enabled": true, "p1": 1.5, "knots": [[0, 0], [50, 60], [100, 100]]},
    }});
    let (single, request) = (definition.to_string(), parse_models("a").unwrap().remove(0));
    mutants(&[&single, &format!("{{\"0\":{single},\"1\":{single}}}")], |text| {
        let Ok(predictors) = model::parse(text.as_bytes(), &request) else { return false };
        for (predictor, member) in predictors.iter().zip(text.split("model_dict").skip(1)) {
            let score = predictor.present(predictor.predict(std::iter::repeat(0.5)));
            assert!(!member.contains("\"score_clip\":[0,100]") || score.is_nan() || (0.0..=100.0).contains(&score));
        }
        true
    });
}

#[test]
fn pooling_agrees_with_sorting() {
    repeat(200, |rng| {
        let (spread, steps) = (10f64.powi(rng.i32(-3..=2)), f64::from(rng.u32(1..100_000)));
        let count = if rng.u8(..50) == 0 { 70_000 } else { rng.usize(1..300) };
        let mut values: Vec<_> = (0..count).map(|_| (rng.f64().powi(2) * steps).round() / steps * spread).collect();
        let mut pool = Pool::new(true);
        values.iter().chain(&[f64::NAN, f64::INFINITY]).for_each(|&value| pool.add(value, None));
        values.sort_by(f64::total_cmp);
        let (statistics, mean) = (pool.statistics().unwrap(), values.iter().sum::<f64>() / count as f64);
        let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count as f64).sqrt();
        assert_eq!((statistics.min.value, statistics.max.value, pool.non_finite), (values[0], values[count - 1], 2));
        assert!((statistics.mean - mean).abs() < 1e-9 && (statistics.standard_deviation - deviation).abs() < 1e-7);
        for percent in [1.0, 50.0, 99.0] {
            let rank = percent / 100.0 * (count - 1) as f64;
            let (below, above) = (values[rank as usize], values[rank.ceil() as usize]);
            assert!((pool.percentile(percent).unwrap() - (below + (above - below) * rank.fract())).abs() <= 0.01);
        }
    });
}

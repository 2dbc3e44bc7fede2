//! What holds for any input: parsers refuse it or give something usable.
//!
//! Each check runs under proptest here, and under libFuzzer in `fuzz/`.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::file::{self, Model};
use super::request::{ModelRequest, Origin, Override, parse_features, parse_models};
use super::svm::Regression;
use super::{MetricSet, ScoreTable};
use crate::format::{Chroma, FrameFormat};
use crate::fuzzing::Target;
use crate::metrics::{Direction, Plan};

const VECTORS: &str =
    "svm_type nu_svr\nkernel_type rbf\ngamma 0.5\ntotal_sv 2\nrho -1\nSV\n2 1:1 2:3\n-4 2:1\n";

const FEATURES: [&str; 10] = [
    "psnr=enable_mse=true:min_sse=0.5|float_psnr|float_moment",
    "cambi=enc_width=640:enc_height=360:eotf=pq:window_size=31",
    "adm=adm_norm_view_dist=3:adm_ref_display_height=1080|adm=adm_csf_mode=2",
    "float_adm=adm_p_norm=2:adm_csf_scale=1.5",
    "motion_v2=motion_blend_factor=0.5|float_motion=motion_filter_size=3",
    "vif=vif_enhn_gain_limit=1.2|vif",
    "float_vif=vif_prescale=0.5:vif_kernelscale=1.5",
    "speed_chroma=speed_prescale=1.5:speed_kernelscale=1|speed_temporal",
    "float_ssim=scale=4|float_ms_ssim=enable_lcs=true",
    "psnr_hvs|ciede|float_ansnr",
];

fn definition() -> Value {
    json!({"model_dict": {
        "model_type": "LIBSVMNUSVR", "norm_type": "linear_rescale", "model": VECTORS,
        "feature_names": ["VMAF_integer_feature_adm3_score", "Speed_chroma_feature_speed_chroma_uv_score"],
        "feature_opts_dicts": [{"adm_enhn_gain_limit": 1.0}], "slopes": [0.01, 2, 3], "intercepts": [0, 1, -1],
        "chroma_correction_parameter": 120, "score_clip": [0, 100],
        "score_transform": {"enabled": true, "p1": 1.5, "knots": [[0, 0], [50, 60], [100, 100]], "out_gte_in": "true"},
    }})
}

/// The scores of a model whose inputs all have the value `input`.
fn scores(json: &str, request: &ModelRequest, input: f64) -> Option<Vec<f64>> {
    let model = Model {
        title: String::new(),
        predictors: file::parse(json.as_bytes(), request).ok()?,
    };
    let raw = model
        .predictors
        .iter()
        .map(|predictor| predictor.predict(std::iter::repeat(input)));
    let mut scores = Vec::new();
    model.append_scores(raw.collect(), &mut scores);
    assert_eq!(scores.len(), model.columns("vmaf").len());
    Some(scores)
}

fn is_plain(key: &str) -> bool {
    key.chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "_.-+".contains(letter))
}

fn long_form(request: &ModelRequest) -> String {
    let ModelRequest {
        origin,
        name,
        enable_transform,
        disable_clip,
        overrides,
    } = request;
    let origin = match origin {
        Origin::Version(version) => format!("version={version}"),
        Origin::Path(path) => format!("path={}", path.display()),
    };
    let flags = format!("enable_transform={enable_transform}:disable_clip={disable_clip}");
    let name = name.iter().map(|name| format!("name={name}"));
    let overrides = overrides.iter().map(
        |Override {
             extractor,
             option,
             value,
         }| format!("{extractor}.{option}={value}"),
    );
    [origin, flags]
        .into_iter()
        .chain(name)
        .chain(overrides)
        .collect::<Vec<_>>()
        .join(":")
}

pub fn model_setting() -> Target {
    let samples = [
        "version=a:name=x:enable_transform|path=b.json:adm.adm_csf_mode=1",
        "none|c/d:disable_clip=false",
    ];
    let json = definition().to_string();
    Target::new(samples, move |text| {
        // The parser asks whether a file exists, and must not be led out of the current folder.
        let is_rooted = |(slash, _)| !text[..slash].ends_with(char::is_alphanumeric);
        if text.contains("..") || text.match_indices('/').any(is_rooted) {
            return false;
        }
        let Ok(models) = parse_models(text) else {
            return false;
        };
        assert_eq!(
            parse_models(&Vec::from_iter(models.iter().map(long_form)).join("|")).unwrap(),
            models
        );
        for request in &models {
            assert_ne!(request.name.as_deref(), Some(""));
            match scores(&json, request, 0.5) {
                Some(scores) => assert!(scores[0].is_finite()),
                None => assert!(!request.overrides.is_empty()),
            }
        }
        true
    })
}

#[test]
fn any_model_setting_is_refused_or_reads_back_from_its_long_form() {
    model_setting().test(3000);
}

pub fn model_file() -> Target {
    let single = definition();
    let request = parse_models("a").unwrap().remove(0);
    let bootstrap = json!({"0": single, "1": single, "2": single});
    Target::new([single.to_string(), bootstrap.to_string()], move |text| {
        let Some(found) = scores(text, &request, 0.5) else {
            return false;
        };
        let file: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap();
        let clip = &file.get("model_dict").unwrap_or(&file["0"]["model_dict"])["score_clip"];
        assert!(
            !clip[0]
                .as_f64()
                .zip(clip[1].as_f64())
                .is_some_and(|(low, high)| found[0] < low || found[0] > high)
        );
        let bits = |scores: Vec<f64>| Vec::from_iter(scores.into_iter().map(f64::to_bits));
        assert_eq!(
            scores(&format!("{file:#}"), &request, 0.5).map(bits),
            Some(bits(found))
        );
        [0.0, f64::NAN]
            .into_iter()
            .all(|input| scores(text, &request, input).is_some())
    })
}

#[test]
fn any_model_file_is_refused_or_scores_within_its_clip() {
    model_file().test(3000);
}

pub fn support_vectors() -> Target {
    Target::new([VECTORS], |text| {
        let predict = |text: &str| {
            Regression::parse(text, 2)
                .map(|regression| regression.predict(&[0.5, 1.0]))
                .ok()
        };
        let score = predict(text);
        let spaced = predict(&text.replace(' ', " \t").replace('\n', " \r\n\n"));
        assert_eq!(score.map(f64::to_bits), spaced.map(f64::to_bits));
        // The kernel lies between 0 and 1, so the coefficients and rho bound the score.
        let numbers = text.split_whitespace().filter_map(|word| word.parse().ok());
        let bound: f64 = numbers
            .map(|number: f64| number.abs().max(0.0))
            .sum::<f64>()
            * 2.0;
        score
            .inspect(|score| assert!(score.abs() <= bound || bound.is_infinite(), "{score}"))
            .is_some()
    })
}

#[test]
fn any_support_vectors_are_refused_or_give_a_bounded_score_with_any_whitespace() {
    support_vectors().test(3000);
}

pub fn feature_setting() -> Target {
    Target::new(FEATURES, |text| {
        let Ok(features) = parse_features(text) else {
            return false;
        };
        assert!(
            features
                .iter()
                .all(|feature| is_plain(&feature.key(feature.name())))
        );
        assert_eq!(
            parse_features(
                &text
                    .replace(':', " : ")
                    .replace('=', " = ")
                    .replace('|', "| |")
            )
            .unwrap(),
            features
        );
        let mut joined = Vec::new();
        let mut join = || {
            features
                .iter()
                .map(|feature| feature.clone().join(&mut joined).ok())
                .collect::<Vec<_>>()
        };
        let positions = join();
        assert!(positions.contains(&None) || join() == positions);
        true
    })
}

#[test]
fn any_feature_setting_is_refused_or_has_plain_keys_and_joins_itself() {
    feature_setting().test(3000);
}

/// Reads `WIDTH HEIGHT KIND`, where the kind stands for a depth and a subsampling.
fn format(text: &str) -> Option<FrameFormat> {
    let numbers: Vec<u32> = text
        .split(' ')
        .map(|word| word.parse().ok())
        .collect::<Option<_>>()?;
    let [width @ (1..), height @ (1..), kind] = numbers[..] else {
        return None;
    };
    let chroma = [Chroma::Yuv420, Chroma::Yuv422, Chroma::Yuv444][kind as usize / 4 % 3];
    Some(FrameFormat {
        width,
        height,
        depth: [8, 10, 12, 16][kind as usize % 4],
        chroma,
    })
}

pub fn plan() -> Target {
    let samples = FEATURES.map(|features| format!("640 360 0\n{features}"));
    Target::new(samples, |text| {
        let plan = || {
            let (size, features) = text.split_once('\n')?;
            let mut format = format(size)?;
            let metric_set = Arc::new(MetricSet::new("none", features).ok()?);
            if !metric_set.needs().chroma {
                format.chroma = Chroma::None;
            }
            Some((Plan::new(format, &metric_set.features).ok()?, metric_set))
        };
        let Some((plan, metric_set)) = plan() else {
            return false;
        };
        let columns = ScoreTable::new(&metric_set, &plan.keys).unwrap().columns;
        let distinct: HashSet<_> = columns
            .iter()
            .map(|column| &column.key)
            .filter(|key| is_plain(key))
            .collect();
        assert_eq!(distinct.len(), columns.len(), "{:?}", plan.keys);
        for column in &columns {
            assert_eq!(
                Direction::of_key(&column.key),
                column.better,
                "{}",
                column.key
            );
        }
        assert!(
            (0..metric_set.features.len())
                .all(|feature| plan.keys.iter().any(|key| key.feature == feature))
        );
        true
    })
}

#[test]
fn any_plan_is_refused_or_gives_each_feature_keys_of_its_own() {
    plan().test(3000);
}

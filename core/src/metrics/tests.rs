//! What descriptors promise, and how the sums of several batches become values.

use std::sync::Arc;

use super::*;
use crate::backend::{Counter, JobPlanner, Pair, StoredFrame};
use crate::format::{Chroma, Filter, FrameFormat};
use crate::model::MetricSet;

const FORMAT: FrameFormat = FrameFormat {
    width: 640,
    height: 360,
    depth: 8,
    chroma: Chroma::Yuv444,
};
/// These settings add keys or change what is needed.
const VARIANTS: [&str; 12] = [
    "adm=debug=true",
    "float_adm=debug=true",
    "vif=debug=true",
    "float_vif=debug=true",
    "motion=debug=true:motion_five_frame_window=true",
    "float_motion=motion_add_uv=true",
    "psnr=enable_mse=true:enable_apsnr=true",
    "psnr=enable_chroma=false",
    "float_ssim=enable_lcs=true:enable_db=true",
    "float_ms_ssim=enable_lcs=true",
    "cambi=full_ref=true",
    "speed_temporal=speed_use_ref_diff=true",
];

fn metric_set(features: &str) -> MetricSet {
    MetricSet::new("none", features).unwrap()
}

fn plan(features: &str) -> Arc<Plan> {
    Plan::new(FORMAT, &metric_set(features).features).unwrap()
}

fn names(plan: &Plan) -> Vec<String> {
    plan.keys.iter().map(|key| key.name.clone()).collect()
}

#[test]
fn needs_agree_with_the_plan() {
    for features in Feature::names().chain(VARIANTS) {
        let mut set = metric_set(features);
        let unrated = set.needs();
        assert_eq!(unrated.frame_rate, ["xpsnr", "cvvdp"].contains(&features));
        set.set_frame_rate(50.0).unwrap();
        let needs = set.needs();
        let plan = Plan::new(FORMAT, &set.features).unwrap();
        assert_eq!(
            plan.window.earlier_pairs(),
            usize::from(needs.earlier_pairs)
        );
        assert!(needs.earlier_pairs <= unrated.earlier_pairs);
        let frames = (0..10).map(|index| (index, plan.window.references_needed(index)));
        let past = frames
            .clone()
            .map(|(index, needed)| index - needed.start)
            .fold(0, u64::max);
        let future = frames
            .map(|(index, needed)| needed.end - 1 - index)
            .fold(0, u64::max);
        assert_eq!(
            (past, future),
            (needs.past.into(), needs.future.into()),
            "{features}"
        );
        assert!(past <= FrameWindow::MAX_PAST);

        // The metrics of light read chroma where there is any, and score grey pictures under the same key.
        if !needs.colour {
            let luma = Plan::new(
                FrameFormat {
                    chroma: Chroma::None,
                    ..FORMAT
                },
                &set.features,
            );
            let is_the_same = luma.is_ok_and(|luma| names(&luma) == names(&plan));
            assert_eq!(needs.chroma, !is_the_same, "{features}");
        }
        let of_light = [
            "ssimulacra2",
            "butteraugli",
            "cvvdp",
            "delta_e_itp",
            "pu21_psnr",
        ];
        assert_eq!(needs.colour, of_light.contains(&features));
        let stands_alone = ["cambi", "siti", "blockiness", "blur"].contains(&features)
            || features.trim_start_matches("float_").starts_with("motion");
        assert_eq!(needs.reference, !stands_alone, "{features}");
        assert!(!needs.frame_rate);
    }
}

#[test]
fn a_key_has_the_same_direction_by_its_name_alone() {
    for features in Feature::names().chain(VARIANTS) {
        for key in &plan(features).keys {
            assert_eq!(Direction::of_key(&key.name), key.better, "{}", key.name);
        }
    }
    for (name, better) in [
        ("vmaf", Direction::Higher),
        ("aimless", Direction::Higher),
        ("psnr_cb", Direction::Higher),
        ("cambi_encw_320", Direction::Lower),
        ("mse_y", Direction::Lower),
        ("speed_chroma_uv", Direction::Lower),
        ("integer_aim", Direction::Lower),
        ("integer_motion2", Direction::Neither),
        ("vif_den_scale1", Direction::Neither),
        ("vmaf_stddev", Direction::Neither),
    ] {
        assert_eq!(Direction::of_key(name), better, "{name}");
    }
}

#[test]
fn options_change_units_and_pooling() {
    let units = |features| Vec::from_iter(plan(features).keys.iter().map(|key| key.unit));
    assert_eq!(units("float_ssim"), [Unit::Ratio]);
    assert_eq!(
        units("float_ssim=enable_lcs=true:enable_db=true"),
        [Unit::Decibels, Unit::Ratio, Unit::Ratio, Unit::Ratio]
    );
    for features in Feature::names().chain(VARIANTS) {
        let plan = plan(features);
        let aggregates = plan.aggregates(&vec![1; plan.sums_per_job], 1);
        assert_eq!(plan.has_aggregates(), !aggregates.is_empty(), "{features}");
        assert!(
            aggregates
                .iter()
                .all(|(key, _)| aggregate::is_aggregate(key))
        );
        assert!(
            !plan
                .keys
                .iter()
                .any(|key| aggregate::is_aggregate(&key.name))
        );
    }
}

#[test]
fn only_ciede_at_422_has_a_caveat() {
    for name in Feature::names() {
        for chroma in [Chroma::Yuv420, Chroma::Yuv422] {
            let plan = Plan::new(
                FrameFormat { chroma, ..FORMAT },
                &[Feature::new(name).unwrap()],
            )
            .unwrap();
            assert_eq!(
                plan.caveats().len(),
                usize::from(name == "ciede" && chroma == Chroma::Yuv422)
            );
        }
    }
}

#[test]
fn formats_that_cannot_be_scored_are_refused() {
    let psnr = &metric_set("psnr").features;
    let refusal = |format, features| Plan::new(format, features).err().unwrap().to_string();
    assert!(refusal(FORMAT, &[]).contains("nothing to measure"));
    assert!(refusal(FrameFormat { depth: 7, ..FORMAT }, psnr).contains("8 to 16 bits"));
    assert!(refusal(FrameFormat { width: 0, ..FORMAT }, psnr).contains("too small for psnr"));
    assert!(
        refusal(
            FrameFormat {
                width: 16385,
                ..FORMAT
            },
            psnr
        )
        .contains("too large")
    );
}

/// Scores the pairs of these reference frames, where frame `n` differs from the one before by `n` everywhere.
/// Returns the frames that were measured, and each pair's first value.
fn score_motion(
    plan: &Arc<Plan>,
    planner: &mut JobPlanner,
    collector: &mut FeatureCollector,
    indices: &[u64],
) -> (Vec<u64>, Vec<f64>) {
    let frame = StoredFrame::new(FORMAT, Box::new(()), Counter::default().ticket());
    let pair = |&index| Pair {
        reference_index: index,
        references: plan
            .window
            .references_needed(index)
            .map(|_| frame.clone())
            .collect(),
        distorted: frame.clone(),
        earlier: Default::default(),
        mapping: Arc::default(),
    };
    let jobs = planner
        .list(&Vec::from_iter(indices.iter().map(pair)))
        .unwrap();
    planner.advance(&jobs);
    let measured = Vec::from_iter(jobs.references().iter().map(|job| job.index));
    let mut sums = vec![0; indices.len()];
    sums.extend(measured.iter().map(|index| index * 256 * FORMAT.pixels()));
    let values = collector.collect(&jobs.with_sums(sums)).unwrap();
    (
        measured,
        values.into_iter().step_by(plan.keys.len()).collect(),
    )
}

#[test]
fn a_reference_frame_is_measured_once_by_each_executor() {
    let plan = plan("motion");
    let mut planner = JobPlanner::new(&plan, Filter::Bicubic);
    let mut collector = FeatureCollector::default();
    let mut score =
        |planner: &mut JobPlanner, indices| score_motion(&plan, planner, &mut collector, indices);
    assert_eq!(
        score(&mut planner, &[0, 1]),
        (vec![0, 1, 2], vec![0.0, 1.0])
    );
    assert_eq!(
        score(&mut planner, &[2, 9]),
        (vec![3, 8, 9, 10], vec![2.0, 9.0])
    );
    let mut replacement = JobPlanner::new(&plan, Filter::Bicubic);
    assert_eq!(
        score(&mut replacement, &[10]),
        (vec![9, 10, 11], vec![10.0])
    );
}

//! Holding the element's scores to libvmaf's.

use crate::oracle::{self, Scores};
use crate::picture::{Clip, Geometry};
use crate::pipeline::{Feed, Outcome, Pipeline, compare};
use crate::{content, environment};

pub const DEFAULT_MODEL: &str = "version=vmaf_v0.6.1";

/// The largest difference from libvmaf that docs/accuracy.md allows.
pub fn tolerance(key: &str) -> f64 {
    const BY_PREFIX: [(&[&str], f64); 3] = [
        // Its running sum in fp32 drifts.
        (&["psnr_hvs"], 5e-3),
        (&["vmaf_float"], 5e-4),
        (
            &[
                "float_", "speed_", "vmaf_v1", "ciede", "adm", "aim", "motion", "vif",
            ],
            5e-5,
        ),
    ];
    let row = BY_PREFIX
        .iter()
        .find(|(prefixes, _)| prefixes.iter().any(|prefix| key.starts_with(prefix)));
    // Elsewhere the integer sums are identical, so only the closing arithmetic could differ.
    row.map_or(1e-9, |&(_, tolerance)| tolerance)
}

/// Every frame must have the same keys and the same values.
#[track_caller]
pub fn assert_matches(ours: &[Scores], theirs: &[Scores], what: &str) {
    assert!(!theirs.is_empty());
    assert_eq!(ours.len(), theirs.len(), "{what}: frames");
    let mut largest = Scores::new();
    for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        assert_eq!(
            Vec::from_iter(ours.keys()),
            Vec::from_iter(theirs.keys()),
            "{what}: keys"
        );
        let mut wrong = Vec::new();
        for ((key, &ours), &theirs) in ours.iter().zip(theirs.values()) {
            match if ours == theirs || ours.is_nan() && theirs.is_nan() {
                0.0
            } else {
                (ours - theirs).abs()
            } {
                difference if difference <= tolerance(key) => {
                    let largest = largest.entry(key.clone()).or_default();
                    *largest = largest.max(difference);
                }
                _ => wrong.push(format!("{key} is {ours}, but libvmaf gives {theirs}")),
            }
        }
        assert!(
            wrong.is_empty(),
            "{what}: frame {index}:\n{}",
            wrong.join("\n")
        );
    }
    largest.retain(|_, difference| *difference > 0.0);
    largest
        .iter()
        .for_each(|(key, &difference)| report(difference, &format!("in {key}: {what}")));
    if largest.is_empty() {
        report(
            0.0,
            &format!("in all {} values: {what}", ours.len() * ours[0].len()),
        );
    }
}

/// Prints a comparison's largest difference, if `VMAFCOMPARE_SHOW_PARITY` asks for that.
pub fn report(difference: f64, what: &str) {
    if std::env::var_os("VMAFCOMPARE_SHOW_PARITY").is_some() {
        environment::note(&format!("parity: {difference:e} {what}"));
    }
}

/// Scores the feeds, which hold `clip`, and compares every value with libvmaf's.
#[track_caller]
pub fn check_feeds(clip: &Clip, feeds: [&Feed; 2], model: &str, features: &str) -> Outcome {
    let outcome = compare(feeds, &format!("model=\"{model}\" features=\"{features}\"")).ok();
    let what = format!("{:?} {model} {features}", clip.reference[0].geometry);
    assert_matches(
        &outcome.scores(),
        &oracle::score(clip, model, features).frames,
        &what,
    );
    outcome
}

#[track_caller]
pub fn check(clip: &Clip, model: &str, features: &str) -> Outcome {
    check_feeds(
        clip,
        clip.sides().map(Feed::plain).each_ref(),
        model,
        features,
    )
}

/// An extractor must match libvmaf as it is and with each set of options, and no two of these may score the same.
#[track_caller]
pub fn check_options(
    clip: &Clip,
    extractor: &str,
    sets: impl IntoIterator<Item = impl AsRef<str>>,
) -> Vec<Vec<Scores>> {
    let separator = if extractor.contains('=') { ':' } else { '=' };
    let requests = sets
        .into_iter()
        .map(|options| format!("{extractor}{separator}{}", options.as_ref()));
    let mut seen = Vec::new();
    let check_next = |features: String| {
        let scores = check(clip, "none", &features).scores();
        // The values are sorted, since suffixes change the order of the keys.
        let mut values: Vec<_> = scores
            .iter()
            .flat_map(Scores::values)
            .map(|value| value.to_bits())
            .collect();
        values.sort_unstable();
        assert!(!seen.contains(&values), "{features} has no effect");
        seen.push(values);
        scores
    };
    [extractor.to_owned()]
        .into_iter()
        .chain(requests)
        .map(check_next)
        .collect()
}

/// Scores the clip without a model, and without libvmaf.
pub fn run(clip: &Clip, features: &str) -> Outcome {
    compare(
        clip.sides().map(Feed::plain).each_ref(),
        &format!("model=none features=\"{features}\""),
    )
}

/// Nothing may be scored, and the error must hold all of `causes`.
#[track_caller]
pub fn assert_refused(geometry: Geometry, features: &str, causes: &[&str]) {
    assert!(
        run(&content::moving(geometry, 1, 1), features)
            .failed(causes)
            .frames
            .is_empty()
    );
}

/// The features' names, read from the error for an unknown one, so that a new one cannot be missed.
pub fn feature_names() -> Vec<String> {
    offered("unknown", "the features are ")
}

/// A feature's options, read from the error for an unknown one.
pub fn option_names(feature: &str) -> Vec<String> {
    offered(&format!("{feature}=unknown=1"), "its options are ")
}

/// The list that follows `lead` in the error for these features.
fn offered(features: &str, lead: &str) -> Vec<String> {
    let error = Pipeline::comparing(&format!("model=none features={features}"))
        .finish()
        .error
        .unwrap();
    let list = error
        .split_once(lead)
        .map_or("", |(_, rest)| rest.split(" (").next().unwrap());
    list.split_terminator(", ").map(String::from).collect()
}

//! Holding the element's scores to libvmaf's.

use crate::environment;
use crate::oracle::{self, Scores};
use crate::picture::Clip;
use crate::pipeline::{Feed, Outcome, compare};

pub const DEFAULT_MODEL: &str = "version=vmaf_v0.6.1";

/// The largest difference from libvmaf that docs/accuracy.md allows.
fn tolerance(key: &str) -> f64 {
    const BY_PREFIX: [(&[&str], f64); 3] = [
        // Its running sum in fp32 drifts.
        (&["psnr_hvs"], 5e-3),
        (&["vmaf_float"], 5e-4),
        (&["float_", "speed_", "vmaf_v1", "ciede", "adm", "aim", "motion", "vif"], 5e-5),
    ];
    let row = BY_PREFIX.iter().find(|(prefixes, _)| prefixes.iter().any(|prefix| key.starts_with(prefix)));
    // Elsewhere the integer sums are identical, so only the closing arithmetic could differ.
    row.map_or(1e-9, |&(_, tolerance)| tolerance)
}

/// Every frame must have the same keys and the same values. `VMAFCOMPARE_SHOW_PARITY` prints how close they were.
#[track_caller]
pub fn assert_matches(ours: &[Scores], theirs: &[Scores], what: &str) {
    assert!(!theirs.is_empty());
    assert_eq!(ours.len(), theirs.len(), "{what}: frames");
    let mut largest = 0f64;
    for (index, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(theirs.keys()), "{what}: keys");
        let mut wrong = Vec::new();
        for ((key, &ours), &theirs) in ours.iter().zip(theirs.values()) {
            match if ours == theirs || ours.is_nan() && theirs.is_nan() { 0.0 } else { (ours - theirs).abs() } {
                difference if difference <= tolerance(key) => largest = largest.max(difference),
                _ => wrong.push(format!("{key} is {ours}, but libvmaf gives {theirs}")),
            }
        }
        assert!(wrong.is_empty(), "{what}: frame {index}:\n{}", wrong.join("\n"));
    }
    if std::env::var_os("VMAFCOMPARE_SHOW_PARITY").is_some() {
        environment::note(&format!("parity: {largest:e} over {} values: {what}", ours.len() * ours[0].len()));
    }
}

/// Scores the feeds, which hold `clip`, and compares every value with libvmaf's.
#[track_caller]
pub fn check_feeds(clip: &Clip, feeds: [&Feed; 2], model: &str, features: &str) -> Outcome {
    let outcome = compare(feeds, &format!("model=\"{model}\" features=\"{features}\"")).ok();
    let what = format!("{:?} {model} {features}", clip.reference[0].geometry);
    assert_matches(&outcome.scores(), &oracle::score(clip, model, features).frames, &what);
    outcome
}

#[track_caller]
pub fn check(clip: &Clip, model: &str, features: &str) -> Outcome {
    check_feeds(clip, clip.sides().map(Feed::plain).each_ref(), model, features)
}

//! Running checks under proptest, on damaged copies of their samples.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};

use super::Target;

/// The characters that the parsers give a meaning to, and some that tend to break them.
const LETTERS: &str = "|:=.<> \n\0\",[]{}-0é\u{feff}";
const WORDS: &[&str] = &[
    "1e999",
    "1e308",
    "1e-320",
    "nan",
    "0x",
    "true",
    "null",
    "18446744073709551616",
];
const MAX_EXCERPT: usize = 40;
/// At least this share of the inputs must be accepted, and as many refused, or a check tests little.
const MIN_SHARE: f64 = 0.02;

/// A runner whose cases are the same on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override that.
pub fn runner(cases: u32) -> TestRunner {
    TestRunner::new(contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(0),
        // The seed is enough to repeat a failure.
        failure_persistence: None,
        ..Config::default()
    }))
}

impl Target {
    /// Checks the samples, and `cases` damaged copies of them.
    pub fn test(&self, cases: u32) {
        for sample in &self.samples {
            assert!(self.check(sample), "the sample {sample:?} is refused");
        }
        let accepted = Cell::new(0);
        let mut runner = runner(cases);
        let outcome = runner.run(&mutants(&self.samples), |text| {
            accepted.set(accepted.get() + u32::from(self.check(&text)));
            Ok(())
        });
        outcome.unwrap();
        let share = f64::from(accepted.get()) / f64::from(runner.config().cases);
        println!("{:.1}% of the inputs were accepted", 100.0 * share);
        assert!(
            (MIN_SHARE..=1.0 - MIN_SHARE).contains(&share),
            "too few inputs are accepted, or too few refused"
        );
    }
}

/// A sample in which up to three short stretches are replaced.
fn mutants(samples: &[String]) -> impl Strategy<Value = String> + use<> {
    let sample = select(samples.to_vec());
    // A product of two numbers is often zero, which makes the edit an insertion.
    let length = (0..4usize, 0..4usize).prop_map(|(one, other)| one * other);
    let edit = (any::<Index>(), length, replacement(sample.clone()));
    (sample, vec(edit, 1..4)).prop_map(|(sample, edits)| {
        let mut text: Vec<char> = sample.chars().collect();
        for (position, length, replacement) in edits {
            let start = position.index(text.len() + 1);
            let end = text.len().min(start + length);
            text.splice(start..end, replacement.chars());
        }
        String::from_iter(text)
    })
}

fn replacement(sample: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let excerpt = (sample, any::<Index>(), 0..MAX_EXCERPT).prop_map(|(sample, start, length)| {
        let start = start.index(sample.chars().count());
        sample.chars().skip(start).take(length).collect()
    });
    prop_oneof![
        Just(String::new()),
        (0..10u8).prop_map(|digit| digit.to_string()),
        select(Vec::from_iter(LETTERS.chars())).prop_map(String::from),
        select(WORDS).prop_map(String::from),
        excerpt,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "too few inputs are accepted")]
    fn a_check_that_accepts_everything_fails() {
        Target::new(["a=1"], |_| true).test(100);
    }

    #[test]
    #[should_panic(expected = "a rule is broken")]
    fn a_broken_rule_fails() {
        let check = |text: &str| {
            assert!(!text.contains("nan"), "a rule is broken");
            text.contains('=')
        };
        Target::new(["a=1"], check).test(1000);
    }
}

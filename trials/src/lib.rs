//! Seeded random trials for the unit tests. `VMAFCOMPARE_FUZZ_SECONDS` keeps each test going that long instead.

mod libfuzzer;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

/// What the parsers give a meaning to, and what tends to break them.
const LETTERS: &str = "|:=.<> \n\0\",[]{}-0é\u{feff}";
const WORDS: [&str; 8] = [
    "1e999",
    "1e308",
    "1e-320",
    "nan",
    "0x",
    "true",
    "null",
    "18446744073709551616",
];

/// Runs `trial` with `count` seeds, and names the one that fails.
pub fn repeat(count: u64, mut trial: impl FnMut(&mut Rng)) {
    let budget = std::env::var("VMAFCOMPARE_FUZZ_SECONDS")
        .ok()
        .map(|text| Duration::from_secs(text.parse().unwrap()));
    let start = Instant::now();
    for seed in (0..)
        .take_while(|&seed| seed < count || budget.is_some_and(|budget| start.elapsed() < budget))
    {
        assert!(
            catch_unwind(AssertUnwindSafe(|| trial(&mut Rng::with_seed(seed)))).is_ok(),
            "seed {seed} fails"
        );
    }
}

/// Gives `parse` the `samples` and `count` damaged copies, or under `scripts/fuzz` whatever libFuzzer makes of them.
/// It says whether it accepted one, and must do both now and then.
pub fn mutants(count: u64, samples: &[&str], mut parse: impl FnMut(&str) -> bool) {
    samples
        .iter()
        .for_each(|sample| assert!(parse(sample), "the sample {sample:?} is refused"));
    if libfuzzer::IS_LINKED {
        return libfuzzer::run(samples, parse);
    }
    let mut outcomes = [false; 2];
    repeat(count, |rng| {
        let mut text: Vec<char> = samples[rng.usize(..samples.len())].chars().collect();
        for _ in 0..rng.u8(1..4) {
            let start = rng.usize(..=text.len());
            let end = text.len().min(start + rng.usize(..4) * rng.usize(..4));
            let donor = samples[rng.usize(..samples.len())].chars();
            let splice: Vec<_> = match rng.u8(..5) {
                0 => Vec::new(),
                1 => vec![rng.digit(10)],
                2 => donor
                    .clone()
                    .skip(rng.usize(..donor.count()))
                    .take(rng.usize(..40))
                    .collect(),
                3 => LETTERS
                    .chars()
                    .skip(rng.usize(..LETTERS.chars().count()))
                    .take(1)
                    .collect(),
                _ => WORDS[rng.usize(..WORDS.len())].chars().collect(),
            };
            text.splice(start..end, splice);
        }
        outcomes[usize::from(parse(&String::from_iter(text)))] = true;
    });
    assert_eq!(
        outcomes, [true; 2],
        "the mutants must be refused and accepted, or they test little"
    );
}

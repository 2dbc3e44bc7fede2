//! Hands a property test's check to libFuzzer. docs/reliability.md says how to run the targets.

use std::fs;
use std::path::Path;

use vmafcompare_core::fuzzing::Target;

/// Defines libFuzzer's entry points for a function that returns a [`Target`].
#[macro_export]
macro_rules! fuzz {
    ($target:path) => {
        static TARGET: std::sync::LazyLock<vmafcompare_core::fuzzing::Target> =
            std::sync::LazyLock::new($target);

        libfuzzer_sys::fuzz_target!(
            init: $crate::seed_corpus(env!("CARGO_BIN_NAME"), &TARGET),
            |input: &[u8]| {
                TARGET.check(&String::from_utf8_lossy(input));
            }
        );
    };
}

/// Writes the samples into the target's corpus, before libFuzzer reads it.
pub fn seed_corpus(name: &str, target: &Target) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("corpus")
        .join(name);
    fs::create_dir_all(&corpus).unwrap();
    for (number, sample) in target.samples.iter().enumerate() {
        fs::write(corpus.join(format!("sample-{number}")), sample).unwrap();
    }
}

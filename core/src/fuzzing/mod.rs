//! Checks of the parsers, in a form that both the property tests and `fuzz/` can run.

#[cfg(any(test, feature = "proptest"))]
mod random;

#[cfg(any(test, feature = "proptest"))]
pub use random::runner;

/// A parser with the rules that must hold for whatever it accepts.
pub struct Target {
    /// Valid inputs, from which the others are made.
    pub samples: Vec<String>,
    check: Box<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Target {
    /// `check` returns whether the parser accepted the text, and panics if a rule is broken.
    pub fn new(
        samples: impl IntoIterator<Item: Into<String>>,
        check: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self {
            samples: samples.into_iter().map(Into::into).collect(),
            check: Box::new(check),
        }
    }

    /// Returns whether the parser accepts `text`, and panics if a rule is broken.
    pub fn check(&self, text: &str) -> bool {
        (self.check)(text)
    }
}

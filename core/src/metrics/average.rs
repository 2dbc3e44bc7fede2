//! The mean of a key over frames, which some metrics define in a way of their own.
//!
//! It is made of the frames' values alone, so windows, chunks and logs all give it.

use super::cvvdp::jod;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Average {
    #[default]
    Arithmetic,
    /// XPSNR's: decibels of the mean root error. An infinite value counts, as no error.
    RootError,
    /// ColorVideoVDP's: the JOD of the root mean square distortion.
    Jod,
}

impl Average {
    /// What a value adds to the sum.
    pub fn term(self, value: f64) -> f64 {
        match self {
            Self::Arithmetic => value,
            Self::RootError => 10f64.powf(-value / 20.0),
            Self::Jod => jod::to_term(value),
        }
    }

    /// The average of values whose terms have this mean.
    pub fn of_mean_term(self, term: f64) -> f64 {
        match self {
            Self::Arithmetic => term,
            Self::RootError => -20.0 * term.log10(),
            Self::Jod => jod::of_term(term),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_average_of_one_value_is_that_value() {
        for average in [Average::Arithmetic, Average::RootError, Average::Jod] {
            for value in [-3.0, 4.5, 9.99, 9.999, 10.0] {
                let found = average.of_mean_term(average.term(value));
                assert!((found - value).abs() < 1e-12, "{average:?}: {found}");
            }
        }
    }
}

//! An extractor's options: their names, ranges, and how libvmaf reads and prints their values.

use crate::refusal::{Checked, refuse, require};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Flag,
    Integer,
    Number,
    Choice(&'static [&'static str]),
    Folder,
}

/// Values of every kind are held as numbers; a flag is 0 or 1, a choice is its position, and a folder is 1 if given.
#[derive(Clone, Copy)]
pub(super) struct OptionSpec {
    pub name: &'static str,
    pub default: f64,
    kind: Kind,
    min: f64,
    max: f64,
    /// What a value other than the default adds to the keys.
    suffix: Option<&'static str>,
    /// Keys that this option adds, and to which libvmaf appends no suffixes.
    pub bare_keys: &'static [&'static str],
}

impl OptionSpec {
    pub const fn flag(name: &'static str, default: bool) -> Self {
        Self {
            kind: Kind::Flag,
            ..Self::number(name, default as u8 as f64, 0.0, 1.0)
        }
    }

    pub const fn integer(name: &'static str, default: i32, min: i32, max: i32) -> Self {
        Self {
            kind: Kind::Integer,
            ..Self::number(name, default as f64, min as f64, max as f64)
        }
    }

    pub const fn number(name: &'static str, default: f64, min: f64, max: f64) -> Self {
        Self {
            name,
            default,
            kind: Kind::Number,
            min,
            max,
            suffix: None,
            bare_keys: &[],
        }
    }

    /// The first word is the default.
    pub const fn choice(name: &'static str, words: &'static [&'static str]) -> Self {
        Self {
            kind: Kind::Choice(words),
            ..Self::integer(name, 0, 0, words.len() as i32 - 1)
        }
    }

    pub const fn folder(name: &'static str) -> Self {
        Self {
            kind: Kind::Folder,
            ..Self::flag(name, false)
        }
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    pub const fn adding_bare_keys(self, bare_keys: &'static [&'static str]) -> Self {
        Self { bare_keys, ..self }
    }

    pub const fn suffixed(self, suffix: &'static str) -> Self {
        Self {
            suffix: Some(suffix),
            ..self
        }
    }

    pub fn parse(&self, text: &str) -> Checked<f64> {
        let Self { name, min, max, .. } = *self;
        if self.is_folder() {
            require!(!text.is_empty(), "{name} is a folder's name");
            return Ok(1.0);
        }
        if self.kind == Kind::Flag {
            return match text {
                "true" => Ok(1.0),
                "false" => Ok(0.0),
                _ => refuse!("{name} is true or false, not {text:?}"),
            };
        }
        if let Kind::Choice(words) = self.kind {
            let position = words.iter().position(|&word| word == text);
            return Ok(position
                .ok_or_else(|| format!("{name} is {}, not {text:?}", words.join(" or ")))?
                as f64);
        }
        let single = text.parse().ok().filter(|value: &f32| value.is_finite());
        // libvmaf passes every number through a float and six digits before it uses it.
        let value: f64 = single
            .and_then(|single| six_digits(single.into()).parse().ok())
            .ok_or_else(|| format!("{name} is a number, not {text:?}"))?;
        require!(
            self.kind != Kind::Integer || value.fract() == 0.0,
            "{name} is a whole number, not {text}"
        );
        require!(
            (min..=max).contains(&value),
            "{name} lies between {} and {}, and {text} does not",
            six_digits(min),
            six_digits(max)
        );
        Ok(value)
    }

    pub fn key_suffix(&self, value: f64) -> Option<String> {
        let suffix = self.suffix.filter(|_| value != self.default)?;
        Some(match self.kind {
            Kind::Flag | Kind::Folder => format!("_{suffix}"),
            Kind::Choice(words) => format!("_{suffix}_{}", words[value as usize]),
            Kind::Integer | Kind::Number => format!("_{suffix}_{}", six_digits(value)),
        })
    }
}

/// C's `%g`. The C library's own would follow the application's locale.
fn six_digits(value: f64) -> String {
    let scientific = format!("{value:.5e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let shortest = |digits: &str| digits.parse().unwrap_or(value).to_string();
    if (-4..6).contains(&exponent) {
        shortest(&scientific)
    } else {
        format!("{}e{exponent:+03}", shortest(mantissa))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_as_c_prints_them() {
        let cases = [
            (0.0, "0"),
            (1.0, "1"),
            (1.2345678, "1.23457"),
            (0.0001, "0.0001"),
            (0.00002, "2e-05"),
            (999999.5, "1e+06"),
        ];
        for (value, printed) in cases {
            assert_eq!(six_digits(value), printed);
        }
    }

    #[test]
    fn bad_values_are_refused() {
        let spec = OptionSpec::integer("mode", 0, 0, 3);
        assert_eq!(spec.parse("2.0").unwrap(), 2.0);
        for text in ["", "4", "-1", "1.5", "1,5", "nan", "inf", "2x"] {
            assert!(spec.parse(text).unwrap_err().contains("mode"), "{text}");
        }
    }
}

//! Times as people write them in flags and settings: `40ms`, `1.5 s`, `1h 30min`.

use std::time::Duration;

const NANOSECONDS_PER_SECOND: u128 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum DurationError {
    #[error("give a number and a unit (ns, us, ms, s, min or h), such as 40ms")]
    Syntax,
    #[error("it cannot be negative")]
    Negative,
    #[error("it is too long")]
    TooLong,
}

/// Reads a time, to the nearest nanosecond.
///
/// Only zero needs no unit: by a bare number people mean seconds, and GStreamer means nanoseconds.
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    let total = u128::try_from(nanoseconds(text)?).map_err(|_| DurationError::Negative)?;
    let seconds = u64::try_from(total / NANOSECONDS_PER_SECOND);
    Ok(Duration::new(
        seconds.map_err(|_| DurationError::TooLong)?,
        (total % NANOSECONDS_PER_SECOND) as u32,
    ))
}

/// Like [`parse`], for a time that may be negative. The result is in nanoseconds.
pub fn parse_signed(text: &str) -> Result<i64, DurationError> {
    i64::try_from(nanoseconds(text)?).map_err(|_| DurationError::TooLong)
}

fn nanoseconds(text: &str) -> Result<i128, DurationError> {
    let read = |text: &str| match humantime::parse_duration(text) {
        Ok(duration) => Ok(duration.as_nanos() as i128),
        Err(_) => Err(DurationError::Syntax),
    };
    let text = text.trim().to_ascii_lowercase();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    // humantime takes no sign, exponent or part of a nanosecond, so a lone number scales its unit instead.
    match number.trim().parse::<f64>() {
        Ok(0.0) => Ok(0),
        Ok(count) if count.is_finite() => {
            let scale = read(&format!("1{unit}"))? as f64;
            Ok((count * scale).round() as i128)
        }
        _ => read(&text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_has_its_value() {
        let cases = [
            ("0", 0),
            ("-0.0", 0),
            ("0 frames", 0),
            ("7ns", 7),
            ("0.6ns", 1),
            ("+3us", 3_000),
            ("16.6666667ms", 16_666_667),
            (" 40 MS ", 40_000_000),
            (".5s", 500_000_000),
            ("2.s", 2_000_000_000),
            ("1E-3s", 1_000_000),
            ("1.5 min", 90_000_000_000),
            ("1h", 3_600_000_000_000),
            ("1h 30min", 5_400_000_000_000),
        ];
        for (text, value) in cases {
            assert_eq!(parse(text), Ok(Duration::from_nanos(value)), "{text}");
            assert_eq!(parse_signed(text), Ok(value as i64), "{text}");
        }
    }

    #[test]
    fn mistakes_are_told_apart() {
        for text in [
            "", "2", "s", "inf", "nans", "inf s", "nan s", "--1s", "1 frame", "1s 2",
        ] {
            assert_eq!(parse(text), Err(DurationError::Syntax), "{text}");
        }
        assert_eq!(parse("-40ms"), Err(DurationError::Negative));
        assert_eq!(parse_signed("-40ms"), Ok(-40_000_000));
        assert_eq!(parse("1e30h"), Err(DurationError::TooLong));
        assert_eq!(parse_signed("1e10s"), Err(DurationError::TooLong));
    }
}

//! Values with units.

use vmafcompare_core::duration::{self, DurationError};

const BYTE_UNITS: [(&str, f64); 7] = [
    ("", 1.0),
    ("K", KIB),
    ("KiB", KIB),
    ("M", MIB),
    ("MiB", MIB),
    ("G", GIB),
    ("GiB", GIB),
];
const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
const GIB: f64 = KIB * MIB;

/// Reads a time in nanoseconds, which the element's properties hold up to `i64::MAX`.
pub fn time(text: &str) -> Result<u64, DurationError> {
    u64::try_from(duration::parse_signed(text)?).map_err(|_| DurationError::Negative)
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    const ADVICE: &str = "give bytes, or a size such as 512M";
    let text = text.trim();
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = &text[number.len()..];
    let count: f64 = number.trim().parse().map_err(|_| ADVICE)?;
    if count == 0.0 {
        return Ok(0);
    }
    let (_, scale) = BYTE_UNITS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(unit))
        .ok_or(ADVICE)?;
    let bytes = (count * scale).round();
    if (0.0..i64::MAX as f64).contains(&bytes) {
        Ok(bytes as u64)
    } else {
        Err(ADVICE)
    }
}

/// A set of bits, in decimal or after `0x`. As in C, a negative number counts down from the top: -1 has them all.
pub fn mask(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let number = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let number = number.map_err(|_| "give a whole number, such as 16, 0xff or -1")?;
    Ok(number as u64)
}

/// `24000/1001`, `25`, or `29.97`, which stands for its exact NTSC rate.
pub fn frame_rate(text: &str) -> Result<(i32, i32), &'static str> {
    let decimal = || {
        let rate = text
            .parse::<f64>()
            .ok()
            .filter(|rate| (0.0..1e6).contains(rate))?;
        let thousands = (rate * 1.001).round();
        let is_ntsc = rate.fract() != 0.0 && (thousands / 1.001 - rate).abs() < 0.005;
        Some(if is_ntsc {
            (thousands as i32 * 1000, 1001)
        } else {
            ((rate * 1000.0).round() as i32, 1000)
        })
    };
    let rate = text.split_once('/').map_or_else(decimal, |(frames, time)| {
        frames.parse().ok().zip(time.parse().ok())
    });
    rate.filter(|&(frames, time)| frames > 0 && time > 0)
        .ok_or("give a rate such as 25 or 24000/1001")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_read() {
        assert_eq!(
            ["-40ms", "1.5 s", "0"].map(duration::parse_signed),
            [Ok(-40_000_000), Ok(1_500_000_000), Ok(0)]
        );
        assert!(
            ["2", "ms", "1e30h", "-1s", "inf"]
                .iter()
                .all(|text| time(text).is_err())
        );
        assert_eq!(
            ["1000", "512M", "2gib"].map(bytes),
            [Ok(1000), Ok(512 << 20), Ok(2 << 30)]
        );
        assert_eq!(
            ["25", "23.976", "30/1"].map(frame_rate),
            [Ok((25000, 1000)), Ok((24000, 1001)), Ok((30, 1))]
        );
        assert!(
            ["0", "1/0", "-5", "fast"]
                .iter()
                .all(|text| frame_rate(text).is_err())
        );
    }
}

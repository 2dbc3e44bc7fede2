//! Values with units.

const TIME_UNITS: [(&str, f64); 6] = [
    ("ns", 1.0),
    ("us", 1e3),
    ("ms", 1e6),
    ("s", 1e9),
    ("min", 60e9),
    ("h", 3600e9),
];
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

fn quantity(text: &str, units: &[(&str, f64)]) -> Option<i64> {
    let number = text.trim().trim_end_matches(char::is_alphabetic);
    let (unit, number) = (
        &text.trim()[number.len()..],
        number.trim().parse::<f64>().ok()?,
    );
    let scale = units
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(unit))
        .map(|&(_, scale)| scale);
    let value = number * scale.or((number == 0.0).then_some(1.0))?;
    (value.abs() < i64::MAX as f64).then_some(value.round() as i64)
}

/// In nanoseconds. A bare number is refused: people mean seconds, and the element means nanoseconds.
pub fn signed_time(text: &str) -> Result<i64, &'static str> {
    quantity(text, &TIME_UNITS)
        .ok_or("give a number and a unit (ns, us, ms, s, min or h), such as 40ms")
}

pub fn time(text: &str) -> Result<u64, &'static str> {
    signed_time(text)?
        .try_into()
        .map_err(|_| "it cannot be negative")
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    quantity(text, &BYTE_UNITS)
        .and_then(|bytes| bytes.try_into().ok())
        .ok_or("give bytes, or a size such as 512M")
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
            ["-40ms", "1.5 s", "0"].map(signed_time),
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

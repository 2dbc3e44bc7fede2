//! The lines of a YUV4MPEG2 stream. Reading them here lets threads fetch any frame, and only its luma.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, ensure};
use vmafcompare::{ColourRange, Siting};

use super::planar::{Chroma, DEPTHS, Planar};

pub const MAGIC: &[u8] = b"YUV4MPEG2";
/// A frame's line, unless it has parameters.
pub const PLAIN_FRAME_LINE: &[u8] = b"FRAME\n";
pub const MAX_LINE_BYTES: usize = 4096;

/// Reads up to and including the next newline, but no more than `MAX_LINE_BYTES` bytes.
pub fn read_line(reader: &mut impl BufRead) -> std::io::Result<Vec<u8>> {
    let mut line = Vec::new();
    reader
        .take(MAX_LINE_BYTES as u64)
        .read_until(b'\n', &mut line)?;
    Ok(line)
}

pub fn check_frame_line(line: &[u8], index: u64) -> Result<()> {
    let begins_well = line
        .iter()
        .zip(b"FRAME")
        .all(|(found, expected)| found == expected);
    ensure!(
        begins_well,
        "it is damaged, or its header is wrong: frame {index} does not begin with FRAME"
    );
    ensure!(line.ends_with(b"\n"), truncated(index));
    Ok(())
}

pub fn truncated(index: u64) -> String {
    format!("it is truncated: it ends inside frame {index}")
}

/// Gives nothing for a rare format, such as 4:1:1, which is left to FFmpeg.
pub fn parse_header(line: &[u8]) -> Result<Option<Planar>> {
    ensure!(
        line.ends_with(b"\n"),
        "it is truncated: it ends inside its y4m header"
    );
    let line = String::from_utf8_lossy(&line[MAGIC.len()..]);
    let field = |tag: &str| {
        line.split_ascii_whitespace()
            .find_map(|word| word.strip_prefix(tag))
    };
    let side = |tag| {
        field(tag)
            .and_then(|text| text.parse().ok())
            .context("its y4m header gives no size")
    };
    // 0:0 means unknown.
    let ratio = |tag| {
        let (above, below) = field(tag)?.split_once(':')?;
        above
            .parse()
            .ok()
            .zip(below.parse().ok())
            .filter(|&(above, below)| above > 0 && below > 0)
    };

    let Some((chroma, depth, siting)) = parse_colour_space(field("C").unwrap_or("420")) else {
        return Ok(None);
    };
    let mut planar = Planar::new(side("W")?, side("H")?, depth, chroma)?;
    planar.rate = ratio("F");
    let display = &mut planar.display;
    display.pixel_aspect =
        ratio("A").map_or(1.0, |(width, height)| f64::from(width) / f64::from(height));
    display.siting = siting;
    display.is_interlaced = matches!(field("I"), Some("t" | "b"));
    display.range = match field("XCOLORRANGE=") {
        Some("FULL") => Some(ColourRange::Full),
        Some("LIMITED") => Some(ColourRange::Limited),
        _ => None,
    };
    Ok(Some(planar))
}

/// The subsampling, the depth, and where chroma is sited.
fn parse_colour_space(name: &str) -> Option<(Chroma, u32, Option<Siting>)> {
    let sited = |left, top| Some((Chroma::Yuv420, 8, Some(Siting { left, top })));
    let (chroma, depth) = match name {
        "420jpeg" => return sited(false, false),
        "420mpeg2" => return sited(true, false),
        "420paldv" => return sited(true, true),
        "444alpha" => (name, ""),
        _ => match name.strip_prefix("mono") {
            Some(depth) => ("mono", depth),
            None => name.split_once('p').unwrap_or((name, "")),
        },
    };
    let depth = if depth.is_empty() {
        8
    } else {
        depth.parse().ok()?
    };
    DEPTHS
        .contains(&depth)
        .then_some((Chroma::named(chroma)?, depth, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_read() {
        let parse = |fields: &str| parse_header(format!("YUV4MPEG2 {fields}\n").as_bytes());
        let full = parse("W175 H99 F30000:1001 It A0:0 C422p10 XYSCSS=422P10 XCOLORRANGE=FULL")
            .unwrap()
            .unwrap();
        assert_eq!(
            (full.frame_bytes(), full.rate, full.display.pixel_aspect),
            (2 * 351 * 99, Some((30000, 1001)), 1.0)
        );
        assert!(full.display.is_interlaced && full.display.range == Some(ColourRange::Full));
        for (space, bytes) in [
            ("", 24),
            ("C420paldv", 24),
            ("Cmono", 16),
            ("Cmono12", 32),
            ("C444alpha", 64),
        ] {
            assert_eq!(
                parse(&format!("W4 H4 {space}"))
                    .unwrap()
                    .unwrap()
                    .frame_bytes(),
                bytes,
                "{space}"
            );
        }
        for space in ["C411", "C420p9"] {
            assert_eq!(parse(&format!("W4 H4 {space}")).unwrap(), None);
        }
        for (fields, cause) in [("W4", "no size"), ("W0 H4", "0x4")] {
            assert!(
                parse(fields).unwrap_err().to_string().contains(cause),
                "{fields}"
            );
        }
    }
}

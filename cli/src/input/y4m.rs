//! The lines of a YUV4MPEG2 stream. GStreamer's own reader knows only 8 bits before version 1.28.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};

use super::planar::{Chroma, Planar};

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

pub fn parse_header(line: &[u8]) -> Result<Planar> {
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

    let (chroma, depth, site) = parse_colour_space(field("C").unwrap_or("420"))?;
    let mut planar = Planar::new(side("W")?, side("H")?, depth, chroma)?;
    planar.rate = ratio("F");
    planar.pixel_aspect = ratio("A");
    let tags = [
        ("chroma-site", site),
        (
            "interlace-mode",
            matches!(field("I"), Some("t" | "b")).then_some("interleaved"),
        ),
        // The fields are range, matrix, transfer and primaries, of which y4m knows the first.
        (
            "colorimetry",
            (field("XCOLORRANGE=") == Some("FULL")).then_some("1:0:0:0"),
        ),
    ];
    planar.tags = tags
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect();
    Ok(planar)
}

/// The subsampling, the depth, and GStreamer's name for where chroma is sited.
fn parse_colour_space(name: &str) -> Result<(Chroma, u32, Option<&'static str>)> {
    let sitings = [
        ("420jpeg", "jpeg"),
        ("420mpeg2", "mpeg2"),
        ("420paldv", "dv"),
    ];
    if let Some((_, site)) = sitings.into_iter().find(|&(known, _)| known == name) {
        return Ok((Chroma::Yuv420, 8, Some(site)));
    }
    let (chroma, depth) = match name.strip_prefix("mono") {
        Some(depth) => ("mono", depth),
        None => name
            .split_once('p')
            .filter(|_| name != "444alpha")
            .unwrap_or((name, "")),
    };
    let depth = if depth.is_empty() {
        Ok(8)
    } else {
        depth.parse()
    };
    match (Chroma::named(chroma), depth) {
        (Some(chroma), Ok(depth)) => Ok((chroma, depth, None)),
        _ => bail!("its colour space is {name:?}; only 420, 422, 444 and mono can be scored"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_read() {
        let parse = |fields: &str| parse_header(format!("YUV4MPEG2 {fields}\n").as_bytes());
        let full =
            parse("W175 H99 F30000:1001 It A0:0 C422p10 XYSCSS=422P10 XCOLORRANGE=FULL").unwrap();
        assert_eq!(
            (full.frame_bytes(), full.rate, full.pixel_aspect),
            (2 * 351 * 99, Some((30000, 1001)), None)
        );
        assert_eq!(
            full.tags,
            [
                ("interlace-mode", "interleaved"),
                ("colorimetry", "1:0:0:0")
            ]
        );
        for (space, bytes) in [
            ("", 24),
            ("C420paldv", 24),
            ("Cmono", 16),
            ("Cmono12", 32),
            ("C444alpha", 64),
        ] {
            assert_eq!(
                parse(&format!("W4 H4 {space}")).unwrap().frame_bytes(),
                bytes,
                "{space}"
            );
        }
        for (fields, cause) in [
            ("W4", "no size"),
            ("W0 H4", "0x4"),
            ("W4 H4 C411", "411"),
            ("W4 H4 C420p9", "9 bits"),
        ] {
            assert!(
                parse(fields).unwrap_err().to_string().contains(cause),
                "{fields}"
            );
        }
    }
}

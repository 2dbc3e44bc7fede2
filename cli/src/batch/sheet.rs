//! A list of pairs, as spreadsheets save it and people type it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use csv::StringRecord;

use super::Entry;

const SEPARATORS: [u8; 3] = *b",;\t";
/// What each column may be called: the reference's, the encode's and the name's.
const HEADINGS: [&[&str]; 3] = [
    &["reference", "ref", "source", "master", "original"],
    &["distorted", "dist", "dis", "encode", "encoded"],
    &["name"],
];
/// No list is this long, and a video that was given by mistake need not be read.
const MAX_BYTES: u64 = 16 << 20;

/// Paths count from the list's own folder.
pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let metadata = path.metadata()?;
    ensure!(
        !metadata.is_dir(),
        "it is a folder; give that of the encodes after it"
    );
    ensure!(
        metadata.len() <= MAX_BYTES,
        "it is too large to be a list of pairs"
    );
    let folder = path.parent().filter(|_| metadata.is_file());
    parse(&std::fs::read(path)?, folder.unwrap_or(Path::new("")))
}

fn parse(bytes: &[u8], folder: &Path) -> Result<Vec<Entry>> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    ensure!(
        !is_damaged && !text.contains('\0'),
        "it is not UTF-8 text; save it as CSV UTF-8"
    );
    for separator in SEPARATORS {
        let rows = rows(&text, separator)?;
        ensure!(!rows.is_empty(), "it is empty");
        // A title may stand above the headings.
        for (position, headings) in rows.iter().enumerate() {
            let [reference, distorted, name] = HEADINGS.map(|names| column(headings, names));
            if let Some(files) = reference?.zip(distorted?) {
                let (rows, name) = (&rows[position + 1..], name?);
                ensure!(!rows.is_empty(), "it has headings, but no pairs");
                return Ok(rows
                    .iter()
                    .map(|row| entry(row, headings.len(), files.into(), name, folder))
                    .collect());
            }
        }
    }
    bail!(
        "a row must name the columns reference and distorted, with commas, semicolons or tabs between them"
    )
}

fn column(headings: &StringRecord, names: &[&str]) -> Result<Option<usize>> {
    let is_named = |&column: &usize| {
        names
            .iter()
            .any(|name| cell(headings, column).eq_ignore_ascii_case(name))
    };
    match Vec::from_iter((0..headings.len()).filter(is_named))[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        [one, other, ..] => bail!(
            "both {:?} and {:?} could be the {}",
            &headings[one],
            &headings[other],
            names[0]
        ),
    }
}

/// Without the empty ones.
fn rows(text: &str, separator: u8) -> Result<Vec<StringRecord>> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All);
    let mut rows: Vec<_> = reader
        .from_reader(text.as_bytes())
        .into_records()
        .collect::<Result<_, _>>()?;
    rows.retain(|row| row.iter().any(|cell| !cell.is_empty()));
    Ok(rows)
}

/// Quotes after a space are still part of the cell.
fn cell(row: &StringRecord, column: usize) -> &str {
    let cell = row.get(column).unwrap_or_default();
    cell.strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(cell)
}

fn entry(
    row: &StringRecord,
    width: usize,
    columns: [usize; 2],
    name: Option<usize>,
    folder: &Path,
) -> Entry {
    let cells = columns.map(|column| cell(row, column));
    let name = name
        .map(|column| cell(row, column))
        .filter(|name| !name.is_empty());
    let problem = match cells {
        _ if row.iter().skip(width).any(|cell| !cell.is_empty()) => Some(
            "has more cells than there are headings; put a name that holds the separator in quotes",
        ),
        _ if cells.concat().contains(['\n', '\r']) => Some("has a quote that is not closed"),
        ["", _] => Some("has no reference"),
        [_, ""] => Some("has no distorted video"),
        _ if name.is_some_and(|name| name.contains('/') || name == "..") => {
            Some("has a name that no file could have")
        }
        _ => None,
    };
    let line = row.position().map_or(0, csv::Position::line);
    Entry {
        name: name.map(String::from),
        files: cells.map(|cell| match cell {
            "" => PathBuf::new(),
            // That would be standard input.
            "-" => folder.join("./-"),
            _ => folder.join(cell),
        }),
        problem: problem.map(|problem| format!("line {line} {problem}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<Entry>> {
        parse(bytes.as_ref(), Path::new("list"))
    }

    #[test]
    fn every_way_to_save_it_gives_the_same_pairs() {
        let pairs = [["list/a é.mov", "list/a,1.mp4"], ["/b.mov", "list/b.mp4"]];
        let expected = pairs.map(|files| Entry {
            name: None,
            files: files.map(PathBuf::from),
            problem: None,
        });
        let tabs = "\u{feff}Source\tEncode\r\na é.mov\ta,1.mp4\r\n/b.mov\tb.mp4\r\n";
        let texts = [
            "reference,distorted\na é.mov,\"a,1.mp4\"\n/b.mov,b.mp4",
            "\u{feff}REFERENCE;Distorted;\r\n;;\r\na é.mov;a,1.mp4;\r\n\r\n/b.mov;b.mp4;\r\n;;\r\n",
            "sep=;\r\"note\";\"dist\";\"ref\"\r\"x\ny\";a,1.mp4;a é.mov\r;b.mp4;/b.mov\r",
            "Spring tests\n\n ref ; dis \n \"a é.mov\" ; a,1.mp4\n/b.mov ; b.mp4 \n",
            tabs,
        ];
        let utf16 = Vec::from_iter(tabs.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
            assert_eq!(read(bytes).unwrap(), expected, "{}", bytes.escape_ascii());
        }
    }

    #[test]
    fn what_is_ambiguous_is_named() {
        for (bytes, cause) in [
            (&b"a.mov,a.mp4\n"[..], "a row must name"),
            (b"ref,source,dist\na,b,c", "both \"ref\" and \"source\""),
            (b"ref,dist\n\xe9.mov,a.mp4", "not UTF-8"),
            (b"ref,dist\n", "no pairs"),
            (b",,\n", "empty"),
            (b"ref,dist\na,1.mov,a.mp4", "line 2 has more cells"),
            (b"ref,dist\na.mov", "line 2 has no distorted"),
            (b"ref,dist\na.mov,\"a.mp4\nb.mov,b.mp4", "not closed"),
            (b"ref,dist,name\na,b,../c", "no file could have"),
        ] {
            let found = read(bytes).map_or_else(
                |error| Some(error.to_string()),
                |mut all| all.remove(0).problem,
            );
            assert!(
                found.as_ref().is_some_and(|found| found.contains(cause)),
                "{cause}: {found:?}"
            );
        }
    }
}

//! Pairs from two folders, by their files' names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Entry;
use crate::terminal::name_of;

/// What lies beside videos, and is none.
const OTHER_EXTENSIONS: [&str; 14] = [
    "csv", "db", "html", "ini", "json", "jsonl", "log", "md", "md5", "sha256", "srt", "txt", "vtt",
    "xml",
];

fn videos_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| {
        let extension = path.extension().unwrap_or_default();
        let is_other = OTHER_EXTENSIONS
            .iter()
            .any(|other| extension.eq_ignore_ascii_case(other));
        !is_other && !path.is_dir() && !stem(path).starts_with('.')
    });
    ensure!(!paths.is_empty(), "it has no videos");
    paths.sort();
    Ok(paths)
}

fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

pub fn pair_up(references: &Path, encodes: &Path) -> Result<Vec<Entry>> {
    let list = |folder| videos_in(folder).with_context(|| name_of(folder));
    Ok(matched(&list(references)?, &list(encodes)?))
}

/// An encode's reference has its stem, or else the longest one that begins it and ends at the end of a word.
fn matched(references: &[PathBuf], encodes: &[PathBuf]) -> Vec<Entry> {
    let stems = Vec::from_iter(references.iter().map(|path| stem(path)));
    let mut is_used = vec![false; references.len()];
    let entry = |files, problem| Entry {
        name: None,
        files,
        problem,
    };
    let mut entries = Vec::new();
    for encode in encodes {
        let name = stem(encode);
        let begins = |stem: &&String| {
            name.strip_prefix(*stem)
                .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        let longest = stems.iter().filter(begins).max_by_key(|stem| stem.len());
        let found = Vec::from_iter((0..stems.len()).filter(|&at| Some(&stems[at]) == longest));
        found.iter().for_each(|&at| is_used[at] = true);
        let (reference, problem) = match found[..] {
            [] => (PathBuf::new(), Some("no reference has its name".into())),
            [only] => (references[only].clone(), None),
            [one, other, ..] => {
                let [one, other] = [one, other].map(|at| name_of(&references[at]));
                (
                    PathBuf::new(),
                    Some(format!("both {one} and {other} could be its reference")),
                )
            }
        };
        entries.push(entry([reference, encode.clone()], problem));
    }
    // A gate must not pass because an encode is missing.
    let unused = references
        .iter()
        .zip(is_used)
        .filter(|(_, is_used)| !is_used);
    entries.extend(unused.map(|(path, _)| {
        entry(
            [path.clone(), PathBuf::new()],
            Some("no encode has its name".into()),
        )
    }));
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_encode_takes_the_longest_name_that_begins_its_own() {
        let references = ["a.y4m", "a_b.mov", "c.mov", "c.y4m", "d1.mov"].map(PathBuf::from);
        let encodes = ["a.mp4", "a_b-crf23.mp4", "a_c.mkv", "c.mp4", "d10.mp4"].map(PathBuf::from);
        let told = |entry: Entry| entry.problem.unwrap_or(name_of(&entry.files[0]));
        let expected = [
            "a.y4m",
            "a_b.mov",
            "a.y4m",
            "both c.mov and c.y4m could be its reference",
            "no reference has its name",
            "no encode has its name",
        ];
        assert_eq!(
            Vec::from_iter(matched(&references, &encodes).into_iter().map(told)),
            expected
        );
    }
}

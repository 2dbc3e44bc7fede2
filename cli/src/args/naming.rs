//! `{name}` in the flags' files, which stands for each encode's name.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

pub const NAME: &str = "{name}";

/// Replaces each `placeholder`. Neither a path nor an argument need be UTF-8.
pub fn fill_in(text: &Path, placeholder: &str, value: &Path) -> PathBuf {
    let text = text.as_os_str().as_bytes();
    let mut filled = Vec::new();
    let mut done = 0;
    for start in memchr::memmem::find_iter(text, placeholder) {
        filled.extend(&text[done..start]);
        filled.extend(value.as_os_str().as_bytes());
        done = start + placeholder.len();
    }
    filled.extend(&text[done..]);
    OsString::from_vec(filled).into()
}

pub fn holds(text: &Path, placeholder: &str) -> bool {
    memchr::memmem::find(text.as_os_str().as_bytes(), placeholder.as_bytes()).is_some()
}

/// The shortest names that tell the files apart: their stems, their names, their paths, or else their numbers too.
pub fn names_of(paths: &[&Path]) -> Vec<String> {
    let ways: [fn(usize, &Path) -> String; 4] = [
        |_, path| {
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        },
        |_, path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        },
        |_, path| {
            let path = path.with_extension("");
            let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
            format!(
                "{}-{}",
                folder.display(),
                path.file_name().unwrap_or_default().display()
            )
        },
        |number, path| {
            format!(
                "{}-{}",
                path.file_stem().unwrap_or_default().display(),
                number + 1
            )
        },
    ];
    let named = |way: fn(usize, &Path) -> String| {
        Vec::from_iter(
            paths
                .iter()
                .enumerate()
                .map(|(number, path)| way(number, path)),
        )
    };
    let are_distinct =
        |names: &Vec<String>| std::collections::HashSet::<_>::from_iter(names).len() == names.len();
    ways.into_iter()
        .map(named)
        .find(are_distinct)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_as_short_as_tells_the_files_apart() {
        for (paths, names) in [
            (["x/a.mp4", "b.1.mp4"], ["a", "b.1"]),
            (["a.mp4", "a.mkv"], ["a.mp4", "a.mkv"]),
            (["x/a.mp4", "/y/z/a.mp4"], ["x-a", "z-a"]),
            (["a.mp4", "a.mp4"], ["a-1", "a-2"]),
        ] {
            assert_eq!(names_of(&paths.map(Path::new)), names);
        }
    }
}

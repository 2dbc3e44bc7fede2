//! libvmaf's syntax for settings: entries joined by `|`, each with `key=value` parts joined by `:`.

/// The most models, features or alarms that one setting may list.
const MAX_ENTRIES: usize = 64;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("there are more than {MAX_ENTRIES} {0}")]
pub struct TooManyEntries(&'static str);

pub fn parts(text: &str, separator: char) -> impl Iterator<Item = &str> {
    text.split(separator)
        .map(str::trim)
        .filter(|part| !part.is_empty())
}

/// A setting's parts between `|`. `kind` names them in the plural.
pub fn entries<'a>(
    text: &'a str,
    kind: &'static str,
) -> Result<impl Iterator<Item = &'a str> + use<'a>, TooManyEntries> {
    if parts(text, '|').nth(MAX_ENTRIES).is_some() {
        return Err(TooManyEntries(kind));
    }
    Ok(parts(text, '|'))
}

pub fn assignment(text: &str) -> Option<(&str, &str)> {
    text.split_once('=')
        .map(|(key, value)| (key.trim(), value.trim()))
}

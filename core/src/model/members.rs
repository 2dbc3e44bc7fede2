//! Refusing a model that asks for something which is not implemented, since it would score as if it had not asked.

use crate::refusal::{Checked, refuse};

/// These only tell people about a model, as does any member that begins with an underscore.
const DESCRIPTIVE: [&str; 12] = [
    "author",
    "comment",
    "comments",
    "copyright",
    "date",
    "description",
    "licence",
    "license",
    "name",
    "note",
    "notes",
    "version",
];

pub(super) fn check_members<'a>(
    mut members: impl Iterator<Item = &'a String>,
    known: &[&str],
) -> Checked<()> {
    let is_harmless = |name: &str| name.starts_with('_') || DESCRIPTIVE.contains(&name);
    if let Some(name) = members.find(|name| !known.contains(&name.as_str()) && !is_harmless(name)) {
        refuse!("its member {name:?} is not implemented, and may change the score");
    }
    Ok(())
}

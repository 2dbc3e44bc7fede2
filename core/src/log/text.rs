//! Numbers and names in the layouts that are not JSON.

use std::fmt::{self, Display, Write};

use crate::model::Column;

/// A number as libvmaf prints it: six decimals, or sixteen if six would hide a fraction.
pub struct Decimal(pub f64);

impl Display for Decimal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0.fract().abs() {
            _ if self.0.is_nan() => out.write_str("nan"),
            fraction if fraction > 0.0 && fraction < 1e-6 => write!(out, "{:.16}", self.0),
            _ => write!(out, "{:.6}", self.0),
        }
    }
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// Spells a key where the syntax has no quoting. Awkward characters become `_xHHHH_`, as in SQL/XML.
pub fn identifier(key: &str) -> String {
    let reserved = key == "frameNum" || key.to_ascii_lowercase().starts_with("xml");
    let mut name = String::new();
    for (position, character) in key.char_indices() {
        let may_start = !reserved && (character.is_ascii_alphabetic() || character == '_');
        if is_plain(character) && (position > 0 || may_start) && !key[position..].starts_with("_x")
        {
            name.push(character);
        } else {
            let _ = write!(name, "_x{:04X}_", u32::from(character));
        }
    }
    name
}

pub fn identifiers(columns: &[Column]) -> Vec<String> {
    Vec::from_iter(columns.iter().map(|column| identifier(&column.key)))
}

/// Escapes `text` for use between an XML attribute's double quotes.
pub fn xml_value(text: &str) -> String {
    let escape = |character| match character {
        '&' | '<' | '>' | '"' | '\t' | '\n' | '\r' => format!("&#{};", u32::from(character)),
        // XML has no way to write these.
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER.into(),
        _ => character.into(),
    };
    text.chars().map(escape).collect()
}

/// Unless it begins with a letter, a spreadsheet could take a cell for a formula, a number or a date.
pub fn csv_cell(text: &str) -> String {
    let guard = if text.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        ""
    } else {
        "'"
    };
    if text.chars().all(is_plain) {
        format!("{guard}{text}")
    } else {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    }
}

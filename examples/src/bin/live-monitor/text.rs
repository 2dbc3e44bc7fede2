//! TOML as editors save it, and as it is pasted from web pages.

use anyhow::{Context, Result};

/// Decodes UTF-8, or UTF-16 with a byte order mark. Every line of the result ends in a line feed.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = bytes.as_chunks();
        String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>())
            .ok()
            .filter(|_| rest.is_empty())
    };
    let text = match bytes {
        [0xff, 0xfe, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(bytes, u16::from_be_bytes),
        _ => String::from_utf8(bytes.to_vec()).ok(),
    };
    let text = text
        .filter(|text| !text.contains('\0'))
        .context("it is not Unicode text; save it as UTF-8")?;
    Ok(text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// Replaces no-break spaces and the like, except in strings: there they are the user's text.
pub fn with_plain_spaces(text: &str) -> String {
    const ZERO_WIDTH: [char; 3] = ['\u{200b}', '\u{2060}', '\u{feff}'];
    let is_odd = |letter: char| {
        letter.is_whitespace() && !"\t\n\r".contains(letter) || ZERO_WIDTH.contains(&letter)
    };
    // Quotes are told from apostrophes in comments by the lexer that the parser itself uses.
    let tidy = |token: toml_parser::lexer::Token| {
        let piece = &text[token.span().start()..token.span().end()];
        if token.kind().encoding().is_some() {
            piece.to_owned()
        } else {
            piece.replace(is_odd, " ")
        }
    };
    toml_parser::Source::new(text).lex().map(tidy).collect()
}

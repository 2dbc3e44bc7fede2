//! The TOML file that lists channels.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml::de::{DeTable, DeValue};

use super::channel::Channel;
use super::source::Source;

pub fn read(path: &Path) -> Result<Vec<Channel>> {
    let bytes = std::fs::read(path)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !is_malformed && !text.contains('\0'),
        "it is not Unicode text; save it as UTF-8"
    );
    parse(&text.replace("\r\n", "\n").replace('\r', "\n"))
}

pub fn parse(text: &str) -> Result<Vec<Channel>> {
    let text = with_plain_spaces(text);
    let line_of = |position: usize| 1 + text[..position].matches('\n').count();
    // The parser's own message would show the line, which may hold a passphrase.
    let file = DeTable::parse(&text).map_err(|error| {
        let line = line_of(error.span().unwrap_or_default().start);
        anyhow!("line {line}: {}", error.message())
    })?;
    let file = file.into_inner();
    check_keys(&file, &["channel"])?;
    let tables = file
        .get("channel")
        .and_then(|list| list.get_ref().as_array())
        .filter(|list| !list.is_empty());
    let mut channels: Vec<Channel> = Vec::new();
    for table in tables.context("there is no [[channel]]")?.iter() {
        let line = line_of(table.span().start);
        let channel = parse_channel(table.get_ref())
            .with_context(|| format!("the channel at line {line}"))?;
        ensure!(
            channels.iter().all(|known| known.name != channel.name),
            "two channels are called {:?}",
            channel.name
        );
        channels.push(channel);
    }
    Ok(channels)
}

fn parse_channel(table: &DeValue) -> Result<Channel> {
    let table = table.as_table().context("it is not a table")?;
    check_keys(table, &["name", "reference", "distorted", "settings"])?;
    let text = |key: &str| {
        let text = table
            .get(key)
            .and_then(|value| value.get_ref().as_str())
            .filter(|text| !text.trim().is_empty());
        text.map(String::from)
            .with_context(|| format!("it needs {key} = \"...\""))
    };
    let source = |key| text(key).map(|text| Source::new(&text));
    let mut settings = BTreeMap::new();
    if let Some(table) = table.get("settings") {
        for (key, value) in table
            .get_ref()
            .as_table()
            .context("settings is not a table")?
        {
            let text = match value.get_ref() {
                DeValue::String(text) => text.to_string(),
                DeValue::Integer(number) => {
                    i128::from_str_radix(number.as_str(), number.radix())?.to_string()
                }
                DeValue::Boolean(truth) => truth.to_string(),
                _ => bail!("the setting {key} must be a string, a whole number, true or false"),
            };
            settings.insert(key.to_string(), text);
        }
    }
    Ok(Channel {
        name: text("name")?,
        reference: table
            .contains_key("reference")
            .then(|| source("reference"))
            .transpose()?,
        distorted: source("distorted")?,
        settings,
        is_from_file: true,
    })
}

fn check_keys(table: &DeTable, known: &[&str]) -> Result<()> {
    match table
        .keys()
        .find(|key| !known.contains(&key.get_ref().as_ref()))
    {
        Some(key) => bail!(
            "unknown key {:?}; the keys are {}",
            key.get_ref(),
            known.join(", ")
        ),
        None => Ok(()),
    }
}

/// Replaces the no-break spaces and the like that come with text from web pages. In strings they are the user's text.
fn with_plain_spaces(text: &str) -> String {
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

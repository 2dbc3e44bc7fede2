//! The passphrases in a channel's inputs, which GStreamer repeats in its errors.

use std::cmp::Reverse;

use percent_encoding::percent_decode_str;

const HIDDEN: &str = "***";
/// How the names of secret parameters and properties end.
const NAMES: [&str; 7] = [
    "passphrase",
    "password",
    "-pw",
    "token",
    "secret",
    "signature",
    "streamid",
];

#[derive(Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// The password before the host, each secret parameter, and the whole query, which may have others.
    pub fn in_url(url: &str) -> Self {
        let mut secrets = Self::default();
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let login = address.rsplit_once('@').map_or("", |(login, _)| login);
        let login = login.split_once("//").map_or(login, |(_, login)| login);
        secrets.add(login.split_once(':').map_or("", |(_, password)| password));
        secrets.add(query);
        for (name, value) in query.split('&').filter_map(|part| part.split_once('=')) {
            if is_secret(name) {
                secrets.add(value);
            }
        }
        secrets
    }

    /// The values of secret properties, and the secrets of any URL.
    pub fn in_fragment(fragment: &str) -> Self {
        let mut secrets = Self::default();
        for (position, _) in fragment.match_indices('=') {
            let value = first_value(&fragment[position + 1..]);
            if value.contains("://") {
                secrets.0.extend(Self::in_url(value).0);
            } else if is_secret(&fragment[..position]) {
                secrets.add(value);
            }
        }
        secrets
    }

    fn add(&mut self, secret: &str) {
        let decoded = percent_decode_str(secret).decode_utf8_lossy();
        let spellings = [secret.into(), secret.replace('\\', ""), decoded.into()];
        self.0
            .extend(spellings.into_iter().filter(|text| !text.is_empty()));
    }

    pub fn hide(&self, text: &str) -> String {
        // One secret may be part of another.
        let mut secrets = Vec::from_iter(&self.0);
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        secrets
            .into_iter()
            .fold(text.into(), |text, secret| text.replace(secret, HIDDEN))
    }
}

impl FromIterator<Self> for Secrets {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        Self(all.into_iter().flat_map(|secrets| secrets.0).collect())
    }
}

fn is_secret(name: &str) -> bool {
    let name = name.trim_end().to_ascii_lowercase();
    NAMES.iter().any(|end| name.ends_with(end))
}

/// The value that `text` starts with in `gst-launch-1.0`'s syntax, without its quotes.
fn first_value(text: &str) -> &str {
    let text = text.trim_start();
    let quote = text.chars().next().filter(|first| "\"'".contains(*first));
    let value = &text[quote.map_or(0, char::len_utf8)..];
    let mut is_escaped = false;
    let end = value.find(|letter: char| {
        let ends = !is_escaped && quote.map_or(letter.is_whitespace(), |quote| letter == quote);
        is_escaped = !is_escaped && letter == '\\';
        ends
    });
    &value[..end.unwrap_or(value.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_urls_secrets_are_hidden_in_every_spelling() {
        let url = "srt://me:p@ss@host:7001?mode=caller&PassPhrase=open%20sesame&pin=1234";
        let secrets = Secrets::in_url(url);
        assert_eq!(secrets.hide(url), "srt://me:***@host:7001?***");
        assert_eq!(
            secrets.hide("the caller cannot use \"open sesame\""),
            "the caller cannot use \"***\""
        );
        assert_eq!(
            Secrets::in_url("udp://@:5000").hide("udp://@:5000"),
            "udp://@:5000"
        );
    }

    #[test]
    fn a_fragments_secrets_are_hidden_however_they_are_quoted() {
        let cases = [
            (
                "srtsrc passphrase=one ! tsdemux",
                "srtsrc passphrase=*** ! tsdemux",
            ),
            (
                r#"srtsrc passphrase = "a \" b" latency=9"#,
                r#"srtsrc passphrase = "***" latency=9"#,
            ),
            (
                r"rtspsrc user-pw=a\ b latency=9",
                "rtspsrc user-pw=*** latency=9",
            ),
            (
                "srtsrc uri='srt://:1?passphrase=one' ! queue",
                "srtsrc uri='srt://:1?***' ! queue",
            ),
        ];
        for (fragment, shown) in cases {
            assert_eq!(Secrets::in_fragment(fragment).hide(fragment), shown);
        }
    }
}

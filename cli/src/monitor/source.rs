//! Where one of a channel's videos comes from.

use super::secrets::Secrets;

pub enum Source {
    /// A stream from the network, which a [`Feed`](super::feed::Feed) keeps open.
    Network(String),
    File(String),
    /// A piece of pipeline that gives raw video, on one line.
    Fragment(String),
}

pub fn is_url(text: &str) -> bool {
    let scheme = text.trim().split_once("://");
    scheme.is_some_and(|(scheme, _)| !scheme.contains([' ', '=', '/']))
}

impl Source {
    pub fn new(text: &str) -> Self {
        let line = Vec::from_iter(text.trim().lines().map(str::trim)).join(" ");
        if !is_url(&line) {
            Self::Fragment(line)
        } else if line.to_ascii_lowercase().starts_with("file:") {
            Self::File(line)
        } else {
            // FFmpeg and VLC put an @ before an address to listen on.
            Self::Network(
                line.replacen("://@", "://", 1)
                    .replacen("udp://:", "udp://0.0.0.0:", 1),
            )
        }
    }

    pub fn secrets(&self) -> Secrets {
        match self {
            Self::Network(url) | Self::File(url) => Secrets::in_url(url),
            Self::Fragment(fragment) => Secrets::in_fragment(fragment),
        }
    }

    /// What people may see of it. A URL loses its login and its query.
    pub fn shown(&self) -> String {
        match self {
            Self::Network(url) => {
                let address = url.split('?').next().unwrap_or_default();
                match address.split_once("://").zip(address.rsplit_once('@')) {
                    Some(((scheme, _), (_, host))) => format!("{scheme}://{host}"),
                    None => address.into(),
                }
            }
            Self::File(text) | Self::Fragment(text) => self.secrets().hide(text),
        }
    }
}

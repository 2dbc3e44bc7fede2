//! Why something restarts, and when.

use std::time::Duration;

use gst::glib;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// Why a channel or one of its feeds has to start again.
pub enum Breakdown {
    Error(String),
    End,
    ReferenceEnd,
    /// No picture has come for this long. The source's last warning may say why.
    Silence(Duration, Option<String>),
}

impl Breakdown {
    /// The value of the label `cause`.
    pub fn cause(&self) -> &'static str {
        match self {
            Self::Error(_) => "error",
            Self::End | Self::ReferenceEnd => "end",
            Self::Silence(..) => "silence",
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Error(text) => text.clone(),
            Self::End => "it has ended".into(),
            Self::ReferenceEnd => "the reference has ended".into(),
            Self::Silence(time, None) => format!("no picture has come for {time:?}"),
            Self::Silence(time, Some(warning)) => {
                format!("no picture has come for {time:?}: {warning}")
            }
        }
    }
}

impl From<anyhow::Error> for Breakdown {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(format!("{error:#}"))
    }
}

impl From<&gst::message::Error> for Breakdown {
    fn from(message: &gst::message::Error) -> Self {
        Self::Error(explain(&message.error(), message.debug()))
    }
}

/// GStreamer's messages are often as vague as "Internal data stream error". Their details have the cause on the second line.
pub fn explain(error: &glib::Error, details: Option<glib::GString>) -> String {
    let text = error.message().trim_end_matches('.');
    match details.unwrap_or_default().lines().nth(1) {
        Some(cause) => format!("{text} ({cause})"),
        None => text.into(),
    }
}

/// The pause before a restart, which doubles for as long as the attempts come to nothing.
pub struct Backoff {
    pause: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self {
            pause: SHORTEST_PAUSE,
            longest,
        }
    }

    pub fn next_pause(&mut self, has_worked: bool) -> Duration {
        self.pause = if has_worked {
            SHORTEST_PAUSE
        } else {
            self.longest.min(2 * self.pause)
        };
        self.pause
    }
}

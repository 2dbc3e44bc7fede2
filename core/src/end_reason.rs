//! Why a session ended, which both its last event and its summaries say.

/// Why a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EndReason {
    /// The streams ended, or the last pair that was asked for has been scored.
    Eos,
    /// The caller is about to go on from another position.
    Flush,
    /// The caller stopped it.
    Stop,
    /// Something failed.
    Error,
}

impl EndReason {
    /// Its name in messages and logs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Eos => "eos",
            Self::Flush => "flush",
            Self::Stop => "stop",
            Self::Error => "error",
        }
    }
}

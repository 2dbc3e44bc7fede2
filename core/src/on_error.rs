//! What a live session does about an error.

/// What a live session does when a frame cannot be read or scored. A session of files always fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnError {
    /// It warns, counts the pairs as skipped, and resumes when it can. It still fails for a setting that is
    /// wrong from the start, and for a forbidden host copy.
    #[default]
    Skip,
    /// It fails.
    Fail,
}

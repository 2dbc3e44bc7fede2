//! The command's exit statuses.

/// How the command ends. A bad command line ends with 2.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Success,
    Failure,
    ThresholdMissed,
    Signal(i32),
}

impl Exit {
    pub fn status(self) -> i32 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
            Self::ThresholdMissed => 3,
            Self::Signal(number) => 128 + number,
        }
    }
}

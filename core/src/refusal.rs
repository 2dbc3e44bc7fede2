//! Checks that fail with a sentence for the user. Public functions wrap it in an error that says what was refused.

pub(crate) type Checked<T> = Result<T, String>;

/// Returns the formatted reason as an error.
macro_rules! refuse {
    ($($reason:tt)+) => {
        return Err(format!($($reason)+))
    };
}

/// Refuses unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($reason)+));
        }
    };
}

pub(crate) use {refuse, require};

//! The value of `--fail-below` and `--fail-above`.

use std::str::FromStr;

#[derive(Clone)]
pub struct Threshold {
    /// A field of the summary message.
    pub field: String,
    pub limit: f64,
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (field, limit) = text.rsplit_once('=')?;
            let limit = limit
                .trim()
                .parse()
                .ok()
                .filter(|limit: &f64| limit.is_finite())?;
            Some(Self {
                field: field.trim().into(),
                limit,
            })
        };
        parse().ok_or("write KEY=NUMBER, such as vmaf=93 or vmaf-p1=80")
    }
}

//! The values of `--fail-below`, `--fail-above` and `--max-drop`.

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

#[derive(Clone)]
pub struct MaxDrop {
    /// Without one, it is the main score's mean.
    pub field: Option<String>,
    pub amount: f64,
}

impl FromStr for MaxDrop {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (field, amount) = match text.rsplit_once('=') {
            Some((field, amount)) => (Some(field.trim().into()), amount),
            None => (None, text),
        };
        let amount = amount.trim().parse().ok();
        let amount = amount.filter(|amount| (0.0..f64::INFINITY).contains(amount));
        Ok(Self {
            field,
            amount: amount.ok_or("write NUMBER or KEY=NUMBER, such as 0.5 or vmaf-p1=2")?,
        })
    }
}

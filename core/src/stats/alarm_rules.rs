//! The `alarms` setting.

use std::time::Duration;

use crate::syntax::{TooManyEntries, assignment, entries, parts};
use crate::{Side, duration};

/// A fault of the picture or of an input has to last this long, unless `hold` says otherwise.
const FAULT_HOLD: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    Threshold {
        key: String,
        limit: f64,
        below: bool,
    },
    /// The distorted picture stands still, or is black, and the reference, if there is one, is not.
    Freeze,
    Black,
    /// Either input is silent, or the lock is lost.
    Loss,
    /// These go by one input alone.
    InputFreeze(Side),
    InputBlack(Side),
    InputLoss(Side),
    /// Both inputs come, and the lock is lost.
    Mismatch,
}

/// Every trigger but a threshold.
const FAULTS: [(&str, Trigger); 10] = [
    ("freeze", Trigger::Freeze),
    ("black", Trigger::Black),
    ("loss", Trigger::Loss),
    ("mismatch", Trigger::Mismatch),
    ("ref-freeze", Trigger::InputFreeze(Side::Reference)),
    ("ref-black", Trigger::InputBlack(Side::Reference)),
    ("ref-loss", Trigger::InputLoss(Side::Reference)),
    ("dist-freeze", Trigger::InputFreeze(Side::Distorted)),
    ("dist-black", Trigger::InputBlack(Side::Distorted)),
    ("dist-loss", Trigger::InputLoss(Side::Distorted)),
];

impl Trigger {
    pub fn needs_reference(&self) -> bool {
        match self {
            Self::Mismatch => true,
            Self::InputFreeze(side) | Self::InputBlack(side) | Self::InputLoss(side) => {
                *side == Side::Reference
            }
            Self::Threshold { .. } | Self::Freeze | Self::Black | Self::Loss => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct AlarmRule {
    /// The entry up to its options, such as `vmaf<70`.
    pub name: String,
    pub trigger: Trigger,
    pub(super) hold: Duration,
    pub(super) clear: Duration,
}

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AlarmError {
    #[error(transparent)]
    TooMany(#[from] TooManyEntries),
    #[error("alarm {entry:?}: {mistake}")]
    Syntax { entry: String, mistake: Mistake },
    #[error("the alarm {0:?} is given twice")]
    Repeated(String),
    #[error("the alarm \"mismatch\" needs pairing by content, which alone compares the pictures")]
    MismatchWithoutContent,
    #[error("alarm {alarm:?}: no score is called {key:?}; the keys are {}", keys.join(", "))]
    UnknownKey {
        alarm: String,
        key: String,
        keys: Vec<String>,
    },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Mistake {
    #[error(
        "write KEY<LIMIT, KEY>LIMIT, mismatch, or freeze, black or loss, which may follow ref- or dist-"
    )]
    Trigger,
    #[error("the limit {0:?} is not a number")]
    Limit(String),
    #[error("there is no option {0:?}; the options are hold=TIME and clear=TIME")]
    Option(String),
    #[error("{text:?} is not a time: {cause}")]
    Time { text: String, cause: String },
}

pub fn parse_alarms(text: &str) -> Result<Vec<AlarmRule>, AlarmError> {
    let mut rules: Vec<AlarmRule> = Vec::new();
    for entry in entries(text, "alarms")? {
        let rule = parse_alarm(entry).map_err(|mistake| AlarmError::Syntax {
            entry: entry.into(),
            mistake,
        })?;
        if rules.iter().any(|known| known.trigger == rule.trigger) {
            return Err(AlarmError::Repeated(rule.name));
        }
        rules.push(rule);
    }
    Ok(rules)
}

fn parse_alarm(entry: &str) -> Result<AlarmRule, Mistake> {
    let mut fields = parts(entry, ':');
    let name = fields.next().unwrap_or_default();
    let (trigger, hold) = match FAULTS.into_iter().find(|(known, _)| *known == name) {
        Some((_, fault)) => (fault, FAULT_HOLD),
        None => (parse_threshold(name)?, Duration::ZERO),
    };
    let mut rule = AlarmRule {
        name: name.into(),
        trigger,
        hold,
        clear: Duration::ZERO,
    };
    for option in fields {
        match assignment(option) {
            Some(("hold", time)) => rule.hold = parse_time(time)?,
            Some(("clear", time)) => rule.clear = parse_time(time)?,
            _ => return Err(Mistake::Option(option.into())),
        }
    }
    Ok(rule)
}

fn parse_threshold(text: &str) -> Result<Trigger, Mistake> {
    let (key, limit) = text.rsplit_once(['<', '>']).ok_or(Mistake::Trigger)?;
    let number = limit
        .trim()
        .parse()
        .ok()
        .filter(|limit: &f64| limit.is_finite());
    Ok(Trigger::Threshold {
        key: key.trim().into(),
        limit: number.ok_or_else(|| Mistake::Limit(limit.into()))?,
        below: text[key.len()..].starts_with('<'),
    })
}

fn parse_time(text: &str) -> Result<Duration, Mistake> {
    duration::parse(text).map_err(|cause| Mistake::Time {
        text: text.into(),
        cause: cause.to_string(),
    })
}

/// Fails if a threshold names none of `keys`.
pub fn check_alarm_keys<'a>(
    rules: impl IntoIterator<Item = &'a AlarmRule>,
    keys: &[String],
) -> Result<(), AlarmError> {
    for rule in rules {
        if let Trigger::Threshold { key, .. } = &rule.trigger
            && !keys.contains(key)
        {
            return Err(AlarmError::UnknownKey {
                alarm: rule.name.clone(),
                key: key.clone(),
                keys: keys.to_vec(),
            });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_need_a_unit() {
        let times =
            ["500ms", "1.5 s", "2min", "1h", "0"].map(|text| parse_time(text).unwrap().as_millis());
        assert_eq!(times, [500, 1500, 120_000, 3_600_000, 0]);
        for text in ["", "2", "20", "-1s", "s", "nans", "1e400s"] {
            assert!(parse_time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        let cases = [
            ("frozen", "freeze, black or loss"),
            ("vmaf<=70", "\"=70\" is not a number"),
            ("vmaf<nan", "not a number"),
            ("black:wait=1s", "hold=TIME"),
            ("loss|loss:hold=2s", "twice"),
        ];
        for (text, cause) in cases {
            assert!(
                format!("{:#}", parse_alarms(text).unwrap_err()).contains(cause),
                "{text}"
            );
        }
    }
}

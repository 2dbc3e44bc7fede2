//! Raising and clearing each alarm once.

use std::time::Duration;

use super::{AlarmRule, Trigger};
use crate::Track;

/// An alarm's raising or clearing. Times are running times in nanoseconds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AlarmChange {
    /// The alarm as it was set, without its options, such as `vmaf<70`.
    pub name: String,
    /// Whether it was raised or cleared.
    pub raised: bool,
    /// When that happened.
    pub time: u64,
    /// The score furthest beyond a threshold. For a fault, the seconds that it has lasted.
    pub worst: f64,
    /// When that score occurred, or the fault began.
    pub worst_time: u64,
    /// What set it off, unless that was a score.
    pub cause: Option<LossCause>,
}

/// What set off an alarm that is not a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LossCause {
    /// A live track's next frame is overdue.
    Silence(Track),
    /// Pairing by content has no lock.
    Alignment,
    /// A track's picture is frozen or black.
    Picture(Track),
}

/// What is known of a stretch of time, usually a frame's.
#[derive(Clone, Copy)]
pub struct Reading {
    pub start: u64,
    pub end: u64,
    pub bad: bool,
    pub score: Option<f64>,
    pub cause: Option<LossCause>,
}

#[derive(Clone)]
struct Alarm {
    rule: AlarmRule,
    raised: bool,
    /// Since when the readings have contradicted `raised`.
    turning_since: Option<u64>,
    /// When it was last raised or cleared.
    changed_at: u64,
    /// The trouble so far, as a raising would report it.
    trouble: Option<AlarmChange>,
    /// When the last reading ended.
    latest: u64,
}

#[derive(Clone, Default)]
pub struct Alarms(Vec<Alarm>);

impl Alarms {
    /// An alarm whose trigger stays keeps its state. Returns the clearings of the raised ones that go.
    pub fn replace(&mut self, rules: Vec<AlarmRule>) -> Vec<AlarmChange> {
        let mut old = std::mem::take(&mut self.0);
        for rule in rules {
            let kept = old
                .iter()
                .position(|alarm| alarm.rule.trigger == rule.trigger);
            self.0.push(match kept {
                Some(position) => Alarm {
                    rule,
                    ..old.remove(position)
                },
                None => Alarm::new(rule),
            });
        }
        let clearing = |alarm: Alarm| {
            Some(AlarmChange {
                raised: false,
                time: alarm.latest.max(alarm.changed_at),
                ..alarm.trouble?
            })
        };
        old.into_iter()
            .filter(|alarm| alarm.raised)
            .filter_map(clearing)
            .collect()
    }

    pub fn rules(&self) -> impl Iterator<Item = &AlarmRule> {
        self.0.iter().map(|alarm| &alarm.rule)
    }

    pub fn has(&self, trigger: &Trigger) -> bool {
        self.0.iter().any(|alarm| alarm.rule.trigger == *trigger)
    }

    pub fn is_raised(&self, trigger: &Trigger) -> bool {
        self.0
            .iter()
            .any(|alarm| alarm.rule.trigger == *trigger && alarm.raised)
    }

    /// Gives each alarm the reading, if any, that `read` has for its trigger.
    pub fn observe(&mut self, read: impl Fn(&Trigger) -> Option<Reading>) -> Vec<AlarmChange> {
        self.0
            .iter_mut()
            .filter_map(|alarm| alarm.observe(read(&alarm.rule.trigger)?))
            .collect()
    }
}

impl Alarm {
    fn new(rule: AlarmRule) -> Self {
        Self {
            rule,
            raised: false,
            turning_since: None,
            changed_at: 0,
            trouble: None,
            latest: 0,
        }
    }

    fn observe(&mut self, reading: Reading) -> Option<AlarmChange> {
        self.latest = reading.end;
        if reading.bad {
            self.worsen(reading);
        } else if !self.raised {
            self.trouble = None;
        }
        if reading.bad == self.raised {
            self.turning_since = None;
            return None;
        }
        let lasted = reading
            .end
            .saturating_sub(*self.turning_since.get_or_insert(reading.start));
        let needed = if self.raised {
            self.rule.clear
        } else {
            self.rule.hold
        };
        if Duration::from_nanos(lasted) < needed {
            return None;
        }
        self.raised = reading.bad;
        self.turning_since = None;
        let trouble = if self.raised {
            self.trouble.clone()
        } else {
            self.trouble.take()
        }?;
        // A loss before the first frame is timed by the clock, which a late stream's own times lag behind.
        self.changed_at = self.changed_at.max(if reading.score.is_some() {
            reading.start
        } else {
            reading.end
        });
        Some(AlarmChange {
            raised: self.raised,
            time: self.changed_at,
            ..trouble
        })
    }

    fn worsen(&mut self, reading: Reading) {
        let Reading {
            start,
            end,
            score,
            cause,
            ..
        } = reading;
        let trouble = self.trouble.get_or_insert_with(|| AlarmChange {
            name: self.rule.name.clone(),
            raised: true,
            time: start,
            worst: score.unwrap_or(0.0),
            worst_time: start,
            cause,
        });
        match (&self.rule.trigger, score) {
            (Trigger::Threshold { below, .. }, Some(score)) => {
                let is_worse = if *below {
                    score < trouble.worst
                } else {
                    score > trouble.worst
                };
                if is_worse {
                    trouble.worst = score;
                    trouble.worst_time = start;
                }
            }
            _ => {
                trouble.worst =
                    Duration::from_nanos(end.saturating_sub(trouble.worst_time)).as_secs_f64()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::parse_alarms;
    use super::*;

    const SECOND: u64 = 1_000_000_000;

    /// Scores a second apart. Gives the second, the direction and the worst of each change.
    fn changes(alarms: &mut Alarms, scores: &[f64]) -> Vec<(u64, bool, f64, u64)> {
        let observe = |(second, &score): (u64, &f64)| {
            let (start, end) = (second * SECOND, (second + 1) * SECOND);
            alarms.observe(|_| {
                Some(Reading {
                    start,
                    end,
                    bad: score < 70.0,
                    score: Some(score),
                    cause: None,
                })
            })
        };
        let changes = (0..).zip(scores).flat_map(observe);
        changes
            .map(|change| {
                (
                    change.time / SECOND,
                    change.raised,
                    change.worst,
                    change.worst_time / SECOND,
                )
            })
            .collect()
    }

    fn alarms(text: &str) -> Alarms {
        let mut alarms = Alarms::default();
        assert_eq!(alarms.replace(parse_alarms(text).unwrap()), []);
        alarms
    }

    #[test]
    fn short_dips_and_short_recoveries_change_nothing() {
        let scores = [
            90.0, 10.0, 90.0, 60.0, 50.0, 90.0, 90.0, 40.0, 90.0, 90.0, 90.0, 90.0,
        ];
        let found = changes(&mut alarms("vmaf<70:hold=2s:clear=3s"), &scores);
        assert_eq!(found, [(4, true, 50.0, 4), (10, false, 40.0, 7)]);
        assert_eq!(changes(&mut alarms("vmaf<70"), &scores).len(), 6);
    }

    #[test]
    fn a_new_setting_keeps_what_stays_and_clears_what_goes() {
        let mut alarms = alarms("vmaf<70");
        assert_eq!(changes(&mut alarms, &[10.0]).len(), 1);
        assert_eq!(
            alarms.replace(parse_alarms("vmaf < 70 : clear=1min").unwrap()),
            []
        );
        assert_eq!(changes(&mut alarms, &[10.0, 90.0]), []);
        let cleared = alarms.replace(Vec::new());
        assert_eq!(
            (cleared.len(), cleared[0].name.as_str(), cleared[0].raised),
            (1, "vmaf<70", false)
        );
    }

    #[test]
    fn an_alarm_never_clears_before_it_was_raised() {
        let mut alarms = alarms("loss:hold=0:clear=0");
        let times = [(1460, true), (840, false)].map(|(end, bad)| {
            alarms.observe(|_| {
                Some(Reading {
                    start: 0,
                    end,
                    bad,
                    score: None,
                    cause: None,
                })
            })[0]
                .time
        });
        assert_eq!(times, [1460; 2]);
    }
}

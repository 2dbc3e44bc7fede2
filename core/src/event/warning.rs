//! Why scores may mislead, and failures that a live session outlasts.

use std::fmt;
use std::time::Duration;

use crate::format::{Crop, DisplayWarning};
use crate::pairing::Pairing;
use crate::vocabulary::{PlainWords, either_crop};
use crate::{Error, PerSide, Setting, Side, SizeMismatch, Track, Vocabulary};

/// Why scores may mislead, or a failure that a live session outlasts.
///
/// `Display` gives a whole sentence. A `track` is the number of a distorted track.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// There is no GPU, and the software device with this name does the scoring.
    SoftwareDevice(String),
    /// The CPU does the scoring, because the GPU with this `name` cannot.
    GpuPassedOver { name: String, cause: String },
    /// The first pair whose frames are not at the same time, and the pairing that may help.
    TimesApart {
        track: usize,
        ref_index: u64,
        dist_index: u64,
        gap: Duration,
        remedy: Pairing,
    },
    /// The first frame of a `side` whose time, in nanoseconds, is not after the `last` frame's.
    TimesRepeat {
        track: usize,
        side: Side,
        index: u64,
        time: i64,
        last: i64,
    },
    /// The sizes differ as bars or padding would make them, but the pictures do not show how they line up.
    FramingUnsettled { track: usize },
    /// The pictures showed that these `windows` line up, but only after some `pairs` were scored on a guess.
    FramedLate {
        track: usize,
        pairs: u32,
        windows: PerSide<Option<Crop>>,
    },
    /// Distorted frames show the reference frames that are `shift` later than their partners.
    /// Only pairing by content helps if there is no `remedy`.
    Misaligned {
        track: usize,
        dist_index: u64,
        shift: i64,
        remedy: Option<Setting>,
    },
    /// Pairing by content cannot lock, because the distorted stream is later by this many nanoseconds, or earlier.
    /// It could with this `max_delay`.
    DelayBeyondSearch {
        track: usize,
        delay: i64,
        max_delay: Duration,
    },
    /// Pairing by content has found bars that only this `side` has, and they are being scored.
    Bars { track: usize, side: Side },
    /// Pairing by content has found one side's pictures moved against the other's, and they are scored so.
    Shifted { track: usize },
    /// One `side` went on after the other had ended.
    Longer { track: usize, side: Side },
    /// The two sides are meant to be shown differently.
    Display {
        track: usize,
        difference: DisplayWarning,
    },
    /// The pictures have the same size, but another aspect ratio.
    AspectsDiffer(SizeMismatch),
    /// A metric is doubtful for these pictures.
    Metric(String),
    /// Live pairs were skipped for want of time.
    SkippedLate { track: usize },
    /// Pairs were skipped for want of memory.
    SkippedNoRoom { track: usize },
    /// A live session goes on in spite of this error, as [`OnError::Skip`](crate::OnError::Skip) asks.
    Outlasted(Box<Error>),
    /// The device was lost, for this reason.
    DeviceLost(String),
    /// The lost device could not be opened again, for this reason.
    DeviceStillLost(String),
    /// The lost GPU has stayed away, and the CPU, with this name, does the scoring for the rest of the run.
    MovedToCpu(String),
    /// A live log is this many entries behind, and drops further ones.
    LogBehind(usize),
    /// A live log failed, for this reason.
    LogFailed(String),
    /// A live log could not be finished, for this reason.
    LogUnfinished(String),
}

impl Warning {
    /// Whether it belongs in the log of the distorted track with this number. A log's own troubles do not.
    pub fn is_for_log_of(&self, number: usize) -> bool {
        match self {
            Self::TimesApart { track, .. }
            | Self::TimesRepeat { track, .. }
            | Self::FramingUnsettled { track }
            | Self::FramedLate { track, .. }
            | Self::Misaligned { track, .. }
            | Self::DelayBeyondSearch { track, .. }
            | Self::Bars { track, .. }
            | Self::Shifted { track }
            | Self::Longer { track, .. }
            | Self::Display { track, .. }
            | Self::AspectsDiffer(SizeMismatch { track, .. })
            | Self::SkippedLate { track }
            | Self::SkippedNoRoom { track } => *track == number,
            Self::LogBehind(_) | Self::LogFailed(_) | Self::LogUnfinished(_) => false,
            _ => true,
        }
    }

    /// The warning as a sentence, with tracks and settings in these `words`.
    pub fn describe(&self, words: &dyn Vocabulary) -> String {
        match self {
            Self::SoftwareDevice(name) => {
                format!("no GPU was found, so {name} does the scoring: exactly, but slowly")
            }
            Self::GpuPassedOver { name, cause } => {
                format!("the CPU does the scoring, and not {name}: {cause}")
            }
            Self::TimesApart {
                ref_index,
                dist_index,
                gap,
                remedy,
                ..
            } => {
                let setting = words.setting(&Setting::Pairing(*remedy));
                let advice = match remedy {
                    Pairing::Content => format!("{setting} goes by the pictures"),
                    _ => format!("if both streams begin with the same picture, set {setting}"),
                };
                format!(
                    "distorted frame {dist_index} was paired with reference frame {ref_index}, {:.1} ms away; {advice}",
                    gap.as_nanos() as f64 * 1e-6
                )
            }
            Self::TimesRepeat { track, side, index, time, last } => {
                let fault = if time == last { "repeat" } else { "run backwards" };
                format!(
                    "the timestamps on {} {fault}: frame {index} is at {:.3} s, after one at {:.3} s, so frames may \
                     get the wrong partners; {} goes by the pictures",
                    words.track(Track::on(*side, *track)),
                    *time as f64 * 1e-9,
                    *last as f64 * 1e-9,
                    words.setting(&Setting::Pairing(Pairing::Content))
                )
            }
            Self::FramingUnsettled { .. } => format!(
                "the sizes differ as bars or padding would make them, but the pictures do not show how they \
                 line up, so the framing is a guess; set {}",
                either_crop(words)
            ),
            Self::FramedLate { pairs, windows, .. } => {
                let crops = Side::BOTH.into_iter().filter(|&side| windows[side].is_some());
                let crops: Vec<_> = crops
                    .map(|side| words.setting(&Setting::Crop(side, windows[side])))
                    .collect();
                let remedy = if crops.is_empty() {
                    "turn cropping off".into()
                } else {
                    format!("set {}", crops.join(" and "))
                };
                format!(
                    "the pictures showed how they line up only after {pairs} pairs had been scored on a wrong \
                     guess; {remedy}"
                )
            }
            Self::Misaligned {
                dist_index,
                shift,
                remedy,
                ..
            } => {
                let by_content = words.setting(&Setting::Pairing(Pairing::Content));
                let remedy = match remedy {
                    Some(setting) => format!("set {} or {by_content}", words.setting(setting)),
                    None => format!("frames were lost or repeated, so set {by_content}"),
                };
                let count = shift.unsigned_abs();
                let plural = if count == 1 { "" } else { "s" };
                let direction = if *shift > 0 { "later" } else { "earlier" };
                format!(
                    "the streams look misaligned: around frame {dist_index}, distorted frames match the reference \
                     {count} frame{plural} {direction} far better than their partners; {remedy}"
                )
            }
            Self::DelayBeyondSearch { track, delay, max_delay } => format!(
                "{} is {:.2} s {} than {}, which is beyond the search; set {} or {}",
                words.track(Track::Distorted(*track)),
                delay.unsigned_abs() as f64 * 1e-9,
                if *delay < 0 { "earlier" } else { "later" },
                words.track(Track::Reference),
                words.setting(&Setting::MaxDelay(*max_delay)),
                words.setting(&Setting::Offset(*delay))
            ),
            Self::Bars { track, side } => format!(
                "{} has bars that the other side lacks, so the scores are far too low; set {}",
                words.track(Track::on(*side, *track)),
                words.setting(&Setting::AutoCrop(*side))
            ),
            Self::Shifted { .. } => format!(
                "the pictures are shifted against each other, so the scores are too low; line them up with {}",
                either_crop(words)
            ),
            Self::Longer { track, side } => format!(
                "{} was longer than {}; its end was not scored",
                PlainWords.track(Track::on(*side, *track)),
                PlainWords.track(Track::on(side.other(), *track))
            ),
            Self::Display { track, difference } => {
                let names = PerSide::from_fn(|side| words.track(Track::on(side, *track)));
                let text = difference.describe(names.as_ref().map(String::as_str));
                match difference {
                    DisplayWarning::Differs { is_matchable: true, .. } => {
                        format!("{text}, unless {} is set", words.setting(&Setting::MatchColour))
                    }
                    _ => text,
                }
            }
            Self::AspectsDiffer(sizes) => {
                format!("{}; they are compared pixel by pixel", sizes.describe(words))
            }
            Self::Metric(caveat) => caveat.clone(),
            Self::SkippedLate { .. } => {
                "pairs are being skipped: the device cannot keep up, or an input is silent"
                    .into()
            }
            Self::SkippedNoRoom { .. } => {
                "pairs are being skipped: their frames came faster than the device could read them, \
                 or did not fit max-memory"
                    .into()
            }
            Self::Outlasted(error) => match **error {
                Error::NothingScored { .. } => error.describe(words),
                _ => format!("{}; pairs are skipped while this lasts", error.describe(words)),
            },
            Self::DeviceLost(cause) => {
                format!("{cause}; pairs are skipped until the device works again")
            }
            Self::DeviceStillLost(cause) => {
                format!("{cause}; the device is tried again every second")
            }
            Self::MovedToCpu(name) => {
                format!("the GPU has not come back, so {name} does the scoring from here on")
            }
            Self::LogBehind(entries) => {
                format!("the log is {entries} entries behind; it will have gaps")
            }
            Self::LogFailed(cause) => format!("{cause}; scoring goes on without the log"),
            Self::LogUnfinished(cause) => format!("{cause}; the run ends without it"),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.describe(&PlainWords))
    }
}

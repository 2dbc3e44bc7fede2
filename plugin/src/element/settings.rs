//! The element's properties.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use gst::glib::{self, ParamSpec, Value};
use gst::prelude::*;
use vmafcompare_core::format::Filter;

use crate::memory::ImportPolicy;
use crate::pairing::{Rule, SEARCH_MARGIN};
use crate::report::LogFormat;

/// Longer offsets and delays are mistakes, and sums of them would overflow.
const A_YEAR: i64 = 366 * 24 * 3600 * 1_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafComparePairing")]
pub enum Pairing {
    #[default]
    #[enum_value(name = "Nearest running time", nick = "timestamp")]
    Timestamp,
    #[enum_value(name = "The nth frame with the nth frame", nick = "index")]
    Index,
    #[enum_value(name = "Nearest time since each side's first frame", nick = "elapsed")]
    Elapsed,
    #[enum_value(name = "By what the frames show", nick = "content")]
    Content,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareScaler")]
pub enum Scaler {
    #[default]
    #[enum_value(name = "FFmpeg's bicubic: B=0, C=0.6", nick = "bicubic")]
    Bicubic,
    #[enum_value(name = "Lanczos with three lobes", nick = "lanczos")]
    Lanczos,
    #[enum_value(name = "Bilinear", nick = "bilinear")]
    Bilinear,
}

impl From<Scaler> for Filter {
    fn from(scaler: Scaler) -> Self {
        match scaler {
            Scaler::Bicubic => Self::Bicubic,
            Scaler::Lanczos => Self::Lanczos,
            Scaler::Bilinear => Self::Bilinear,
        }
    }
}

/// A type that a property can have.
trait Setting: Sized {
    fn spec(name: &str, blurb: &str, default: Self, flags: glib::ParamFlags) -> ParamSpec;

    /// GObject has checked the type. Nothing stands for the default.
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! setting {
    ($type:ty, |$name:ident, $default:ident| $builder:expr) => {
        impl Setting for $type {
            fn spec(
                $name: &str,
                blurb: &str,
                $default: Self,
                flags: glib::ParamFlags,
            ) -> ParamSpec {
                $builder.nick($name).blurb(blurb).flags(flags).build()
            }

            fn from_value(value: &Value) -> Option<Self> {
                value.get().ok()
            }
        }
    };
}

setting!(String, |name, default| glib::ParamSpecString::builder(name)
    .default_value(default.as_str()));
setting!(Option<String>, |name, default| {
    glib::ParamSpecString::builder(name).default_value(default.as_deref())
});
setting!(bool, |name, default| glib::ParamSpecBoolean::builder(name)
    .default_value(default));
setting!(u64, |name, default| glib::ParamSpecUInt64::builder(name)
    .default_value(default));
setting!(u32, |name, default| glib::ParamSpecUInt::builder(name)
    .minimum(1)
    .default_value(default));
setting!(i64, |name, default| glib::ParamSpecInt64::builder(name)
    .default_value(default));
setting!(ImportPolicy, |name, default| {
    glib::ParamSpecEnum::builder_with_default(name, default)
});
setting!(Pairing, |name, default| {
    glib::ParamSpecEnum::builder_with_default(name, default)
});
setting!(Scaler, |name, default| {
    glib::ParamSpecEnum::builder_with_default(name, default)
});
setting!(LogFormat, |name, default| {
    glib::ParamSpecEnum::builder_with_default(name, default)
});

/// Declares each property once: its field, name, default and description.
macro_rules! settings {
    ($($field:ident $name:literal: $type:ty = $default:expr, $blurb:literal;)*) => {
        #[derive(Clone)]
        pub struct Settings {
            $(pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl Settings {
            fn writable_specs() -> Vec<ParamSpec> {
                vec![$(<$type>::spec($name, $blurb, $default, flags_of($name)),)*]
            }

            /// GObject has checked the name.
            pub fn set(&mut self, name: &str, value: &Value) {
                match name {
                    $($name => self.$field = <$type as Setting>::from_value(value).unwrap_or_else(|| $default),)*
                    _ => unreachable!("{name} is not a writable property"),
                }
            }

            pub fn get(&self, name: &str) -> Value {
                match name {
                    $($name => self.$field.to_value(),)*
                    _ => unreachable!("{name} is not a setting"),
                }
            }
        }
    };
}

settings! {
    model "model": String = "vmaf_v0.6.1".into(),
        "A name, a path, or libvmaf's version=/path=/name= syntax; several joined by |; or none";
    features "features": String = String::new(),
        "Further metrics in libvmaf's syntax, joined by |: psnr=enable_mse=true|motion";
    device "device": String = "auto".into(), "The Vulkan device: auto, cpu, an index, part of a name, or a DRM node";
    import "import": ImportPolicy = ImportPolicy::default(), "How device memory reaches Vulkan";
    pairing "pairing": Pairing = Pairing::default(), "Which two frames are compared";
    offset "offset": i64 = 0, "Nanoseconds by which the distorted stream is later; negative if it is earlier";
    max_delay "max-delay": u64 = 2_000_000_000,
        "How far pairing=content searches, and how long a live frame waits for its partner, in nanoseconds";
    max_memory "max-memory": u64 = 2 << 30, "The most that frames waiting on the device may take, in bytes";
    ref_skip "ref-skip": u64 = 0, "Leading reference frames to ignore, as if they had never been sent";
    dist_skip "dist-skip": u64 = 0, "Leading distorted frames to ignore, as if they had never been sent";
    start_frame "start-frame": u64 = 0, "The first pair to score";
    num_frames "num-frames": u64 = 0, "How many pairs to score from start-frame on; 0 is all";
    size "size": String = "reference".into(),
        "The size to score at: reference, distorted, WIDTHxHEIGHT, or same (a mismatch is an error)";
    scaler "scaler": Scaler = Scaler::default(), "The filter that brings pictures to the scoring size";
    subsample "subsample": u32 = 1, "Score every Nth pair; motion still sees all";
    frame_messages "frame-messages": bool = true, "Post a message for each scored pair";
    window "window": u64 = 0, "Nanoseconds between window messages; 0 is off";
    alarms "alarms": String = String::new(), "Alarms joined by |: vmaf<70:hold=2s:clear=5s|freeze|black|loss";
    attach_meta "attach-meta": bool = false, "Hold each buffer until it is scored, and attach a VmafCompareMeta";
    log_location "log-location": Option<String> = None, "The file to write the scores to";
    log_format "log-format": LogFormat = LogFormat::default(), "The log's layout";
    profile "profile": bool = false, "Time each pass on the device, which slows scoring, and post the totals";
}

fn flags_of(name: &str) -> glib::ParamFlags {
    let mutable = if name == "alarms" {
        gst::PARAM_FLAG_MUTABLE_PLAYING
    } else {
        gst::PARAM_FLAG_MUTABLE_READY
    };
    glib::ParamFlags::READWRITE | mutable
}

impl Settings {
    pub fn specs() -> Vec<ParamSpec> {
        let stats = glib::ParamSpecBoxed::builder::<gst::Structure>("stats")
            .nick("stats")
            .blurb("The summary so far, or the last run's")
            .read_only();
        Self::writable_specs()
            .into_iter()
            .chain([stats.build()])
            .collect()
    }

    pub fn check(&self) -> Result<()> {
        let longest = self.offset.unsigned_abs().max(self.max_delay);
        ensure!(
            longest <= A_YEAR as u64,
            "offset and max-delay are in nanoseconds, and may not exceed a year"
        );
        ensure!(
            self.offset == 0 || self.pairing != Pairing::Index,
            "offset has no effect with pairing=index; use ref-skip or dist-skip"
        );
        const SHORTEST_WINDOW: u64 = 1_000_000;
        ensure!(
            self.window == 0 || self.window >= SHORTEST_WINDOW,
            "window is in nanoseconds, and {} is under a millisecond",
            self.window
        );
        Ok(())
    }

    pub fn rule(&self) -> Rule {
        match self.pairing {
            Pairing::Timestamp | Pairing::Elapsed => Rule::Time,
            Pairing::Index => Rule::Index,
            Pairing::Content => Rule::Content {
                max_delay: self.max_delay,
            },
        }
    }

    /// How long a frame may have to wait for its partner: `max-delay`, and the stretch that a search by content needs.
    pub fn longest_wait(&self) -> Duration {
        let search = if self.pairing == Pairing::Content {
            SEARCH_MARGIN
        } else {
            Duration::ZERO
        };
        Duration::from_nanos(self.max_delay) + search
    }

    /// The pairs to score, before subsampling.
    pub fn range(&self) -> Range<u64> {
        let count = if self.num_frames == 0 {
            u64::MAX
        } else {
            self.num_frames
        };
        self.start_frame..self.start_frame.saturating_add(count)
    }

    pub fn log_path(&self) -> Option<PathBuf> {
        self.log_location
            .as_deref()
            .filter(|location| !location.is_empty())
            .map(PathBuf::from)
    }
}

//! The elements' properties, each tied to its field of [`Settings`]. docs/element.md describes them.

use gst::glib::{
    self, ParamSpecBoolean, ParamSpecEnum, ParamSpecString, ParamSpecUInt, ParamSpecUInt64, Value,
};
use gst::prelude::*;
use vmafcompare::DeviceBuilder;
use vmafcompare_core::PadNames;

use super::settings::Settings;

pub const STATS: &str = "stats";

pub struct Property {
    pub spec: glib::ParamSpec,
    /// `stats` has no field.
    field: Option<Field>,
}

struct Field {
    get: fn(&Settings) -> Value,
    set: fn(&mut Settings, &Value),
}

impl Property {
    pub fn get(&self, settings: &Settings) -> Value {
        let read = |field: &Field| (field.get)(settings);
        self.field
            .as_ref()
            .map_or_else(|| self.spec.default_value().clone(), read)
    }

    /// Setting a string to NULL restores its default.
    pub fn set(&self, settings: &mut Settings, value: &Value) {
        let is_null = value.get::<Option<&str>>().is_ok_and(|text| text.is_none());
        if let Some(field) = &self.field {
            (field.set)(
                settings,
                if is_null {
                    self.spec.default_value()
                } else {
                    value
                },
            );
        }
    }
}

/// A property for a field, from the builder of its specification. It may change up to READY, unless a flag follows.
macro_rules! property {
    ($field:ident, $builder:expr, $blurb:literal) => {
        property!($field, $builder, $blurb, mutable_ready)
    };
    ($field:ident, $builder:expr, $blurb:literal, $mutable:ident) => {
        Property {
            spec: $builder.blurb($blurb).$mutable().build(),
            field: Some(Field {
                get: |settings| settings.$field.to_value(),
                set: |settings, value| settings.$field = value.get().expect("GLib checks the type"),
            }),
        }
    };
}

fn text<'a>(name: &'a str, default: &'a str) -> glib::ParamSpecStringBuilder<'a> {
    ParamSpecString::builder(name).default_value(Some(default))
}

fn flag(name: &str, default: bool) -> glib::ParamSpecBooleanBuilder<'_> {
    ParamSpecBoolean::builder(name).default_value(default)
}

fn number(name: &str, default: u64) -> glib::ParamSpecUInt64Builder<'_> {
    ParamSpecUInt64::builder(name).default_value(default)
}

pub fn all(pads: PadNames) -> Vec<Property> {
    let defaults = Settings::new(pads);
    let mut properties = match pads {
        PadNames::Compare => of_comparing(&defaults),
        PadNames::Analyze => of_analyzing(&defaults),
    };
    properties.extend(of_scoring(&defaults));
    properties.extend(of_reporting(&defaults));
    properties
}

fn of_comparing(defaults: &Settings) -> Vec<Property> {
    vec![
        property!(
            model,
            text("model", &defaults.model),
            "A name, a path, or libvmaf's version=/path=/name= syntax; several joined by |; or none"
        ),
        property!(
            features,
            text("features", &defaults.features),
            "Further metrics in libvmaf's syntax, joined by |: psnr=enable_mse=true|motion"
        ),
        property!(
            pairing,
            ParamSpecEnum::builder_with_default("pairing", defaults.pairing),
            "Which two frames are compared"
        ),
        property!(
            offset,
            glib::ParamSpecInt64::builder("offset"),
            "Nanoseconds by which the distorted stream is later; negative if it is earlier"
        ),
        property!(
            max_delay,
            number("max-delay", defaults.max_delay),
            "How far pairing=content searches, and how long a live frame waits for its partner, in nanoseconds"
        ),
        property!(
            ref_skip,
            number("ref-skip", defaults.ref_skip),
            "Leading reference frames to ignore, as if they had never been sent"
        ),
        property!(
            dist_skip,
            number("dist-skip", defaults.dist_skip),
            "Leading distorted frames to ignore, as if they had never been sent"
        ),
        property!(
            size,
            text("size", &defaults.size),
            "The size to score at: reference, distorted, WIDTHxHEIGHT, or same (a mismatch is an error)"
        ),
        property!(
            scaler,
            ParamSpecEnum::builder_with_default("scaler", defaults.scaler),
            "The filter that brings pictures to the scoring size"
        ),
        property!(
            ref_crop,
            text("ref-crop", &defaults.ref_crop),
            "The part of the reference that is scored: none, WxH+X+Y, or auto for all but its own bars and padding"
        ),
        property!(
            dist_crop,
            text("dist-crop", &defaults.dist_crop),
            "The part of the distorted video that is scored: none, WxH+X+Y, or auto for all but its own bars and padding"
        ),
        property!(
            colour,
            ParamSpecEnum::builder_with_default("colour", defaults.colour),
            "What is done where the sides state different ranges or matrices"
        ),
        property!(
            rates,
            ParamSpecEnum::builder_with_default("rates", defaults.rates),
            "Whether a reference of a higher frame rate is reduced to the frames that the distorted stream kept"
        ),
    ]
}

fn of_analyzing(defaults: &Settings) -> Vec<Property> {
    vec![
        property!(
            features,
            text("features", &defaults.features),
            "Metrics that need no reference, in libvmaf's syntax and joined by |"
        ),
        property!(
            dist_crop,
            text("crop", &defaults.dist_crop),
            "The part of the video that is measured: none or WxH+X+Y"
        ),
    ]
}

fn of_scoring(defaults: &Settings) -> Vec<Property> {
    vec![
        property!(
            backend,
            ParamSpecEnum::builder_with_default("backend", defaults.backend),
            "What computes the metrics"
        ),
        property!(
            threads,
            ParamSpecUInt::builder("threads").maximum(DeviceBuilder::MAX_THREADS),
            "The CPU back end's threads; 0 is one for each core that the process may use"
        ),
        property!(
            cpu_mask,
            number("cpumask", defaults.cpu_mask),
            "Instruction sets that the CPU back end must not use, by the bits of libvmaf's --cpumask"
        ),
        property!(
            device,
            text("device", &defaults.device),
            "The Vulkan device: auto, cpu, an index, part of a name, or a DRM node"
        ),
        property!(
            import,
            ParamSpecEnum::builder_with_default("import", defaults.import),
            "How device memory reaches Vulkan"
        ),
        property!(
            on_error,
            ParamSpecEnum::builder_with_default("on-error", defaults.on_error),
            "What a live run does when a frame cannot be read or scored"
        ),
        property!(
            max_memory,
            number("max-memory", defaults.max_memory),
            "The most that frames waiting on the device may take, in bytes"
        ),
        property!(
            start_frame,
            number("start-frame", defaults.start_frame),
            "The first pair to score"
        ),
        property!(
            num_frames,
            number("num-frames", defaults.num_frames),
            "How many pairs to score from start-frame on; 0 is all"
        ),
        property!(
            subsample,
            ParamSpecUInt::builder("subsample")
                .minimum(1)
                .default_value(defaults.subsample),
            "Score every Nth pair; motion still sees all"
        ),
        property!(
            ignore,
            text("ignore", &defaults.ignore),
            "What counts in neither pairing nor scores: none, or rectangles WxH+X+Y and auto for overlays, joined by |"
        ),
        property!(
            autorotate,
            flag("autorotate", defaults.autorotate),
            "Turn pictures as their image-orientation tag asks"
        ),
    ]
}

fn of_reporting(defaults: &Settings) -> Vec<Property> {
    let stats = glib::ParamSpecBoxed::builder::<gst::Structure>(STATS)
        .blurb("The summary so far, or the last run's")
        .read_only();
    vec![
        property!(
            map,
            text("map", &defaults.map),
            "Metrics whose damage is put in each frame's message and meta as a grid, joined by |"
        ),
        property!(
            map_cell,
            ParamSpecUInt::builder("map-cell").default_value(defaults.map_cell),
            "The side of that grid's cells: 8, 16, 32 or 64 pixels"
        ),
        property!(
            frame_messages,
            flag("frame-messages", defaults.frame_messages),
            "Post a message for each scored pair"
        ),
        property!(
            window,
            number("window", defaults.window),
            "Nanoseconds between window messages; 0 is off"
        ),
        property!(
            alarms,
            text("alarms", &defaults.alarms),
            "Alarms joined by |: vmaf<70:hold=2s:clear=5s|freeze|black|loss",
            mutable_playing
        ),
        property!(
            attach_meta,
            flag("attach-meta", defaults.attach_meta),
            "Hold each buffer until it is scored, and attach a VmafCompareMeta"
        ),
        property!(
            log_location,
            ParamSpecString::builder("log-location"),
            "The file to write the scores to"
        ),
        property!(
            log_format,
            ParamSpecEnum::builder_with_default("log-format", defaults.log_format),
            "The log's layout"
        ),
        property!(
            profile,
            flag("profile", defaults.profile),
            "Time each pass on the device, which slows scoring, and post the totals"
        ),
        Property {
            spec: stats.build(),
            field: None,
        },
    ]
}

//! The pipeline of one run of a channel.

use std::sync::mpsc::{self, Receiver};

use anyhow::{Context, Result, bail, ensure};
use gst::glib;
use gst::prelude::*;
use gstvmafcompare::{VmafAnalyze, VmafCompare};
use vmafcompare::{Event, Side, Track, Vocabulary};
use vmafcompare_core::{PadNames, duration};

use super::channel::{Channel, input_name};
use super::feed::Feed;
use super::source::Source;

/// The properties that hold nanoseconds, which may also be given with a unit.
const TIMES: [&str; 3] = ["window", "max-delay", "offset"];

pub struct Pipeline {
    pub bin: gst::Pipeline,
    /// The `vmafcompare` or `vmafanalyze` in it.
    pub meter: gst::Element,
    pub events: Receiver<Event>,
    pub feeds: Vec<Feed>,
}

impl Pipeline {
    pub fn new(channel: &Channel) -> Result<Self> {
        let bin =
            gst::parse::launch_full(&launch_line(channel), None, gst::ParseFlags::FATAL_ERRORS)?;
        let bin: gst::Pipeline = bin.downcast().ok().context("not a pipeline")?;
        let meter = bin
            .by_name("compare")
            .context("no element is called compare")?;
        for (property, value) in &channel.settings {
            set(&meter, property, value).with_context(|| format!("setting {property:?}"))?;
        }
        ensure!(
            meter.property::<u64>("window") > 0,
            "the metrics come from windows, so window may not be 0"
        );

        let (sender, events) = mpsc::channel();
        // Sending fails only once the run is over.
        let forward = move |event| _ = sender.send(event);
        if let Some(compare) = meter.downcast_ref::<VmafCompare>() {
            compare.set_event_handler(forward);
        } else if let Some(analyze) = meter.downcast_ref::<VmafAnalyze>() {
            analyze.set_event_handler(forward);
        }

        let mut feeds = Vec::new();
        for (side, source) in channel.sources() {
            if let Source::Network(url) = source {
                let queue = bin.by_name(&queue_name(side)).context("no queue")?;
                feeds.push(Feed::new(side, url, &bin, &queue)?);
            }
        }
        Ok(Self {
            bin,
            meter,
            events,
            feeds,
        })
    }

    /// Has the element judge the channel's settings, without starting a source or touching the log.
    pub fn check(channel: &Channel) -> Result<()> {
        let Self { meter, events, .. } = &Self::new(channel)?;
        meter.set_property("log-location", None::<&str>);
        let _ = meter.set_state(gst::State::Paused);
        let error = events.try_iter().find_map(|event| match event {
            Event::Error(error) => Some(error.describe(&channel.pad_names())),
            _ => None,
        });
        meter.set_state(gst::State::Null)?;
        match error {
            Some(error) => bail!(error),
            None => Ok(()),
        }
    }

    pub fn has_reference_ended(&self) -> bool {
        let pad = self.meter.static_pad("ref_sink");
        pad.is_some_and(|pad| pad.pad_flags().contains(gst::PadFlags::EOS))
    }
}

fn queue_name(side: Side) -> String {
    format!("{}-feed", input_name(side))
}

/// The fragments go in one line with the element, so that they can share a `tee`.
fn launch_line(channel: &Channel) -> String {
    let pads = channel.pad_names();
    let mut line = match pads {
        PadNames::Compare => "vmafcompare name=compare",
        PadNames::Analyze => "vmafanalyze name=compare",
    }
    .to_owned();
    for (side, source) in channel.sources() {
        let fragment = match source {
            Source::Network(_) => format!("queue name={}", queue_name(side)),
            Source::File(url) => format!(
                "uridecodebin uri=\"{}\" caps=\"video/x-raw(ANY)\" expose-all-streams=false ! queue",
                url.replace('\\', "\\\\").replace('"', "\\\"")
            ),
            Source::Fragment(fragment) => fragment.clone(),
        };
        line += &format!(" {fragment} ! compare.{}", pads.track(Track::on(side, 0)));
    }
    line
}

/// Sets a property from text. `set_property_from_str` would panic at a mistake.
fn set(element: &gst::Element, property: &str, text: &str) -> Result<()> {
    let all = element.list_properties();
    let own = all.iter().filter(|spec| {
        spec.owner_type() == element.type_() && spec.flags().contains(glib::ParamFlags::WRITABLE)
    });
    let Some(spec) = own.clone().find(|spec| spec.name() == property) else {
        let names = Vec::from_iter(own.map(|spec| spec.name()));
        bail!("unknown key; the keys are {}", names.join(", "));
    };
    let time = duration::parse_signed(text)
        .ok()
        .filter(|_| TIMES.contains(&property));
    let number = time.map(i128::from).or(text.parse().ok());
    let value = match spec.value_type() {
        glib::Type::STRING => Some(text.to_value()).filter(|_| !text.contains('\0')),
        glib::Type::I64 => number.and_then(|number| Some(i64::try_from(number).ok()?.into())),
        glib::Type::U64 => number.and_then(|number| Some(u64::try_from(number).ok()?.into())),
        glib::Type::U32 => spec.downcast_ref::<glib::ParamSpecUInt>().and_then(|spec| {
            let number = u32::try_from(number?).ok()?;
            (spec.minimum()..=spec.maximum())
                .contains(&number)
                .then(|| number.into())
        }),
        other => glib::Value::deserialize(text, other).ok(),
    };
    let value = value
        .with_context(|| format!("{text:?} will not do. {}", spec.blurb().unwrap_or_default()))?;
    element.set_property_from_value(property, &value);
    Ok(())
}

//! The TOML file, and the pipeline that each of its channels describes.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gst::glib;
use gst::prelude::*;
use toml::de::{DeTable, DeValue};

use crate::text;

/// The element with its default settings, which a channel's own settings override.
const ELEMENT: &str =
    "vmafcompare name=compare pairing=content window=1000000000 frame-messages=false alarms=loss";

pub struct Channel {
    pub name: String,
    /// A URI, or a piece of pipeline that gives raw video.
    reference: String,
    distorted: String,
    /// The element's properties.
    settings: BTreeMap<String, String>,
}

pub fn read(path: &Path) -> Result<Vec<Channel>> {
    parse(&text::decode(&std::fs::read(path)?)?)
}

pub fn parse(text: &str) -> Result<Vec<Channel>> {
    let text = text::with_plain_spaces(text);
    let file = DeTable::parse(&text)?.into_inner();
    check_keys(&file, &["channel"])?;
    let tables = file
        .get("channel")
        .and_then(|list| list.get_ref().as_array())
        .filter(|list| !list.is_empty());
    let mut channels: Vec<Channel> = Vec::new();
    for table in tables.context("there is no [[channel]]")?.iter() {
        let line = 1 + text[..table.span().start].matches('\n').count();
        let channel = parse_channel(table.get_ref())
            .with_context(|| format!("the channel at line {line}"))?;
        ensure!(
            channels.iter().all(|known| known.name != channel.name),
            "two channels are called {:?}",
            channel.name
        );
        channels.push(channel);
    }
    Ok(channels)
}

fn parse_channel(table: &DeValue) -> Result<Channel> {
    let table = table.as_table().context("it is not a table")?;
    check_keys(table, &["name", "reference", "distorted", "settings"])?;
    let text = |key: &str| {
        let text = table
            .get(key)
            .and_then(|value| value.get_ref().as_str())
            .filter(|text| !text.trim().is_empty());
        text.map(String::from)
            .with_context(|| format!("it needs {key} = \"...\""))
    };
    let mut settings = BTreeMap::new();
    if let Some(table) = table.get("settings") {
        for (key, value) in table
            .get_ref()
            .as_table()
            .context("settings is not a table")?
        {
            let text = match value.get_ref() {
                DeValue::String(text) => text.to_string(),
                DeValue::Integer(number) => {
                    i128::from_str_radix(number.as_str(), number.radix())?.to_string()
                }
                DeValue::Boolean(truth) => truth.to_string(),
                _ => bail!("the setting {key} must be a string, a whole number, true or false"),
            };
            settings.insert(key.to_string(), text);
        }
    }
    Ok(Channel {
        name: text("name")?,
        reference: text("reference")?,
        distorted: text("distorted")?,
        settings,
    })
}

fn check_keys(table: &DeTable, known: &[&str]) -> Result<()> {
    match table
        .keys()
        .find(|key| !known.contains(&key.get_ref().as_ref()))
    {
        Some(key) => bail!(
            "unknown key {:?}; the keys are {}",
            key.get_ref(),
            known.join(", ")
        ),
        None => Ok(()),
    }
}

impl Channel {
    /// Returns a new pipeline, and the `vmafcompare` in it.
    pub fn build(&self) -> Result<(gst::Pipeline, gst::Element)> {
        let mut description = ELEMENT.to_owned();
        for (pad, source) in [
            ("ref_sink", &self.reference),
            ("dist_sink", &self.distorted),
        ] {
            description += &format!(" {} ! compare.{pad}", fragment(source));
        }
        let pipeline = gst::parse::launch_full(&description, None, gst::ParseFlags::FATAL_ERRORS)?;
        let pipeline: gst::Pipeline = pipeline.downcast().ok().context("not a pipeline")?;
        let compare = pipeline
            .by_name("compare")
            .context("no element is called compare")?;
        for (key, value) in &self.settings {
            set(&compare, key, value).with_context(|| format!("setting {key:?}"))?;
        }
        ensure!(
            compare.property::<u64>("window") > 0,
            "the metrics come from windows, so window may not be 0"
        );
        Ok((pipeline, compare))
    }

    /// Has the element judge its settings, without starting a source or touching the log.
    pub fn check(&self) -> Result<()> {
        let (pipeline, compare) = self.build()?;
        compare.set_property("log-location", None::<&str>);
        let _ = compare.set_state(gst::State::Paused);
        let message = pipeline
            .bus()
            .and_then(|bus| bus.pop_filtered(&[gst::MessageType::Error]));
        compare.set_state(gst::State::Null)?;
        match message.as_ref().map(|message| message.view()) {
            Some(gst::MessageView::Error(error)) => bail!(error.error()),
            _ => Ok(()),
        }
    }
}

/// Turns a URI or a piece of pipeline into one line of `gst-launch-1.0`'s syntax.
fn fragment(source: &str) -> String {
    let source = source
        .trim()
        .lines()
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(" ");
    if source
        .split_once("://")
        .is_none_or(|(scheme, _)| scheme.contains([' ', '=']))
    {
        return source;
    }
    let uri = source.replace('\\', "\\\\").replace('"', "\\\"");
    format!("uridecodebin uri=\"{uri}\" caps=\"video/x-raw(ANY)\" expose-all-streams=false ! queue")
}

/// Sets a property from text. `set_property_from_str` would panic at a mistake.
fn set(element: &gst::Element, key: &str, text: &str) -> Result<()> {
    let properties = element.list_properties();
    let own = properties
        .iter()
        .filter(|spec| spec.owner_type() == element.type_());
    let writable: Vec<_> = own
        .filter(|spec| spec.flags().contains(glib::ParamFlags::WRITABLE))
        .collect();
    let Some(&spec) = writable.iter().find(|spec| spec.name() == key) else {
        bail!(
            "unknown key; the keys are {}",
            writable
                .iter()
                .map(|spec| spec.name())
                .collect::<Vec<_>>()
                .join(", ")
        );
    };
    let value = match spec.value_type() {
        glib::Type::STRING => Some(text.to_value()).filter(|_| !text.contains('\0')),
        glib::Type::U64 => text.parse::<u64>().ok().map(Into::into),
        glib::Type::U32 => text
            .parse::<u32>()
            .ok()
            .filter(|&number| number > 0)
            .map(Into::into),
        other => glib::Value::deserialize(text, other).ok(),
    };
    let value = value
        .with_context(|| format!("{text:?} will not do. {}", spec.blurb().unwrap_or_default()))?;
    element.set_property_from_value(key, &value);
    Ok(())
}

impl fmt::Display for Channel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{:?}\n  reference: {}",
            self.name,
            fragment(&self.reference)
        )?;
        write!(out, "\n  distorted: {}", fragment(&self.distorted))?;
        for (key, value) in &self.settings {
            write!(out, "\n  {key}: {value}")?;
        }
        Ok(())
    }
}

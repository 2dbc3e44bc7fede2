//! A channel: its name, its inputs, and the settings of the element that measures it.

use std::collections::BTreeMap;
use std::path::Path;

use gst::prelude::*;
use gstvmafcompare::{VmafAnalyze, VmafCompare};
use percent_encoding::percent_encode_byte;
use vmafcompare::Side;
use vmafcompare_core::PadNames;

use super::secrets::Secrets;
use super::source::Source;

/// Programmes have still scenes and fade to black, so these two wait longer than they otherwise would.
const FEED_ALARMS: &str = "dist-loss|dist-freeze:hold=10s|dist-black:hold=5s";
const REFERENCE_ALARMS: &str = "ref-loss|ref-freeze:hold=10s|ref-black:hold=5s";

pub struct Channel {
    pub name: String,
    pub reference: Option<Source>,
    pub distorted: Source,
    /// The element's properties.
    pub settings: BTreeMap<String, String>,
    /// A file's comparisons have `loss` among their usual alarms, since rules for Prometheus may depend on it.
    pub is_from_file: bool,
}

impl Channel {
    pub fn of_urls(name: Option<&str>, reference: Option<Source>, distorted: Source) -> Self {
        Self {
            name: name.map_or_else(|| distorted.shown(), String::from),
            reference,
            distorted,
            settings: BTreeMap::new(),
            is_from_file: false,
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = (Side, &Source)> {
        let reference = self.reference.iter();
        reference
            .map(|source| (Side::Reference, source))
            .chain([(Side::Distorted, &self.distorted)])
    }

    pub fn pad_names(&self) -> PadNames {
        match self.reference {
            Some(_) => PadNames::Compare,
            None => PadNames::Analyze,
        }
    }

    pub fn secrets(&self) -> Secrets {
        self.sources().map(|(_, source)| source.secrets()).collect()
    }

    pub fn log(&self) -> Option<&Path> {
        self.settings.get("log-location").map(Path::new)
    }

    /// Whether only the other kind of channel has this property.
    pub fn lacks(&self, property: &str) -> bool {
        let compares = VmafCompare::default().has_property(property);
        let analyzes = VmafAnalyze::default().has_property(property);
        compares != analyzes && compares != self.reference.is_some()
    }

    pub fn set_default(&mut self, property: &str, value: &str) {
        self.settings
            .entry(property.into())
            .or_insert_with(|| value.into());
    }

    /// Adds the monitor's own defaults.
    pub fn complete(&mut self, log_folder: Option<&Path>) {
        self.set_default("window", "1s");
        self.set_default("frame-messages", "false");
        let mut alarms = vec![FEED_ALARMS];
        if self.reference.is_some() {
            self.set_default("pairing", "content");
            alarms.push(REFERENCE_ALARMS);
            alarms.extend((self.settings["pairing"] == "content").then_some("mismatch"));
            alarms.extend(self.is_from_file.then_some("loss"));
        }
        self.set_default("alarms", &alarms.join("|"));
        if let Some(folder) = log_folder {
            let log = folder.join(format!("{}.jsonl", file_stem(&self.name)));
            self.set_default("log-location", &log.to_string_lossy());
        }
    }

    /// The lines that `--check` prints.
    pub fn description(&self) -> Vec<String> {
        let sources = self
            .sources()
            .map(|(side, source)| format!("  {}: {}", input_name(side), source.shown()));
        let settings = self.settings.iter();
        [format!("{:?}", self.name)]
            .into_iter()
            .chain(sources)
            .chain(settings.map(|(property, value)| format!("  {property}: {value}")))
            .collect()
    }
}

/// No two names give the same. Dots are escaped too, since they set off the numbers of earlier logs.
fn file_stem(name: &str) -> String {
    let escape = |letter: char| match u8::try_from(letter) {
        Ok(byte) if byte.is_ascii_control() || b"/\\.:%".contains(&byte) => {
            percent_encode_byte(byte).into()
        }
        _ => letter.to_string(),
    };
    name.chars().map(escape).collect()
}

/// As in a file of channels.
pub fn input_name(side: Side) -> &'static str {
    match side {
        Side::Reference => "reference",
        Side::Distorted => "distorted",
    }
}

//! Reading a JSON log a frame at a time, since a long title's does not fit in memory.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use vmafcompare_core::log::RunRecord;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    pub frame_num: u64,
    pub ref_index: Option<u64>,
    pub dist_index: Option<u64>,
    pub pts: Option<u64>,
    pub running_time: Option<u64>,
    pub metrics: Numbers,
}

/// An object's members in their order. Null is how JSON says that a number is not finite.
#[derive(Default)]
pub struct Numbers(pub Vec<(String, f64)>);

impl Numbers {
    pub fn names(&self) -> impl Iterator<Item = &String> + Clone {
        self.0.iter().map(|(name, _)| name)
    }

    /// The values of `names`, if those are all its members. Their order is free, since tools that save JSON may sort them.
    pub fn values<'a>(&self, names: impl Iterator<Item = &'a String>) -> Option<Vec<f64>> {
        let value = |(position, name): (usize, &String)| {
            self.0
                .get(position)
                .into_iter()
                .chain(&self.0)
                .find(|member| member.0 == *name)
                .map(|member| member.1)
        };
        names
            .enumerate()
            .map(value)
            .collect::<Option<Vec<_>>>()
            .filter(|values| values.len() == self.0.len())
    }
}

/// All of a log but its frames.
#[derive(Default)]
pub struct LogMetadata {
    pub fps: Option<f64>,
    pub aggregates: Numbers,
    pub run: Option<RunRecord>,
}

pub fn read(path: &Path, each: &mut dyn FnMut(Frame) -> Result<()>) -> Result<LogMetadata> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let mut file = BufReader::new(File::open(path)?);
    ensure!(!file.fill_buf()?.is_empty(), "it is empty");
    if file.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        file.consume(BYTE_ORDER_MARK.len());
    }
    let mut json = serde_json::Deserializer::from_reader(file);
    let mut reader = Reader {
        each,
        refusal: None,
    };
    let rest = json
        .deserialize_map(&mut reader)
        .and_then(|rest| json.end().map(|()| rest));
    match (rest, reader.refusal) {
        (_, Some(refusal)) => Err(refusal),
        (Err(error), _) if error.is_eof() => bail!("it is truncated; score that chunk again"),
        (Err(error), _) if error.is_data() => bail!("it is JSON, but not as a log has it: {error}"),
        (rest, _) => rest.context("it is not a JSON log, and only those can be merged"),
    }
}

/// Visits the log's object, and the array of frames in it.
struct Reader<'a> {
    each: &'a mut dyn FnMut(Frame) -> Result<()>,
    /// An error of `each`, which serde's own type cannot carry.
    refusal: Option<anyhow::Error>,
}

struct Frames<'a, 'b>(&'a mut Reader<'b>);

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = LogMetadata;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a log")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<LogMetadata, A::Error> {
        let mut rest = LogMetadata::default();
        while let Some(name) = members.next_key::<String>()? {
            match name.as_str() {
                "frames" => members.next_value_seed(Frames(self))?,
                "fps" => rest.fps = members.next_value()?,
                "aggregate_metrics" => rest.aggregates = members.next_value()?,
                "vmafcompare" => rest.run = members.next_value()?,
                _ => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        Ok(rest)
    }
}

impl<'de> DeserializeSeed<'de> for Frames<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Frames<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an array of frames")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut frames: A) -> Result<(), A::Error> {
        while let Some(frame) = frames.next_element()? {
            if let Err(refusal) = (self.0.each)(frame) {
                self.0.refusal = Some(refusal);
                return Err(de::Error::custom("refused"));
            }
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Numbers {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Numbers {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object of numbers")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((key, number)) = members.next_entry::<String, Option<f64>>()? {
            self.0.push((key, number.unwrap_or(f64::NAN)));
        }
        Ok(self)
    }
}

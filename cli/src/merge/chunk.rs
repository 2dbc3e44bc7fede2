//! Reading a JSON log a frame at a time, since a long title's does not fit in memory.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gstvmafcompare::internal::{FrameTimes, PairInfo, RunRecord};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::results::CommandRecord;
use crate::terminal;

/// A log that has been read through once, and found whole.
pub struct Chunk {
    pub name: String,
    pub metadata: Metadata,
    path: PathBuf,
    pub keys: Vec<String>,
    pub frames: u64,
    /// The `frameNum` of its first and last frame.
    pub span: [u64; 2],
    /// The least that `frameNum` rises by, if there are two frames.
    pub step: Option<u64>,
    pub fps: f64,
    pub aggregates: Vec<(String, f64)>,
    pub run: RunRecord,
    /// Absent if the element wrote the log.
    pub command: Option<CommandRecord>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    frame_num: u64,
    ref_index: Option<u64>,
    dist_index: Option<u64>,
    pts: Option<u64>,
    running_time: Option<u64>,
    metrics: Numbers,
}

/// An object's members in their order. Null is how JSON says that a number is not finite.
#[derive(Default)]
struct Numbers(Vec<(String, f64)>);

/// All of a log but its frames.
#[derive(Default)]
struct Rest {
    fps: Option<f64>,
    aggregates: Numbers,
    run: Option<RunRecord>,
}

impl Chunk {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a file");
        let (mut keys, mut frames, mut span, mut step) = (Vec::new(), 0, [0; 2], None);
        let rest = read(path, &mut |Frame { frame_num, metrics, .. }| {
            let names = metrics.0.into_iter().map(|(key, _)| key);
            if frames == 0 {
                (keys, span[0]) = (names.collect(), frame_num);
            } else {
                ensure!(names.eq(keys.iter().map(String::as_str)), "frame {frame_num} has other keys than the first");
                ensure!(frame_num > span[1], "frame {frame_num} is out of order");
                step = Some(step.unwrap_or(u64::MAX).min(frame_num - span[1]));
            }
            (frames, span[1]) = (frames + 1, frame_num);
            Ok(())
        })?;

        let mut run =
            rest.run.context("vmafcompare did not write it, so it lacks the precision and context to be merged")?;
        ensure!(
            run.format <= RunRecord::FORMAT,
            "a later vmafcompare ({}) wrote it, in format {}",
            run.version,
            run.format
        );
        let command = run.command.take().map(serde_json::from_value::<CommandRecord>).transpose()?;
        if run.reason.as_deref() != Some("eos") {
            let problem = command.and_then(|command| command.problem).or(run.reason).unwrap_or_default();
            bail!("its run is incomplete ({problem}); score that chunk again");
        }
        ensure!(frames > 0, "it has no frames");
        let (name, path, fps) = (terminal::name_of(path), path.to_owned(), rest.fps.unwrap_or(0.0));
        Ok(Self { name, metadata, path, keys, frames, span, step, fps, aggregates: rest.aggregates.0, run, command })
    }

    pub fn for_each_pair(&self, mut take: impl FnMut(&PairInfo, &[f64]) -> Result<()>) -> Result<()> {
        let mut each = |frame: Frame| {
            let pair = PairInfo {
                index: frame.frame_num,
                ref_index: frame.ref_index.unwrap_or(frame.frame_num),
                dist_index: frame.dist_index.unwrap_or(frame.frame_num),
                times: FrameTimes { pts: frame.pts, running_time: frame.running_time, ..FrameTimes::default() },
                ..PairInfo::default()
            };
            ensure!(frame.metrics.0.len() == self.keys.len(), "{} changed while it was read", self.name);
            take(&pair, &frame.metrics.0.iter().map(|&(_, score)| score).collect::<Vec<_>>())
        };
        read(&self.path, &mut each).map(drop)
    }
}

fn read(path: &Path, each: &mut dyn FnMut(Frame) -> Result<()>) -> Result<Rest> {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let mut file = BufReader::new(File::open(path)?);
    ensure!(!file.fill_buf()?.is_empty(), "it is empty");
    if file.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
        file.consume(BYTE_ORDER_MARK.len());
    }
    let (mut json, mut reader) = (serde_json::Deserializer::from_reader(file), Reader { each, refusal: None });
    let rest = json.deserialize_map(&mut reader).and_then(|rest| json.end().map(|()| rest));
    match (rest, reader.refusal) {
        (_, Some(refusal)) => Err(refusal),
        (Err(error), _) if error.is_eof() => bail!("it is truncated; score that chunk again"),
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
    type Value = Rest;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a log")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Rest, A::Error> {
        let mut rest = Rest::default();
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

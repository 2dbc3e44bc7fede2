//! One of the logs to merge.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use vmafcompare::{Column, PairInfo};
use vmafcompare_core::event::check_keys;
use vmafcompare_core::log::RunRecord;
use vmafcompare_core::metrics::aggregate;

use super::reader::{Frame, Numbers, read};
use crate::results::CommandRecord;
use crate::terminal;

/// A log that has been read through once, and found whole.
pub struct Chunk {
    pub name: String,
    pub metadata: Metadata,
    path: PathBuf,
    pub keys: Vec<String>,
    pub frames: u64,
    /// The `frameNum` of its first frame.
    pub first_frame: u64,
    /// The `frameNum` of its last frame.
    pub last_frame: u64,
    /// The least that `frameNum` rises by, if there are two frames.
    pub step: Option<u64>,
    pub fps: f64,
    pub aggregates: Numbers,
    pub run: RunRecord,
    /// The command's record, which is absent if the element wrote the log.
    pub command: Option<CommandRecord>,
}

impl Chunk {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a file");
        let mut keys = Vec::new();
        let mut frames = 0;
        let mut first_frame = 0;
        let mut last_frame = 0;
        let mut step = None;
        let rest = read(path, &mut |frame| {
            let Frame {
                frame_num, metrics, ..
            } = frame;
            ensure!(frame_num < u64::MAX, "there can be no frame {frame_num}");
            if frames == 0 {
                keys = metrics.names().cloned().collect();
                first_frame = frame_num;
            } else {
                ensure!(
                    metrics.values(keys.iter()).is_some(),
                    "frame {frame_num} has other keys than the first"
                );
                ensure!(frame_num > last_frame, "frame {frame_num} is out of order");
                step = Some(step.unwrap_or(u64::MAX).min(frame_num - last_frame));
            }
            frames += 1;
            last_frame = frame_num;
            Ok(())
        })?;

        let mut run = rest.run.context(
            "vmafcompare did not write it, so it lacks the precision and context that are needed",
        )?;
        ensure!(
            run.format <= RunRecord::FORMAT,
            "a later vmafcompare ({}) wrote it, in format {}",
            run.version,
            run.format
        );
        let command = run
            .command
            .take()
            .map(serde_json::from_value::<CommandRecord>)
            .transpose()?;
        // Merging the element's logs leaves an empty record.
        let command = command.filter(|command| !command.settings.is_empty());
        if run.reason.as_deref() != Some("eos") {
            let problem = command
                .and_then(|command| command.problem)
                .or(run.reason)
                .unwrap_or_default();
            bail!("its run is incomplete ({problem}); score that chunk again");
        }
        ensure!(
            run.complete || run.format == 0,
            "it is incomplete: a live run left frames out of it"
        );
        // Only subsampling leaves a complete chunk empty.
        let may_be_empty = command
            .as_ref()
            .is_none_or(|command| command.settings.contains_key("subsample"));
        ensure!(frames > 0 || may_be_empty, "it has no frames");
        let chunk = Self {
            name: terminal::name_of(path),
            metadata,
            path: path.to_owned(),
            keys,
            frames,
            first_frame,
            last_frame,
            step,
            fps: rest.fps.unwrap_or(0.0),
            aggregates: rest.aggregates,
            run,
            command,
        };
        chunk.check_names()?;
        Ok(chunk)
    }

    /// Checks the scores' names, which become the fields of a message and XML's attributes.
    fn check_names(&self) -> Result<()> {
        let aggregates = self.aggregates.names();
        let sums = self.run.sums.keys();
        let mut seen = HashSet::new();
        for name in self
            .keys
            .iter()
            .chain(aggregates.clone())
            .chain(sums.clone())
        {
            ensure!(
                !name.is_empty() && !name.contains('\0'),
                "no score can be called {name:?}"
            );
            ensure!(seen.insert(name), "two scores are called {name:?}");
        }
        let is_sum = |name: &&String| aggregate::is_sum(name);
        if let Some(name) = aggregates
            .filter(is_sum)
            .chain(sums.filter(|name| !is_sum(name)))
            .next()
        {
            bail!("{name:?} is in the wrong place");
        }
        Ok(check_keys(&self.columns(), false)?)
    }

    pub fn columns(&self) -> Vec<Column> {
        // The first logs did not say which keys were asked for.
        let is_requested = |key| self.run.requested.is_empty() || self.run.requested.contains(key);
        self.keys
            .iter()
            .map(|key| Column::named(key, is_requested(key)))
            .collect()
    }

    /// Reads the log again, and gives `take` each pair with its scores in the order of `keys`.
    pub fn for_each_pair(
        &self,
        keys: &[String],
        mut take: impl FnMut(&PairInfo, &[f64]) -> Result<()>,
    ) -> Result<()> {
        let mut each = |frame: Frame| {
            let mut pair = PairInfo::default();
            pair.index = frame.frame_num;
            pair.ref_index = frame.ref_index.unwrap_or(frame.frame_num);
            pair.dist_index = frame.dist_index.unwrap_or(frame.frame_num);
            pair.times.pts = frame.pts;
            pair.times.running_time = frame.running_time;
            let scores = frame.metrics.values(keys.iter());
            take(
                &pair,
                &scores.with_context(|| format!("{} changed while it was read", self.name))?,
            )
        };
        read(&self.path, &mut each).map(drop)
    }
}

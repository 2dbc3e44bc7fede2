//! `vmafcompare merge`: from the logs of a title's chunks to the log of a single run.

mod chunk;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use chunk::Chunk;
use gstvmafcompare::internal::{Column, Counts, Ending, LogFormat, Reason, RunRecord, apsnr};

use crate::args::Outputs;
use crate::results::{CommandRecord, Destinations, Facts, Results};
use crate::{Exit, terminal};

pub fn run(paths: &[PathBuf], outputs: &Outputs) -> Result<Exit> {
    gst::init()?;
    let open = |path: &PathBuf| Chunk::open(path).with_context(|| terminal::name_of(path));
    let mut chunks = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
    chunks.sort_by_key(|chunk| chunk.span);
    let read: Vec<_> = chunks.iter().map(|chunk| chunk.metadata.clone()).collect();
    let destinations = Destinations::new(outputs, LogFormat::Auto, &read)?;
    let first = &chunks[0];
    for other in &chunks[1..] {
        check_alike(first, other)
            .with_context(|| format!("{} and {} are not chunks of one run", first.name, other.name))?;
    }
    check_joins(&chunks)?;
    let facts = facts(&chunks)?;

    // The first logs did not say which keys were asked for.
    let is_requested = |key: &String| first.run.requested.is_empty() || first.run.requested.contains(key);
    let columns: Vec<_> =
        first.keys.iter().map(|key| Column { key: key.clone(), requested: is_requested(key) }).collect();
    crate::results::check_thresholds(outputs, &columns)?;
    let mut results = Results::new(outputs, destinations)?;
    results.set_columns(columns, first.run.model.as_deref().unwrap_or_default());
    for chunk in &chunks {
        chunk.for_each_pair(|pair, scores| results.add(pair, scores, true))?;
    }
    results.finish(facts, |_| bail!("logs do not hold any"))
}

fn check_alike(one: &Chunk, other: &Chunk) -> Result<()> {
    ensure!(one.run.format.min(other.run.format) > 0, "logs of the first format do not say how they were scored");
    ensure!(one.keys == other.keys, "they have different scores");
    let shape = |run: &RunRecord| (run.width, run.height, run.depth);
    ensure!(shape(&one.run) == shape(&other.run), "they were scored at different sizes or depths");
    ensure!(one.run.model == other.run.model, "their models differ");
    let (Some(ours), Some(theirs)) = (&one.command, &other.command) else { return Ok(()) };
    let mut names = ours.settings.keys().chain(theirs.settings.keys());
    if let Some(name) = names.find(|&name| ours.settings.get(name) != theirs.settings.get(name)) {
        bail!("they differ in --{name}");
    }
    for (ours, theirs) in [(&ours.reference, &theirs.reference), (&ours.distorted, &theirs.distorted)] {
        let Some((our_bytes, their_bytes)) = ours.bytes.zip(theirs.bytes) else { continue };
        ensure!(our_bytes == their_bytes, "{} and {} are different videos", ours.name, theirs.name);
        // Uncompressed videos of one length have one size. But each machine may have its own name for a file.
        if Path::new(&ours.name).file_name() != Path::new(&theirs.name).file_name() {
            terminal::warn(&format!("{} scored {}, but {} scored {}", one.name, ours.name, other.name, theirs.name));
        }
    }
    Ok(())
}

/// Each chunk must begin where the last one ended.
fn check_joins(chunks: &[Chunk]) -> Result<()> {
    let stated = |chunk: &Chunk| {
        chunk
            .command
            .as_ref()
            .map(|command| command.settings.get("subsample").and_then(|step| step.parse().ok()).unwrap_or(1))
    };
    let step =
        chunks.iter().find_map(stated).or_else(|| chunks.iter().filter_map(|chunk| chunk.step).min()).unwrap_or(1);
    for (earlier, later) in chunks.iter().zip(&chunks[1..]) {
        let (due, start, between) = (earlier.span[1].saturating_add(step), later.span[0], [&earlier.name, &later.name]);
        ensure!(start >= due, "{} and {} overlap from frame {start}", between[0], between[1]);
        ensure!(start == due, "frames {due} to {} are missing, between {} and {}", start - 1, between[0], between[1]);
    }
    let (first, last) = (&chunks[0], &chunks[chunks.len() - 1]);
    if first.span[0] > 0 {
        terminal::warn(&format!("no log has the frames before {}", first.span[0]));
    }
    if last.command.as_ref().is_some_and(|command| command.continues) {
        terminal::warn(&format!("no log has the frames after {}, but the reference goes on", last.span[1]));
    }
    Ok(())
}

fn facts(chunks: &[Chunk]) -> Result<Facts> {
    let (first, last) = (&chunks[0], &chunks[chunks.len() - 1]);
    let total =
        |count: fn(&RunRecord) -> u64| chunks.iter().map(|chunk| count(&chunk.run)).fold(0, u64::saturating_add);
    let mut counts = Counts::default();
    (counts.ref_unmatched, counts.dist_unmatched) = (total(|run| run.ref_unmatched), total(|run| run.dist_unmatched));
    (counts.skipped, counts.host_copies) = (total(|run| run.skipped), total(|run| run.host_copies));
    // Machines may differ, and their scores do not.
    let distinct = |text: fn(&RunRecord) -> &Option<String>| {
        let all: std::collections::BTreeSet<_> =
            chunks.iter().filter_map(|chunk| text(&chunk.run).as_deref()).collect();
        (!all.is_empty()).then(|| Vec::from_iter(all).join(", "))
    };
    Ok(Facts {
        reason: Reason::Eos,
        counts,
        aggregates: aggregates(chunks)?,
        seconds: chunks.iter().filter(|chunk| chunk.fps > 0.0).map(|chunk| chunk.frames as f64 / chunk.fps).sum(),
        setup: RunRecord {
            device: distinct(|run| &run.device),
            ref_import: distinct(|run| &run.ref_import),
            dist_import: distinct(|run| &run.dist_import),
            ..first.run.clone()
        },
        command: CommandRecord {
            continues: last.command.as_ref().is_some_and(|command| command.continues),
            ..first.command.clone().unwrap_or_default()
        },
    })
}

/// APSNR, from the totals of the chunks' sums.
fn aggregates(chunks: &[Chunk]) -> Result<Vec<(String, f64)>> {
    if let [only] = chunks {
        return Ok(only.aggregates.iter().cloned().chain(only.run.sums.clone()).collect());
    }
    let mut merged = Vec::new();
    for (key, _) in &chunks[0].aggregates {
        let [signal, noise] = Ending::SUM_SUFFIXES.map(|suffix| {
            let name = format!("{key}{suffix}");
            let part = |chunk: &Chunk| {
                chunk.run.sums.get(&name).copied().with_context(|| format!("{} lacks the sums of {key}", chunk.name))
            };
            chunks.iter().map(part).sum::<Result<f64>>().map(|total| (name.clone(), total))
        });
        let (signal, noise) = (signal?, noise?);
        merged.extend([(key.clone(), apsnr(signal.1, noise.1)), signal, noise]);
    }
    Ok(merged)
}

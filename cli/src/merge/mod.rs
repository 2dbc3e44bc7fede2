//! `vmafcompare merge`: from the logs of a title's chunks to the log of a single run.

mod chunk;
mod joins;
#[cfg(any(test, feature = "fuzzing"))]
pub mod properties;
mod reader;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
pub use chunk::Chunk;
pub use joins::check_findings;
use vmafcompare::{Counts, EndReason, LogFormat};
use vmafcompare_core::event::Message;
use vmafcompare_core::log::RunRecord;
use vmafcompare_core::metrics::aggregate;

use crate::args::Outputs;
use crate::args::naming::names_of;
use crate::exit::Exit;
use crate::results::{CommandRecord, Destinations, Results, RunInfo};
use crate::terminal;

/// `warn` is told what is doubtful, but no reason to stop.
pub fn run(paths: &[PathBuf], outputs: &Outputs, mut warn: impl FnMut(&str)) -> Result<Exit> {
    let open = |path: &PathBuf| Chunk::open(path).with_context(|| terminal::name_of(path));
    let mut chunks = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
    chunks.sort_by_key(|chunk| (chunk.first_frame, chunk.last_frame));
    let read: Vec<_> = chunks.iter().map(|chunk| chunk.metadata.clone()).collect();
    let destinations = Destinations::new(outputs, LogFormat::Auto, &read)?;
    // Subsampling may select none of a chunk's pairs. Its settings and counts still matter.
    chunks.sort_by_key(|chunk| chunk.frames == 0);
    let scored = chunks.partition_point(|chunk| chunk.frames > 0);
    ensure!(scored > 0, "{}: it has no frames", chunks[0].name);
    let mut info = run_info(&chunks, scored);
    joins::check(&chunks, scored, |warning| {
        warn(warning);
        info.setup.warn(warning);
    })?;
    info.aggregates = aggregates(&chunks)?;
    let columns = chunks[0].columns();

    crate::results::check_thresholds(outputs, &columns)?;
    let mut results = Results::new(outputs, destinations)?;
    results.set_columns(columns, chunks[0].run.model.as_deref().unwrap_or_default());
    for warning in &info.setup.warnings {
        results.note(&Message::warning(warning))?;
    }
    for chunk in &chunks {
        chunk.for_each_pair(&chunks[0].keys, |pair, scores| {
            results.add(pair, scores, true)
        })?;
    }
    let name = names_of(&[Path::new(&info.command.distorted.name)]).concat();
    results
        .close(info)?
        .present(&name, |_| bail!("logs do not hold any"))
}

/// All but the aggregates. The first `scored` chunks have frames.
fn run_info(chunks: &[Chunk], scored: usize) -> RunInfo {
    let mut setup = chunks[0].run.clone();
    for RunRecord {
        adjustments,
        warnings,
        ..
    } in chunks.iter().map(|chunk| &chunk.run)
    {
        adjustments
            .iter()
            .for_each(|adjustment| setup.adjust(adjustment.clone()));
        warnings.iter().for_each(|warning| _ = setup.warn(warning));
    }
    let commands = || chunks.iter().filter_map(|chunk| chunk.command.as_ref());
    let last = &chunks[scored - 1];
    let total = |count: fn(&RunRecord) -> u64| {
        chunks
            .iter()
            .map(|chunk| count(&chunk.run))
            .fold(0, u64::saturating_add)
    };
    let mut counts = Counts::default();
    counts.ref_unmatched = total(|run| run.ref_unmatched);
    counts.dist_unmatched = total(|run| run.dist_unmatched);
    counts.skipped = total(|run| run.skipped);
    counts.host_copies = total(|run| run.host_copies);

    // Machines may differ, and their scores do not.
    let distinct = |text: fn(&RunRecord) -> &Option<String>| {
        let all: std::collections::BTreeSet<_> = chunks
            .iter()
            .filter_map(|chunk| text(&chunk.run).as_deref())
            .collect();
        (!all.is_empty()).then(|| Vec::from_iter(all).join(", "))
    };
    RunInfo {
        reason: EndReason::Eos,
        counts,
        aggregates: Vec::new(),
        seconds: chunks
            .iter()
            .filter(|chunk| chunk.fps > 0.0)
            .map(|chunk| chunk.frames as f64 / chunk.fps)
            .sum(),
        setup: RunRecord {
            device: distinct(|run| &run.device),
            backend: distinct(|run| &run.backend),
            ref_import: distinct(|run| &run.ref_import),
            dist_import: distinct(|run| &run.dist_import),
            ..setup
        },
        command: CommandRecord {
            // Only an incomplete run has a problem.
            problem: None,
            continues: last
                .command
                .as_ref()
                .is_some_and(|command| command.continues),
            shortfall: commands().find_map(|command| command.shortfall),
            ..commands().next().cloned().unwrap_or_default()
        },
    }
}

/// The aggregates, from the totals of the chunks' sums.
fn aggregates(chunks: &[Chunk]) -> Result<Vec<(String, f64)>> {
    if let [only] = chunks {
        return Ok(only
            .aggregates
            .0
            .iter()
            .cloned()
            .chain(only.run.sums.clone())
            .collect());
    }
    let mut merged = Vec::new();
    for key in chunks[0].aggregates.names() {
        let [signal, noise] = aggregate::SUM_SUFFIXES.map(|suffix| {
            let name = format!("{key}{suffix}");
            let part = |chunk: &Chunk| {
                chunk
                    .run
                    .sums
                    .get(&name)
                    .copied()
                    .with_context(|| format!("{} lacks the sums of {key}", chunk.name))
            };
            chunks
                .iter()
                .map(part)
                .sum::<Result<f64>>()
                .map(|total| (name.clone(), total))
        });
        let signal = signal?;
        let noise = noise?;
        ensure!(
            signal.1.is_finite() && noise.1.is_finite(),
            "the sums of {key} are too large to add up"
        );
        merged.extend([
            (key.clone(), aggregate::from_sums(signal.1, noise.1)),
            signal,
            noise,
        ]);
    }
    Ok(merged)
}

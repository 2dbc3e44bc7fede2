//! Whether chunks make one run: they are scored alike, and each begins where the last one ended.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use vmafcompare::Side;
use vmafcompare_core::log::RunRecord;

use super::chunk::Chunk;
use crate::results::CommandRecord;

/// Fails unless `chunks` make one run. The first `scored` have frames, and are in order.
pub fn check(chunks: &[Chunk], scored: usize, mut warn: impl FnMut(&str)) -> Result<()> {
    compare(&chunks[..scored], Some, check_runs)?;
    compare(chunks, |chunk| chunk.command.as_ref(), check_settings)?;
    for side in Side::BOTH {
        compare(
            chunks,
            |chunk| {
                Some((&chunk.name, chunk.command.as_ref()?.input(side)))
                    .filter(|(_, input)| input.bytes.is_some())
            },
            |(one, ours), (other, theirs)| {
                ensure!(
                    ours.bytes == theirs.bytes,
                    "{} and {} are different videos",
                    ours.name,
                    theirs.name
                );
                // Uncompressed videos of one length have one size. But each machine may have its own name for a file.
                if Path::new(&ours.name).file_name() != Path::new(&theirs.name).file_name() {
                    warn(&format!(
                        "{one} scored {}, but {other} scored {}",
                        ours.name, theirs.name
                    ));
                }
                Ok(())
            },
        )?;
    }
    let chunks = &chunks[..scored];
    check_numbers(chunks)?;
    let first = &chunks[0];
    let last = &chunks[chunks.len() - 1];
    if first.first_frame > 0 {
        warn(&format!(
            "no log has the frames before {}",
            first.first_frame
        ));
    }
    if last
        .command
        .as_ref()
        .is_some_and(|command| command.continues)
    {
        warn(&format!(
            "no log has the frames after {}, but the reference goes on",
            last.last_frame
        ));
    }
    Ok(())
}

/// Holds each chunk that states a `fact` to the first that does. The element's logs and those of pipes state less.
fn compare<'a, T: Copy>(
    chunks: &'a [Chunk],
    fact: impl Fn(&'a Chunk) -> Option<T>,
    mut check: impl FnMut(T, T) -> Result<()>,
) -> Result<()> {
    let mut stated = chunks
        .iter()
        .filter_map(|chunk| Some((&chunk.name, fact(chunk)?)));
    let Some((first, ours)) = stated.next() else {
        return Ok(());
    };
    stated.try_for_each(|(other, theirs)| {
        check(ours, theirs)
            .with_context(|| format!("{first} and {other} are not chunks of one run"))
    })
}

fn check_runs(one: &Chunk, other: &Chunk) -> Result<()> {
    ensure!(
        one.run.format.min(other.run.format) > 0,
        "logs of the first format do not say how they were scored"
    );
    let same_keys = BTreeSet::from_iter(&one.keys) == BTreeSet::from_iter(&other.keys);
    let same_aggregates = BTreeSet::from_iter(one.aggregates.names())
        == BTreeSet::from_iter(other.aggregates.names());
    ensure!(same_keys && same_aggregates, "they have different scores");
    ensure!(one.run.model == other.run.model, "their models differ");
    check_findings(&one.run, &other.run)
}

/// Fails unless two parts of a title have made the same of their own pictures.
pub fn check_findings(one: &RunRecord, other: &RunRecord) -> Result<()> {
    let shape = |run: &RunRecord| (run.width, run.height, run.depth);
    ensure!(
        shape(one) == shape(other),
        "they were scored at different sizes or depths"
    );
    let found = |run: &RunRecord| {
        let adjustments = run.adjustments.iter();
        BTreeSet::from_iter(
            adjustments
                .filter(|each| ["crop", "colour"].contains(&&*each.kind))
                .cloned(),
        )
    };
    if let Some(odd) = found(one).symmetric_difference(&found(other)).next() {
        bail!("only one of them says: {}", odd.text);
    }
    Ok(())
}

fn check_settings(ours: &CommandRecord, theirs: &CommandRecord) -> Result<()> {
    let mut names = ours.settings.keys().chain(theirs.settings.keys());
    match names.find(|&name| ours.settings.get(name) != theirs.settings.get(name)) {
        Some(name) => bail!("they differ in --{name}"),
        None => Ok(()),
    }
}

fn check_numbers(chunks: &[Chunk]) -> Result<()> {
    let stated = |command: &CommandRecord| {
        command
            .settings
            .get("subsample")
            .and_then(|step| step.parse().ok())
    };
    let step = match chunks.iter().find_map(|chunk| chunk.command.as_ref()) {
        Some(command) => stated(command),
        None => chunks.iter().filter_map(|chunk| chunk.step).min(),
    };
    for (earlier, later) in chunks.iter().zip(&chunks[1..]) {
        let due = earlier.last_frame.saturating_add(step.unwrap_or(1).max(1));
        let start = later.first_frame;
        ensure!(
            start >= due,
            "{} and {} overlap from frame {start}",
            earlier.name,
            later.name
        );
        ensure!(
            start == due,
            "frames {due} to {} are missing, between {} and {}",
            start - 1,
            earlier.name,
            later.name
        );
    }
    Ok(())
}

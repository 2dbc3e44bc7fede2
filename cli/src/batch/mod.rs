//! `vmafcompare batch`: many pairs on one open device, with one table.

mod folders;
mod journal;
mod sheet;

use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, anyhow, bail, ensure};
use journal::Journal;
use parking_lot::Mutex;

use crate::args::Batch;
use crate::args::naming::names_of;
use crate::exit::Exit;
use crate::results::{Overview, Row, Table};
use crate::score::{Runner, Task};
use crate::terminal::{self, name_of};

/// A line of the list.
#[derive(Debug, PartialEq)]
struct Entry {
    name: Option<String>,
    /// The reference and the encode. A missing one is empty.
    files: [PathBuf; 2],
    /// Why it is no pair.
    problem: Option<String>,
}

pub fn run(arguments: &Batch) -> Result<Exit> {
    let entries = match &arguments.score.files[..] {
        [list] => sheet::read(list).with_context(|| name_of(list))?,
        [references, encodes] => folders::pair_up(references, encodes)?,
        _ => bail!("give a CSV file or two folders"),
    };
    let names = names(&entries)?.into_iter().zip(&entries);
    let task = |(name, entry): (_, &Entry)| {
        Task::new(
            &arguments.score,
            name,
            entry.files.each_ref().map(|of| &**of),
        )
    };
    let tasks = Vec::from_iter(names.map(task));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let workers = arguments
        .jobs
        .map_or((cores / 4).clamp(2, 4), usize::from)
        .min(tasks.len());
    let mut runner = Runner::open(&arguments.score, &tasks, workers)?;
    let overview = Overview::new(&arguments.score, runner.inputs())?;

    let journal = Journal::open(arguments.restart);
    let known = |(task, entry): (&Task, &Entry)| match &entry.problem {
        Some(problem) => Some(task.failed(&anyhow!("{problem}"))),
        None => journal.row_of(task),
    };
    let mut rows = Vec::from_iter(tasks.iter().zip(&entries).map(known));
    let resumed = rows
        .iter()
        .flatten()
        .filter(|row| row.problem.is_none())
        .count();
    if resumed > 0 {
        terminal::say(&format!(
            "An interrupted run has scored {resumed} of {} pairs; --restart scores them again.",
            tasks.len()
        ));
    }
    runner
        .progress
        .count_pairs(rows.iter().filter(|row| row.is_none()).count() as u64);
    let waiting = Mutex::new(tasks.iter().zip(&mut rows).filter(|(_, row)| row.is_none()));
    let next = || waiting.lock().next().filter(|_| runner.signal().is_none());
    let work = |worker: usize| {
        while let Some((task, slot)) = next() {
            let stamp = journal::stamp(task);
            let scored = runner.score(std::slice::from_ref(task), worker);
            let row =
                scored.map_or_else(|problem| task.failed(&problem), |mut rows| rows.remove(0));
            journal.add(stamp, &row);
            *slot = Some(row);
            runner.progress.end_pair();
        }
    };
    thread::scope(|scope| (0..workers).for_each(|worker| _ = scope.spawn(move || work(worker))));

    let signal = runner.close();
    let or_unscored = |(row, task): (Option<Row>, &Task)| {
        row.unwrap_or_else(|| task.failed(&anyhow!("interrupted")))
    };
    let exit = overview.present(
        &Table::of_pairs(rows.into_iter().zip(&tasks).map(or_unscored).collect()),
        signal,
    )?;
    match signal {
        Some(_) => terminal::say("Interrupted. The same command goes on from here."),
        None => journal.remove(),
    }
    Ok(exit)
}

/// Those that the list gives, and for the rest their files'.
fn names(entries: &[Entry]) -> Result<Vec<String>> {
    let named_file = |entry: &Entry| {
        entry
            .files
            .iter()
            .rfind(|path| !path.as_os_str().is_empty())
            .cloned()
    };
    let files = Vec::from_iter(
        entries
            .iter()
            .map(|entry| named_file(entry).unwrap_or_default()),
    );
    let usual = names_of(&Vec::from_iter(files.iter().map(|path| -> &Path { path })));
    let names = Vec::from_iter(
        entries
            .iter()
            .zip(usual)
            .map(|(entry, usual)| entry.name.clone().unwrap_or(usual)),
    );
    let mut seen = std::collections::HashSet::new();
    for name in &names {
        ensure!(seen.insert(name), "two pairs are called {name:?}");
    }
    Ok(names)
}

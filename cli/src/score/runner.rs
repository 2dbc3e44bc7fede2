//! What several runs of one command share: the devices, the progress bar and Ctrl-C.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread;

use anyhow::{Result, anyhow, ensure};
use parking_lot::Mutex;

use super::job::{self, Job, Processor};
use super::notice::Notice;
use super::progress::Progress;
use super::run::{ListenerSetup, Run};
use super::{debug, devices};
use crate::args::Score;
use crate::input::{Input, Videos};
use crate::results::Row;
use crate::{signals, terminal};

/// One pair among several.
pub struct Task {
    pub name: String,
    /// The reference and the encode.
    pub files: [PathBuf; 2],
    pub arguments: Score,
}

pub struct Runner {
    processors: Vec<Processor>,
    pub progress: Progress,
    interrupt: Arc<Mutex<Interrupt>>,
    /// The files of all tasks, which none may overwrite.
    inputs: Vec<Metadata>,
}

#[derive(Default)]
struct Interrupt {
    signal: Option<i32>,
    /// The runs at work, by their tasks' names.
    listeners: BTreeMap<String, SyncSender<Notice>>,
}

impl Task {
    pub fn new(common: &Score, name: String, files: [&Path; 2]) -> Self {
        Self {
            arguments: common.for_pair(&name, files),
            files: files.map(PathBuf::from),
            name,
        }
    }

    /// A failure shows when the file is opened.
    fn make_folders(&self) {
        let outputs = &self.arguments.outputs;
        let paths = outputs.output.iter().chain(&outputs.report);
        paths
            .filter_map(|path| path.parent())
            .for_each(|folder| _ = std::fs::create_dir_all(folder));
    }

    pub fn failed(&self, problem: &anyhow::Error) -> Row {
        Row::of_problem(
            &self.name,
            self.files.each_ref().map(|path| terminal::name_of(path)),
            format!("{problem:#}"),
        )
    }
}

impl Runner {
    /// So many calls of [`Self::score`] will run `at_once`. A setting that no pair could be scored with fails here.
    pub fn open(arguments: &Score, tasks: &[Task], at_once: usize) -> Result<Self> {
        debug::start_logging()?;
        super::plan::check_metrics(arguments)?;
        let mut builders = devices::listed(&arguments.settings, false);
        if builders.len() > at_once {
            terminal::warn(&format!(
                "only {at_once} of the {} devices can be given work",
                builders.len()
            ));
            builders.truncate(at_once);
        }
        let processors = Vec::from_iter(
            builders
                .into_iter()
                .map(|builder| Processor::new(builder, at_once)),
        );
        for processor in &processors {
            for warning in processor.device()?.warnings() {
                terminal::warn(&warning.to_string());
            }
        }
        let interrupt = Arc::<Mutex<Interrupt>>::default();
        let theirs = interrupt.clone();
        signals::listen(move |number| {
            let mut interrupt = theirs.lock();
            interrupt.signal = Some(number);
            let listeners = std::mem::take(&mut interrupt.listeners);
            drop(interrupt);
            for listener in listeners.into_values() {
                _ = listener.send(Notice::Signal(number));
            }
        })?;
        let files = tasks
            .iter()
            .flat_map(|task| &task.files)
            .chain(&arguments.files);
        Ok(Self {
            processors,
            progress: Progress::new(arguments.outputs.quiet),
            interrupt,
            inputs: files.filter_map(|path| path.metadata().ok()).collect(),
        })
    }

    pub fn inputs(&self) -> &[Metadata] {
        &self.inputs
    }

    /// The signal that has come, if any.
    pub fn signal(&self) -> Option<i32> {
        self.interrupt.lock().signal
    }

    /// Returns that signal.
    pub fn close(self) -> Option<i32> {
        self.progress.clear();
        let signal = self.signal();
        // Taking the devices down would only delay the exit.
        std::mem::forget(self.processors);
        signal
    }

    /// Scores tasks that have one reference, which is read once. An error is the reference's, or the device's.
    pub fn score(&self, tasks: &[Task], worker: usize) -> Result<Vec<Row>> {
        let opened = tasks.iter().zip(open_all(tasks)?);
        let runs = Vec::from_iter(
            opened.map(|(task, inputs)| Run::new(&task.arguments, inputs?, &self.inputs)),
        );
        let orders = Vec::from_iter(runs.iter().flatten().map(|(run, _)| run.order()));
        let mut jobs = self.processors[worker % self.processors.len()]
            .start(&orders)?
            .into_iter();
        Ok(thread::scope(|scope| {
            let mut threads = Vec::new();
            for (task, run) in tasks.iter().zip(runs) {
                let started = run.map(|run| (run, jobs.next().expect("each order has a job")));
                threads.push(scope.spawn(move || {
                    let row = started
                        .and_then(|((run, setup), job)| self.follow(task, &run, setup, &job));
                    row.unwrap_or_else(|problem| task.failed(&problem))
                }));
            }
            let join = |(task, thread): (&Task, thread::ScopedJoinHandle<Row>)| {
                thread
                    .join()
                    .unwrap_or_else(|_| task.failed(&anyhow!("internal error")))
            };
            tasks.iter().zip(threads).map(join).collect()
        }))
    }

    fn follow(&self, task: &Task, run: &Run, setup: ListenerSetup, job: &Job) -> Result<Row> {
        let mut interrupt = self.interrupt.lock();
        match interrupt.signal {
            Some(_) => job.stop(),
            None => {
                _ = interrupt
                    .listeners
                    .insert(task.name.clone(), run.notices.clone())
            }
        }
        drop(interrupt);
        task.make_folders();
        let heard = run.listen(setup, self.progress.of_run(Some(&task.name)), &|| {
            job.stop()
        });
        self.interrupt.lock().listeners.remove(&task.name);
        let (results, end) = heard?;
        let finished = run.close(results, &end, true)?;
        let progress = self.progress.of_run(Some(&task.name));
        finished
            .doubts
            .iter()
            .for_each(|doubt| progress.warn(doubt));
        finished.into_row(&task.name, |frames| run.fetcher(&end).fetch(frames))
    }
}

/// They open side by side, since whoever writes several pipes may open them in any order.
fn open_all(tasks: &[Task]) -> Result<Vec<Result<Videos>>> {
    let Some(first) = tasks.first() else {
        return Ok(Vec::new());
    };
    let paths = tasks
        .iter()
        .map(|task| &task.files[1])
        .chain([&first.files[0]]);
    ensure!(
        paths.filter(|path| *path == "-").count() < 2,
        "only one video can come from standard input"
    );
    let open_encode = |task: &Task| {
        let (path, options) = (task.files[1].clone(), job::open_options(&task.arguments));
        thread::spawn(move || Input::at(&path, &options.distorted))
    };
    let encodes = Vec::from_iter(tasks.iter().map(open_encode));
    let reference = Arc::new(Input::at(
        &first.files[0],
        &job::open_options(&first.arguments).reference,
    )?);
    let videos = |encode: thread::JoinHandle<Result<Input>>| {
        let encode = encode
            .join()
            .map_err(|_| anyhow!("internal error in opening it"))??;
        Ok(Videos::of(reference.clone(), encode))
    };
    Ok(encodes.into_iter().map(videos).collect())
}

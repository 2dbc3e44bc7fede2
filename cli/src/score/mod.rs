//! Scoring a video, against its reference or by itself, and several against one reference.

mod debug;
mod devices;
mod feeder;
mod heatmap;
mod hint;
mod job;
mod length;
mod listener;
mod notice;
mod plan;
mod progress;
mod run;
mod runner;
mod sharing;
mod stills;
mod wording;
mod worker;
mod workload;

use std::collections::BTreeSet;
use std::path::Path;
use std::thread;

use anyhow::Result;
use job::Processor;
pub use job::{in_software, open_options};
use notice::Notice;
use plan::RunPlan;
use progress::Progress;
use run::Run;
pub use runner::{Runner, Task};
use sharing::Sharing;
use wording::CommandWords;
pub use worker::serve;

use crate::args::Score;
use crate::args::naming::names_of;
use crate::exit::Exit;
use crate::results::{Overview, Table};
use crate::signals;

pub fn run(arguments: Score) -> Result<Exit> {
    if let Some((reference, encodes)) = arguments.many_paths() {
        return score_many(&arguments, reference, &encodes);
    }
    let name = arguments
        .paths()
        .and_then(|(_, path)| names_of(&[path]).pop());
    let name = name.unwrap_or_default();
    if arguments.is_libvmaf_style() {
        return score_one(&arguments, &name);
    }
    score_one(&arguments.named(&name), &name)
}

fn score_one(arguments: &Score, name: &str) -> Result<Exit> {
    debug::start_logging()?;
    let (run, mut setup) = Run::new(arguments, job::open_inputs(arguments)?, &[])?;
    let (builders, sharing_warning) = devices::choose(arguments, &run.plan, &run.inputs);
    let count = builders.len();
    let processors = Vec::from_iter(
        builders
            .into_iter()
            .map(|builder| Processor::new(builder, count)),
    );
    let only_job = (count == 1).then(|| processors[0].start(&[run.order()]));
    let only_job = only_job.transpose().map_err(|error| run.explain(error))?;
    let devices = processors
        .iter()
        .map(Processor::device)
        .collect::<Result<Vec<_>>>();
    let devices = devices.map_err(|error| run.explain(error))?;
    let sender = run.notices.clone();
    signals::listen(move |number| _ = sender.send(Notice::Signal(number)))?;

    let device_warnings = devices.iter().flat_map(|device| device.warnings());
    let device_warnings =
        device_warnings.map(|warning| warning.describe(&CommandWords(&run.inputs)));
    setup
        .warnings
        .extend(sharing_warning.into_iter().chain(device_warnings));
    let progress = Progress::new(arguments.outputs.quiet);
    let listen = |stop: &dyn Fn()| run.listen(setup, progress.of_run(None), stop);
    let (results, mut end) = match &only_job {
        Some(jobs) => listen(&|| jobs[0].stop())?,
        None => {
            let expected_end = RunPlan::expected_end(arguments, &run.inputs).unwrap_or(0);
            let (sharing, pieces) = Sharing::new(arguments, &run.plan, expected_end, count);
            thread::scope(|scope| {
                sharing.start(scope, &processors, pieces, run.notices.clone());
                listen(&|| sharing.stop())
            })?
        }
    };
    progress.clear();
    if count > 1 {
        let names = BTreeSet::from_iter(devices.iter().map(|device| device.name()));
        end.info.setup.device = Some(Vec::from_iter(names).join(", "));
    }

    let finished = run.close(results, &end, arguments.outputs.describes_coding());
    let exit = finished.and_then(|of| of.present(name, |frames| run.fetcher(&end).fetch(frames)));
    // Taking the session and the devices down would only delay the exit.
    std::mem::forget((only_job, processors));
    match (end.signal, exit) {
        (Some(number), Ok(_)) => Ok(Exit::Signal(number)),
        (_, exit) => exit,
    }
}

fn score_many(arguments: &Score, reference: &Path, encodes: &[&Path]) -> Result<Exit> {
    let tasks = names_of(encodes).into_iter().zip(encodes);
    let tasks =
        Vec::from_iter(tasks.map(|(name, encode)| Task::new(arguments, name, [reference, encode])));
    let runner = Runner::open(arguments, &tasks, 1)?;
    let overview = Overview::new(arguments, runner.inputs())?;
    let rows = runner.score(&tasks, 0)?;
    let signal = runner.close();
    overview.present(&Table::of_one_title(rows, &arguments.series), signal)
}

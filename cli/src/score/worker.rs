//! `vmafcompare worker`, which keeps its device open from one job to the next, for the Python package's Ray actors.
//!
//! Each line of standard input is a request in JSON, and gets a line of standard output.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use serde::{Deserialize, Serialize};

use super::plan::RunPlan;
use super::{Runner, Task, devices, job};
use crate::args::{Arguments, Score};
use crate::exit::Exit;

#[derive(Deserialize)]
struct Request {
    /// The flags and the two files. They are bytes, since a file's name need not be UTF-8.
    words: Vec<Vec<u8>>,
    /// It asks how the title divides, and not for its scores.
    #[serde(default)]
    measure: bool,
}

#[derive(Default, Serialize)]
struct Reply {
    problem: Option<String>,
    /// How many pairs the files say that they have.
    pairs: Option<u64>,
    /// A chunk's start should be a multiple of this.
    step: Option<u64>,
    log: Option<String>,
    /// Every pair that was asked for was there.
    is_full: bool,
}

pub fn serve() -> Result<Exit> {
    let mut runner = None;
    for line in io::stdin().lines() {
        let request = serde_json::from_str(&line?)
            .context("the Python package and the command are of different releases")?;
        let reply = answer(request, &mut runner).unwrap_or_else(|problem| Reply {
            problem: Some(format!("{problem:#}")),
            ..Reply::default()
        });
        // Without a reply, the job is given to another worker.
        if runner.as_ref().is_some_and(|of| of.signal().is_some()) {
            break;
        }
        writeln!(io::stdout(), "{}", serde_json::to_string(&reply)?)?;
    }
    Ok(runner
        .and_then(Runner::close)
        .map_or(Exit::Success, Exit::Signal))
}

fn answer(request: Request, runner: &mut Option<Runner>) -> Result<Reply> {
    let log = tempfile::Builder::new().suffix(".json").tempfile()?;
    let first = ["vmafcompare", "-q"].map(OsString::from);
    let words = first
        .into_iter()
        .chain(request.words.into_iter().map(OsString::from_vec));
    let mut arguments = Arguments::try_parse_from(words)
        .map_err(|mistake| anyhow!("{mistake}"))?
        .score;
    arguments.outputs.output = Some(log.path().into());
    let Some((Some(reference), distorted)) = arguments.paths() else {
        return Err(anyhow!(
            "give two videos: the reference, then the distorted one"
        ));
    };
    if request.measure {
        return measure(&arguments);
    }
    let task = Task {
        name: String::new(),
        files: [reference.into(), distorted.into()],
        arguments: arguments.clone(),
    };
    let runner = match runner {
        Some(open) => open,
        None => runner.insert(Runner::open(&arguments, &[], 1)?),
    };
    let row = runner.score(&[task], 0)?.remove(0);
    let asked = RunPlan::asked_pairs(&arguments);
    Ok(Reply {
        problem: row.problem,
        log: Some(std::fs::read_to_string(log.path())?).filter(|log| !log.is_empty()),
        is_full: row.frames == (asked.end - asked.start).div_ceil(arguments.settings.subsample()),
        ..Reply::default()
    })
}

fn measure(arguments: &Score) -> Result<Reply> {
    let whole = RunPlan::asked_pairs(arguments);
    ensure!(
        whole == (0..u64::MAX),
        "--start and --frames ask for one chunk"
    );
    let inputs = job::open_inputs(arguments)?;
    let plan = RunPlan::new(arguments, &inputs, whole)?;
    if let Some(obstacle) = devices::obstacle(arguments, &plan, &inputs) {
        return Err(anyhow!(obstacle));
    }
    Ok(Reply {
        pairs: RunPlan::expected_end(arguments, &inputs),
        step: Some(arguments.settings.subsample()),
        ..Reply::default()
    })
}

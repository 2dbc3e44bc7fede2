//! `vmafcompare devices --check`: every decoder and route of this machine, held to the CPU's scores.

mod cases;
mod clips;
mod job;
mod table;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use vmafcompare::{DeviceReport, probe_devices};

use crate::exit::Exit;
use crate::terminal;
use cases::Case;
use clips::Clip;
pub use job::run_pipeline;
use job::{Bench, Log};
use table::{Row, Table, Verdict};

/// Copies of a case run side by side. They hold each other's decoders up, so that a frame which is read too early
/// is still unfinished.
const COPIES: usize = 3;

/// `files` is a reference and its encode, or else empty.
pub fn run(files: &[PathBuf]) -> Result<Exit> {
    gst::init()?;
    let devices = devices_to_check()?;
    let is_software = devices.iter().all(|device| device.is_software);
    let bench = Bench::new()?;
    let clips = match files {
        [reference, distorted] => vec![Clip::of_files(
            [reference, distorted].map(PathBuf::as_path),
            &bench,
        )?],
        _ => Clip::all(is_software),
    };
    let out = &mut io::stdout();
    writeln!(
        out,
        "vmafcompare {}, {}",
        env!("CARGO_PKG_VERSION"),
        gst::version_string()
    )?;
    for DeviceReport {
        index,
        name,
        driver,
        ..
    } in &devices
    {
        writeln!(out, "{index}: {name}, driver {driver}")?;
    }
    let mut table = Table::start(out)?;
    for clip in &clips {
        let cases = cases::of(clip, &devices);
        if cases.is_empty() {
            continue;
        }
        let expected = clip
            .make(&bench)
            .and_then(|()| bench.score(&cases::on_the_cpu(clip), 1));
        match expected {
            Ok(expected) => {
                for case in cases {
                    table.add(check(clip, case, &expected[0], &bench))?;
                }
            }
            Err(cause) => table.skip(&clip.name, &format!("{cause:#}")),
        }
    }
    let verdicts = table.finish()?;
    ensure!(!verdicts.is_empty(), "nothing could be checked");
    if verdicts.iter().all(|verdict| *verdict == Verdict::Same) {
        return Ok(Exit::Success);
    }
    terminal::complain(
        "not every route gave the CPU's scores. Avoid those routes, and please report the table",
    );
    Ok(Exit::Failure)
}

/// The GPUs that can score, or else the software devices.
fn devices_to_check() -> Result<Vec<DeviceReport>> {
    let mut devices = probe_devices().context("there is no Vulkan device to check")?;
    devices.retain(|device| device.routes.is_ok());
    ensure!(
        !devices.is_empty(),
        "no Vulkan device can score; `vmafcompare devices` says why"
    );
    if devices.iter().any(|device| !device.is_software) {
        devices.retain(|device| !device.is_software);
    }
    Ok(devices)
}

fn check(clip: &Clip, case: Case, expected: &Log, bench: &Bench) -> Row {
    let mut row = Row {
        clip: clip.name.clone(),
        producer: case.producer,
        memory: case.memory,
        route: String::new(),
        pairs_a_second: None,
        verdict: Verdict::Same,
        note: None,
    };
    match bench.score(&case.job, COPIES) {
        Ok(logs) => {
            let difference = logs
                .iter()
                .filter_map(|log| log.first_difference(expected))
                .min();
            row.verdict = difference.map_or(Verdict::Same, Verdict::DiffersFrom);
            row.route = logs[0].route();
            row.pairs_a_second = Some(logs.iter().map(|log| log.fps).sum());
            row.note = logs[0].reason.clone().filter(|_| !case.asks_for_readback);
        }
        Err(cause) => (row.verdict, row.note) = (Verdict::Failed, Some(format!("{cause:#}"))),
    }
    row
}

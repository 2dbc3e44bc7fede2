//! Scoring a video, against its reference or by itself.

mod debug;
mod devices;
mod effort;
mod feeder;
mod job;
mod length;
mod listener;
mod notice;
mod plan;
mod progress;
mod sharing;
mod wording;

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, anyhow};
use job::Station;
use listener::{FrameLookup, Listener};
use notice::{MAX_WAITING_NOTICES, Notice};
use plan::RunPlan;
use sharing::Sharing;
use vmafcompare::{Error, LogFormat, PerSide, Side};
use wording::CommandWords;

use crate::args::Score;
use crate::exit::Exit;
use crate::ffmpeg::DecodeOptions;
use crate::input::{FramePosition, Videos};
use crate::results::{Destinations, Moment, Results, Stills};
use crate::signals;

pub fn run(arguments: &Score) -> Result<Exit> {
    debug::start_logging()?;
    let mut inputs = job::open_inputs(arguments)?;
    let plan = RunPlan::new(arguments, &inputs, RunPlan::asked_pairs(arguments))
        .map_err(|error| explain(error, &inputs))?;
    let read = inputs.as_ref().into_iter().map(|input| &input.metadata);
    let read: Vec<_> = read.chain(&plan.model_files).cloned().collect();
    let (log_format, format_warning) = default_log_format(arguments);
    let destinations = Destinations::new(&arguments.outputs, log_format, &read)?;

    let (builders, sharing_warning) = devices::choose(arguments, &plan, &inputs);
    let count = builders.len();
    let stations = Vec::from_iter(
        builders
            .into_iter()
            .map(|builder| Station::new(builder, count)),
    );
    let (notices, received) = mpsc::sync_channel(MAX_WAITING_NOTICES);
    let only_job = (count == 1).then(|| stations[0].start(arguments, &plan, &mut inputs, &notices));
    let only_job = only_job
        .transpose()
        .map_err(|error| explain(error, &inputs))?;
    let devices = stations
        .iter()
        .map(Station::device)
        .collect::<Result<Vec<_>>>();
    let devices = devices.map_err(|error| explain(error, &inputs))?;
    let sender = notices.clone();
    signals::listen(move |number| _ = sender.send(Notice::Signal(number)))?;
    let mut results = Results::new(&arguments.outputs, destinations)?;

    let device_warnings = devices.iter().flat_map(|device| device.warnings());
    let warnings = (arguments.repeated_inputs())
        .chain(format_warning)
        .chain(sharing_warning)
        .chain(device_warnings.map(|warning| warning.describe(&CommandWords(&inputs))));
    let listen = |stop: &dyn Fn()| {
        let mut listener = Listener::new(arguments, &plan, &inputs, stop, &mut results);
        warnings.for_each(|warning| listener.warn(warning));
        listener.listen(received, job::compares_lengths(arguments, &inputs))
    };
    let mut end = match &only_job {
        Some(job) => listen(&|| job.stop()),
        None => {
            let expected_end = RunPlan::expected_end(arguments, &inputs).unwrap_or(0);
            let (sharing, pieces) = Sharing::new(arguments, &plan, expected_end, count);
            thread::scope(|scope| {
                sharing.start(scope, &stations, pieces, notices);
                listen(&|| sharing.stop())
            })
        }
    };
    if count > 1 {
        let names = BTreeSet::from_iter(devices.iter().map(|device| device.name()));
        end.info.setup.device = Some(Vec::from_iter(names).join(", "));
    }

    let fetch_stills = |moments: &[Moment]| {
        anyhow::ensure!(end.signal.is_none(), "the run was interrupted");
        stills(
            &inputs,
            moments,
            arguments.settings.skips(),
            end.lookups,
            &job::in_software(arguments),
        )
    };
    let exit = results.finish(end.info, fetch_stills);
    // Taking the session and the devices down would only delay the exit.
    std::mem::forget((only_job, stations));
    match (end.signal, exit) {
        (Some(number), Ok(_)) => Ok(Exit::Signal(number)),
        (_, exit) => exit,
    }
}

/// Puts an error of the library's in the terms of the command line.
fn explain(error: anyhow::Error, inputs: &Videos) -> anyhow::Error {
    match error.downcast_ref::<Error>() {
        Some(error) => anyhow!(error.describe(&CommandWords(inputs))),
        None => error,
    }
}

/// libvmaf writes XML unless a flag says otherwise, whatever the log is called. That may need a warning.
fn default_log_format(arguments: &Score) -> (LogFormat, Option<String>) {
    const WARNING: &str =
        "with -r and -d the log is XML, as libvmaf's is; add --json, --csv or --sub to change that";
    if !arguments.is_libvmaf_style() {
        return (LogFormat::Auto, None);
    }
    let outputs = &arguments.outputs;
    let implied = outputs.output.as_deref().and_then(LogFormat::implied_by);
    let is_surprising =
        outputs.format().is_none() && implied.is_some_and(|implied| implied != LogFormat::Xml);
    (LogFormat::Xml, is_surprising.then(|| WARNING.into()))
}

/// Reads the frames of `moments` from the files again, for the report.
fn stills(
    inputs: &Videos,
    moments: &[Moment],
    skips: PerSide<u64>,
    lookups: PerSide<FrameLookup>,
    options: &DecodeOptions,
) -> Result<Stills> {
    let fetch = |side: Side| {
        let position = |Moment { pair, .. }: &Moment| {
            let (index, time) = match side {
                Side::Reference => (pair.ref_index, pair.ref_pts),
                Side::Distorted => (pair.dist_index, pair.times.pts),
            };
            FramePosition {
                index: index + skips[side],
                time: time.filter(|_| !lookups[side].is_retimed),
                part: lookups[side].part,
            }
        };
        inputs[side].stills(&Vec::from_iter(moments.iter().map(position)), options)
    };
    Ok(PerSide {
        reference: if inputs.has_reference() {
            fetch(Side::Reference)?
        } else {
            Vec::new()
        },
        distorted: fetch(Side::Distorted)?,
    })
}

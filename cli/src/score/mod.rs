//! Scoring a video, against its reference or by itself.

mod debug;
mod feeder;
mod length;
mod listener;
mod notice;
mod plan;
mod progress;
mod wording;

use std::sync::{Arc, mpsc};
use std::thread;

use anyhow::{Result, anyhow};
use feeder::Feeder;
use length::Length;
use listener::{FrameLookup, Listener};
use notice::Notice;
use plan::RunPlan;
use vmafcompare::{Device, Error, Event, LogFormat, PerSide, Session, Side};
use wording::CommandWords;

use crate::args::{Arguments, Decoders, Score};
use crate::exit::Exit;
use crate::ffmpeg::{Accelerator, DecodeOptions};
use crate::input::{FramePosition, OpenOptions, ReadOptions, Videos};
use crate::picture::BufferPool;
use crate::results::{Destinations, Moment, Results, Stills};
use crate::signals;

/// When the log cannot keep up, the session waits.
const MAX_WAITING_NOTICES: usize = 1024;
/// One thread copies about 5 GB a second out of the page cache, which is less than a GPU scores.
const MAX_READERS: usize = 4;
/// A reference that goes on for this many frames is longer at any rate, and need not be counted to its end.
const SPARE_FRAMES: u64 = 100;

pub fn run(arguments: &Score) -> Result<Exit> {
    let Some((reference, distorted)) = arguments.paths() else {
        Arguments::refuse("give two videos: the reference, then the distorted one")
    };
    debug::start_logging()?;
    let options = arguments.decoding.tracks().map(|track| OpenOptions {
        raw: arguments.raw.clone(),
        track,
    });
    let mut inputs = Videos::open(reference, distorted, options)?;
    let plan = RunPlan::new(arguments, &inputs).map_err(|error| explain(error, &inputs))?;
    let read = inputs.as_ref().into_iter().map(|input| &input.metadata);
    let read: Vec<_> = read.chain(&plan.model_files).cloned().collect();
    let (log_format, format_warning) = default_log_format(arguments);
    let destinations = Destinations::new(&arguments.outputs, log_format, &read)?;
    let device = arguments.settings.device().open();
    let device = device.map_err(|error| explain(error.into(), &inputs))?;

    let (notices, received) = mpsc::sync_channel(MAX_WAITING_NOTICES);
    let sender = notices.clone();
    // Sending fails only once the command is on its way out.
    let forward = move |event: Event| _ = sender.send(Notice::Scoring(Box::new(event)));
    let mut session = Session::builder(plan.config.clone()).device(device.clone());
    if !inputs.has_reference() {
        session = session.without_reference();
    }
    let session = Arc::new(
        session
            .start(forward)
            .map_err(|error| explain(error.into(), &inputs))?,
    );
    let sender = notices.clone();
    signals::listen(move |number| _ = sender.send(Notice::Signal(number)))?;
    let mut results = Results::new(&arguments.outputs, destinations)?;

    let decoding = DecodeOptions {
        accelerator: (arguments.decoding.decoder == Decoders::Auto)
            .then(|| Arc::new(Accelerator::of(device.clone()))),
        with_grain: arguments.decoding.with_grain(),
        autorotate: arguments.settings.autorotates(),
    };
    let compares_lengths = compares_lengths(arguments, &inputs);
    for (side, input) in inputs.iter_mut() {
        let options = read_options(arguments, &plan, &device, decoding.clone(), side);
        let must_count =
            compares_lengths && side == Side::Reference && input.frame_count().is_none();
        let feeder = Feeder {
            session: session.clone(),
            side,
            notices: notices.clone(),
            limit: plan.frame_limits[side],
            spare_frames: if must_count { SPARE_FRAMES } else { 0 },
            length: Length::default(),
        };
        feeder.start(input.reader(options)?);
    }
    let mut listener = Listener::new(arguments, &plan, &inputs, &session, &mut results);
    let device_warnings = device
        .warnings()
        .iter()
        .map(|warning| warning.describe(&CommandWords(&inputs)));
    for warning in arguments
        .repeated_inputs()
        .chain(format_warning)
        .chain(device_warnings)
    {
        listener.warn(warning);
    }
    let end = listener.listen(&received, compares_lengths);

    let fetch_stills = |moments: &[Moment]| {
        anyhow::ensure!(end.signal.is_none(), "the run was interrupted");
        let in_software = DecodeOptions {
            accelerator: None,
            ..decoding
        };
        stills(
            &inputs,
            moments,
            arguments.settings.skips(),
            end.lookups,
            &in_software,
        )
    };
    let exit = results.finish(end.info, fetch_stills);
    // Taking the session down would only delay the exit.
    std::mem::forget(session);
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

/// Counting a pipe's frames may mean waiting for them, which is worth it only for a threshold.
fn compares_lengths(arguments: &Score, inputs: &Videos) -> bool {
    let settings = &arguments.settings;
    let is_whole_run = settings.frames.is_none() && settings.frame_count().is_none();
    inputs.has_reference()
        && is_whole_run
        && (inputs[Side::Reference].is_file || arguments.outputs.has_thresholds())
}

fn read_options(
    arguments: &Score,
    plan: &RunPlan,
    device: &Device,
    decoding: DecodeOptions,
    side: Side,
) -> ReadOptions {
    let pool = BufferPool::new(device);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    // Each reader holds a frame, so there are few where few threads do the scoring.
    let scorers = match arguments.settings.threads {
        Some(threads @ 1..) if !pool.is_for_gpu() => cores.min(threads as usize),
        _ => cores,
    };
    ReadOptions {
        first_frame: plan.first_frames[side],
        with_chroma: plan.config.needs_chroma(),
        decoding,
        threads: (scorers / 2).clamp(1, MAX_READERS),
        pool,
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

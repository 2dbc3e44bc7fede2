//! Scoring two videos with the element.

mod listener;
mod notice;
mod pipeline;
mod plan;
mod progress;
mod wording;

use std::sync::mpsc;

use anyhow::{Context, Result};
use listener::Listener;
use notice::Notice;
use pipeline::Pipeline;
use plan::Plan;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use vmafcompare::LogFormat;

use crate::args::{Decoders, Score};
use crate::input::{Input, Place};
use crate::results::{Destinations, Moment, Results, Stills};
use crate::{Exit, terminal};

/// When the log cannot keep up, the element waits.
const MAX_WAITING_NOTICES: usize = 1024;

pub fn run(arguments: &Score) -> Result<Exit> {
    let paths = arguments.paths();
    gst::init()?;
    gstvmafcompare::log_to_gstreamer();
    let mut inputs = Input::open_both(paths, &arguments.raw)?;
    let plan = Plan::new(arguments, &inputs)?;
    let read: Vec<_> = inputs
        .iter()
        .map(|input| &input.metadata)
        .chain(&plan.model_files)
        .cloned()
        .collect();
    let destinations = Destinations::new(&arguments.outputs, default_log_format(arguments), &read)?;

    let (notices, received) = mpsc::sync_channel(MAX_WAITING_NOTICES);
    let mut pipeline = Pipeline::new(
        &plan,
        &mut inputs,
        arguments.decoder == Decoders::Auto,
        &notices,
        &received,
    )?;
    forward_signals(notices.clone())?;
    let mut results = Results::new(&arguments.outputs, destinations)?;
    let mut heard =
        Listener::new(arguments, &plan, &inputs, &pipeline, &mut results).listen(&received);

    // A hardware decoder learns only from the stream that it cannot decode it.
    if heard.hardware_failed && inputs.iter().all(|input| input.is_file) {
        terminal::warn("the hardware decoder failed, so software decodes instead");
        pipeline.detach();
        received.try_iter().for_each(drop);
        pipeline = Pipeline::new(&plan, &mut inputs, false, &notices, &received)?;
        heard = Listener::new(arguments, &plan, &inputs, &pipeline, &mut results).listen(&received);
    }
    pipeline.detach();

    let fetch_stills = |moments: &[Moment]| {
        anyhow::ensure!(heard.signal.is_none(), "the run was interrupted");
        stills(&inputs, &pipeline, moments, arguments.settings.skips())
    };
    let exit = results.finish(heard.facts, fetch_stills)?;
    // Taking the pipeline down would only delay the exit.
    std::mem::forget(pipeline);
    Ok(heard.signal.map_or(exit, Exit::Signal))
}

/// libvmaf writes XML unless a flag says otherwise, whatever the log is called.
fn default_log_format(arguments: &Score) -> LogFormat {
    if !arguments.is_libvmaf_style() {
        return LogFormat::Auto;
    }
    let implied = arguments
        .outputs
        .output
        .as_deref()
        .and_then(LogFormat::implied_by);
    if arguments.outputs.format().is_none()
        && implied.is_some_and(|implied| implied != LogFormat::Xml)
    {
        terminal::warn(
            "with -r and -d the log is XML, as libvmaf's is; add --json, --csv or --sub to change that",
        );
    }
    LogFormat::Xml
}

/// The first signal ends the run in good order. A second does not wait for that.
fn forward_signals(notices: mpsc::SyncSender<Notice>) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM]).context("cannot listen for Ctrl-C")?;
    std::thread::spawn(move || {
        let mut signals = signals.forever();
        if let Some(first) = signals.next() {
            std::thread::spawn(move || notices.send(Notice::Signal(first)));
        }
        // `timeout` sends one signal twice: to the command, and to its process group.
        let since = std::time::Instant::now();
        if let Some(second) = signals.find(|_| since.elapsed().as_millis() > 200) {
            signal_hook::low_level::exit(128 + second);
        }
    });
    Ok(())
}

fn stills(
    inputs: &[Input; 2],
    pipeline: &Pipeline,
    moments: &[Moment],
    skips: [u64; 2],
) -> Result<Stills> {
    let fetch = |side: usize| {
        let place = |Moment { pair, .. }: &Moment| {
            let (index, pts) = [
                (pair.ref_index, pair.ref_pts),
                (pair.dist_index, pair.times.pts),
            ][side];
            Place {
                index: index + skips[side],
                pts,
            }
        };
        inputs[side].stills(
            &Vec::from_iter(moments.iter().map(place)),
            pipeline.sides[side].attached.uses_hardware(),
        )
    };
    Ok([fetch(0)?, fetch(1)?])
}

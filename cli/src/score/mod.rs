//! Scoring two videos with the element.

mod element_config;
mod listener;
mod notice;
mod pipeline;
mod progress;
mod signals;
mod wording;

use std::sync::mpsc;

use anyhow::Result;
use element_config::ElementConfig;
use listener::Listener;
use pipeline::Pipeline;
use vmafcompare::{LogFormat, PerSide, Side};

use crate::args::{Arguments, Decoders, Score};
use crate::exit::Exit;
use crate::input::{FramePosition, Input};
use crate::results::{Destinations, Moment, Results, Stills};
use crate::terminal;

/// When the log cannot keep up, the element waits.
const MAX_WAITING_NOTICES: usize = 1024;

pub fn run(arguments: &Score) -> Result<Exit> {
    let Some(paths) = arguments.paths() else {
        Arguments::refuse("give two videos: the reference, then the distorted one")
    };
    gst::init()?;
    gstvmafcompare::log_to_gstreamer();
    let mut inputs = Input::open_both(paths, &arguments.raw)?;
    let config = ElementConfig::new(arguments, &inputs)?;
    let read: Vec<_> = inputs
        .as_ref()
        .into_iter()
        .map(|input| &input.metadata)
        .chain(&config.model_files)
        .cloned()
        .collect();
    let destinations = Destinations::new(&arguments.outputs, default_log_format(arguments), &read)?;

    let (notices, received) = mpsc::sync_channel(MAX_WAITING_NOTICES);
    let mut pipeline = Pipeline::new(
        &config,
        &mut inputs,
        arguments.decoder == Decoders::Auto,
        &notices,
        &received,
    )?;
    signals::forward(notices.clone())?;
    let mut results = Results::new(&arguments.outputs, destinations)?;
    let mut end =
        Listener::new(arguments, &config, &inputs, &pipeline, &mut results).listen(&received);

    // A hardware decoder learns only from the stream that it cannot decode it.
    if end.hardware_failed && inputs.as_ref().into_iter().all(|input| input.is_file) {
        terminal::warn("the hardware decoder failed, so software decodes instead");
        pipeline.detach();
        received.try_iter().for_each(drop);
        pipeline = Pipeline::new(&config, &mut inputs, false, &notices, &received)?;
        end = Listener::new(arguments, &config, &inputs, &pipeline, &mut results).listen(&received);
    }
    pipeline.detach();

    let fetch_stills = |moments: &[Moment]| {
        anyhow::ensure!(end.signal.is_none(), "the run was interrupted");
        stills(&inputs, &pipeline, moments, arguments.settings.skips())
    };
    let exit = results.finish(end.info, fetch_stills)?;
    // Taking the pipeline down would only delay the exit.
    std::mem::forget(pipeline);
    Ok(end.signal.map_or(exit, Exit::Signal))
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

/// Reads the frames of `moments` from the files again, for the report.
fn stills(
    inputs: &PerSide<Input>,
    pipeline: &Pipeline,
    moments: &[Moment],
    skips: PerSide<u64>,
) -> Result<Stills> {
    let fetch = |side: Side| {
        let position = |Moment { pair, .. }: &Moment| {
            let (index, pts) = match side {
                Side::Reference => (pair.ref_index, pair.ref_pts),
                Side::Distorted => (pair.dist_index, pair.times.pts),
            };
            FramePosition {
                index: index + skips[side],
                pts,
            }
        };
        let positions: Vec<_> = moments.iter().map(position).collect();
        inputs[side].stills(&positions, pipeline.branches[side].attached.uses_hardware())
    };
    Ok(PerSide {
        reference: fetch(Side::Reference)?,
        distorted: fetch(Side::Distorted)?,
    })
}

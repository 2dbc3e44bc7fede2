//! Encodes a video to H.264, and prints the VMAF of each segment while it does so.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use gst::prelude::*;
use gst::{ClockTime, MessageView};

/// The encoder's output goes both to the file and, decoded again, to the comparison.
const PIPELINE: &str = "
    filesrc name=input ! decodebin caps=video/x-raw(ANY) expose-all-streams=false
        ! videoconvert ! video/x-raw,format=I420 ! tee name=original
    original. ! queue ! compare.ref_sink
    original. ! queue ! x264enc name=encoder speed-preset=veryfast ! h264parse ! tee name=encoded
    encoded. ! queue ! mp4mux ! filesink name=output
    encoded. ! queue ! avdec_h264 ! compare.dist_sink
    vmafcompare name=compare frame-messages=false";

/// Encodes a video to H.264, and prints the VMAF of each segment
#[derive(Parser)]
struct Args {
    /// Any video that GStreamer can decode
    input: PathBuf,
    /// The MP4 file to write. It has no sound
    output: PathBuf,
    /// In kbit/s
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    bitrate: u32,
    /// A segment's length in seconds
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    segment: u32,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let input = args
        .input
        .canonicalize()
        .with_context(|| format!("cannot read {}", args.input.display()))?;
    ensure!(
        args.output.canonicalize().ok() != Some(input),
        "the output would overwrite the input"
    );

    gst::init()?;
    let pipeline = gst::parse::launch_full(PIPELINE, None, gst::ParseFlags::FATAL_ERRORS)?;
    let bin = pipeline
        .downcast_ref::<gst::Bin>()
        .context("not a pipeline")?;
    let element = |name| {
        bin.by_name(name)
            .with_context(|| format!("no element is called {name}"))
    };
    element("input")?.set_property("location", &args.input);
    element("output")?.set_property("location", &args.output);
    element("encoder")?.set_property("bitrate", args.bitrate);
    element("compare")?.set_property(
        "window",
        ClockTime::from_seconds(args.segment.into()).nseconds(),
    );

    // If this fails, the bus says why.
    let _ = pipeline.set_state(gst::State::Playing);
    let outcome = print_scores(&pipeline.bus().context("no bus")?);
    pipeline.set_state(gst::State::Null)?;
    outcome
}

fn print_scores(bus: &gst::Bus) -> Result<()> {
    println!(
        "{:<20} {:>7} {:>8} {:>8}",
        "seconds", "frames", "vmaf", "lowest"
    );
    for message in bus.iter_timed(ClockTime::NONE) {
        match (message.view(), message.structure()) {
            (MessageView::Eos(_), _) => break,
            (MessageView::Error(error), _) => bail!(error.error()),
            (MessageView::Warning(warning), _) => eprintln!("Warning: {}", warning.error()),
            (_, Some(window)) if window.has_name("vmafcompare-window") => {
                let seconds = |field| window.get::<ClockTime>(field).map(ClockTime::seconds_f64);
                print_row(
                    &format!("{:.2}-{:.2}", seconds("start")?, seconds("end")?),
                    window,
                )?;
            }
            (_, Some(summary))
                if summary.has_name("vmafcompare-summary")
                    && summary.get("reason") == Ok("eos") =>
            {
                print_row("all", summary)?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn print_row(label: &str, fields: &gst::StructureRef) -> Result<()> {
    // A window without frames has no scores.
    let score = |key| {
        fields
            .get::<f64>(key)
            .map_or("-".into(), |score| format!("{score:.3}"))
    };
    println!(
        "{label:<20} {:>7} {:>8} {:>8}",
        fields.get::<u64>("frames")?,
        score("vmaf"),
        score("vmaf-min")
    );
    Ok(())
}

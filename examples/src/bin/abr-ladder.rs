//! Encodes a video to a ladder of H.264 renditions, and scores them all while it does so.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use gst::MessageView;
use gst::prelude::*;

const SOURCE: &str = "
    vmafladder name=ladder frame-messages=false
    filesrc name=input ! decodebin caps=video/x-raw(ANY) expose-all-streams=false
        ! videoconvert ! video/x-raw,format=I420 ! tee name=original
    original. ! queue ! ladder.ref_sink";

/// Encodes a video to a ladder of H.264 renditions, and prints the VMAF of each
#[derive(Parser)]
struct Args {
    /// Any video that GStreamer can decode
    input: PathBuf,
    /// The folder for the MP4 files. They have no sound
    folder: PathBuf,
    /// Each as WIDTHxHEIGHT@KBITS
    #[arg(required = true, value_parser = Rung::parse)]
    rungs: Vec<Rung>,
}

#[derive(Clone)]
struct Rung {
    width: u16,
    height: u16,
    kbits: u32,
}

impl Rung {
    fn parse(text: &str) -> Result<Self> {
        let [width, height, kbits] = Vec::from_iter(text.split(['x', '@']))[..] else {
            bail!("write WIDTHxHEIGHT@KBITS, such as 1280x720@3000");
        };
        Ok(Self {
            width: width.parse()?,
            height: height.parse()?,
            kbits: kbits.parse()?,
        })
    }

    fn file_name(&self) -> String {
        format!("{}x{}-{}k.mp4", self.width, self.height, self.kbits)
    }

    /// The encoder's output goes both to the file and, decoded again, to the ladder.
    fn branch(&self, number: usize) -> String {
        let Self {
            width,
            height,
            kbits,
        } = self;
        format!(
            "
    original. ! queue ! videoscale ! video/x-raw,width={width},height={height}
        ! x264enc bitrate={kbits} speed-preset=veryfast ! h264parse ! tee name=encoded{number}
    encoded{number}. ! queue ! mp4mux ! filesink name=output{number} async=false
    encoded{number}. ! queue ! avdec_h264 ! ladder.dist_{number}"
        )
    }
}

fn main() -> Result<()> {
    let args = Args::parse();
    gst::init()?;
    let branches = (args.rungs.iter().enumerate()).map(|(number, rung)| rung.branch(number));
    let description = SOURCE.to_owned() + &String::from_iter(branches);
    let pipeline = gst::parse::launch_full(&description, None, gst::ParseFlags::FATAL_ERRORS)?;
    let bin: &gst::Bin = pipeline.downcast_ref().context("not a pipeline")?;
    let locate = |name: &str, path: &PathBuf| {
        let element = bin.by_name(name).context("an element is missing");
        element.map(|element| element.set_property("location", path))
    };
    locate("input", &args.input)?;
    std::fs::create_dir_all(&args.folder).context("cannot make the folder")?;
    for (number, rung) in args.rungs.iter().enumerate() {
        let path = args.folder.join(rung.file_name());
        ensure!(!path.exists(), "{} exists already", path.display());
        locate(&format!("output{number}"), &path)?;
    }

    // If this fails, the bus says why.
    let _ = pipeline.set_state(gst::State::Playing);
    let outcome = print_scores(&pipeline.bus().context("no bus")?, &args.rungs);
    pipeline.set_state(gst::State::Null)?;
    outcome
}

fn print_scores(bus: &gst::Bus, rungs: &[Rung]) -> Result<()> {
    for message in bus.iter_timed(gst::ClockTime::NONE) {
        match (message.view(), message.structure()) {
            (MessageView::Eos(_), _) => break,
            (MessageView::Error(error), _) => bail!(error.error()),
            (MessageView::Warning(warning), _) => eprintln!("Warning: {}", warning.error()),
            (_, Some(summary))
                if summary.has_name("vmafcompare-summary")
                    && summary.get("reason") == Ok("eos") =>
            {
                let pad: &str = summary.get("pad")?;
                let number: usize = pad.trim_start_matches("dist_").parse()?;
                let [mean, low] = ["vmaf", "vmaf-p5"].map(|field| summary.get::<f64>(field));
                let name = rungs[number].file_name();
                println!("{name}: vmaf {:.3}, 5% low {:.3}", mean?, low?);
            }
            _ => {}
        }
    }
    Ok(())
}

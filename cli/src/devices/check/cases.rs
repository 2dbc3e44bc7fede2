//! The ways by which this machine can bring a clip's frames to be scored.

use gst::prelude::*;
use vmafcompare::{Device, DeviceChoice, DeviceReport, Side};

use super::clips::{Clip, file_of};
use super::job::{Job, LOG};
use crate::ffmpeg::Accelerator;

/// Their sums are the same on every device, and between them they see every sample.
const FEATURES: [&str; 4] = ["vif", "adm", "motion", "psnr"];
const MEMORIES: [&str; 4] = ["VAMemory", "CUDAMemory", "VulkanImage", "DMABuf"];
/// Elements that write raw pictures to a device, each with the memory that it gives.
const UPLOADERS: [(&str, &str); 3] = [
    ("vapostproc", "VAMemory"),
    ("cudaupload", "CUDAMemory"),
    ("vulkanupload", "VulkanImage"),
];

pub struct Case {
    pub producer: String,
    pub memory: String,
    pub asks_for_readback: bool,
    pub job: Job,
}

/// `producer` comes between each side's source and the element.
fn pipeline(clip: &Clip, producer: &str, properties: &str) -> Job {
    let [reference, distorted] = Side::BOTH.map(|side| clip.source(side));
    Job::Pipeline(format!(
        "{reference} ! {producer} ! c.ref_sink {distorted} ! {producer} ! c.dist_sink vmafcompare name=c model=none \
         features={} pairing=index log-location={LOG} {properties}",
        FEATURES.join("|")
    ))
}

fn command(flags: &[&str]) -> Job {
    let common = [
        "--no_prediction",
        "--pairing=index",
        "--quiet",
        "--output",
        LOG,
    ];
    let features = FEATURES.iter().flat_map(|&feature| ["--feature", feature]);
    let words = Side::BOTH
        .map(file_of)
        .into_iter()
        .chain(common)
        .chain(features);
    Job::Command(
        words
            .chain(flags.iter().copied())
            .map(String::from)
            .collect(),
    )
}

pub fn on_the_cpu(clip: &Clip) -> Job {
    match clip.coded_caps() {
        Some(_) => command(&["--backend=cpu", "--decoder=software"]),
        None => pipeline(clip, "queue", "backend=cpu"),
    }
}

pub fn of(clip: &Clip, devices: &[DeviceReport]) -> Vec<Case> {
    let Some(caps) = clip.coded_caps() else {
        let uploads = devices.iter().map(|DeviceReport { index, .. }| Case {
            producer: format!("to device {index}"),
            memory: "system".into(),
            asks_for_readback: false,
            job: pipeline(clip, "queue", &format!("device={index}")),
        });
        let uploaders = UPLOADERS
            .iter()
            .filter(|(name, _)| gst::ElementFactory::find(name).is_some());
        let uploaders = uploaders.map(|(name, memory)| from_element(clip, name, memory, false));
        return uploads.chain(uploaders).collect();
    };
    let mut cases = Vec::new();
    for decoder in hardware_decoders(&caps) {
        let memories = memories_of(&decoder);
        let name = decoder.name();
        cases.extend(
            memories
                .iter()
                .map(|memory| from_element(clip, &name, memory, false)),
        );
        cases.extend(
            memories
                .first()
                .map(|memory| from_element(clip, &name, memory, true)),
        );
    }
    cases.extend(
        devices
            .iter()
            .filter_map(|device| from_ffmpeg(clip, device.index)),
    );
    cases
}

fn from_element(clip: &Clip, element: &str, memory: &str, asks_for_readback: bool) -> Case {
    let producer = format!("{element} ! video/x-raw(memory:{memory})");
    let import = if asks_for_readback {
        "readback"
    } else {
        "auto"
    };
    Case {
        producer: element.into(),
        memory: memory.into(),
        asks_for_readback,
        job: pipeline(clip, &producer, &format!("backend=vulkan import={import}")),
    }
}

fn from_ffmpeg(clip: &Clip, device: usize) -> Option<Case> {
    let codec = clip.accelerated_codec()?;
    let decoders = Accelerator::of(Device::open(&DeviceChoice::Index(device)).ok()?).decoders();
    Some(Case {
        producer: decoders.into_iter().find(|name| name.starts_with(codec))?,
        memory: "the command's".into(),
        asks_for_readback: false,
        job: command(&["--decoder=hardware", &format!("--device={device}")]),
    })
}

/// Of any rank, since GStreamer does not pick some of them by itself.
fn hardware_decoders(caps: &gst::Caps) -> Vec<gst::ElementFactory> {
    let kind = gst::ElementFactoryType::DECODER | gst::ElementFactoryType::HARDWARE;
    let mut decoders = Vec::from_iter(gst::ElementFactory::factories_with_type(
        kind,
        gst::Rank::NONE,
    ));
    decoders
        .retain(|decoder| decoder.klass().contains("Hardware") && decoder.can_sink_any_caps(caps));
    decoders.sort_by_key(|decoder| decoder.name());
    decoders
}

/// The kinds of device memory that it may give, or else the system's.
fn memories_of(decoder: &gst::ElementFactory) -> Vec<&'static str> {
    let gives = |memory: &&str| {
        let caps = gst::Caps::builder("video/x-raw").features([format!("memory:{memory}")]);
        decoder.can_src_any_caps(&caps.build())
    };
    let memories: Vec<_> = MEMORIES.into_iter().filter(gives).collect();
    if memories.is_empty() {
        vec!["SystemMemory"]
    } else {
        memories
    }
}

//! From a file's bytes to its first video track's frames. Other tracks are not decoded.
//!
//! This is `parsebin` and a decoder of our choice, where `decodebin` would go by rank alone. The decoder then
//! negotiates with the element itself, and so leaves its frames on the GPU.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use gst::prelude::*;
use gst::{ElementFactory, ElementFactoryType};
use gst_video::VideoInfo;

/// Standards that fix every decoded sample. Decoders of MPEG-2 or JPEG may differ, and then so would the scores.
const EXACT_CODECS: [&str; 6] =
    ["video/x-h264", "video/x-h265", "video/x-h266", "video/x-vp8", "video/x-vp9", "video/x-av1"];

/// Posts its own problems as errors on the bus.
pub struct Decoding {
    pub bin: gst::Bin,
    /// Takes the bytes.
    pub parser: gst::Element,
    pub src: gst::Pad,
    used_hardware: Arc<AtomicBool>,
}

pub fn make(name: &str) -> Result<gst::Element> {
    ElementFactory::make(name).build().ok().with_context(|| format!("GStreamer's {name} element is not installed"))
}

impl Decoding {
    /// `wanted` is what a hardware decoder must be able to give. Without it, software decodes.
    pub fn new(wanted: Option<gst::Caps>) -> Result<Self> {
        let (bin, parser) = (gst::Bin::new(), make("parsebin")?);
        bin.add(&parser)?;

        let src = gst::GhostPad::builder(gst::PadDirection::Src).name("src").build();

        bin.add_pad(&src)?;

        let (found, used_hardware) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
        let (has_video, hardware, output) = (found.clone(), used_hardware.clone(), src.clone());
        parser.connect_pad_added(move |parser, pad| {
            let caps = pad.current_caps().or_else(|| pad.stream()?.caps()).unwrap_or_else(|| pad.query_caps(None));
            let is_video = |kind: &gst::StructureRef| ["video/", "image/"].iter().any(|p| kind.name().starts_with(p));
            if caps.structure(0).is_some_and(is_video) && !has_video.swap(true, Ordering::Relaxed) {
                match plug(parser, pad, &caps, wanted.as_ref(), &output) {
                    Ok(is_hardware) => hardware.store(is_hardware, Ordering::Relaxed),
                    Err(error) => gst::element_error!(parser, gst::CoreError::Failed, ("{error:#}")),
                }
            }
        });
        parser.connect_no_more_pads(move |parser| {
            if !found.load(Ordering::Relaxed) {
                gst::element_error!(parser, gst::CoreError::Failed, ("it has no video track"));
            }
        });
        Ok(Self { bin, parser, src: src.upcast(), used_hardware })
    }

    pub fn uses_hardware(&self) -> bool {
        self.used_hardware.load(Ordering::Relaxed)
    }
}

/// Returns whether the decoder is a hardware one.
fn plug(
    parser: &gst::Element,
    pad: &gst::Pad,
    caps: &gst::Caps,
    wanted: Option<&gst::Caps>,
    output: &gst::GhostPad,
) -> Result<bool> {
    let bin = parser.parent().and_downcast::<gst::Bin>().context("the pipeline has gone")?;
    let stream = caps.structure(0).context("the track has no caps")?;
    let decoder = match stream.name().as_str() {
        "video/x-raw" => None,
        codec => {
            Some(choose(stream, wanted).with_context(|| format!("no GStreamer decoder for {codec} is installed"))?)
        }
    };
    let is_hardware = decoder.iter().filter_map(|decoder| decoder.factory()).any(|factory| is_hardware(&factory));
    let converter = if is_hardware { None } else { Some(converter()?) };
    let chain: Vec<_> = decoder.into_iter().chain(converter).collect();
    bin.add_many(&chain)?;
    gst::Element::link_many(&chain)?;
    output.set_target(chain.last().and_then(|last| last.static_pad("src")).as_ref())?;
    chain.iter().rev().try_for_each(|element| element.sync_state_with_parent())?;
    pad.link_full(&chain[0].static_pad("sink").context("the decoder has no sink")?, gst::PadLinkCheck::empty())?;
    // The parser chose its packaging before there was a decoder to ask.
    pad.send_event(gst::event::Reconfigure::new());
    Ok(is_hardware)
}

fn is_hardware(factory: &ElementFactory) -> bool {
    factory.has_type(ElementFactoryType::HARDWARE)
}

/// The names of those that GStreamer has found for the codecs that hardware is used for.
pub fn hardware_decoders() -> Vec<String> {
    let codecs: gst::Caps = EXACT_CODECS.into_iter().map(gst::Structure::new_empty).collect();
    let decoders = ElementFactory::factories_with_type(ElementFactoryType::DECODER, gst::Rank::NONE);
    let useful = decoders.iter().filter(|factory| is_hardware(factory) && factory.can_sink_any_caps(&codecs));
    useful.map(|factory| factory.name().into()).collect()
}

/// The best decoder that opens.
fn choose(stream: &gst::StructureRef, wanted: Option<&gst::Caps>) -> Option<gst::Element> {
    let mut unpackaged = stream.to_owned();
    unpackaged.remove_fields(["stream-format", "alignment"]);
    let caps = gst::Caps::from(unpackaged);
    let wanted = wanted.filter(|_| suits_hardware(stream));
    let usable = |factory: &ElementFactory| match is_hardware(factory) {
        // Hardware decoders have no rank in some versions of GStreamer.
        true => wanted.is_some_and(|wanted| factory.can_src_any_caps(wanted)),
        false => {
            factory.rank() >= gst::Rank::MARGINAL
                && factory.can_src_any_caps(&gst::Caps::new_empty_simple("video/x-raw"))
        }
    };
    let decoders = ElementFactory::factories_with_type(ElementFactoryType::DECODER, gst::Rank::NONE);
    let mut decoders: Vec<_> =
        decoders.into_iter().filter(|found| found.can_sink_any_caps(&caps) && usable(found)).collect();
    decoders.sort_by_key(|factory| (!is_hardware(factory), std::cmp::Reverse(factory.rank()), factory.name()));
    let mut made = decoders.iter().filter_map(|factory| factory.create().build().ok());
    made.find(|decoder| decoder.set_state(gst::State::Ready).is_ok())
}

/// Beyond 10-bit 4:2:0, hardware decoders pad samples to 16 bits, and those would score differently.
fn suits_hardware(stream: &gst::StructureRef) -> bool {
    EXACT_CODECS.contains(&stream.name().as_str())
        && stream.get::<&str>("chroma-format").unwrap_or("4:2:0") == "4:2:0"
        && stream.get::<u32>("bit-depth-luma").unwrap_or(8) <= 10
}

/// Passes frames through untouched, unless the element cannot take their format.
fn converter() -> Result<gst::Element> {
    let converter = make("videoconvert")?;
    converter.set_property_from_str("dither", "none");
    converter.static_pad("src").context("videoconvert has no source")?.connect_caps_notify(|src| {
        let Some(converter) = src.parent_element() else { return };
        let format = |pad: Option<gst::Pad>| Some(VideoInfo::from_caps(&*pad?.current_caps()?).ok()?.format());
        if let [Some(from), Some(to)] = ["sink", "src"].map(|name| format(converter.static_pad(name)))
            && from != to
        {
            gst::element_warning!(converter, gst::StreamError::Format, ("its {from} frames are scored as {to}"));
        }
    });
    Ok(converter)
}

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
const EXACT_CODECS: [&str; 6] = [
    "video/x-h264",
    "video/x-h265",
    "video/x-h266",
    "video/x-vp8",
    "video/x-vp9",
    "video/x-av1",
];

const NO_VIDEO: &str = "it has no video track";

/// A bin that parses and decodes. It posts its own problems as errors on the bus.
pub struct Decoding {
    pub bin: gst::Bin,
    /// The element that takes the file's bytes.
    pub parser: gst::Element,
    pub src: gst::Pad,
    found: Arc<Discovered>,
}

/// What the parser's threads have learnt of the file.
#[derive(Default)]
struct Discovered {
    track: AtomicBool,
    video: AtomicBool,
    hardware: AtomicBool,
}

pub fn make(name: &str) -> Result<gst::Element> {
    ElementFactory::make(name)
        .build()
        .ok()
        .with_context(|| format!("GStreamer's {name} element is not installed"))
}

impl Decoding {
    /// `wanted` is what a hardware decoder must be able to give. Without it, software decodes.
    pub fn new(wanted: Option<gst::Caps>) -> Result<Self> {
        let bin = gst::Bin::new();
        let parser = make("parsebin")?;
        bin.add(&parser)?;
        let src = gst::GhostPad::builder(gst::PadDirection::Src)
            .name("src")
            .build();
        bin.add_pad(&src)?;

        let this = Self {
            bin,
            parser,
            src: src.clone().upcast(),
            found: Arc::default(),
        };
        let found = this.found.clone();
        this.parser.connect_pad_added(move |parser, pad| {
            found.track.store(true, Ordering::Relaxed);
            let is_video = |kind: &gst::StructureRef| {
                ["video/", "image/"]
                    .iter()
                    .any(|p| kind.name().starts_with(p))
            };
            let kinds = pad.current_caps().unwrap_or_else(|| pad.query_caps(None));
            if !kinds.structure(0).is_some_and(is_video)
                || found.video.swap(true, Ordering::Relaxed)
            {
                return;
            }
            let found = found.clone();
            let wanted = wanted.clone();
            let src = src.clone();
            let parser = parser.downgrade();
            once_with_caps(pad, move |pad, caps| {
                let Some(parser) = parser.upgrade() else {
                    return;
                };
                match plug(&parser, pad, caps, wanted.as_ref(), &src) {
                    Ok(is_hardware) => found.hardware.store(is_hardware, Ordering::Relaxed),
                    Err(error) => {
                        gst::element_error!(parser, gst::CoreError::Failed, ("{error:#}"))
                    }
                }
            });
        });
        // Only a file with several tracks says that it has no more.
        for signal in ["no-more-pads", "drained"] {
            let found = this.found.clone();
            this.parser.connect(signal, false, move |arguments| {
                let parser = arguments[0].get::<gst::Element>().ok()?;
                if !found.video.load(Ordering::Relaxed) {
                    gst::element_error!(parser, gst::CoreError::Failed, ("{NO_VIDEO}"));
                }
                None
            });
        }
        Ok(this)
    }

    /// What an error really means, if that is known. A file without video may also fail for want of a link.
    pub fn diagnosis(&self) -> Option<&'static str> {
        (self.found.track.load(Ordering::Relaxed) && !self.found.video.load(Ordering::Relaxed))
            .then_some(NO_VIDEO)
    }

    pub fn uses_hardware(&self) -> bool {
        self.found.hardware.load(Ordering::Relaxed)
    }
}

/// Some parsers have not looked at the stream when their pad appears, and a decoder is chosen by what they find.
fn once_with_caps(pad: &gst::Pad, act: impl Fn(&gst::Pad, &gst::CapsRef) + Send + Sync + 'static) {
    let inner = pad
        .downcast_ref::<gst::GhostPad>()
        .and_then(GhostPadExt::target);
    if let Some(caps) = pad.current_caps().or_else(|| inner?.current_caps()) {
        return act(pad, &caps);
    }
    pad.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, move |pad, info| {
        let Some(gst::EventView::Caps(event)) = info.event().map(|event| event.view()) else {
            return gst::PadProbeReturn::Ok;
        };
        act(pad, event.caps());
        gst::PadProbeReturn::Remove
    });
}

/// Returns whether the decoder is a hardware one.
fn plug(
    parser: &gst::Element,
    pad: &gst::Pad,
    caps: &gst::CapsRef,
    wanted: Option<&gst::Caps>,
    output: &gst::GhostPad,
) -> Result<bool> {
    let bin = parser
        .parent()
        .and_downcast::<gst::Bin>()
        .context("the pipeline has gone")?;
    let stream = caps.structure(0).context("the track has no caps")?;
    let decoder = match stream.name().as_str() {
        "video/x-raw" => None,
        codec => Some(
            choose(stream, wanted)
                .with_context(|| format!("no GStreamer decoder for {codec} is installed"))?,
        ),
    };
    let is_hardware = decoder
        .as_ref()
        .and_then(|decoder| decoder.factory())
        .is_some_and(|factory| is_hardware(&factory));
    // With direct rendering, gst-libav crashes on a format that GStreamer lacks. Without it, the decoder copies each
    // frame into the element's pool, which saves the element's own copy.
    if let Some(decoder) = &decoder
        && decoder.has_property("direct-rendering")
    {
        decoder.set_property("direct-rendering", false);
    }
    let converter = if is_hardware {
        None
    } else {
        Some(converter()?)
    };
    let chain: Vec<_> = decoder.into_iter().chain(converter).collect();
    bin.add_many(&chain)?;
    gst::Element::link_many(&chain)?;
    output.set_target(
        chain
            .last()
            .and_then(|last| last.static_pad("src"))
            .as_ref(),
    )?;
    for element in chain.iter().rev() {
        element.sync_state_with_parent()?;
    }
    pad.link_full(
        &chain[0]
            .static_pad("sink")
            .context("the decoder has no sink")?,
        gst::PadLinkCheck::empty(),
    )?;
    // The parser chose its packaging before there was a decoder to ask.
    pad.send_event(gst::event::Reconfigure::new());
    Ok(is_hardware)
}

fn is_hardware(factory: &ElementFactory) -> bool {
    factory.has_type(ElementFactoryType::HARDWARE)
}

/// Names the hardware decoders that GStreamer has for the codecs in `EXACT_CODECS`.
pub fn hardware_decoders() -> Vec<String> {
    let codecs: gst::Caps = EXACT_CODECS
        .into_iter()
        .map(gst::Structure::new_empty)
        .collect();
    let decoders =
        ElementFactory::factories_with_type(ElementFactoryType::DECODER, gst::Rank::NONE);
    let useful = decoders
        .iter()
        .filter(|factory| is_hardware(factory) && factory.can_sink_any_caps(&codecs));
    useful.map(|factory| factory.name().into()).collect()
}

/// The best decoder that opens.
fn choose(stream: &gst::StructureRef, wanted: Option<&gst::Caps>) -> Option<gst::Element> {
    let wanted = wanted.filter(|_| suits_hardware(stream));
    let usable = |factory: &ElementFactory| {
        if is_hardware(factory) {
            // Hardware decoders have no rank in some versions of GStreamer.
            wanted.is_some_and(|wanted| factory.can_src_any_caps(wanted))
        } else {
            factory.rank() >= gst::Rank::MARGINAL
                && factory.can_src_any_caps(&gst::Caps::new_empty_simple("video/x-raw"))
        }
    };
    let decoders =
        ElementFactory::factories_with_type(ElementFactoryType::DECODER, gst::Rank::NONE);
    let mut decoders: Vec<_> = decoders
        .into_iter()
        .filter(|found| takes(found, stream) && usable(found))
        .collect();
    decoders.sort_by_key(|factory| {
        (
            !is_hardware(factory),
            std::cmp::Reverse(factory.rank()),
            factory.name(),
        )
    });
    let mut made = decoders
        .iter()
        .filter_map(|factory| factory.create().build().ok());
    made.find(|decoder| decoder.set_state(gst::State::Ready).is_ok())
}

/// Whether the stream has all that the decoder asks for, but for the packaging, which the parser can change.
fn takes(factory: &ElementFactory, stream: &gst::StructureRef) -> bool {
    let is_met = |wanted: &gst::StructureRef| {
        let mut wanted = wanted.to_owned();
        wanted.remove_fields(["stream-format", "alignment"]);
        stream.is_subset(&wanted)
    };
    let templates = factory.static_pad_templates();
    templates
        .iter()
        .filter(|pad| pad.direction() == gst::PadDirection::Sink)
        .any(|pad| pad.caps().iter().any(is_met))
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
    converter
        .static_pad("sink")
        .context("videoconvert has no sink")?
        .connect_caps_notify(|sink| {
            let Some(converter) = sink.parent_element() else {
                return;
            };
            let format = |pad: Option<gst::Pad>| {
                Some(VideoInfo::from_caps(&*pad?.current_caps()?).ok()?.format())
            };
            if let [Some(from), Some(to)] =
                ["sink", "src"].map(|name| format(converter.static_pad(name)))
                && from != to
            {
                gst::element_warning!(
                    converter,
                    gst::StreamError::Format,
                    ("its {from} frames are scored as {to}")
                );
            }
        });
    Ok(converter)
}

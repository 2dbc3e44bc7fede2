//! Linking an input to one of the element's sinks.

use std::cell::Cell;
use std::os::fd::AsRawFd;

use anyhow::{Context, Result, bail};
use gst::prelude::*;

use super::decoder::{self, Decoding};
use super::feeder::Feeder;
use super::open::{Content, Input};

/// What an input needs to know to feed the element.
pub struct AttachOptions {
    pub sink: gst::Pad,
    /// Where to begin, for an input that [`Input::frame_count`] knows.
    pub first_frame: u64,
    pub with_chroma: bool,
    pub allow_hardware: bool,
}

/// An input that is linked, and waits for the pipeline to play.
pub struct Attached {
    decoding: Option<Decoding>,
    /// The feeder outlives its work: dropping it unlinks the sink, which the element takes for an error.
    feed: Option<(Feeder, Cell<Option<Work>>)>,
}

type Work = Box<dyn FnOnce(&Feeder) -> Result<()> + Send>;

impl Attached {
    /// Starts to feed the sink. `failed` is told why the input ended early, unless that goes on the bus.
    pub fn start(&self, failed: impl FnOnce(String) + Send + 'static) {
        if let Some((feeder, work)) = &self.feed
            && let Some(work) = work.take()
        {
            feeder.clone().spawn(work, failed);
        }
    }

    /// Whether `object`, the source of a message, is a part of this input.
    pub fn owns(&self, object: &gst::Object) -> bool {
        self.decoding
            .as_ref()
            .is_some_and(|decoding| object.has_as_ancestor(&decoding.bin))
    }

    /// What an error of this input's really means, if that is known.
    pub fn diagnosis(&self) -> Option<&'static str> {
        self.decoding.as_ref()?.diagnosis()
    }

    pub fn uses_hardware(&self) -> bool {
        self.decoding.as_ref().is_some_and(Decoding::uses_hardware)
    }
}

impl Input {
    pub fn attach(&mut self, pipeline: &gst::Pipeline, options: AttachOptions) -> Result<Attached> {
        let feed = |sink: &gst::Pad, work: Work| {
            Feeder::link(sink).map(|feeder| Some((feeder, Cell::new(Some(work)))))
        };
        let decode = || {
            let decoding = Decoding::new(
                options
                    .allow_hardware
                    .then(|| options.sink.pad_template_caps()),
            )?;
            pipeline.add(&decoding.bin)?;
            decoding
                .src
                .link_full(&options.sink, gst::PadLinkCheck::empty())?;
            anyhow::Ok(decoding)
        };
        const TAKEN: &str = "a pipe cannot be read twice";
        Ok(match &mut self.content {
            Content::PlanarFile(planar, file) => {
                let packer = planar.packer(options.with_chroma)?;
                let planar = planar.clone();
                let file = file.clone();
                let work = move |feeder: &Feeder| {
                    feeder.push_file(&file, options.first_frame, &planar, &packer)
                };
                Attached {
                    decoding: None,
                    feed: feed(&options.sink, Box::new(work))?,
                }
            }
            Content::PlanarPipe(planar, stream) => {
                let packer = planar.packer(options.with_chroma)?;
                let planar = planar.clone();
                let stream = stream.take().context(TAKEN)?;
                let work = move |feeder: &Feeder| feeder.push_stream(stream, &planar, &packer);
                Attached {
                    decoding: None,
                    feed: feed(&options.sink, Box::new(work))?,
                }
            }
            Content::EncodedPipe(reader) => {
                let decoding = decode()?;
                let reader = reader.take().context(TAKEN)?;
                let sink = decoding
                    .parser
                    .static_pad("sink")
                    .context("parsebin has no sink")?;
                let feed = feed(&sink, Box::new(move |feeder| feeder.push_bytes(reader)))?;
                Attached {
                    decoding: Some(decoding),
                    feed,
                }
            }
            Content::EncodedFile(_) => {
                let decoding = decode()?;
                self.link_file(&decoding)?;
                Attached {
                    decoding: Some(decoding),
                    feed: None,
                }
            }
        })
    }

    /// The source goes in the decoder's bin, so that its errors are known to be this input's.
    pub(super) fn link_file(&self, decoding: &Decoding) -> Result<()> {
        let Content::EncodedFile(file) = &self.content else {
            bail!("it is not an encoded file")
        };
        // A property holds only UTF-8.
        let usable = self.path.to_str().filter(|&path| path != "-");
        let source = decoder::make("filesrc")?;
        source.set_property(
            "location",
            usable.map_or_else(|| format!("/dev/fd/{}", file.as_raw_fd()), str::to_owned),
        );
        decoding.bin.add(&source)?;
        Ok(source.link(&decoding.parser)?)
    }
}

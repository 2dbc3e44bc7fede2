//! One of libavcodec's decoders.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use ffmpeg_next::codec::{self, decoder};
use ffmpeg_next::{Dictionary, Error, Packet, Rational, Stream, frame};

use super::demuxer::codec_and_size;
use super::hardware::{Accelerator, EXTRA_FRAMES, HardwareDevice};
use super::messages::DecoderLog;

#[derive(Clone, Default)]
pub struct DecodeOptions {
    pub accelerator: Option<Arc<Accelerator>>,
    pub with_grain: bool,
    pub autorotate: bool,
}

#[derive(Clone, Copy)]
pub enum Method<'a> {
    Software {
        threads: usize,
    },
    Hardware {
        device: &'a HardwareDevice,
        /// How many of its frames may wait to be scored.
        queued: usize,
    },
}

impl Method<'_> {
    pub const ALL_CORES: Self = Self::Software { threads: 0 };
}

pub struct Decoder {
    // This field comes first, because its threads write to the log until it is dropped.
    opened: decoder::Opened,
    pub log: Arc<DecoderLog>,
}

/// FFmpeg's own AV1 decoder has only accelerators.
pub fn has_software_decoder(stream: &Stream) -> bool {
    decoder::find(stream.parameters().id()).is_some_and(|codec| codec.name() != "av1")
}

impl Decoder {
    pub fn open(stream: &Stream, method: Method, with_grain: bool) -> Result<Self> {
        let (name, _) = codec_and_size(stream);
        // FFmpeg's own decoder has the accelerators. For AV1, the usual one is a library that has none.
        let codec = match method {
            Method::Hardware { .. } => decoder::find_by_name(&name),
            Method::Software { .. } => decoder::find(stream.parameters().id()),
        };
        let codec = codec.with_context(|| match stream.parameters().id() {
            codec::Id::None => "FFmpeg does not know its codec".into(),
            _ => format!("this FFmpeg has no decoder for {name}"),
        })?;
        let mut context = codec::Context::new_with_codec(codec);
        context.set_parameters(stream.parameters())?;
        let mut decoder = context.decoder();
        decoder.set_packet_time_base(stream.time_base());
        let log = Arc::<DecoderLog>::default();
        // SAFETY: the context is not open yet. It takes over the new reference to the device.
        unsafe {
            let context = &mut *decoder.as_mut_ptr();
            context.opaque = Arc::as_ptr(&log).cast_mut().cast();
            // Ingest crops, which also works for a frame on a GPU.
            context.apply_cropping = 0;
            if let Method::Hardware { device, queued } = method {
                context.hw_device_ctx = device.new_reference();
                context.extra_hw_frames = EXTRA_FRAMES
                    + if device.lends_surfaces() {
                        queued as i32
                    } else {
                        0
                    };
            }
        }
        let mut options = Dictionary::new();
        let threads = match method {
            Method::Software { threads } => threads,
            Method::Hardware { .. } => 1,
        };
        options.set("threads", &threads.to_string());
        if !with_grain {
            options.set("export_side_data", "film_grain");
        }
        let opened = decoder.open_as_with(codec, options).map_err(|error| {
            let cause = log.take().unwrap_or_else(|| error.to_string());
            anyhow::anyhow!("it cannot be decoded: {cause}")
        })?;
        Ok(Self { opened, log })
    }

    /// `None` ends the stream.
    pub fn send(&mut self, packet: Option<&Packet>) -> Result<(), Error> {
        match packet {
            Some(packet) => self.opened.send_packet(packet),
            None => self.opened.send_eof(),
        }
    }

    pub fn receive(&mut self) -> Result<frame::Video, Error> {
        let mut frame = frame::Video::empty();
        self.opened.receive_frame(&mut frame).map(|()| frame)
    }

    /// Forgets all frames, after a seek.
    pub fn flush(&mut self) {
        self.opened.flush();
    }

    /// Whether frames may come out in another order than their packets went in.
    pub fn reorders(&self) -> bool {
        // SAFETY: the context is open.
        unsafe { (*self.opened.as_ptr()).has_b_frames > 0 }
    }

    /// The frame rate that the bitstream states. That is known from the first frame on.
    pub fn rate(&self) -> Option<Rational> {
        self.opened.frame_rate().filter(|rate| rate.numerator() > 0)
    }
}

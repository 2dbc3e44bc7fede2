//! One of libavcodec's decoders.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use ffmpeg_next::codec::{self, decoder};
use ffmpeg_next::{Dictionary, Error, Packet, Rational, Stream, frame};

use super::demuxer::codec_and_size;
use super::hardware::{EXTRA_FRAMES, HardwareDevice};
use super::messages::DecoderLog;

pub struct Decoder {
    // This field comes first, because its threads write to the log until it is dropped.
    opened: decoder::Opened,
    pub log: Arc<DecoderLog>,
}

impl Decoder {
    pub fn open(
        stream: &Stream,
        hardware: Option<&HardwareDevice>,
        with_grain: bool,
    ) -> Result<Self> {
        let (name, _) = codec_and_size(stream);
        // FFmpeg's own decoder has the accelerators. For AV1, the usual one is a library that has none.
        let codec = match hardware {
            Some(_) => decoder::find_by_name(&name),
            None => decoder::find(stream.parameters().id()),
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
            if let Some(device) = hardware {
                context.hw_device_ctx = device.new_reference();
                context.extra_hw_frames = EXTRA_FRAMES;
            }
        }
        let mut options = Dictionary::new();
        options.set("threads", if hardware.is_some() { "1" } else { "auto" });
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

//! Fetching single frames again, as JPEG pictures for the report.

use anyhow::{Context, Result, ensure};
use gst::ClockTime;
use gst::prelude::*;
use gst_app::{AppSink, AppSrc};

use super::decoder::Decoding;
use super::{Content, Input};

/// How long to wait for one frame, which may lie far behind its key frame.
const TIMEOUT: ClockTime = ClockTime::from_seconds(120);
const POLL_INTERVAL: ClockTime = ClockTime::from_mseconds(100);
const WIDEST: u32 = 1920;
/// The quality is high enough that people see the encode's damage, and not the JPEG's.
const JPEG_QUALITY: u32 = 95;

/// Which frame of a file.
#[derive(Clone, Copy)]
pub struct Place {
    /// The frame's number, counted from the file's first frame.
    pub index: u64,
    pub pts: Option<u64>,
}

/// A playing pipeline that ends in an `appsink`.
struct Tap {
    pipeline: gst::Pipeline,
    sink: AppSink,
}

impl Tap {
    fn new(before_sink: &str) -> Result<Self> {
        let line = format!(
            "{before_sink} ! appsink name=out sync=false max-buffers=1 enable-last-sample=false"
        );
        let pipeline = gst::parse::launch_full(&line, None, gst::ParseFlags::FATAL_ERRORS)?
            .downcast::<gst::Pipeline>()
            .ok()
            .context("it is no pipeline")?;
        Ok(Self {
            sink: pipeline
                .by_name("out")
                .and_downcast()
                .context("there is no sink")?,
            pipeline,
        })
    }

    fn decoding(input: &Input, with_hardware: bool) -> Result<Self> {
        let mappable = gst::Caps::new_empty_simple("video/x-raw");
        let tap = Self::new("capsfilter name=in caps=video/x-raw")?;
        let decoding = Decoding::new(with_hardware.then_some(mappable))?;
        tap.pipeline.add(&decoding.bin)?;
        input.link_file(&decoding)?;
        decoding
            .bin
            .link(&tap.pipeline.by_name("in").context("there is no input")?)?;
        tap.pipeline.set_state(gst::State::Playing)?;
        Ok(tap)
    }

    fn pull(&self) -> Option<gst::Sample> {
        let bus = self.pipeline.bus()?;
        for _ in 0..TIMEOUT / POLL_INTERVAL {
            let sample = self.sink.try_pull_sample(POLL_INTERVAL);
            if sample.is_some()
                || bus
                    .pop_filtered(&[gst::MessageType::Error, gst::MessageType::Eos])
                    .is_some()
            {
                return sample;
            }
        }
        None
    }

    /// Gives up unless the seek lands on the very frame.
    fn seek(&self, segment: &gst::Segment, pts: u64) -> Option<gst::Sample> {
        let pts = ClockTime::from_nseconds(pts);
        let position = segment.downcast_ref::<ClockTime>()?.to_stream_time(pts)?;
        self.pipeline
            .seek_simple(gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE, position)
            .ok()?;
        let pts_of = |sample: &gst::Sample| sample.buffer().and_then(gst::BufferRef::pts);
        // What is left of the frame before is clipped to the same time, and so is shorter.
        let is_sliver = |sample: &gst::Sample| {
            sample
                .buffer()
                .and_then(gst::BufferRef::duration)
                .is_some_and(|length| length <= ClockTime::MSECOND)
        };
        std::iter::from_fn(|| self.pull())
            .find(|sample| pts_of(sample) >= Some(pts) && !is_sliver(sample))
            .filter(|sample| pts_of(sample) == Some(pts))
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}

impl Input {
    /// Returns a JPEG picture of the frame at each place.
    pub fn stills(&self, places: &[Place], with_hardware: bool) -> Result<Vec<Vec<u8>>> {
        ensure!(
            self.is_file,
            "{} is a pipe, which cannot be read twice",
            self.name
        );
        let Content::PlanarFile(planar, file) = &self.content else {
            return self.decoded_stills(places, with_hardware);
        };
        let packer = planar.packer(planar.has_chroma())?;
        let still = |place: &Place| {
            ensure!(
                place.index < file.count,
                "{} has no frame {}",
                self.name,
                place.index
            );
            // Chroma that is not read stays neutral.
            let neutral = (1u16 << (planar.depth - 1)).to_le_bytes();
            let mut buffer =
                gst::Buffer::from_mut_slice(neutral.repeat(packer.info.size().div_ceil(2)));
            file.read(place.index, &packer, buffer.make_mut())?;
            to_jpeg(
                &gst::Sample::builder()
                    .buffer(&buffer)
                    .caps(&packer.caps)
                    .build(),
            )
        };
        places.iter().map(still).collect()
    }

    /// Seeks where that works, and otherwise decodes from the start and counts.
    fn decoded_stills(&self, places: &[Place], with_hardware: bool) -> Result<Vec<Vec<u8>>> {
        let tap = Tap::decoding(self, with_hardware)?;
        let segment = tap.pull().and_then(|first| first.segment().cloned());
        let seek = |place: &Place| Some(to_jpeg(&tap.seek(segment.as_ref()?, place.pts?)?));
        if let Some(stills) = places.iter().map(seek).collect::<Option<Vec<_>>>() {
            return stills.into_iter().collect();
        }
        let tap = Tap::decoding(self, with_hardware)?;
        let mut stills = vec![Vec::new(); places.len()];
        for index in 0..=places.iter().map(|place| place.index).max().unwrap_or(0) {
            let sample = tap.pull().with_context(|| {
                format!("frame {index} of {} could not be decoded again", self.name)
            })?;
            for (_, still) in places
                .iter()
                .zip(&mut stills)
                .filter(|(place, _)| place.index == index)
            {
                *still = to_jpeg(&sample)?;
            }
        }
        Ok(stills)
    }
}

fn to_jpeg(frame: &gst::Sample) -> Result<Vec<u8>> {
    let (caps, buffer) = frame
        .caps_owned()
        .zip(frame.buffer_owned())
        .context("the frame is empty")?;
    let info = gst_video::VideoInfo::from_caps(&caps)?;
    let shown_width =
        f64::from(info.width()) * f64::from(info.par().numer()) / f64::from(info.par().denom());
    let scale = (f64::from(WIDEST) / shown_width).min(1.0);
    let [width, height] =
        [shown_width, info.height().into()].map(|side| ((side * scale).round() as u32).max(1));
    // The encoder gets RGB, because JPEG has a range and a matrix of its own.
    let tap = Tap::new(&format!(
        "appsrc name=in format=time ! videoconvert ! videoscale add-borders=false method=lanczos ! \
         video/x-raw,format=RGB,width={width},height={height} ! jpegenc quality={JPEG_QUALITY} idct-method=islow"
    ))?;
    let source: AppSrc = tap
        .pipeline
        .by_name("in")
        .and_downcast()
        .context("there is no source")?;
    source.set_caps(Some(&caps));
    tap.pipeline.set_state(gst::State::Playing)?;
    source.push_buffer(buffer)?;
    let jpeg = tap
        .pull()
        .and_then(|sample| sample.buffer_owned())
        .context("a frame could not be made a JPEG picture")?;
    Ok(jpeg.map_readable()?.to_vec())
}

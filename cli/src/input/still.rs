//! Fetching single frames again, as JPEG pictures for the report.

use anyhow::{Context, Result, ensure};
use gst::ClockTime;
use gst::prelude::*;
use gst_app::{AppSink, AppSrc};

use super::decoder::Decoding;
use super::open::{Content, Input};

/// How long to wait for one frame, which may lie far behind its key frame.
const TIMEOUT: ClockTime = ClockTime::from_seconds(120);
const POLL_INTERVAL: ClockTime = ClockTime::from_mseconds(100);
const MAX_WIDTH: u32 = 1920;
/// The quality is high enough that people see the encode's damage, and not the JPEG's.
const JPEG_QUALITY: u32 = 95;

/// Where a frame is in its file.
#[derive(Clone, Copy)]
pub struct FramePosition {
    /// The frame's number, counted from the file's first frame.
    pub index: u64,
    pub pts: Option<u64>,
}

/// A playing pipeline that ends in an `appsink`.
struct SamplePipeline {
    pipeline: gst::Pipeline,
    sink: AppSink,
}

impl SamplePipeline {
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
        let sampler = Self::new("capsfilter name=in caps=video/x-raw")?;
        let decoding = Decoding::new(with_hardware.then_some(mappable))?;
        sampler.pipeline.add(&decoding.bin)?;
        input.link_file(&decoding)?;
        decoding.bin.link(
            &sampler
                .pipeline
                .by_name("in")
                .context("there is no input")?,
        )?;
        sampler.pipeline.set_state(gst::State::Playing)?;
        Ok(sampler)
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
        let stream_time = segment.downcast_ref::<ClockTime>()?.to_stream_time(pts)?;
        self.pipeline
            .seek_simple(
                gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE,
                stream_time,
            )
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

impl Drop for SamplePipeline {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}

impl Input {
    /// Returns a JPEG picture of the frame at each position.
    pub fn stills(&self, positions: &[FramePosition], with_hardware: bool) -> Result<Vec<Vec<u8>>> {
        ensure!(
            self.is_file,
            "{} is a pipe, which cannot be read twice",
            self.name
        );
        let Content::PlanarFile(planar, file) = &self.content else {
            return self.decoded_stills(positions, with_hardware);
        };
        let packer = planar.packer(planar.has_chroma())?;
        let still = |position: &FramePosition| {
            ensure!(
                position.index < file.count,
                "{} has no frame {}",
                self.name,
                position.index
            );
            // Chroma that is not read stays neutral.
            let neutral = (1u16 << (planar.depth - 1)).to_le_bytes();
            let mut buffer =
                gst::Buffer::from_mut_slice(neutral.repeat(packer.info.size().div_ceil(2)));
            file.read(position.index, &packer, buffer.make_mut())?;
            to_jpeg(
                &gst::Sample::builder()
                    .buffer(&buffer)
                    .caps(&packer.caps)
                    .build(),
            )
        };
        positions.iter().map(still).collect()
    }

    /// Seeks where that works, and otherwise decodes from the start and counts.
    fn decoded_stills(
        &self,
        positions: &[FramePosition],
        with_hardware: bool,
    ) -> Result<Vec<Vec<u8>>> {
        let sampler = SamplePipeline::decoding(self, with_hardware)?;
        let segment = sampler.pull().and_then(|first| first.segment().cloned());
        let seek = |position: &FramePosition| {
            Some(to_jpeg(&sampler.seek(segment.as_ref()?, position.pts?)?))
        };
        if let Some(stills) = positions.iter().map(seek).collect::<Option<Vec<_>>>() {
            return stills.into_iter().collect();
        }
        let sampler = SamplePipeline::decoding(self, with_hardware)?;
        let mut stills = vec![Vec::new(); positions.len()];
        for index in 0..=positions
            .iter()
            .map(|position| position.index)
            .max()
            .unwrap_or(0)
        {
            let sample = sampler.pull().with_context(|| {
                format!("frame {index} of {} could not be decoded again", self.name)
            })?;
            for (_, still) in positions
                .iter()
                .zip(&mut stills)
                .filter(|(position, _)| position.index == index)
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
    let scale = (f64::from(MAX_WIDTH) / shown_width).min(1.0);
    let [width, height] =
        [shown_width, info.height().into()].map(|side| ((side * scale).round() as u32).max(1));
    // The encoder gets RGB, because JPEG has a range and a matrix of its own.
    let sampler = SamplePipeline::new(&format!(
        "appsrc name=in format=time ! videoconvert ! videoscale add-borders=false method=lanczos ! \
         video/x-raw,format=RGB,width={width},height={height} ! jpegenc quality={JPEG_QUALITY} idct-method=islow"
    ))?;
    let source: AppSrc = sampler
        .pipeline
        .by_name("in")
        .and_downcast()
        .context("there is no source")?;
    source.set_caps(Some(&caps));
    sampler.pipeline.set_state(gst::State::Playing)?;
    source.push_buffer(buffer)?;
    let jpeg = sampler
        .pull()
        .and_then(|sample| sample.buffer_owned())
        .context("a frame could not be made a JPEG picture")?;
    Ok(jpeg.map_readable()?.to_vec())
}

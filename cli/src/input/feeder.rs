//! Threads that push what they read into a pad.
//!
//! They are not elements, so that a pipe which has fallen silent cannot hold up the pipeline's stop.

use std::collections::VecDeque;
use std::io::BufRead;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result, ensure};
use gst::prelude::*;

use super::frames::{FrameFile, FrameStream};
use super::planar::{Packer, Planar};

/// One thread copies about 5 GB a second out of the page cache, which is less than a GPU scores.
const MAX_READERS: usize = 4;

#[derive(Clone)]
pub struct Feeder {
    pad: gst::Pad,
}

impl Feeder {
    pub fn link(sink: &gst::Pad) -> Result<Self> {
        let pad = gst::Pad::builder(gst::PadDirection::Src)
            .name("src")
            .build();
        pad.set_active(true)?;
        pad.link_full(sink, gst::PadLinkCheck::empty())?;
        Ok(Self { pad })
    }

    /// Runs `work` on a thread, and then ends the stream. `failed` is told of an error before the stream ends.
    pub fn spawn(
        self,
        work: impl FnOnce(&Self) -> Result<()> + Send + 'static,
        failed: impl FnOnce(String) + Send + 'static,
    ) {
        thread::spawn(move || {
            self.pad.push_event(
                gst::event::StreamStart::builder("input")
                    .group_id(gst::GroupId::next())
                    .build(),
            );
            if let Err(error) = work(&self) {
                failed(format!("{error:#}"));
            }
            self.pad.push_event(gst::event::Eos::new());
        });
    }

    pub fn push_bytes(&self, mut reader: impl BufRead) -> Result<()> {
        self.pad
            .push_event(gst::event::Segment::new(&gst::FormattedSegment::<
                gst::format::Bytes,
            >::new()));
        let mut offset = 0;
        loop {
            let mut buffer = gst::Buffer::from_slice(reader.fill_buf()?.to_vec());
            let length = buffer.size();
            reader.consume(length);
            buffer.make_mut().set_offset(offset);
            offset += length as u64;
            if length == 0 || self.pad.push(buffer).is_err() {
                return Ok(());
            }
        }
    }

    pub fn push_stream(
        &self,
        mut stream: FrameStream,
        planar: &Planar,
        packer: &Packer,
    ) -> Result<()> {
        let (pool, _) = self.negotiate(packer)?;
        for index in 0.. {
            let mut buffer = pool.acquire_buffer(None)?;
            if !stream.read(index, planar, packer, buffer.make_mut())? {
                ensure!(index > 0, "it has no frames");
                break;
            }
            if !self.push_frame(buffer, index, planar) {
                break;
            }
        }
        Ok(())
    }

    /// Readers take the frames in turn, from `first` on.
    pub fn push_file(
        &self,
        file: &FrameFile,
        first: u64,
        planar: &Planar,
        packer: &Packer,
    ) -> Result<()> {
        let (pool, is_for_gpu) = &self.negotiate(packer)?;
        let read = |index| {
            let mut buffer = pool.acquire_buffer(None)?;
            file.read(index, packer, buffer.make_mut()).map(|()| buffer)
        };
        let readers = self.readers(*is_for_gpu);
        if readers == 1 {
            // This thread then reads, so that no frame waits in memory for it.
            for index in first..file.count {
                if !self.push_frame(read(index)?, index, planar) {
                    break;
                }
            }
            return Ok(());
        }
        thread::scope(|scope| {
            let start_reader = |turn: usize| {
                let (sender, receiver) = mpsc::sync_channel(0);
                let mut indices = (first + turn as u64..file.count).step_by(readers);
                scope.spawn(move || indices.try_for_each(|index| sender.send(read(index)).ok()));
                receiver
            };
            let mut turns: VecDeque<_> = (0..readers).map(start_reader).collect();
            for index in first..file.count {
                if !self.push_frame(turns[0].recv()??, index, planar) {
                    break;
                }
                turns.rotate_left(1);
            }
            Ok(())
        })
    }

    /// Each reader holds a frame, so there are few where few threads do the scoring.
    fn readers(&self, is_for_gpu: bool) -> usize {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let element = self.pad.peer().and_then(|sink| sink.parent());
        let threads = match element.map_or(0, |element| element.property::<u32>("threads")) {
            threads if threads > 0 && !is_for_gpu => cores.min(threads as usize),
            _ => cores,
        };
        (threads / 2).clamp(1, MAX_READERS)
    }

    /// Also returns whether the pool is the element's own, whose memory a GPU reads without another copy.
    fn negotiate(&self, packer: &Packer) -> Result<(gst::BufferPool, bool)> {
        // If the element refuses the caps, it says why.
        self.pad.push_event(gst::event::Caps::new(&packer.caps));
        self.pad
            .push_event(gst::event::Segment::new(&gst::FormattedSegment::<
                gst::ClockTime,
            >::new()));
        let mut query = gst::query::Allocation::new(Some(&packer.caps), true);
        self.pad.peer_query(&mut query);
        let offered = query.allocation_pools().find_map(|(pool, ..)| pool);
        let is_for_gpu = offered.is_some();
        let pool = offered.unwrap_or_default();
        let mut config = pool.config();
        config.set_params(
            Some(&packer.caps),
            packer
                .info
                .size()
                .try_into()
                .context("its frames are too large")?,
            0,
            0,
        );
        pool.set_config(config)?;
        pool.set_active(true)?;
        Ok((pool, is_for_gpu))
    }

    /// Returns false if no more is wanted. If that is for an error, the element has posted it.
    fn push_frame(&self, mut buffer: gst::Buffer, index: u64, planar: &Planar) -> bool {
        let start = planar.time_of(index);
        let end = planar.time_of(index + 1);
        buffer.make_mut().set_pts(start);
        buffer
            .make_mut()
            .set_duration(end.opt_checked_sub(start).ok().flatten());
        self.pad.push(buffer).is_ok()
    }
}

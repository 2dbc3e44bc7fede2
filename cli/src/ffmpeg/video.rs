//! A video track's frames, as FFmpeg shows them, from one decoder that reads it straight through.

use std::collections::VecDeque;
use std::iter;

use anyhow::{Result, bail};
use ffmpeg_next::frame::side_data::Type as FrameData;
use ffmpeg_next::{Error, Packet, ffi, frame, picture};
use vmafcompare::FrameTimes;

use super::clock::{Clock, rate_sample};
use super::damage::{Damage, DamageWatch};
use super::decoder::{DecodeOptions, Decoder, Method};
use super::demuxer::{Demuxer, is_shown, period_of};
use super::hardware::is_exact;
use super::picture::PictureMaker;
use super::tags::TrackTags;
use crate::picture::Picture;

/// Hardware that has given no frame for this many packets is given up.
const MAX_TRIAL_PACKETS: usize = 600;
/// A decoder that fails this often with no new packet would never stop.
const MAX_ERRORS_IN_A_ROW: u32 = 100;

pub struct Video {
    demuxer: Demuxer,
    decoder: Decoder,
    with_grain: bool,
    clock: Clock,
    watch: DamageWatch,
    pictures: PictureMaker,
    /// Hardware learns only from the stream that it cannot decode it. Until its first frame, the packets are kept.
    trial: Option<Vec<Packet>>,
    /// Packets that have been read and are still to be decoded, as those are when software takes over.
    replay: VecDeque<Packet>,
    has_read_all: bool,
}

impl Video {
    pub fn new(demuxer: Demuxer, options: &DecodeOptions) -> Result<Self> {
        let stream = demuxer.stream();
        let accelerator = options.accelerator.as_ref();
        let device = accelerator.and_then(|accelerator| accelerator.device_for(&stream));
        let open = |device| {
            Decoder::open(
                &stream,
                Method::Hardware { device, queued: 0 },
                options.with_grain,
            )
        };
        let hardware = device.and_then(|device| open(device).ok());
        let uses_hardware = hardware.is_some();
        let mut video = Self {
            decoder: hardware.map_or_else(
                || Decoder::open(&stream, Method::ALL_CORES, options.with_grain),
                Ok,
            )?,
            with_grain: options.with_grain,
            clock: Clock::new(&demuxer),
            watch: DamageWatch::default(),
            pictures: PictureMaker::new(TrackTags::new(&demuxer, options.autorotate)),
            trial: uses_hardware.then(Vec::new),
            replay: VecDeque::new(),
            has_read_all: false,
            demuxer,
        };
        let sample = rate_sample(iter::from_fn(|| video.next_packet()));
        video.clock.check_period(&sample);
        video.replay = sample.into();
        Ok(video)
    }

    /// The next frame. Damage is no error: decoding goes on, and [`Self::damage`] tells of it.
    pub fn next_picture(&mut self) -> Result<Option<(Picture, FrameTimes)>> {
        let Some(frame) = self.next_frame()? else {
            if self.watch.frames() == 0 {
                let damage = self.damage().map(|damage| damage.cause);
                match damage.or(self.watch.first_error.take()) {
                    Some(cause) => bail!("it cannot be decoded: {cause}"),
                    None => bail!("it has no frames"),
                }
            }
            return Ok(None);
        };
        // From FFmpeg 6 on, a bare H.264 stream's guessed rate is that of its fields.
        if self.watch.frames() == 0 && self.demuxer.invents_times() {
            self.clock.period = self
                .decoder
                .rate()
                .and_then(period_of)
                .or(self.clock.period);
        }
        let is_reordered = frame.kind() == picture::Type::B && self.decoder.reorders();
        let times = self
            .clock
            .frame(frame.timestamp(), frame.packet().duration, is_reordered);
        self.watch.frame(&frame, times.pts.unwrap_or_default());
        Ok(Some((self.pictures.picture(frame)?, times)))
    }

    fn next_frame(&mut self) -> Result<Option<frame::Video>> {
        let mut errors = 0;
        loop {
            let received = self.decoder.receive();
            let outcome = match received {
                Err(Error::Other { errno: ffi::EAGAIN }) => {
                    errors = 0;
                    let packet = self.next_packet();
                    self.decoder.send(packet.as_ref()).map(|()| None)
                }
                other => other.map(Some),
            };
            if self.has_hardware_failed(&outcome) {
                self.fall_back()?;
                continue;
            }
            if let Some(error) = self.decoder.log.take().filter(|_| self.trial.is_none()) {
                self.watch.decoder_error(error);
            }
            match outcome {
                Ok(None) => {}
                Ok(frame) => {
                    self.trial = None;
                    return Ok(frame);
                }
                Err(Error::Eof) => return Ok(None),
                Err(error) if errors == MAX_ERRORS_IN_A_ROW => {
                    bail!("it cannot be decoded: {error}")
                }
                Err(error) => {
                    errors += 1;
                    self.watch.decoder_error(error.to_string());
                }
            }
        }
    }

    fn next_packet(&mut self) -> Option<Packet> {
        if self.has_read_all || !self.replay.is_empty() {
            return self.replay.pop_front();
        }
        let Some(packet) = self.demuxer.read(|fault| self.watch.demuxer_fault(fault)) else {
            self.has_read_all = true;
            self.watch.end_of_packets();
            return None;
        };
        let time = packet.pts().map(|ticks| self.clock.nanoseconds(ticks));
        if is_shown(&packet) {
            self.clock.timeline.packet(time);
        }
        let elapsed = time.map(|time| self.clock.timeline.elapsed(time).max(0) as u64);
        self.watch.packet(&packet, elapsed);
        if let Some(trial) = &mut self.trial {
            trial.push(packet.clone());
        }
        Some(packet)
    }

    fn has_hardware_failed(&self, outcome: &Result<Option<frame::Video>, Error>) -> bool {
        let Some(packets) = &self.trial else {
            return false;
        };
        match outcome {
            // Hardware does not add the grain that H.264 and H.265 describe.
            Ok(Some(frame)) => {
                let lacks_grain =
                    self.with_grain && frame.side_data(FrameData::FILM_GRAIN_PARAMS).is_some();
                !is_exact(frame) || lacks_grain
            }
            Ok(None) => packets.len() > MAX_TRIAL_PACKETS,
            // Nothing can decode what comes before the first key frame.
            Err(error) => *error == Error::Eof || packets.iter().any(Packet::is_key),
        }
    }

    fn fall_back(&mut self) -> Result<()> {
        log::info!("the hardware decoder cannot take this stream, so software decodes it");
        self.decoder = Decoder::open(&self.demuxer.stream(), Method::ALL_CORES, self.with_grain)?;
        self.replay = self.trial.take().unwrap_or_default().into();
        Ok(())
    }

    pub fn damage(&self) -> Option<Damage> {
        self.watch.first.clone()
    }

    /// When the container first marked a packet as corrupt, in nanoseconds.
    pub fn first_corrupt_packet(&self) -> Option<u64> {
        self.watch.first_corrupt_packet
    }

    /// How its frames were converted before they could be scored, as the end of a sentence.
    pub fn conversion(&self) -> Option<&str> {
        self.pictures.conversion.as_deref()
    }

    /// Whether some frame's time is not the one that the file states, so that a seek would not find it.
    pub fn has_retimed(&self) -> bool {
        self.clock.timeline.has_retimed
    }

    /// Whether the bitstream itself states a frame rate, which takes a frame to find out.
    pub fn has_rate_in_bitstream(mut self) -> bool {
        self.next_frame().is_ok() && self.decoder.rate().is_some()
    }

    /// Jumps to the frame at `time`, by way of a key frame. It gives up unless it finds that very frame. A frame
    /// must have been read, and none is to be read in order afterwards.
    pub fn picture_at(&mut self, time: u64) -> Option<Picture> {
        /// A transport stream's seek pays no heed to key frames.
        const RUN_UPS: [u64; 2] = [0, 10_000_000_000];
        let wanted = self.clock.timeline.stated(time);
        let frame = RUN_UPS.into_iter().find_map(|run_up| {
            let from = wanted.saturating_sub_unsigned(run_up);
            self.demuxer.seek(self.clock.ticks(from)).ok()?;
            self.decoder.flush();
            self.replay.clear();
            self.has_read_all = false;
            let mut follows_key_frame = false;
            loop {
                let frame = self.next_frame().ok()??;
                follows_key_frame |= frame.is_key();
                let found = self.clock.nanoseconds(frame.timestamp()?);
                if found >= wanted {
                    return (found == wanted && follows_key_frame).then_some(frame);
                }
            }
        });
        self.pictures.picture(frame?).ok()
    }
}

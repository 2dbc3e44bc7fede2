//! Telling damage from the rough start of a stream that was cut out of a longer one.

use std::fmt;

use ffmpeg_next::{Packet, frame};

use super::demuxer::DemuxFault;
use crate::terminal::clock;

/// The first damage in a video.
#[derive(Clone)]
pub struct Damage {
    /// This many frames came before it for sure. A decoder's threads work some frames ahead.
    pub whole_frames: u64,
    /// In nanoseconds.
    time: u64,
    pub(super) cause: String,
    is_truncation: bool,
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let state = if self.is_truncation {
            "truncated"
        } else {
            "damaged"
        };
        write!(
            out,
            "it is {state} near {}: {}",
            clock(self.time),
            self.cause
        )
    }
}

#[derive(Default)]
pub(super) struct DamageWatch {
    pub first: Option<Damage>,
    /// The time of the first packet that is marked corrupt, and is not the last.
    pub first_corrupt_packet: Option<u64>,
    /// The decoder's first error, whether or not it shows damage.
    pub first_error: Option<String>,
    frames: u64,
    frame_time: u64,
    packet_time: u64,
    /// The first packet's timestamp, once there has been one.
    first_timestamp: Option<Option<i64>>,
    /// Its first frames refer to pictures from before its start.
    starts_roughly: bool,
    has_shown_key_frame: bool,
    is_packet_corrupt: bool,
}

impl DamageWatch {
    fn note(&mut self, time: u64, cause: String, is_truncation: bool) {
        log::info!("damage after {} frames: {cause}", self.frames);
        self.first.get_or_insert(Damage {
            whole_frames: self.frames,
            time,
            cause,
            is_truncation,
        });
    }

    fn is_settled(&self) -> bool {
        self.has_shown_key_frame || !self.starts_roughly
    }

    /// `time` is the packet's, in nanoseconds from the start.
    pub fn packet(&mut self, packet: &Packet, time: Option<u64>) {
        // Transport streams that were joined also have this mark, so the decoder is the judge.
        if std::mem::replace(&mut self.is_packet_corrupt, packet.is_corrupt()) && self.is_settled()
        {
            self.first_corrupt_packet.get_or_insert(self.packet_time);
        }
        if !packet.is_corrupt() {
            self.packet_time = time.unwrap_or(self.frame_time);
        }
        self.starts_roughly |= match self.first_timestamp {
            None => !packet.is_key(),
            Some(first) => packet
                .pts()
                .zip(first)
                .is_some_and(|(this, first)| this < first),
        };
        self.first_timestamp.get_or_insert(packet.pts());
    }

    pub fn end_of_packets(&mut self) {
        if self.is_packet_corrupt {
            self.note(self.packet_time, "it ends inside a frame".into(), true);
        }
    }

    pub fn demuxer_fault(&mut self, fault: DemuxFault) {
        self.note(self.packet_time, fault.cause, fault.is_at_end);
    }

    pub fn decoder_error(&mut self, cause: String) {
        self.first_error.get_or_insert_with(|| cause.clone());
        if self.is_settled() {
            self.note(self.frame_time, cause, self.is_packet_corrupt);
        }
    }

    pub fn frame(&mut self, frame: &frame::Video, time: u64) {
        self.frame_time = time;
        self.has_shown_key_frame |= frame.is_key();
        if frame.has_decode_errors() || frame.is_corrupt() {
            self.decoder_error("the decoder could not restore the whole picture".into());
        }
        self.frames += 1;
    }

    /// How many frames have been shown.
    pub fn frames(&self) -> u64 {
        self.frames
    }
}

//! What a packet's first bits say: whether decoding can start there, and how many frames come of it.
//!
//! A container's mark of a key frame is not enough. It is also put on frames whose successors refer to earlier ones.

use anyhow::{Result, bail, ensure};
use ffmpeg_next::packet::side_data::Type as PacketData;
use ffmpeg_next::{Packet, Stream};

use super::super::demuxer::codec_and_size;
use super::nal::NalStream;

/// No frame of these depends on anything in another.
const INTRA_CODECS: [&str; 8] = [
    "prores", "dnxhd", "jpeg2000", "v210", "huffyuv", "ffvhuff", "utvideo", "magicyuv",
];
const MPEG_SEQUENCE_HEADER: [u8; 4] = [0, 0, 1, 0xb3];
/// FFV1's first range-coded bit, which marks a key frame, is set from this value of the first two bytes on.
const FFV1_KEY_FRAME: [u8; 2] = [0x7f, 0x80];

/// A packet from which a decoder gives the same frames as one that has read all before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entry {
    /// It resets the decoder.
    Closed,
    /// Frames that follow it and are shown before it may refer to earlier ones.
    Open,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Frames {
    /// It is only referred to.
    None,
    One,
    /// Only decoding tells, as for a field.
    Unsure,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    pub entry: Option<Entry>,
    pub frames: Frames,
}

pub enum Syntax {
    Nal(NalStream),
    /// A codec whose packets tell all by themselves.
    Plain(fn(&[u8]) -> Option<Facts>),
}

impl Facts {
    pub const UNKNOWN: Self = Self {
        entry: None,
        frames: Frames::Unsure,
    };

    fn closed_if(is_entry: bool, is_shown: bool) -> Option<Self> {
        Some(Self {
            entry: (is_entry && is_shown).then_some(Entry::Closed),
            frames: if is_shown { Frames::One } else { Frames::None },
        })
    }
}

impl Syntax {
    pub fn of(stream: &Stream) -> Result<Self> {
        let (codec, _) = codec_and_size(stream);
        Ok(match codec.as_str() {
            "h264" | "hevc" => Self::Nal(NalStream::new(stream)?),
            "vp8" => Self::Plain(vp8),
            "vp9" => Self::Plain(vp9),
            "av1" => Self::Plain(av1),
            "mpeg2video" => Self::Plain(mpeg2),
            "ffv1" => Self::Plain(|data| Facts::closed_if(data >= &FFV1_KEY_FRAME[..], true)),
            codec if INTRA_CODECS.contains(&codec) => Self::Plain(|_| Facts::closed_if(true, true)),
            codec => bail!("it is not known where decoding can start in {codec}"),
        })
    }

    /// It must see every packet, in order. It fails for one that would change what a decoder makes of later stretches.
    pub fn inspect(&mut self, packet: &Packet) -> Result<Facts> {
        let reconfigures = |kind| {
            matches!(
                kind,
                PacketData::NewExtraData | PacketData::ParamChange | PacketData::Palette
            )
        };
        ensure!(
            !packet.side_data().any(|data| reconfigures(data.kind())),
            "its container changes the codec's settings"
        );
        let data = packet.data().unwrap_or_default();
        let mut facts = match self {
            Self::Nal(stream) => stream.inspect(data)?,
            Self::Plain(inspect) => inspect(data).unwrap_or(Facts::UNKNOWN),
        };
        facts.entry = facts.entry.filter(|_| packet.is_key());
        Ok(facts)
    }

    /// What a decoder that starts at the last packet has to be given before it.
    pub fn headers(&self) -> Vec<u8> {
        match self {
            Self::Nal(stream) => stream.headers(),
            Self::Plain(_) => Vec::new(),
        }
    }
}

fn vp8(data: &[u8]) -> Option<Facts> {
    const INTER_FRAME: u8 = 0x01;
    const SHOW_FRAME: u8 = 0x10;
    let tag = data.first()?;
    Facts::closed_if(tag & INTER_FRAME == 0, tag & SHOW_FRAME != 0)
}

fn vp9(data: &[u8]) -> Option<Facts> {
    const PROFILE_3: u8 = 0x30;
    const SUPERFRAME_MARKER: u8 = 0b110;
    let header = *data.first()?;
    // That profile has a reserved bit before these three.
    let flags = if header & PROFILE_3 == PROFILE_3 {
        header
    } else {
        header >> 1
    };
    let [shows_existing, is_inter, shows_itself] = [4, 2, 1].map(|bit| flags & bit != 0);
    if data.last()? >> 5 == SUPERFRAME_MARKER {
        // Its hidden frames are followed by one that is shown.
        return Facts::closed_if(false, true);
    }
    Facts::closed_if(!shows_existing && !is_inter, shows_existing || shows_itself)
}

/// A packet is a temporal unit, which shows one frame.
fn av1(mut data: &[u8]) -> Option<Facts> {
    const SEQUENCE_HEADER: u8 = 1;
    const FRAME_HEADER: u8 = 3;
    const FRAME: u8 = 6;
    const HAS_EXTENSION: u8 = 0x04;
    const HAS_SIZE: u8 = 0x02;
    /// The first four bits of its header.
    const SHOWN_KEY_FRAME: u8 = 0b0001;
    let mut has_sequence_header = false;
    loop {
        let header = *data.split_off_first()?;
        if header & HAS_EXTENSION != 0 {
            data.split_off_first()?;
        }
        let size = if header & HAS_SIZE != 0 {
            leb128(&mut data)?
        } else {
            data.len()
        };
        let payload = data.split_off(..size)?;
        match header >> 3 {
            SEQUENCE_HEADER => has_sequence_header = true,
            FRAME_HEADER | FRAME => {
                return Facts::closed_if(
                    has_sequence_header && payload.first()? >> 4 == SHOWN_KEY_FRAME,
                    true,
                );
            }
            _ => {}
        }
    }
}

fn leb128(data: &mut &[u8]) -> Option<usize> {
    const MAX_BYTES: usize = 8;
    let last = data
        .iter()
        .take(MAX_BYTES)
        .position(|byte| byte & 0x80 == 0)?;
    let digits = data.split_off(..=last)?.iter();
    Some(digits.rfold(0, |high, byte| high << 7 | usize::from(byte & 0x7f)))
}

fn mpeg2(data: &[u8]) -> Option<Facts> {
    Some(Facts {
        entry: data
            .starts_with(&MPEG_SEQUENCE_HEADER)
            .then_some(Entry::Open),
        frames: Frames::One,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_shown_key_frame_is_an_entry() {
        let entry = Facts::closed_if(true, true);
        let shown = Facts::closed_if(false, true);
        let hidden = Facts::closed_if(false, false);
        assert_eq!(
            [0x10, 0x11, 0x01, 0x00].map(|tag| vp8(&[tag])),
            [entry, shown, hidden, hidden]
        );
        assert_eq!(
            [0x82, 0x86, 0x84, 0x88, 0xb1].map(|header| vp9(&[header, 0])),
            [entry, shown, hidden, shown, entry]
        );
        assert_eq!(vp9(&[0x84, 0xc1]), shown);
        let unit = |before: &[u8], frame: u8| av1(&[before, &[0x32, 1, frame]].concat());
        let sequence_header = [0x0a, 0x81, 0, 7];
        assert_eq!(unit(&sequence_header, 0x10), entry);
        // These are an intra-only frame, a key frame that is shown later, and the showing of it.
        assert_eq!(
            [0x50, 0x00, 0x90].map(|frame| unit(&sequence_header, frame)),
            [shown; 3]
        );
        assert_eq!(unit(&[], 0x10), shown);
        assert_eq!(av1(&[0x0a, 9, 0]), None);
    }
}

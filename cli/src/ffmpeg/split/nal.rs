//! The packets of H.264 and H.265, which are made of NAL units.

use anyhow::{Context, Result, bail, ensure};
use ffmpeg_next::{Stream, codec};

use super::fields::FieldParser;
use super::syntax::{Entry, Facts, Frames};

const START_CODE: [u8; 3] = [0, 0, 1];
const MAX_HEADER_BYTES: usize = 64 << 10;

/// The types of SEI messages.
const USER_DATA: usize = 5;
const RECOVERY_POINT: usize = 6;
const FILM_GRAIN: usize = 19;
const DISPLAY_ORIENTATION: usize = 47;
const ALTERNATIVE_TRANSFER: usize = 147;
const UUID_BYTES: usize = 16;

#[derive(Debug, PartialEq)]
enum Unit<'a> {
    /// The first slice of a picture or a field.
    Picture {
        is_idr: bool,
        is_cra: bool,
    },
    ParameterSet,
    Sei(&'a [u8]),
    EndOfSequence,
    Other,
}

pub struct NalStream {
    /// H.264 has one, and H.265 needs none: FFmpeg shows each of its fields as a frame.
    fields: Option<FieldParser>,
    /// The bytes of the length before each unit. Otherwise there are start codes.
    length_bytes: Option<usize>,
    /// The units so far that stay in force beyond their packets, each once, with the latest last.
    headers: Vec<Vec<u8>>,
    follows_end_of_sequence: bool,
}

impl NalStream {
    pub fn new(stream: &Stream) -> Result<Self> {
        let is_h264 = stream.parameters().id() == codec::Id::H264;
        // SAFETY: the parameters and their extradata belong to the stream.
        let record = unsafe {
            let parameters = &*stream.parameters().as_ptr();
            let start = parameters.extradata.as_ref();
            start.map_or(&[][..], |_| {
                std::slice::from_raw_parts(parameters.extradata, parameters.extradata_size as usize)
            })
        };
        // An MP4-style record begins with its version, and a start code with a zero.
        let length_field = record
            .get(if is_h264 { 4 } else { 21 })
            .filter(|_| record[0] != 0);
        Ok(Self {
            fields: is_h264.then(|| FieldParser::new(stream)).transpose()?,
            length_bytes: length_field.map(|field| usize::from(field & 3) + 1),
            headers: Vec::new(),
            follows_end_of_sequence: false,
        })
    }

    pub fn inspect(&mut self, data: &[u8]) -> Result<Facts> {
        let is_h264 = self.fields.is_some();
        let mut entry = None;
        let mut pictures = 0;
        let mut recovers_at_once = false;
        for unit in units(data, self.length_bytes).context("a packet's lengths do not add up")? {
            match if is_h264 {
                h264_unit(unit)
            } else {
                h265_unit(unit)?
            } {
                Unit::Picture { is_idr, is_cra } => {
                    ensure!(
                        is_idr || !self.follows_end_of_sequence,
                        "it is spliced at an open GOP"
                    );
                    self.follows_end_of_sequence = false;
                    if pictures == 0 && (is_idr || is_cra || recovers_at_once) {
                        entry = Some(if is_idr { Entry::Closed } else { Entry::Open });
                    }
                    pictures += 1;
                }
                Unit::ParameterSet => self.keep(unit)?,
                Unit::Sei(messages) => {
                    for (kind, payload) in sei_messages(&unescaped(messages)) {
                        match (kind, payload) {
                            // These three bits say that it takes no frames to recover, exactly, with no broken link.
                            (RECOVERY_POINT, [first, ..]) => {
                                recovers_at_once = is_h264 && first >> 5 == 0b110
                            }
                            (FILM_GRAIN | DISPLAY_ORIENTATION, _) => {
                                bail!("its frames pass on film grain or an orientation")
                            }
                            (ALTERNATIVE_TRANSFER, _) => self.keep(unit)?,
                            // FFmpeg imitates the faults of the version that it names.
                            (USER_DATA, _)
                                if payload
                                    .get(UUID_BYTES..)
                                    .is_some_and(|text| text.starts_with(b"x264")) =>
                            {
                                self.keep(unit)?
                            }
                            _ => {}
                        }
                    }
                }
                Unit::EndOfSequence => self.follows_end_of_sequence = true,
                Unit::Other => {}
            }
        }
        let is_field = self
            .fields
            .as_mut()
            .is_some_and(|parser| parser.is_field(data));
        let frames = if pictures == 1 && !is_field {
            Frames::One
        } else {
            Frames::Unsure
        };
        Ok(Facts { entry, frames })
    }

    fn keep(&mut self, unit: &[u8]) -> Result<()> {
        self.headers.retain(|known| known != unit);
        self.headers.push(unit.to_vec());
        let bytes: usize = self.headers.iter().map(Vec::len).sum();
        ensure!(
            bytes <= MAX_HEADER_BYTES,
            "its parameter sets keep changing"
        );
        Ok(())
    }

    /// They are framed as the packets' own units are.
    pub fn headers(&self) -> Vec<u8> {
        let framed = |unit: &Vec<u8>| match self.length_bytes {
            Some(bytes) => [&(unit.len() as u32).to_be_bytes()[4 - bytes..], unit].concat(),
            None => [&START_CODE[..], unit].concat(),
        };
        self.headers.iter().flat_map(framed).collect()
    }
}

fn units(mut data: &[u8], length_bytes: Option<usize>) -> Option<Vec<&[u8]>> {
    let mut units = Vec::new();
    if let Some(bytes) = length_bytes {
        while !data.is_empty() {
            let digits = data.split_off(..bytes)?.iter();
            let length = digits.fold(0, |high, &low| high << 8 | usize::from(low));
            units.push(data.split_off(..length)?);
        }
        return Some(units);
    }
    while let Some(start) = memchr::memmem::find(data, &START_CODE) {
        units.push(&data[..start]);
        data = &data[start + START_CODE.len()..];
    }
    units.push(data);
    // What comes before the first start code is no unit.
    units.remove(0);
    Some(units)
}

fn h264_unit(unit: &[u8]) -> Unit<'_> {
    const SLICE: u8 = 1;
    const IDR: u8 = 5;
    const SEI: u8 = 6;
    const SPS: u8 = 7;
    const PPS: u8 = 8;
    let Some((header, payload)) = unit.split_first() else {
        return Unit::Other;
    };
    match (header & 0x1f, payload) {
        // The slice starts at macroblock 0.
        (kind @ (SLICE | IDR), [0x80..=0xff, ..]) => Unit::Picture {
            is_idr: kind == IDR,
            is_cra: false,
        },
        (SEI, _) => Unit::Sei(payload),
        (SPS | PPS, _) => Unit::ParameterSet,
        _ => Unit::Other,
    }
}

/// Fails for what makes a decoder leave pictures out.
fn h265_unit(unit: &[u8]) -> Result<Unit<'_>> {
    const LAST_ORDINARY: u8 = 9;
    const FIRST_BLA: u8 = 16;
    const FIRST_IDR: u8 = 19;
    const CRA: u8 = 21;
    const VPS: u8 = 32;
    const SPS: u8 = 33;
    const PPS: u8 = 34;
    const END_OF_SEQUENCE: u8 = 36;
    const END_OF_BITSTREAM: u8 = 37;
    const PREFIX_SEI: u8 = 39;
    const NO_OUTPUT_OF_PRIOR_PICTURES: u8 = 0x40;
    let [first, second, payload @ ..] = unit else {
        return Ok(Unit::Other);
    };
    let is_base_layer = first & 1 == 0 && second >> 3 == 0;
    Ok(match (first >> 1, payload) {
        _ if !is_base_layer => Unit::Other,
        (FIRST_BLA..FIRST_IDR, _) => bail!("it is spliced at an open GOP"),
        (kind @ (..=LAST_ORDINARY | FIRST_IDR..=CRA), [flags @ 0x80..=0xff, ..]) => {
            let is_idr = (FIRST_IDR..CRA).contains(&kind);
            ensure!(
                !is_idr || flags & NO_OUTPUT_OF_PRIOR_PICTURES == 0,
                "a key frame discards the pictures before it"
            );
            Unit::Picture {
                is_idr,
                is_cra: kind == CRA,
            }
        }
        (PPS, _) if may_hide_pictures(payload) => bail!("its slices may hide their pictures"),
        (VPS | SPS | PPS, _) => Unit::ParameterSet,
        (END_OF_SEQUENCE | END_OF_BITSTREAM, _) => Unit::EndOfSequence,
        (PREFIX_SEI, _) => Unit::Sei(payload),
        _ => Unit::Other,
    })
}

/// A PPS's `output_flag_present_flag`, which follows two Exp-Golomb numbers and a flag.
fn may_hide_pictures(pps: &[u8]) -> bool {
    let mut bits = pps
        .iter()
        .flat_map(|byte| (0..8).rev().map(move |place| byte >> place & 1 == 1));
    for _ in 0..2 {
        let zeros = bits.by_ref().take_while(|bit| !bit).count();
        bits.by_ref().take(zeros).for_each(drop);
    }
    bits.nth(1) != Some(false)
}

/// Without the bytes that keep it from looking like a start code.
fn unescaped(escaped: &[u8]) -> Vec<u8> {
    let is_kept = |(position, _): &(usize, &u8)| !escaped[..=*position].ends_with(&[0, 0, 3]);
    escaped
        .iter()
        .enumerate()
        .filter(is_kept)
        .map(|(_, byte)| *byte)
        .collect()
}

/// Each message's type and payload.
fn sei_messages(mut data: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    fn number(data: &mut &[u8]) -> Option<usize> {
        let last = data.iter().position(|&byte| byte != 0xff)?;
        Some(
            data.split_off(..=last)?
                .iter()
                .map(|&byte| usize::from(byte))
                .sum(),
        )
    }
    std::iter::from_fn(move || {
        let kind = number(&mut data)?;
        let size = number(&mut data)?;
        Some((kind, data.split_off(..size)?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDR: &[u8] = &[19 << 1, 1, 0x80];
    const CRA: &[u8] = &[21 << 1, 1, 0x80];
    const TRAILING: &[u8] = &[1 << 1, 1, 0x80];

    fn h265() -> NalStream {
        NalStream {
            fields: None,
            length_bytes: None,
            headers: Vec::new(),
            follows_end_of_sequence: false,
        }
    }

    fn packet(units: &[&[u8]]) -> Vec<u8> {
        units
            .iter()
            .flat_map(|unit| [&START_CODE, *unit].concat())
            .collect()
    }

    #[test]
    fn what_makes_a_decoder_drop_or_alter_later_pictures_rules_a_split_out() {
        let refused: [&[&[u8]]; 5] = [
            &[&[16 << 1, 1, 0x80]],
            &[&[19 << 1, 1, 0xc0]],
            &[&[36 << 1, 1], CRA],
            &[&[34 << 1, 1, 0b0101_0100]],
            &[&[39 << 1, 1, 1, 3, 0, 0, 3, 1, 19, 1, 0, 0x80]],
        ];
        for units in refused {
            assert!(h265().inspect(&packet(units)).is_err(), "{units:?}");
        }
        let facts = h265().inspect(&packet(&[&[36 << 1, 1], &[34 << 1, 1, 0b0101_1000], IDR]));
        assert_eq!(facts.unwrap().entry, Some(Entry::Closed));
    }

    #[test]
    fn a_packet_counts_as_a_frame_only_with_one_picture() {
        let frames = |units: &[&[u8]]| h265().inspect(&packet(units)).unwrap().frames;
        assert_eq!(frames(&[TRAILING, &[1 << 1, 1, 0x40]]), Frames::One);
        assert_eq!(
            [frames(&[TRAILING, TRAILING]), frames(&[])],
            [Frames::Unsure; 2]
        );
    }

    #[test]
    fn the_latest_parameter_set_is_replayed_last() {
        let [one, other]: [&[u8]; 2] = [&[33 << 1, 1, 7], &[33 << 1, 1, 8]];
        let mut stream = h265();
        for set in [one, other, one] {
            stream.inspect(&packet(&[set, IDR])).unwrap();
        }
        assert_eq!(stream.headers(), packet(&[other, one]));
    }
}

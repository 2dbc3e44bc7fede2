//! Noticing that a file was cut short. Demuxers take that for its end, and a score of half a film looks like any other.

use std::fs::File;
use std::os::unix::fs::FileExt;

const MATROSKA: &[u8] = b"\x1a\x45\xdf\xa3";
const MATROSKA_SEGMENT: &[u8] = b"\x18\x53\x80\x67";
/// The one-byte IDs of padding, checksums and a cluster's children. All else that is stepped over has an ID of four bytes.
const MATROSKA_SHORT_IDS: &[u8] = b"\xec\xbf\xe7\xa7\xab\xa3\xa0";
const TRANSPORT_PACKET: u64 = 188;
const TRANSPORT_SYNC: u8 = 0x47;
const IVF_FRAME_HEADER: u64 = 12;
const OGG_PAGE_HEADER: usize = 27;
/// This is enough for any element's header, and for three transport packets.
const HEAD_BYTES: usize = 512;

/// Gives the distance to the next element from the bytes at this one's start, or `None` if they make no sense.
type Step = fn(&[u8; HEAD_BYTES]) -> Option<u64>;

/// How many bytes the container's own sizes reach beyond the end of the file. Unknown containers pass.
pub fn missing_bytes(file: &File) -> Option<u64> {
    let length = file.metadata().ok()?.len();
    let head_at = |position| {
        let mut head = [0; HEAD_BYTES];
        file.read_at(&mut head, position).ok().map(|_| head)
    };
    let head = head_at(0)?;
    let (mut position, step): (u64, Step) = match head {
        [_, _, _, _, a, b, c, d, ..] if [b"ftyp", b"moov", b"styp"].contains(&&[a, b, c, d]) => {
            (0, mp4_box)
        }
        _ if head.starts_with(MATROSKA) => (0, matroska_element),
        _ if head.starts_with(b"RIFF") => (0, riff_chunk),
        _ if head.starts_with(b"OggS") => (0, ogg_page),
        _ if head.starts_with(b"DKIF") => (little_endian(&head[6..8]), ivf_frame),
        _ if head
            .iter()
            .step_by(TRANSPORT_PACKET as usize)
            .all(|&byte| byte == TRANSPORT_SYNC) =>
        {
            return Some(length.next_multiple_of(TRANSPORT_PACKET) - length)
                .filter(|&missing| missing > 0);
        }
        _ => return None,
    };
    while position < length {
        position = position.checked_add(step(&head_at(position)?).filter(|&size| size > 0)?)?;
    }
    Some(position - length).filter(|&missing| missing > 0)
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Only boxes that matter count: cameras append bytes of their own.
fn mp4_box(head: &[u8; HEAD_BYTES]) -> Option<u64> {
    const KNOWN: &str = "ftyp styp moov mdat moof mfra sidx free skip wide uuid meta emsg prft";
    KNOWN
        .split(' ')
        .find(|name| name.as_bytes() == &head[4..8])?;
    Some(match big_endian(&head[..4]) {
        1 => big_endian(&head[8..16]),
        size => size,
    })
}

/// Steps over an element, or into it if it was written without knowing its size.
fn matroska_element(head: &[u8; HEAD_BYTES]) -> Option<u64> {
    let width_at = |position: usize| {
        Some(head[position].leading_zeros() as usize + 1).filter(|&width| width <= 8)
    };
    let (id, width) = width_at(0).and_then(|id| Some((id, width_at(id)?)))?;
    // Taggers append bytes of their own.
    if id < 4 && !MATROSKA_SHORT_IDS.contains(&head[0]) {
        return None;
    }
    let unknown = (1 << (7 * width)) - 1;
    let size = big_endian(&head[id..id + width]) & unknown;
    let is_open = size == unknown || size == 0 && head.starts_with(MATROSKA_SEGMENT);
    Some((id + width) as u64 + if is_open { 0 } else { size })
}

fn riff_chunk(head: &[u8; HEAD_BYTES]) -> Option<u64> {
    let size = little_endian(&head[4..8]);
    (head.starts_with(b"RIFF") && size != u64::from(u32::MAX)).then_some(8 + size)
}

fn ogg_page(head: &[u8; HEAD_BYTES]) -> Option<u64> {
    let segments = &head[OGG_PAGE_HEADER..][..usize::from(head[OGG_PAGE_HEADER - 1])];
    let body: usize = segments.iter().map(|&size| usize::from(size)).sum();
    head.starts_with(b"OggS")
        .then_some((OGG_PAGE_HEADER + segments.len() + body) as u64)
}

fn ivf_frame(head: &[u8; HEAD_BYTES]) -> Option<u64> {
    Some(IVF_FRAME_HEADER + little_endian(&head[..4]))
}

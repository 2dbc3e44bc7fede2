//! Noticing that a file was cut short, in the containers whose demuxers take that for its end.

use std::fs::File;
use std::os::unix::fs::FileExt;

/// The sizes of a transport stream's packets, each with the place of its sync byte: plain, as on Blu-ray discs, and
/// with error correction.
const TRANSPORT_PACKETS: [(usize, usize); 3] = [(188, 0), (192, 4), (204, 0)];
const TRANSPORT_SYNC: u8 = 0x47;
const OGG_PAGE_HEADER: usize = 27;
/// This is enough for any header, and for five transport packets.
const HEAD_BYTES: usize = 1024;

/// Gives the distance to the next element from the bytes at this one's start, or `None` if they make no sense.
type Step = fn(&[u8; HEAD_BYTES]) -> Option<u64>;

/// How many bytes the container's own sizes reach beyond the end of the file. Other containers pass.
pub fn missing_bytes(file: &File) -> Option<u64> {
    let length = file.metadata().ok()?.len();
    let head_at = |position| {
        let mut head = [0; HEAD_BYTES];
        file.read_at(&mut head, position).ok().map(|_| head)
    };
    let walk = |step: Step| {
        let mut position = 0;
        while position < length {
            position += step(&head_at(position)?)?;
        }
        Some(position)
    };
    let head = head_at(0)?;
    let end = match head.first_chunk()? {
        b"RIFF" => walk(riff_chunk)?,
        b"OggS" => walk(ogg_page)?,
        _ => length.next_multiple_of(transport_packet_size(&head)? as u64),
    };
    Some(end - length).filter(|&missing| missing > 0)
}

fn transport_packet_size(head: &[u8]) -> Option<usize> {
    let fits = |&(size, sync): &(usize, usize)| {
        head[sync..]
            .iter()
            .step_by(size)
            .all(|&byte| byte == TRANSPORT_SYNC)
    };
    TRANSPORT_PACKETS
        .into_iter()
        .find(fits)
        .map(|(size, _)| size)
}

fn riff_chunk(head: &[u8; HEAD_BYTES]) -> Option<u64> {
    let size = u32::from_le_bytes(*head[4..].first_chunk()?);
    (head.starts_with(b"RIFF") && size != u32::MAX).then_some(8 + u64::from(size))
}

fn ogg_page(head: &[u8; HEAD_BYTES]) -> Option<u64> {
    let segments = &head[OGG_PAGE_HEADER..][..usize::from(head[OGG_PAGE_HEADER - 1])];
    let body: usize = segments.iter().map(|&size| usize::from(size)).sum();
    head.starts_with(b"OggS")
        .then_some((OGG_PAGE_HEADER + segments.len() + body) as u64)
}

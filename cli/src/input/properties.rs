//! What holds for any y4m header.

use vmafcompare_core::fuzzing::Target;

use super::y4m::{parse_header, read_line};
use crate::picture::{BufferPool, Memory};

pub fn y4m_header() -> Target {
    let samples = [
        "W175 H99 F30000:1001 It A1:1 C422p10 XCOLORRANGE=FULL",
        "H5 W3 C420p16",
        "W4 H4 Cmono12 F0:0",
    ];
    Target::new(samples, |fields| {
        let line = read_line(&mut format!("YUV4MPEG2 {fields}\n").as_bytes()).unwrap();
        let Ok(Some(planar)) = parse_header(&line) else {
            return false;
        };
        assert!(
            planar
                .time_of(u32::MAX.into())
                .is_none_or(|late| Some(late) > planar.time_of(0))
        );
        let length = planar.wanted_bytes(true);
        assert!(length as u64 <= planar.frame_bytes());
        if length < 1 << 16 {
            let picture = planar.picture(BufferPool::default().take(length));
            let Memory::Host(memory) = &picture.memory else {
                unreachable!()
            };
            // The library's own idea of the format must fill the buffer.
            let format = vmafcompare_core::format::PixelFormat::from(picture.format);
            let mut end = 0;
            for (index, (row_bytes, rows)) in format
                .packed_planes(planar.width, planar.height)
                .into_iter()
                .enumerate()
            {
                let plane = memory.plane(index);
                assert_eq!((plane.offset as u64, plane.stride as u64), (end, row_bytes));
                end += row_bytes * rows;
            }
            assert_eq!(end, length as u64);
        }
        true
    })
}

#[test]
fn any_y4m_header_is_refused_or_describes_frames_that_fit_their_buffers() {
    y4m_header().test(1000);
}

//! What holds for any y4m header.

use std::io::Read;

use vmafcompare_core::fuzzing::Target;

use super::y4m::{parse_header, read_line};

pub fn y4m_header() -> Target {
    gst::init().unwrap();
    let samples = [
        "W175 H99 F30000:1001 It A1:1 C422p10 XCOLORRANGE=FULL",
        "H5 W3 C420p16",
        "W4 H4 Cmono12 F0:0",
    ];
    Target::new(samples, |fields| {
        let line = read_line(&mut format!("YUV4MPEG2 {fields}\n").as_bytes()).unwrap();
        let Ok(planar) = parse_header(&line) else {
            return false;
        };
        assert!(
            planar
                .time_of(u32::MAX.into())
                .is_none_or(|late| Some(late) > planar.time_of(0))
        );
        let packer = planar.packer(planar.has_chroma()).unwrap();
        assert!(
            packer.read_bytes <= packer.info.size()
                && packer.read_bytes as u64 <= planar.frame_bytes()
        );
        if packer.info.size() < 1 << 16 {
            let mut buffer = gst::Buffer::with_size(packer.info.size()).unwrap();
            packer
                .fill(buffer.make_mut(), |frame| {
                    std::io::repeat(1).read_exact(frame)
                })
                .unwrap();
        }
        true
    })
}

#[test]
fn any_y4m_header_is_refused_or_describes_frames_that_fit_their_buffers() {
    y4m_header().test(1000);
}

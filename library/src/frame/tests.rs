use super::*;

#[test]
fn packed_frames_of_odd_sizes_have_the_lengths_of_raw_files() {
    let cases = [
        (PixelFormat::I420, 15 + 2 * 6),
        (PixelFormat::Nv12, 15 + 12),
        (PixelFormat::I422P10, 2 * (15 + 2 * 9)),
        (PixelFormat::P010, 2 * (15 + 12)),
        (PixelFormat::Yuy2, 12 * 3),
        (PixelFormat::V210, 128 * 3),
        (PixelFormat::I444P16, 2 * 3 * 15),
        (PixelFormat::Gray8, 15),
    ];
    for (format, length) in cases {
        let bytes = vec![0; length];
        assert_eq!(
            Frame::from_packed(format, 5, 3, &bytes).picture(true).err(),
            None,
            "{format}"
        );
    }
}

#[test]
fn an_untagged_frames_colour_goes_by_its_height_before_cropping() {
    let bytes = vec![0; 16 * 578 * 3];
    let frame = |height| {
        Frame::from_packed(
            PixelFormat::I444,
            16,
            height,
            &bytes[..48 * height as usize],
        )
    };
    let colour = |frame: Frame| {
        let colour = frame.picture(true)?.colour("a metric")?;
        Ok(bytemuck::bytes_of(&colour).to_vec())
    };
    let bt709 =
        |transfer| colour(frame(16).colour(ColourMatrix::Bt709, transfer, ColourPrimaries::Bt709));
    let tagged = bt709(TransferFunction::Bt709).unwrap();
    assert_eq!(colour(frame(578).crop(0, 0, 16, 16)).unwrap(), tagged);
    assert_ne!(colour(frame(576)).unwrap(), tagged);
    let hdr = FormatError::Hdr {
        metric: "a metric".into(),
        transfer: "Smpte2084".into(),
    };
    assert_eq!(bt709(TransferFunction::Smpte2084), Err(hdr));
}

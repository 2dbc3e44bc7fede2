use super::*;

fn config() -> Config {
    let builder = Config::builder().model("none").feature("psnr");
    builder.build().unwrap()
}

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
        (PixelFormat::Rgb, 3 * 15),
        (PixelFormat::Rgba64, 8 * 15),
        (PixelFormat::V216, 24 * 3),
    ];
    for (format, length) in cases {
        let bytes = vec![0; length];
        assert_eq!(
            Frame::from_packed(format, 5, 3, &bytes)
                .picture(&config(), Side::Reference)
                .err(),
            None,
            "{format}"
        );
    }
}

#[test]
fn an_untagged_frames_colour_goes_by_its_height_before_cropping() {
    let bytes = vec![0; 16 * 578 * 3];
    let frame = Frame::from_packed(PixelFormat::I444, 16, 578, &bytes).crop(0, 0, 16, 16);
    let picture = frame.picture(&config(), Side::Reference).unwrap();
    assert_eq!(picture.nominal_height(), 578);
}

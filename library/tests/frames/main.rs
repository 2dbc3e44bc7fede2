//! Frames in each kind of memory, in a program without GStreamer. The guest has the tests of DMA-BUFs and VA.

mod cuda;
mod psnr;

use std::fs::File;

use vmafcompare::memory::{DmaBuf, LINEAR_MODIFIER};
use vmafcompare::{Device, DeviceChoice, Error, Frame, ImportPolicy, PixelFormat, Plane, Route};

use psnr::{
    CHROMA_OFFSET, FRAME_BYTES, HEIGHT, STRIDE, WIDTH, assert_psnr_of, noise, padded, score,
};

fn device() -> Device {
    Device::open(&DeviceChoice::Best).unwrap()
}

#[test]
fn host_frames_may_be_packed_padded_cropped_or_bottom_up() {
    let device = device();
    let packed = noise(1);
    let padded = padded(&packed);
    let stride = STRIDE as i32;
    let planes = [
        Plane::new(&padded[..], stride),
        Plane::new(&padded[CHROMA_OFFSET..], stride),
    ];
    let flipped: Vec<_> = padded.chunks(STRIDE).rev().flatten().copied().collect();
    let top_row = flipped.len() - STRIDE;
    let flipped = [top_row, top_row - CHROMA_OFFSET]
        .map(|offset| Plane::new(&flipped[..], -stride).offset(offset));
    let frames = [
        Frame::from_packed(PixelFormat::Nv12, WIDTH, HEIGHT, &packed),
        Frame::from_planes(PixelFormat::Nv12, WIDTH, HEIGHT, &planes),
        Frame::from_planes(PixelFormat::Nv12, STRIDE as u32, HEIGHT, &planes)
            .crop(0, 0, WIDTH, HEIGHT),
        Frame::from_planes(PixelFormat::Nv12, WIDTH, HEIGHT, &flipped),
    ];
    for frame in &frames {
        let scored = score(&device, ImportPolicy::Auto, frame).unwrap();
        assert_psnr_of(&packed, &scored);
        assert_eq!(scored.delivery.route, Route::Upload);
    }
    let refusal = score(&device, ImportPolicy::ZeroCopy, &frames[0]).unwrap_err();
    assert!(matches!(refusal, Error::HostCopyForbidden { .. }));
}

#[test]
fn a_layout_that_does_not_fit_is_an_error() {
    let device = device();
    let bytes = noise(2);
    let plane = |stride| Plane::new(&bytes[..], stride);
    let nv12 = |planes: &[_]| Frame::from_planes(PixelFormat::Nv12, WIDTH, HEIGHT, planes);
    let cases = [
        (
            Frame::from_packed(PixelFormat::I444, WIDTH, HEIGHT, &bytes),
            "has 9660 bytes, not 4830",
        ),
        (
            Frame::from_packed(PixelFormat::P016, u32::MAX, u32::MAX, &bytes),
            "too large",
        ),
        (Frame::from_packed(PixelFormat::I420, 0, 0, &[]), "is empty"),
        (nv12(&[plane(70)]), "too few planes: 1 of 2"),
        (nv12(&[plane(70), plane(69)]), "a stride of 69"),
        (
            nv12(&[plane(70), plane(70)]).crop(2, 0, WIDTH, HEIGHT),
            "leaves the 70x46 frame",
        ),
        (
            nv12(&[plane(70), plane(70).offset(FRAME_BYTES)]),
            "a plane spans bytes 4830 to",
        ),
    ];
    for (frame, cause) in cases {
        let error = score(&device, ImportPolicy::Auto, &frame)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_file_that_is_no_dma_buf_is_not_mapped() {
    let file = File::open(std::env::current_exe().unwrap()).unwrap();
    let buffer = DmaBuf::new(file.into());
    let planes = [0, CHROMA_OFFSET].map(|offset| Plane::new(&buffer, STRIDE as i32).offset(offset));
    let frame = Frame::from_dma_bufs(
        PixelFormat::Nv12,
        WIDTH,
        HEIGHT,
        &planes,
        LINEAR_MODIFIER,
        (),
    );
    let error = score(&device(), ImportPolicy::Readback, &frame)
        .unwrap_err()
        .to_string();
    assert!(error.contains("cannot map the DMA-BUF"), "{error}");
}

//! Scores one pair of frames with PSNR, which sees every sample.

use std::sync::mpsc;

use vmafcompare::{
    Config, Delivery, Device, Error, Event, Frame, FrameTimes, ImportPolicy, Pairing, PixelFormat,
    Session, Track,
};

pub const WIDTH: u32 = 70;
pub const HEIGHT: u32 = 46;
/// The bytes of a packed 4:2:0 frame.
pub const FRAME_BYTES: usize = (WIDTH * HEIGHT * 3 / 2) as usize;
/// The stride of [`padded`] frames, which suits every driver's images.
pub const STRIDE: usize = 256;
/// Where a [`padded`] frame's chroma starts.
pub const CHROMA_OFFSET: usize = STRIDE * HEIGHT as usize;

#[derive(Debug)]
pub struct Scored {
    /// The values are for Y, Cb and Cr.
    pub psnr: Vec<f64>,
    /// How the distorted frame reached the device.
    pub delivery: Delivery,
}

/// A packed 4:2:0 frame of noise.
pub fn noise(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; FRAME_BYTES];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// The rows of a packed NV12 frame, [`STRIDE`] bytes apart.
pub fn padded(packed: &[u8]) -> Vec<u8> {
    let pad = |row: &[u8]| [row, &[0xaa; STRIDE - WIDTH as usize]].concat();
    packed.chunks(WIDTH as usize).flat_map(pad).collect()
}

/// Scores `frame` against noise in host memory.
pub fn score(device: &Device, policy: ImportPolicy, frame: &Frame) -> Result<Scored, Error> {
    let config = Config::builder().model("none").feature("psnr");
    let config = config.pairing(Pairing::Index).import(policy).build()?;
    let (sender, events) = mpsc::channel();
    let builder = Session::builder(config).device(device.clone());
    let session = builder.start(move |event: Event| drop(sender.send(event)))?;
    let noise = noise(0);
    let reference = Frame::from_packed(PixelFormat::I420, WIDTH, HEIGHT, &noise);
    session.push(Track::Distorted(0), frame, FrameTimes::default())?;
    session.push(Track::Reference, &reference, FrameTimes::default())?;
    session.finish()?;
    match (events.recv(), events.recv()) {
        (Ok(Event::Setup(setup)), Ok(Event::Frame(frame))) => Ok(Scored {
            psnr: frame.scores,
            delivery: setup.deliveries.distorted,
        }),
        other => panic!("the first events are {other:?}"),
    }
}

/// Checks what [`score`] gave for a packed NV12 frame against the definition of PSNR.
#[track_caller]
pub fn assert_psnr_of(nv12: &[u8], scored: &Scored) {
    let reference = noise(0);
    let luma_bytes = (WIDTH * HEIGHT) as usize;
    let (y, chroma) = reference.split_at(luma_bytes);
    let (cb, cr) = chroma.split_at(luma_bytes / 4);
    assert_eq!(scored.psnr.len(), 3);
    let planes = [(y, 0, 1), (cb, luma_bytes, 2), (cr, luma_bytes + 1, 2)];
    for ((plane, first, step), found) in planes.into_iter().zip(&scored.psnr) {
        let pairs = plane.iter().zip(nv12[first..].iter().step_by(step));
        let squares: f64 = pairs.map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2)).sum();
        let expected = 10.0 * (255.0 * 255.0 * plane.len() as f64 / squares).log10();
        assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
    }
}

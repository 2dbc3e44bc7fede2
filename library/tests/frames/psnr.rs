//! Scores one pair of frames with PSNR, which sees every sample.

use std::error::Error;

use vmafcompare::{Delivery, Device, Frame, ImportPolicy, PixelFormat};
use vmafcompare_core::backend::{Batch, Counter, Pair, StoredFrame};
use vmafcompare_core::format::{Colour, Filter};
use vmafcompare_core::metrics::{Feature, FeatureCollector, Plan};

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

/// Scores `frame` against noise in host memory. `policy` applies to `frame` alone.
pub fn score(
    device: &Device,
    policy: ImportPolicy,
    frame: &Frame,
) -> Result<Scored, Box<dyn Error>> {
    let backend = device.backend();
    let store = backend.store(u64::MAX);
    let mut batch = Batch::default();
    let mut ingest = |frame: &Frame, policy| -> Result<_, Box<dyn Error>> {
        let picture = frame.picture(true)?;
        let imported = backend.importer(policy, false)?.import(&picture, false)?;
        let format = picture.layout.frame_format();
        let stored = StoredFrame::new(
            format,
            Colour::default(),
            store.allocate(format)?,
            Counter::default().ticket(),
        );
        batch.ingests.push((imported.source, stored.clone()));
        Ok((stored, imported.delivery))
    };
    let noise = noise(0);
    let reference = Frame::from_packed(PixelFormat::I420, WIDTH, HEIGHT, &noise);
    let (reference, _) = ingest(&reference, ImportPolicy::Auto)?;
    let (distorted, delivery) = ingest(frame, policy)?;

    let mut executor = backend.executor(Filter::Bicubic, false)?;
    executor.load(0, &Plan::new(reference.format(), &[Feature::new("psnr")?])?)?;
    executor.reserve(0, 1)?;
    batch.pairs.push(Pair {
        reference_index: 0,
        references: [reference].into_iter().collect(),
        distorted,
        last_pair: None,
        sitings: Default::default(),
    });
    let output = executor.submit(batch)?.wait(&mut Default::default())?;
    let psnr = FeatureCollector::default().collect(&output.sums.unwrap())?;
    Ok(Scored { psnr, delivery })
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

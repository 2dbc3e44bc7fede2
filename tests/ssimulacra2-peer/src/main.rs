//! Prints the mean SSIMULACRA 2 of two raw files of 8-bit 4:2:0 BT.709. Each thread takes whole frames.
//!
//! It is a crate of its own so that it can be built for the CPU at hand: the library has no run-time dispatch.

use std::fs::File;
use std::os::unix::fs::FileExt;

use ssimulacra2::{
    ColorPrimaries, Frame, MatrixCoefficients, Plane, TransferCharacteristic, Yuv, YuvConfig,
    compute_frame_ssimulacra2,
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const CONFIG: YuvConfig = YuvConfig {
    bit_depth: 8,
    subsampling_x: 1,
    subsampling_y: 1,
    full_range: false,
    matrix_coefficients: MatrixCoefficients::BT709,
    transfer_characteristics: TransferCharacteristic::BT1886,
    color_primaries: ColorPrimaries::BT709,
};

fn read_frame(file: &File, index: usize, width: usize, height: usize) -> Result<Yuv<u8>> {
    let mut bytes = vec![0; width * height * 3 / 2];
    let offset = index * bytes.len();
    file.read_exact_at(&mut bytes, offset as u64)?;
    let (luma, chroma) = bytes.split_at(width * height);
    let (blue, red) = chroma.split_at(chroma.len() / 2);
    let planes = [(luma, 0), (blue, 1), (red, 1)].map(|(samples, shift)| {
        let mut plane = Plane::new(width >> shift, height >> shift, shift, shift, 0, 0);
        plane.copy_from_raw_u8(samples, width >> shift, 1);
        plane
    });
    Ok(Yuv::new(Frame { planes }, CONFIG)?)
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [reference, distorted, width, height, frames, threads] = &arguments[..] else {
        return Err(
            "usage: ssimulacra2-peer REFERENCE DISTORTED WIDTH HEIGHT FRAMES THREADS".into(),
        );
    };
    let reference = File::open(reference)?;
    let distorted = File::open(distorted)?;
    let width = width.parse()?;
    let height = height.parse()?;
    let frames: usize = frames.parse()?;
    let threads: usize = threads.parse()?;
    let score = |index| -> Result<f64> {
        let reference = read_frame(&reference, index, width, height)?;
        let distorted = read_frame(&distorted, index, width, height)?;
        Ok(compute_frame_ssimulacra2(reference, distorted)?)
    };
    let total: Result<f64> = std::thread::scope(|scope| {
        let share = |first| {
            move || {
                (first..frames)
                    .step_by(threads)
                    .map(score)
                    .sum::<Result<f64>>()
            }
        };
        let workers: Vec<_> = (0..threads)
            .map(|first| scope.spawn(share(first)))
            .collect();
        let totals = workers.into_iter().map(|worker| worker.join());
        totals
            .map(|total| total.map_err(|_| "the crate panicked")?)
            .sum()
    });
    println!("{}", total? / frames as f64);
    Ok(())
}

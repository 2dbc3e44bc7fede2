//! Takes two files of linear RGB in floats, their width and height, and the intensity target. Prints each pair's
//! maximum and 3-norm.

use std::error::Error;

use butteraugli::{ButteraugliParams, Img, RGB, butteraugli_linear};

fn read(path: &str) -> std::io::Result<Vec<RGB<f32>>> {
    let bytes = std::fs::read(path)?;
    let pixels = bytes.as_chunks::<4>().0.as_chunks::<3>().0;
    Ok(Vec::from_iter(
        pixels
            .iter()
            .map(|pixel| pixel.map(f32::from_le_bytes).into()),
    ))
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args());
    let [_, reference, distorted, width, height, white] = &arguments[..] else {
        return Err("it takes REFERENCE DISTORTED WIDTH HEIGHT INTENSITY".into());
    };
    let (width, height): (usize, usize) = (width.parse()?, height.parse()?);
    let parameters = ButteraugliParams::new().with_intensity_target(white.parse()?);
    let (reference, distorted) = (read(reference)?, read(distorted)?);
    for (one, other) in reference
        .chunks(width * height)
        .zip(distorted.chunks(width * height))
    {
        let [one, other] = [one, other].map(|pixels| Img::new(pixels, width, height));
        let result = butteraugli_linear(one, other, &parameters)?;
        println!("{} {}", result.score, result.pnorm_3);
    }
    Ok(())
}

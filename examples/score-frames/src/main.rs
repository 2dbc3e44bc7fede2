use vmafcompare::{Frame, PixelFormat, Scorer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let reference = std::fs::read("ref.yuv")?;
    let distorted = std::fs::read("dis.yuv")?;
    let frame = |bytes| Frame::from_packed(PixelFormat::I420, 352, 288, bytes);
    let size = 352 * 288 * 3 / 2;
    let mut scorer = Scorer::builder().build()?;
    for (reference, distorted) in reference.chunks(size).zip(distorted.chunks(size)) {
        scorer.push(&frame(reference), &frame(distorted))?;
    }
    let vmaf = scorer.finish()?.summary.mean("vmaf").ok_or("no score")?;
    println!("VMAF: {vmaf:.3}");
    Ok(())
}

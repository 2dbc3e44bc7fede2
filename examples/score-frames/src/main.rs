use vmafcompare::{Frame, PixelFormat, Scorer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (width, height) = (352, 288);
    let (reference, distorted) = (std::fs::read("ref.yuv")?, std::fs::read("dis.yuv")?);
    let frame = |bytes| Frame::from_packed(PixelFormat::I420, width, height, bytes);
    let size = (width * height * 3 / 2) as usize;

    let mut scorer = Scorer::builder().model("vmaf_v0.6.1").build()?;
    for (reference, distorted) in reference.chunks(size).zip(distorted.chunks(size)) {
        scorer.push(&frame(reference), &frame(distorted))?;
    }
    println!("VMAF: {:.3?}", scorer.finish()?.summary.mean("vmaf"));
    Ok(())
}

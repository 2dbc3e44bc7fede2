//! Times each pass on one thread, for every instruction set of this CPU. docs/performance.md has its use.

#[path = "../tests/checker/scoring.rs"]
#[expect(dead_code, reason = "the checker uses the rest")]
mod scoring;

use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::time::Duration;

use scoring::{Run, Samples, features};
use vmafcompare_core::PerSide;
use vmafcompare_core::backend::Profile;
use vmafcompare_core::format::{Chroma, FrameFormat};
use vmafcompare_core::metrics::Plan;
use vmafcompare_cpu::InstructionSet;

const USAGE: &str =
    "usage: time-kernels FEATURES DEPTH REFERENCE.yuv DISTORTED.yuv [DISTORTED-HEIGHT]
The files are raw 4:2:0 at 16:9, and 1080p unless a height is given.";
const HEIGHT: u32 = 1080;
const PAIRS: usize = 4;
const RUNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [request, depth, reference, distorted, rest @ ..] = &arguments[..] else {
        eprintln!("{USAGE}");
        std::process::exit(2);
    };
    let depth = depth.parse()?;
    let format = |height| FrameFormat {
        width: height * 16 / 9,
        height,
        depth,
        chroma: Chroma::Yuv420,
    };
    let distorted_height = rest.first().map_or(Ok(HEIGHT), |height| height.parse())?;
    let mut reference = File::open(reference)?;
    let mut distorted = File::open(distorted)?;
    let mut clip = Vec::new();
    for _ in 0..PAIRS {
        clip.push(PerSide {
            reference: read_frame(&mut reference, format(HEIGHT))?,
            distorted: read_frame(&mut distorted, format(distorted_height))?,
        });
    }
    let plan = Plan::new(format(HEIGHT), &features(request))?;
    for set in InstructionSet::available() {
        let mut fastest: Vec<(_, Duration)> = Vec::new();
        for _ in 0..RUNS {
            let mut profile = Profile::default();
            Run::on(set).score(&plan, &clip, &mut profile);
            for (pass, (_, earlier)) in profile.passes.iter_mut().zip(fastest) {
                pass.1 = pass.1.min(earlier);
            }
            fastest = profile.passes;
        }
        for (name, time) in fastest {
            let milliseconds = time.as_secs_f64() * 1000.0 / PAIRS as f64;
            println!("{:8} {name:24} {milliseconds:8.3} ms a pair", set.name());
        }
    }
    Ok(())
}

fn read_frame(file: &mut File, format: FrameFormat) -> std::io::Result<Samples> {
    let sample_bytes = format.depth.div_ceil(8) as usize;
    let mut components = Vec::new();
    for plane in format.planes() {
        let mut bytes = vec![0; (plane.width * plane.height) as usize * sample_bytes];
        file.read_exact(&mut bytes)?;
        let decode = |sample: &[u8]| {
            sample
                .iter()
                .rfold(0, |high, &low| high << 8 | u16::from(low))
        };
        components.push(bytes.chunks(sample_bytes).map(decode).collect());
    }
    Ok(Samples { format, components })
}

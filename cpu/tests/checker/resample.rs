//! The scaler. PSNR and the moments are exact sums of its samples.

use fastrand::Rng;
use vmafcompare_core::PerSide;
use vmafcompare_core::backend::Window;
use vmafcompare_core::format::{
    Chroma, ColourMatrix, ColourRange, Crop, Encoding, Filter, FrameFormat, Recolouring,
};
use vmafcompare_core::metrics::Plan;
use vmafcompare_cpu::InstructionSet;

use crate::check::{check_clip, generator};
use crate::pictures::Content;
use crate::scoring::{Run, features};

fn any_format(random: &mut Rng) -> FrameFormat {
    FrameFormat {
        width: random.u32(16..200),
        height: random.u32(16..100),
        depth: [8, 10, 12, 16][random.usize(..4)],
        chroma: [Chroma::Yuv420, Chroma::Yuv422, Chroma::Yuv444][random.usize(..3)],
    }
}

fn any_window(random: &mut Rng, format: FrameFormat) -> Window {
    let [x, y] = format.size().map(|side| random.u32(..side / 3));
    let part = Crop {
        x,
        y,
        width: format.width - x - random.u32(..4),
        height: format.height - y - random.u32(..4),
    };
    Window {
        frame_size: format.size(),
        part,
    }
}

fn any_recolouring(random: &mut Rng) -> Recolouring {
    let matrices = [ColourMatrix::Bt601, ColourMatrix::Bt709, ColourMatrix::Rgb];
    let [from, to] = [3, 2].map(|choices| Encoding {
        matrix: Some(matrices[random.usize(..choices)]),
        range: [ColourRange::Full, ColourRange::Limited][random.usize(..2)],
    });
    Recolouring { from, to }
}

#[test]
fn any_format_is_brought_to_any_other() {
    let mut random = generator("the scaler");
    for filter in [Filter::Bicubic, Filter::Lanczos, Filter::Bilinear] {
        for content in Content::ALL.repeat(4) {
            let mut formats = PerSide::from_fn(|_| any_format(&mut random));
            // Nothing is scored at less than its depth.
            formats.distorted.depth = formats.distorted.depth.min(formats.reference.depth);
            let plan = Plan::new(formats.reference, &features("psnr|float_moment")).unwrap();
            let plain = Run {
                filter,
                window: random
                    .bool()
                    .then(|| any_window(&mut random, formats.distorted)),
                recolouring: random.bool().then(|| any_recolouring(&mut random)),
                ..Run::on(InstructionSet::PLAIN)
            };
            let clip = [content.pair(formats, 0, random.u64(..))];
            let what = format!("{content:?} by {filter:?} from {}", formats.distorted);
            check_clip(&plan, &clip, plain, &what);
        }
    }
}

//! Every kernel compiles, and the compilers' statistics stay within their limits.

use vk_shaders::gpu::KernelStatistics;
use vmafcompare_core::format::{Chroma, FrameFormat};
use vmafcompare_core::metrics::Feature;

use crate::{BACKEND, is_intel, load};

/// Between them these have every kernel, with all its constants, that a v0 or v1 model in integers uses.
const MODELS: [&str; 3] = [
    "version=vmaf_v0.6.1",
    "version=vmaf_v1.0.16_3d0h",
    "version=vmaf_v1.0.16_hfr_5d0h",
];
const MIN_WAVES: u64 = 4;

fn full_hd(depth: u32) -> FrameFormat {
    FrameFormat {
        width: 1920,
        height: 1080,
        depth,
        chroma: Chroma::Yuv420,
    }
}

fn spills(kernel: &KernelStatistics) -> u64 {
    kernel.counts[if is_intel() {
        "Spill Count"
    } else {
        "Spilled VGPRs"
    }]
}

/// In waves of 64 invocations. RADV counts those of 32 where a chip has them.
fn waves(kernel: &KernelStatistics) -> u64 {
    let has_short_waves = !["RENOIR", "POLARIS"]
        .iter()
        .any(|chip| BACKEND.device.adapter.name.contains(chip));
    kernel.counts["Subgroups per SIMD"] >> u32::from(has_short_waves)
}

#[track_caller]
fn assert_each(what: &str, holds: impl Fn(&KernelStatistics) -> bool) {
    let all = BACKEND.device.kernel_statistics().unwrap();
    assert!(all.len() > 20);
    let failing: Vec<_> = all.iter().filter(|kernel| !holds(kernel)).collect();
    assert!(failing.is_empty(), "{what}: {failing:?}");
}

#[test]
fn the_models_kernels_fit_the_registers_and_every_other_compiles() {
    for depth in [8, 10] {
        for model in MODELS {
            load(full_hd(depth), model, "");
        }
    }
    assert_each("no spills", |kernel| spills(kernel) == 0);
    if !is_intel() {
        assert_each("four waves", |kernel| waves(kernel) >= MIN_WAVES);
    }
    for metric in Feature::names() {
        load(full_hd(8), "none", metric);
    }
    assert_each("no spills", |kernel| spills(kernel) == 0);
}

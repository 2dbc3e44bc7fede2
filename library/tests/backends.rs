//! The two back ends give the same bits for all that is measured in integers.

#[path = "../../cpu/tests/checker/pictures.rs"]
mod pictures;
#[path = "../../cpu/tests/checker/scoring.rs"]
mod scoring;

use needs::needs;
use pictures::Content;
use scoring::{Run, features};
use vk_shaders::VulkanBackend;
use vk_shaders::gpu::{Device, DeviceChoice};
use vmafcompare_core::PerSide;
use vmafcompare_core::backend::{BatchOutput, Profile};
use vmafcompare_core::format::{Chroma, FrameFormat};
use vmafcompare_core::metrics::{FeatureCollector, Plan};
use vmafcompare_cpu::InstructionSet;

const INTEGER_FEATURES: &str =
    "vif=debug=true|adm=debug=true|motion=debug=true|psnr=enable_mse=true|cambi";

fn format(width: u32, height: u32, depth: u32, chroma: Chroma) -> FrameFormat {
    FrameFormat {
        width,
        height,
        depth,
        chroma,
    }
}

fn bits(output: &BatchOutput) -> Vec<u64> {
    let values = FeatureCollector::default().collect(output.sums.as_ref().unwrap());
    values.unwrap().into_iter().map(f64::to_bits).collect()
}

fn check_against(choice: DeviceChoice) {
    let vulkan = VulkanBackend {
        device: Device::open(&choice).unwrap(),
    };
    let narrow = format(233, 71, 8, Chroma::Yuv420);
    let deep = format(240, 64, 10, Chroma::Yuv422);
    let run = Run::on(InstructionSet::best(0));
    // In the last two, the distorted side is scaled.
    for (reference, distorted) in [
        (narrow, narrow),
        (deep, deep),
        (narrow, format(150, 46, 8, Chroma::Yuv420)),
        (deep, format(401, 107, 8, Chroma::Yuv444)),
    ] {
        let formats = PerSide {
            reference,
            distorted,
        };
        let plan = Plan::new(reference, &features(INTEGER_FEATURES)).unwrap();
        for content in Content::ALL {
            let clip = [0, 1].map(|frame| content.pair(formats, frame, 1));
            let on_cpu = run.score(&plan, &clip, &mut Profile::default());
            let on_vulkan = run.score_with(&vulkan, &plan, &clip, &mut Profile::default());
            let what = format!("{content:?} of {distorted} at {reference}");
            assert!(on_cpu.fingerprints == on_vulkan.fingerprints, "{what}");
            assert_eq!(bits(&on_cpu), bits(&on_vulkan), "{what}");
        }
    }
}

#[needs("software-vulkan")]
#[test]
fn the_cpu_equals_a_software_device() {
    check_against(DeviceChoice::Software);
}

#[needs("gpu")]
#[test]
fn the_cpu_equals_a_gpu() {
    check_against(DeviceChoice::Best);
}

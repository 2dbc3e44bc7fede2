//! The kernels of each tuning against those of the others: every value must be the same to the last bit.

use std::sync::Arc;

use fastrand::Rng;
use vmafcompare_core::backend::{Backend, Batch, Source};
use vmafcompare_core::format::{Chroma, Filter, FrameFormat};
use vmafcompare_core::metrics::Plan;
use vmafcompare_core::model::MetricSet;

use super::tests::{frame, layout_of, pair, run};
use crate::VulkanBackend;
use crate::frame::Uploader;
use crate::gpu::{Device, DeviceChoice, Tiles, Tuning};
use crate::metrics::patches;

const WIDE: Tuning = Tuning {
    tiles: Tiles::Wide,
    dot_products: false,
    matrices: None,
};

/// The values of the second of three frames.
fn values(device: &Arc<Device>, plan: &Arc<Plan>) -> Vec<f64> {
    let backend = VulkanBackend {
        device: device.clone(),
    };
    let format = plan.format;
    let mut rng = Rng::with_seed(format.width.into());
    let mut uploader = Uploader::new(device).unwrap();
    let mut batch = Batch::default();
    let frames = [(); 3].map(|()| {
        let planes: Vec<_> = format
            .planes()
            .map(|plane| patches(plane, format.depth, &mut rng))
            .collect();
        vmafcompare_core::PerSide::from_fn(|side| {
            let layout = layout_of(format);
            let windows = layout.windows().unwrap();
            let windows = windows.iter().zip(&planes);
            let windows: Vec<_> = windows
                .map(|(window, plane)| window.slice(&plane[side], 0).unwrap())
                .collect();
            let source = Source::new(uploader.upload(&layout, &windows).unwrap(), true);
            let stored = frame(&backend, format);
            batch.ingests.push((source, stored.clone()));
            stored
        })
    });
    let references: Vec<_> = (plan.window.references_needed(1))
        .map(|index| &frames[index as usize].reference)
        .collect();
    batch.pairs.push(pair(1, &references, &frames[1].distorted));
    let mut executor = backend.executor(Filter::Bicubic, false).unwrap();
    executor.load(0, plan).unwrap();
    executor.reserve(0, 1).unwrap();
    run(&mut *executor, batch).unwrap()
}

fn assert_twins(twin: Tuning, features: &str, formats: &[[u32; 3]]) {
    let best = Device::open(&DeviceChoice::Best).unwrap();
    let devices = [WIDE, twin].map(|tuning| best.open_with(tuning).unwrap());
    let features = MetricSet::new("none", features).unwrap().features;
    for &[width, height, depth] in formats {
        let format = FrameFormat {
            width,
            height,
            depth,
            chroma: Chroma::Yuv420,
        };
        let plan = Plan::new(format, &features).unwrap();
        let [expected, found] = devices.each_ref().map(|device| values(device, &plan));
        assert!(
            expected.iter().all(|value| value.is_finite())
                && expected.iter().any(|&value| value > 0.0)
        );
        for ((key, expected), found) in plan.keys.iter().zip(expected).zip(found) {
            assert_eq!(found, expected, "{} at {format}", key.name);
        }
    }
}

const COMPACT: Tuning = Tuning {
    tiles: Tiles::Compact,
    ..WIDE
};

#[test]
fn compact_tiles_give_the_same_values() {
    let features = "vif|adm|motion|cambi|speed_chroma|float_ssim";
    assert_twins(COMPACT, features, &[[501, 231, 8], [236, 216, 8]]);
    assert_twins(COMPACT, "vif|adm|motion", &[[33, 35, 8]]);
}

#[needs::needs("gpu")]
#[test]
fn compact_tiles_give_the_same_values_at_every_size_and_depth() {
    let features = "vif|vif=vif_enhn_gain_limit=1.2|adm|adm=adm_enhn_gain_limit=1.2|motion|cambi|speed_chroma|float_ssim|float_ms_ssim";
    for depth in [8, 10, 12, 16] {
        let sizes = [[473, 217], [1001, 563], [1920, 1080], [3840, 2160]];
        assert_twins(
            COMPACT,
            features,
            &sizes.map(|[width, height]| [width, height, depth]),
        );
    }
}

#[test]
fn dot_products_give_the_same_values() {
    let twin = Tuning {
        dot_products: true,
        ..WIDE
    };
    assert_twins(twin, "psnr", &[[17, 9, 8], [1001, 63, 8]]);
}

//! Refuses a driver that computes wrongly, by scoring pictures whose scores are known.

mod sheet;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use vk_shaders::engine::{Batch, Engine, Pair, Plan, Scoreboard, Side, Store};
use vk_shaders::frame::{Chroma, Component, Crop, FrameLayout, Packing, PixelFormat, Uploader};
use vk_shaders::gpu::Device;
use vk_shaders::metrics::Feature;

use crate::element::settings::Settings;
use sheet::{ANSWERS, Answer, DEPTHS, FRAMES, HEIGHT, PAIR, WIDTH};

/// The device's sums are exact, but the host's closing arithmetic may meet another libm.
const TOLERANCE: f64 = 1e-6;
/// Checked whatever is asked for, since it covers the upload, ingest and the sums that all metrics use.
const ALWAYS: &str = "psnr";

/// Checks the extractors in `features` that have known answers, with the kernels for samples as wide as `depth`'s.
pub fn check(device: &Arc<Device>, features: &[Feature], depth: u32) -> Result<()> {
    let column = usize::from(depth > DEPTHS[0]);
    for (name, answers) in ANSWERS {
        if name == ALWAYS || features.iter().any(|feature| feature.name() == name) {
            device.check_once(name, DEPTHS[column], || compare(device, name, answers, column))?;
        }
    }
    Ok(())
}

fn compare(device: &Arc<Device>, extractor: &str, answers: &[Answer], column: usize) -> Result<()> {
    let layout = layout(DEPTHS[column]);
    let mut feature = Feature::new(extractor)?;
    if feature.needs_chroma() {
        feature.set("enable_chroma", "false")?;
    }
    let plan = Plan::new(device, layout.shape(), &[feature])?;
    let values = score(device, &plan, &layout)?;
    for (key, known) in answers {
        let position = plan.keys.iter().position(|found| found.name == *key).context("a known answer has no key")?;
        let (found, known, name) = (values[position], known[column], &device.adapter.name);
        ensure!(
            (found - known).abs() <= TOLERANCE,
            "{name} computes wrongly: {key} of a test picture is {found}, not {known}; update its driver or set another device"
        );
    }
    Ok(())
}

fn layout(depth: u32) -> FrameLayout {
    let (width, height) = (WIDTH as u32, HEIGHT as u32);
    let components = [Component { plane: 0, first: 0, step: 1 }; 3];
    FrameLayout {
        format: PixelFormat { depth, chroma: Chroma::None, packing: Packing::Plain { low_padding: 0 }, components },
        width,
        height,
        crop: Crop { x: 0, y: 0, width, height },
        strides: [(width * depth.div_ceil(8)) as i32, 0, 0],
    }
}

fn picture(side: Side, frame: usize, depth: u32) -> Vec<u8> {
    let sample = |index| sheet::sample(side == Side::Distorted, frame, index % WIDTH, index / WIDTH, depth);
    let bytes = |sample: u16| sample.to_le_bytes().into_iter().take(depth.div_ceil(8) as usize);
    (0..WIDTH * HEIGHT).map(sample).flat_map(bytes).collect()
}

/// The values of [`PAIR`].
fn score(device: &Arc<Device>, plan: &Arc<Plan>, layout: &FrameLayout) -> Result<Vec<f64>> {
    let (store, mut uploader, mut batch) = (Store::new(device, u64::MAX), Uploader::new(device)?, Batch::default());
    let mut ingest = |side, index: u64| {
        let frame = store.acquire(side, plan.shape, Default::default())?;
        let source = uploader.upload(layout, &[&picture(side, index as usize, plan.shape.depth)])?;
        batch.ingests.push((source, frame.clone()));
        anyhow::Ok(frame)
    };
    let needed = plan.references_needed(PAIR as u64).filter(|&index| index < FRAMES as u64);
    let pair = Pair {
        reference_index: PAIR as u64,
        references: needed.map(|index| ingest(Side::Reference, index)).collect::<Result<_>>()?,
        distorted: ingest(Side::Distorted, PAIR as u64)?,
        last_pair: None,
        sitings: Default::default(),
    };
    batch.pairs.push(pair);
    let mut engine = Engine::new(device, Settings::default().scaler.into(), false)?;
    engine.follow(plan, 1)?;
    engine.submit(batch)?.finish(&mut Scoreboard::default(), |_| {})
}

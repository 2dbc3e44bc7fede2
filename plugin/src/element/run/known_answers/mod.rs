//! Refuses a driver that computes wrongly, by scoring pictures whose scores are known.

mod pictures;
mod sheet;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use vk_shaders::VulkanBackend;
use vk_shaders::frame::Uploader;
use vk_shaders::gpu::Device;
use vmafcompare_core::PerSide;
use vmafcompare_core::Side;
use vmafcompare_core::backend::{Backend, Batch, Counter, Pair, Source, StoredFrame};
use vmafcompare_core::metrics::Feature;
use vmafcompare_core::metrics::{FeatureCollector, Plan};

use pictures::{DEPTHS, FRAMES, HEIGHT, PAIR, WIDTH};
use sheet::{QUESTIONS, Question, SCALER};
use vmafcompare_core::format::{
    Chroma, Colorimetry, Component, Crop, Filter, FrameFormat, FrameLayout, Packing, PixelFormat,
    Primaries, Transfer,
};

/// Checked whatever is asked for, since it covers the upload, ingest and the sums that all metrics use.
const ALWAYS: &str = "psnr";
const BT709: Colorimetry = Colorimetry {
    luma_weights: (0.2126, 0.0722),
    full_range: false,
    transfer: Transfer::Power(2.4),
    primaries: Primaries::BT709,
};

/// Checks the kernels that score `sources` at `shape`, as they are for 8-bit samples or else for 10.
pub fn check(
    device: &Arc<Device>,
    features: &[Feature],
    sources: [FrameFormat; 2],
    shape: FrameFormat,
) -> Result<()> {
    let column = usize::from(shape.depth > DEPTHS[0]);
    let is_needed = |&&(name, ..): &&Question| match name {
        ALWAYS => true,
        SCALER => sources != [shape; 2],
        _ => features.iter().any(|feature| feature.name() == name),
    };
    let check = |question: &Question| {
        let backend = VulkanBackend {
            device: device.clone(),
        };
        if !backend.has_passed(question.0, DEPTHS[column]) {
            ask(device, question, column)?;
            backend.record_pass(question.0, DEPTHS[column]);
        }
        Ok(())
    };
    QUESTIONS.iter().filter(is_needed).try_for_each(check)
}

fn ask(device: &Arc<Device>, &(name, tolerance, answers): &Question, column: usize) -> Result<()> {
    let (extractor, shrinking) = if name == SCALER {
        (ALWAYS, 2)
    } else {
        (name, 1)
    };
    let feature = Feature::new(extractor)?;
    let chroma = if feature.needs().chroma {
        Chroma::Yuv444
    } else {
        Chroma::None
    };
    let layouts = [1, shrinking].map(|shrinking| layout(DEPTHS[column], chroma, shrinking));
    let plan = Plan::new(layouts[0].frame_format(), &[feature])?;
    let values = score(device, &plan, &layouts)?;
    for (key, known) in answers {
        let position = plan
            .keys
            .iter()
            .position(|found| found.name == *key)
            .context("a known answer has no key")?;
        let (found, known, driver) = (values[position], known[column], &device.adapter.name);
        ensure!(
            (found - known).abs() <= tolerance,
            "{driver} computes wrongly in {name}: {key} of a test picture is {found}, not {known}; update its driver or set another device"
        );
    }
    Ok(())
}

fn layout(depth: u32, chroma: Chroma, shrinking: usize) -> FrameLayout {
    let (width, height) = ((WIDTH / shrinking) as u32, (HEIGHT / shrinking) as u32);
    let components = [0, 1, 2].map(|plane| Component {
        plane,
        first: 0,
        step: 1,
    });
    FrameLayout {
        format: PixelFormat {
            depth,
            chroma,
            packing: Packing::Plain { low_padding: 0 },
            components,
        },
        width,
        height,
        crop: Crop {
            x: 0,
            y: 0,
            width,
            height,
        },
        strides: [(width * depth.div_ceil(8)) as i32; 3],
    }
}

/// A smaller picture leaves samples out.
fn plane(side: Side, frame: usize, component: usize, layout: &FrameLayout) -> Vec<u8> {
    let (step, depth) = (WIDTH / layout.width as usize, layout.format.depth);
    let positions = (0..HEIGHT)
        .step_by(step)
        .flat_map(|y| (0..WIDTH).step_by(step).map(move |x| (x, y)));
    let sample =
        |position| pictures::sample(side == Side::Distorted, frame, component, position, depth);
    let bytes = |sample: u16| {
        sample
            .to_le_bytes()
            .into_iter()
            .take(depth.div_ceil(8) as usize)
    };
    positions.map(sample).flat_map(bytes).collect()
}

/// The values of [`PAIR`].
fn score(device: &Arc<Device>, plan: &Arc<Plan>, layouts: &[FrameLayout; 2]) -> Result<Vec<f64>> {
    let backend = VulkanBackend {
        device: device.clone(),
    };
    let (store, mut uploader, mut batch) = (
        backend.store(u64::MAX),
        Uploader::new(device)?,
        Batch::default(),
    );
    let mut ingest = |side: Side, index: usize| {
        let layout = &layouts[side as usize];
        let frame = StoredFrame::new(
            layout.frame_format(),
            BT709.colour(plan.format.depth),
            store.allocate(layout.frame_format())?,
            Counter::default().ticket(),
        );
        let planes: Vec<_> = (0..layout.windows()?.len())
            .map(|component| plane(side, index, component, layout))
            .collect();
        batch.ingests.push((
            Source::new(
                uploader.upload(layout, &Vec::from_iter(planes.iter().map(Vec::as_slice)))?,
                true,
            ),
            frame.clone(),
        ));
        anyhow::Ok(frame)
    };
    let needed = plan
        .window
        .references_needed(PAIR as u64)
        .map(|index| index as usize)
        .filter(|&index| index < FRAMES);
    let pair = Pair {
        reference_index: PAIR as u64,
        references: needed
            .map(|index| ingest(Side::Reference, index))
            .collect::<Result<_>>()?,
        distorted: ingest(Side::Distorted, PAIR)?,
        last_pair: match plan.window.needs_last_pair() {
            true => Some(PerSide {
                reference: ingest(Side::Reference, PAIR - 1)?,
                distorted: ingest(Side::Distorted, PAIR - 1)?,
            }),
            false => None,
        },
        sitings: Default::default(),
    };
    batch.pairs.push(pair);
    let mut executor = backend.executor(Filter::Bicubic, false)?;
    executor.load(0, plan)?;
    executor.reserve(0, 1)?;
    let output = executor.submit(batch)?.wait(&mut Default::default())?;
    Ok(FeatureCollector::default().collect(&output.sums.context("a pair has no sums")?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_extractor_has_answers_that_idle_kernels_would_not_give() {
        for extractor in Feature::names() {
            let (_, tolerance, answers) = QUESTIONS
                .iter()
                .find(|question| question.0 == extractor)
                .expect(extractor);
            let mut values = answers.iter().flat_map(|(_, values)| values);
            assert!(
                values.all(|value| value.abs() > 100.0 * tolerance && *value != 1.0),
                "{extractor}"
            );
        }
    }
}

//! The executor through the back-end traits: what it refuses, and how tracks share frames.

use vmafcompare_core::PerSide;
use vmafcompare_core::backend::{
    Backend, BackendError, Batch, Counter, Executor, Pair, Profile, Source, StoredFrame,
};
use vmafcompare_core::format::{
    Chroma, Component, Crop, Filter, FrameFormat, FrameLayout, Orientation, Packing, PixelFormat,
};
use vmafcompare_core::fuzzing::Target;
use vmafcompare_core::metrics::{FeatureCollector, Plan};
use vmafcompare_core::model::MetricSet;

use super::work::Contents;
use crate::VulkanBackend;
use crate::frame::Uploader;
use crate::gpu::{Device, DeviceChoice};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(super) const FORMAT: FrameFormat = FrameFormat {
    width: 216,
    height: 64,
    depth: 8,
    chroma: Chroma::None,
};

pub(super) fn backend() -> VulkanBackend {
    VulkanBackend {
        device: Device::open(&DeviceChoice::Best).unwrap(),
    }
}

fn another_backend() -> VulkanBackend {
    VulkanBackend {
        device: backend().device.open_another().unwrap(),
    }
}

pub(super) fn executor(backend: &VulkanBackend, tracks: &[&str]) -> Box<dyn Executor> {
    let mut executor = backend.executor(Filter::Bicubic, false).unwrap();
    for (track, features) in tracks.iter().enumerate() {
        let plan = Plan::new(FORMAT, &MetricSet::new("none", features).unwrap().features).unwrap();
        executor.load(track, &plan).unwrap();
        executor.reserve(track, 2).unwrap();
    }
    executor
}

pub(super) fn frame(backend: &VulkanBackend, format: FrameFormat) -> StoredFrame {
    let storage = backend.store(u64::MAX).allocate(format).unwrap();
    StoredFrame::new(format, storage, Counter::default().ticket())
}

/// [`FORMAT`] in one plane without padding.
fn layout() -> FrameLayout {
    FrameLayout {
        strides: [FORMAT.width as i32; 3],
        ..layout_of(FORMAT)
    }
}

/// Planes as they lie in the store.
pub(super) fn layout_of(format: FrameFormat) -> FrameLayout {
    let FrameFormat {
        width,
        height,
        depth,
        chroma,
    } = format;
    let stride = |plane| format.planes().nth(plane).map_or(0, |of| of.stride as i32);
    FrameLayout {
        format: PixelFormat {
            depth,
            chroma,
            packing: Packing::Plain { low_padding: 0 },
            components: [0, 1, 2].map(|plane| Component {
                plane,
                first: 0,
                step: 1,
            }),
        },
        width,
        height,
        crop: Crop::whole([width, height]),
        orientation: Orientation::Upright,
        strides: std::array::from_fn(stride),
    }
}

/// A picture of [`FORMAT`] whose samples depend on their column.
pub(super) fn source(backend: &VulkanBackend, sample: impl Fn(u32) -> u8) -> Source {
    let FrameFormat { width, height, .. } = FORMAT;
    let samples = Vec::from_iter((0..width * height).map(|position| sample(position % width)));
    let mut uploader = Uploader::new(&backend.device).unwrap();
    Source::new(uploader.upload(&layout(), &[&samples]).unwrap(), true)
}

pub(super) fn pair(
    reference_index: u64,
    references: &[&StoredFrame],
    distorted: &StoredFrame,
) -> Pair {
    Pair {
        reference_index,
        references: references.iter().copied().cloned().collect(),
        distorted: distorted.clone(),
        earlier: Default::default(),
        mapping: Default::default(),
    }
}

fn scoring(pairs: impl IntoIterator<Item = Pair>) -> Batch {
    Batch {
        pairs: Vec::from_iter(pairs),
        ..Batch::default()
    }
}

fn ingesting(source: Source, frame: &StoredFrame) -> Batch {
    Batch {
        ingests: vec![(source, frame.clone())],
        ..Batch::default()
    }
}

pub(super) fn run(executor: &mut dyn Executor, batch: Batch) -> Result<Vec<f64>> {
    let ingests = batch.ingests.len();
    let output = executor.submit(batch)?.wait(&mut Profile::default())?;
    assert_eq!(output.fingerprints.len(), ingests);
    match output.sums {
        Some(sums) => Ok(FeatureCollector::default().collect(&sums)?),
        None => Ok(Vec::new()),
    }
}

#[track_caller]
fn assert_refused(executor: &mut dyn Executor, batch: Batch, words: &str) {
    let error = executor.submit(batch).err();
    assert!(
        matches!(&error, Some(BackendError::Refused(reason)) if reason.contains(words)),
        "{error:?}"
    );
}

#[test]
fn a_plane_of_the_wrong_length_is_not_uploaded() {
    let mut uploader = Uploader::new(&backend().device).unwrap();
    let length = (FORMAT.width * FORMAT.height) as usize;
    for wrong in [length - 1, length * 100] {
        let error = uploader.upload(&layout(), &[&vec![0; wrong]]).err();
        let error = error.unwrap().to_string();
        assert!(error.contains("not the frame's windows"), "{error}");
    }
}

#[test]
fn a_batch_waits_for_its_latest_source_wherever_that_stands() -> Result<()> {
    let backend = backend();
    let mut uploader = Uploader::new(&backend.device)?;
    let samples = vec![0; (FORMAT.width * FORMAT.height) as usize];
    let mut ingests = Vec::new();
    for _ in 0..3 {
        let source = Source::new(uploader.upload(&layout(), &[&samples])?, true);
        ingests.push((source, frame(&backend, FORMAT)));
    }
    ingests.swap(1, 2);
    let contents = Contents {
        targets: vec![0; ingests.len()],
        batch: Batch {
            ingests,
            ..Batch::default()
        },
        scoring: None,
        jobs: Default::default(),
        conversions: Default::default(),
    };
    let latest = contents.transfers().nth(1).unwrap().source;
    let latest = latest.arrival.as_ref().unwrap().sync_point.value;
    let waits = Vec::from_iter(contents.arrivals()?.iter().map(|wait| wait.value));
    assert_eq!(waits, [latest]);
    Ok(())
}

#[test]
fn a_source_must_have_its_frames_format() {
    let backend = backend();
    let mut executor = executor(&backend, &[]);
    for format in [
        FrameFormat {
            height: 8,
            ..FORMAT
        },
        FrameFormat {
            depth: 10,
            ..FORMAT
        },
        FrameFormat {
            chroma: Chroma::Yuv420,
            ..FORMAT
        },
    ] {
        let batch = ingesting(source(&backend, |_| 0), &frame(&backend, format));
        assert_refused(&mut *executor, batch, "cannot be ingested");
    }
}

#[test]
fn a_source_must_be_the_executors_own() {
    let backend = backend();
    let mut executor = executor(&backend, &[]);
    let frame = frame(&backend, FORMAT);
    let foreign = source(&another_backend(), |_| 0);
    assert_refused(
        &mut *executor,
        ingesting(foreign, &frame),
        "source belongs to another device",
    );
    assert_refused(
        &mut *executor,
        ingesting(Source::new((), false), &frame),
        "source belongs to another back end",
    );
}

#[test]
fn a_frame_must_be_the_executors_own_in_every_role() {
    let backend = backend();
    let mut executor = executor(&backend, &["psnr"]);
    let own = frame(&backend, FORMAT);
    let forged = |storage| StoredFrame::new(FORMAT, storage, Counter::default().ticket());
    let smaller = backend
        .store(u64::MAX)
        .allocate(FrameFormat {
            height: 8,
            ..FORMAT
        })
        .unwrap();
    for (bad, words) in [
        (
            frame(&another_backend(), FORMAT),
            "frame belongs to another device",
        ),
        (forged(Box::new(())), "frame belongs to another back end"),
        (forged(smaller), "has the memory of"),
    ] {
        let after_bad = Pair {
            earlier: [PerSide::from_fn(|_| bad.clone())].into(),
            ..pair(0, &[&own], &own)
        };
        for pair in [pair(0, &[&bad], &own), pair(0, &[&own], &bad), after_bad] {
            assert_refused(&mut *executor, scoring([pair]), words);
        }
        assert_refused(
            &mut *executor,
            ingesting(source(&backend, |_| 0), &bad),
            words,
        );
    }
}

#[test]
fn a_pair_must_hold_the_references_of_its_window() {
    let backend = backend();
    let mut executor = executor(&backend, &["motion"]);
    let frame = frame(&backend, FORMAT);
    for (index, count) in [(0, 0), (1, 1), (5, 2), (u64::MAX, 2)] {
        let batch = scoring([pair(index, &vec![&frame; count], &frame)]);
        assert_refused(&mut *executor, batch, "needs reference frames");
    }
    let backwards = [5, 4].map(|index| pair(index, &[&frame; 4], &frame));
    assert_refused(&mut *executor, scoring(backwards), "comes after");
}

#[test]
fn a_frame_must_be_convertible_to_the_plans_format() {
    let backend = backend();
    let mut executor = executor(&backend, &["psnr"]);
    let good = frame(&backend, FORMAT);
    for (format, words) in [
        (
            FrameFormat {
                depth: 10,
                ..FORMAT
            },
            "too deep",
        ),
        (
            FrameFormat {
                width: 8000,
                ..FORMAT
            },
            "may shrink",
        ),
    ] {
        let bad = frame(&backend, format);
        for pair in [pair(0, &[&bad], &good), pair(0, &[&good], &bad)] {
            assert_refused(&mut *executor, scoring([pair]), words);
        }
    }
}

#[test]
fn pairs_need_a_plan_and_room() {
    let backend = backend();
    let mut executor = executor(&backend, &["psnr"]);
    let frame = frame(&backend, FORMAT);
    let batch = |track, count| Batch {
        track,
        ..scoring((0..count).map(|index| pair(index, &[&frame], &frame)))
    };
    assert_refused(&mut *executor, batch(0, 3), "too large");
    assert_refused(&mut *executor, batch(1, 1), "no plan");
    assert!(executor.reserve(1, 1).is_err());
    assert!(executor.reserve(0, usize::MAX).is_err());
    assert_refused(&mut *executor, batch(0, 1), "no memory is reserved");
    assert!(
        backend
            .store(u64::MAX)
            .allocate(FrameFormat {
                width: 1 << 20,
                ..FORMAT
            })
            .is_err()
    );
}

#[test]
fn tracks_share_references_and_a_refusal_changes_nothing() -> Result<()> {
    let backend = backend();
    let mut executor = executor(&backend, &["motion", "psnr=enable_mse=true"]);
    let [first, second] = [(); 2].map(|()| frame(&backend, FORMAT));
    run(&mut *executor, ingesting(source(&backend, |_| 10), &first))?;
    run(&mut *executor, ingesting(source(&backend, |_| 13), &second))?;

    let moving = || pair(1, &[&first, &second], &first);
    assert_refused(
        &mut *executor,
        scoring([moving(), pair(2, &[], &first)]),
        "needs reference frames",
    );
    assert_eq!(run(&mut *executor, scoring([moving()]))?[0], 3.0);
    let other_track = Batch {
        track: 1,
        ..scoring([pair(1, &[&second], &first)])
    };
    assert_eq!(run(&mut *executor, other_track)?[1], 9.0);
    Ok(())
}

#[test]
fn cambi_scores_a_frame_that_is_its_own_reference() -> Result<()> {
    let backend = backend();
    let mut executor = executor(&backend, &["cambi"]);
    let [flat, banded] = [(); 2].map(|()| frame(&backend, FORMAT));
    run(&mut *executor, ingesting(source(&backend, |_| 60), &flat))?;
    run(
        &mut *executor,
        ingesting(source(&backend, |column| 40 + (column / 24) as u8), &banded),
    )?;
    let values = run(
        &mut *executor,
        scoring([pair(0, &[&flat], &banded), pair(1, &[&banded], &banded)]),
    )?;
    assert!(values[0] > 0.0);
    assert_eq!(values[0], values[1]);
    Ok(())
}

#[test]
fn any_plan_compiles_unless_it_needs_too_much_memory() {
    let samples = [
        "640 360\ncambi=enc_width=640:enc_height=360:window_size=31|adm=adm_csf_mode=2",
        "640 360\nfloat_adm=adm_p_norm=2|motion|float_motion=motion_filter_size=3",
        "640 360\nvif=vif_enhn_gain_limit=1.2|float_vif=vif_prescale=0.5:vif_kernelscale=1.5",
        "640 360\nspeed_chroma=speed_prescale=1.5|speed_temporal|float_ssim=scale=4|float_ms_ssim",
        "640 360\npsnr|float_moment|psnr_hvs|ciede|float_ansnr",
    ];
    let backend = backend();
    let plan = |text: &str| {
        let (size, features) = text.split_once('\n')?;
        let (width, height) = size.split_once(' ')?;
        let format = FrameFormat {
            width: width.parse().ok()?,
            height: height.parse().ok()?,
            depth: 8,
            chroma: Chroma::Yuv420,
        };
        Plan::new(format, &MetricSet::new("none", features).ok()?.features).ok()
    };
    let target = Target::new(samples, move |text| {
        let Some(plan) = plan(text) else { return false };
        match executor(&backend, &[]).load(0, &plan) {
            Ok(costs) => assert!(costs.best_batch_size > 0),
            Err(error) => assert!(
                error.to_string().contains("4 GiB of working memory"),
                "{error}"
            ),
        }
        true
    });
    target.test(100);
}

//! Timing pipelines. The clock runs from the first frame's result to the end, so start-up is left out.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use gst::prelude::*;
use tempfile::NamedTempFile;
use vmafcompare_tests::cuda::CUDA_CAPS;
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline, SIDES, compare, source};
use vmafcompare_tests::process::TIMEOUT;

use crate::measurement::{Measurement, Span};

/// Queues the frames while the sources are held back, so that filling the queues is not timed.
/// The buffers are returned to be kept, as their producer's pool would keep them.
fn start_replay(feeds: &[Feed; 2], frames: usize, properties: &str) -> (Pipeline, [Feed; 2]) {
    let [reference, distorted] = SIDES.map(|side| format!("{} ! c.{side}_sink", source(side)));
    let pipeline = Pipeline::new(&format!(
        "{reference} {distorted} vmafcompare name=c {properties} ! fakesink sync=false"
    ));
    let pads = SIDES.map(|side| pipeline.element(side).static_pad("src").unwrap());
    let blocks = pads.each_ref().map(|pad| {
        pad.add_probe(
            gst::PadProbeType::BLOCK | gst::PadProbeType::BUFFER,
            |_, _| gst::PadProbeReturn::Ok,
        )
    });
    pipeline.play();
    let feeds = feeds.each_ref().map(|feed| {
        Feed::new(
            feed.caps.clone(),
            feed.buffers.iter().cycle().take(frames).cloned(),
        )
    });
    for (side, feed) in SIDES.into_iter().zip(&feeds) {
        pipeline.send(side, feed);
        pipeline.end(side);
    }
    pads.iter()
        .zip(blocks)
        .for_each(|(pad, block)| pad.remove_probe(block.unwrap()));
    (pipeline, feeds)
}

fn checked(outcome: Outcome, frames: usize) -> Result<Outcome> {
    let outcome = outcome.ok();
    ensure!(
        outcome.frames.len() == frames,
        "{} of {frames} frames were scored",
        outcome.frames.len()
    );
    Ok(outcome)
}

/// Reads the bus to the end or an error, as an application does: frames are looked at, and nothing piles up.
pub fn read_frames(pipeline: &mut Pipeline, mut look: impl FnMut(&gst::StructureRef)) {
    let bus = pipeline.inner.bus().unwrap();
    let outcome = &mut pipeline.outcome;
    let timeout = gst::ClockTime::try_from(TIMEOUT).unwrap();
    while !outcome.ended && outcome.error.is_none() {
        let message = bus.timed_pop(timeout).expect("the pipeline hangs");
        match message
            .structure()
            .filter(|fields| fields.name() == "vmafcompare-frame")
        {
            Some(frame) => look(frame),
            None => outcome.record(&message),
        }
        outcome.windows.clear();
        outcome.alarms.clear();
    }
}

pub fn replay(feeds: &[Feed; 2], frames: usize, properties: &str) -> Result<Measurement> {
    let (mut pipeline, _buffers) = start_replay(feeds, frames, properties);
    pipeline.wait_until(|outcome| !outcome.frames.is_empty());
    let span = Span::start()?;
    // Whatever was scored along with the first frame is not in the timed span.
    let head_start = pipeline
        .element("c")
        .property::<gst::Structure>("stats")
        .get::<u64>("frames")? as usize;
    let score = |frame: &gst::StructureRef| frame.get::<f64>("vmaf").ok();
    let mut count = 1;
    let mut total = pipeline
        .outcome
        .frames
        .first()
        .and_then(|first| score(first));
    let mut measurement = None;
    read_frames(&mut pipeline, |frame| {
        total = total.and_then(|total| Some(total + score(frame)?));
        count += 1;
        if count == frames {
            measurement = Some(span.end(frames - head_start));
        }
    });
    pipeline.stop().ok();
    let measurement =
        measurement.with_context(|| format!("{count} of {frames} frames were scored"))??;
    Ok(Measurement {
        mean_score: total.map(|total| total / frames as f64),
        ..measurement
    })
}

/// Decodes both streams to CUDA memory, into an element with these properties or into nothing.
pub fn decode(streams: &[NamedTempFile; 2], properties: Option<&str>) -> Result<Measurement> {
    let decoder = |file: &NamedTempFile| {
        format!(
            "filesrc location={:?} blocksize=1000000 ! h264parse ! nvh264dec ! {CUDA_CAPS}",
            file.path()
        )
    };
    let [reference, distorted] = streams.each_ref().map(decoder);
    let mut pipeline = Pipeline::new(&match properties {
        Some(properties) => format!(
            "{reference} ! c.ref_sink {distorted} ! c.dist_sink vmafcompare name=c pairing=index import=zero-copy {properties} ! fakesink name=out sync=false"
        ),
        None => {
            format!("{reference} ! fakesink sync=false {distorted} ! fakesink name=out sync=false")
        }
    });
    let progress = Arc::new((OnceLock::new(), AtomicUsize::new(0)));
    let seen = progress.clone();
    pipeline
        .element("out")
        .static_pad("sink")
        .unwrap()
        .add_probe(gst::PadProbeType::BUFFER, move |_, _| {
            // The second frame passes once the pipeline has prerolled and plays.
            if seen.1.fetch_add(1, Ordering::Relaxed) == 1 {
                seen.0.get_or_init(|| Span::start().unwrap());
            }
            gst::PadProbeReturn::Ok
        });
    pipeline.play();
    pipeline.wait_until(|_| false);
    let frames = progress.1.load(Ordering::Relaxed);
    let span = progress
        .0
        .get()
        .with_context(|| format!("nothing was decoded: {:?}", pipeline.outcome.error))?;
    let measurement = span.end(frames - 2)?;
    let mean_score = match properties {
        Some(_) => checked(pipeline.stop(), frames)?.summary().get("vmaf").ok(),
        None => None,
    };
    Ok(Measurement {
        mean_score,
        ..measurement
    })
}

fn profile(feeds: &[Feed; 2], frames: usize, properties: &str) -> Result<gst::Structure> {
    checked(
        start_replay(feeds, frames, &format!("{properties} profile=true"))
            .0
            .finish(),
        frames,
    )?
    .profile
    .context("no profile")
}

fn mebibytes(profile: &gst::Structure) -> Result<f64> {
    Ok(profile.get::<u64>("device-memory")? as f64 / f64::from(1 << 20))
}

pub fn print_memory(feeds: &[Feed; 2], frames: usize, properties: &str) -> Result<()> {
    println!(
        "  {:<44}{:>8.0} MiB",
        "device memory at its peak",
        mebibytes(&profile(feeds, frames, properties)?)?
    );
    Ok(())
}

/// Device time a pair, with each pass run alone.
pub fn print_passes(feeds: &[Feed; 2], frames: usize, properties: &str) -> Result<()> {
    let profile = profile(feeds, frames, properties)?;
    let mut total = 0.0;
    let mut passes = Vec::new();
    for (pass, nanoseconds) in profile.get::<gst::Structure>("passes")?.iter() {
        let microseconds = nanoseconds.get::<u64>()? as f64 / 1000.0 / frames as f64;
        passes.push(format!("{pass} {microseconds:.1}"));
        total += microseconds;
    }
    let batch = frames as f64 / profile.get::<u64>("batches")? as f64;
    println!(
        "    {total:.1} us a pair in batches of {batch:.1}, {:.0} MiB: {}",
        mebibytes(&profile)?,
        passes.join(", ")
    );
    Ok(())
}

pub fn device_name(feeds: &[Feed; 2], properties: &str) -> String {
    compare(
        feeds.clone().map(|feed| feed.only([0])).each_ref(),
        properties,
    )
    .ok()
    .setups[0]
        .get("device")
        .unwrap()
}

/// The same frames in the pool that the element proposes, as a producer that takes it would leave them.
pub fn in_proposed_pool(feed: &Feed) -> Feed {
    let pipeline = Pipeline::comparing("");
    pipeline.play();
    let mut query = gst::query::Allocation::new(Some(&feed.caps), true);
    pipeline
        .element("c")
        .static_pad("ref_sink")
        .unwrap()
        .query(&mut query);
    let Some((Some(pool), ..)) = query.allocation_pools().next() else {
        return feed.clone();
    };
    pool.set_active(true).unwrap();
    let copy = |original: &gst::Buffer| {
        let mut buffer = pool.acquire_buffer(None).unwrap();
        buffer
            .make_mut()
            .copy_from_slice(0, &original.map_readable().unwrap())
            .unwrap();
        buffer
    };
    Feed::new(feed.caps.clone(), feed.buffers.iter().map(copy))
}

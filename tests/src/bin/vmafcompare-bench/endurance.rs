//! Long runs, and many of them: time must grow with the frames, memory must not, and no bit may change.

use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use gst::prelude::*;
use vmafcompare_tests::pipeline::{FRAME, Feed, Pipeline, SIDES, source};

use crate::element::read_frames;
use crate::footprint::Footprint;

/// The footprint is taken this often in a long run, the last time at its end.
const CHECKPOINTS: usize = 10;
/// Whatever keeps something from frame to frame is switched on.
pub const MONITORING: &str = "window=10000000000 alarms=vmaf<90|freeze|black|loss";

/// An element between two sources that repeat their feeds. It can be run again and again.
pub struct Instance<'a> {
    pipeline: Pipeline,
    feeds: &'a [Feed; 2],
    /// Of the first run's scores.
    digest: Option<u64>,
    _log: tempfile::TempPath,
}

/// The bits of all of a frame's scores.
fn digest(frame: &gst::StructureRef) -> u64 {
    let mut hasher = DefaultHasher::new();
    frame
        .iter()
        .filter_map(|(_, value)| value.get::<f64>().ok())
        .for_each(|score| hasher.write_u64(score.to_bits()));
    hasher.finish()
}

/// Stops early if the pipeline does.
fn repeat(feed: &Feed, frames: usize, source: &gst_app::AppSrc) {
    source.set_caps(Some(&feed.caps));
    for (index, buffer) in (0..).zip(feed.buffers.iter().cycle().take(frames)) {
        let mut buffer = buffer.copy();
        buffer.make_mut().set_pts(FRAME * index);
        if source.push_buffer(buffer).is_err() {
            return;
        }
    }
    let _ = source.end_of_stream();
}

impl<'a> Instance<'a> {
    pub fn new(feeds: &'a [Feed; 2], log_format: &str, properties: &str) -> Result<Self> {
        let log = tempfile::NamedTempFile::new()?.into_temp_path();
        let [reference, distorted] =
            SIDES.map(|side| format!("{} block=true max-buffers=64 ! c.{side}_sink", source(side)));
        let element =
            format!("vmafcompare name=c log-location={log:?} log-format={log_format} {properties}");
        let pipeline = Pipeline::new(&format!(
            "{reference} {distorted} {element} ! fakesink sync=false"
        ));
        Ok(Self {
            pipeline,
            feeds,
            digest: None,
            _log: log,
        })
    }

    /// From NULL to NULL. Each loop of the feeds must score as the one before, and each run as the first.
    fn run(&mut self, frames: usize, mut scored: impl FnMut(usize)) -> Result<()> {
        let period = self.feeds[0].buffers.len();
        // Motion makes the stream's two ends differ from the rest.
        let repeating = 2 * period..frames - period;
        let mut last_loop = vec![0; period];
        let mut whole = DefaultHasher::new();
        let mut changed = 0;
        let mut count = 0;
        self.pipeline.play();
        thread::scope(|scope| {
            for (feed, source) in self
                .feeds
                .iter()
                .zip(SIDES.map(|side| self.pipeline.app_src(side)))
            {
                scope.spawn(move || repeat(feed, frames, &source));
            }
            read_frames(&mut self.pipeline, |frame| {
                let digest = digest(frame);
                let before = std::mem::replace(&mut last_loop[count % period], digest);
                changed += usize::from(repeating.contains(&count) && before != digest);
                whole.write_u64(digest);
                count += 1;
                scored(count);
            });
            self.pipeline.inner.set_state(gst::State::Null)
        })?;
        std::mem::take(&mut self.pipeline.outcome).ok();
        ensure!(count == frames, "{count} of {frames} pairs were scored");
        ensure!(
            changed == 0,
            "{changed} pairs scored otherwise than a loop earlier"
        );
        ensure!(
            *self.digest.get_or_insert(whole.finish()) == whole.finish(),
            "a run scored otherwise than the first"
        );
        Ok(())
    }
}

/// A run of a tenth of `frames`, and one of all of them.
pub fn print_long_run(feeds: &[Feed; 2], frames: usize, properties: &str) -> Result<()> {
    for frames in [frames / 10, frames] {
        let mut instance = Instance::new(feeds, "json", &format!("{MONITORING} {properties}"))?;
        let start = Instant::now();
        let (checkpoint, checkpoints) = mpsc::channel();
        thread::scope(|scope| {
            // Not on the thread that reads the bus, where messages would pile up meanwhile.
            let printer = scope.spawn(|| {
                let print = |count| {
                    Footprint::now().map(|footprint| println!("    {count:>9} pairs: {footprint}"))
                };
                checkpoints.into_iter().try_for_each(print)
            });
            instance.run(frames, move |count| {
                if count % (frames / CHECKPOINTS).max(1) == 0 {
                    let _ = checkpoint.send(count);
                }
            })?;
            println!(
                "  {:<44}{:>8.2} s, each loop to the same bits",
                format!("{frames} pairs, from NULL to NULL"),
                start.elapsed().as_secs_f64()
            );
            printer.join().unwrap()
        })?;
    }
    Ok(())
}

/// All instances run at once, and the footprint is taken while all are stopped.
pub fn print_restarts(instances: &mut [Instance], runs: usize, frames: usize) -> Result<()> {
    let pairs = AtomicUsize::new(0);
    for run in 1..=runs {
        thread::scope(|scope| {
            let count = |_| _ = pairs.fetch_add(1, Ordering::Relaxed);
            let threads: Vec<_> = instances
                .iter_mut()
                .map(|instance| scope.spawn(move || instance.run(frames, count)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })?;
        println!("    {:>9}: {}", format!("run {run}"), Footprint::now()?);
    }
    let what = format!("{} instances, {runs} runs each", instances.len());
    println!(
        "  {what:<44}{:>8} pairs, each run to the same bits",
        pairs.into_inner()
    );
    Ok(())
}

//! From NULL to the first score, in a process that has not opened the device yet.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use gst::prelude::*;
use vmafcompare_tests::environment;

/// The child's part: prints the seconds.
pub fn time_first_score(height: usize, properties: &str) -> Result<()> {
    environment::init();
    let source = format!(
        "videotestsrc ! video/x-raw,format=NV12,width={},height={height}",
        height * 16 / 9
    );
    let pipeline = gst::parse::launch(&format!(
        "{source} ! c.ref_sink {source} ! c.dist_sink vmafcompare name=c {properties} ! fakesink sync=false"
    ))?;
    let bus = pipeline.bus().expect("a pipeline has a bus");
    let start = Instant::now();
    pipeline.set_state(gst::State::Playing)?;
    for message in bus.iter_timed(gst::ClockTime::NONE) {
        if let gst::MessageView::Error(error) = message.view() {
            bail!("{}", error.error());
        }
        if message.has_name("vmafcompare-frame") {
            break;
        }
    }
    println!("{}", start.elapsed().as_secs_f64());
    pipeline.set_state(gst::State::Null)?;
    Ok(())
}

/// `caches` holds ours and the driver's.
fn in_new_process(caches: &Path, height: usize, properties: &str) -> Result<f64> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([
        "--clip",
        "unused",
        "--first-score",
        &height.to_string(),
        "--properties",
        properties,
    ]);
    let output = command.env("XDG_CACHE_HOME", caches).output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

pub fn print(height: usize, runs: usize, properties: &str) -> Result<()> {
    let caches = tempfile::tempdir()?;
    let time = || in_new_process(caches.path(), height, properties);
    println!(
        "  {:<44}{:>8.2} s",
        "NULL to the first score, caches empty",
        time()?
    );
    let mut warm = (0..runs).map(|_| time()).collect::<Result<Vec<_>>>()?;
    warm.sort_by(f64::total_cmp);
    let median = warm[runs / 2];
    let fastest = warm[0];
    let slowest = warm[runs - 1];
    println!(
        "  {:<44}{median:>8.2} s ({fastest:.2} to {slowest:.2})",
        "NULL to the first score, caches warm"
    );
    Ok(())
}

//! What a run costs by the wall clock, and in the CPU time of this whole process.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// Linux reports CPU time in these units on every architecture.
const TICK: Duration = Duration::from_millis(10);
/// Fields of /proc/self/stat between the program's name and its user and system time.
const FIELDS_BEFORE_TIMES: usize = 11;

pub fn cpu_time() -> Result<Duration> {
    let status = std::fs::read_to_string("/proc/self/stat")?;
    let (_, fields) = status
        .rsplit_once(')')
        .context("/proc/self/stat has no name")?;
    let ticks = fields
        .split_whitespace()
        .skip(FIELDS_BEFORE_TIMES)
        .take(2)
        .map(str::parse::<u32>);
    Ok(TICK * ticks.sum::<Result<u32, _>>()?)
}

/// One run's result.
#[derive(Clone, Copy)]
pub struct Measurement {
    pub fps: f64,
    pub cpu_per_pair: Duration,
    pub mean_score: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Span {
    start: Instant,
    cpu_before: Duration,
}

impl Span {
    pub fn start() -> Result<Self> {
        Ok(Self {
            cpu_before: cpu_time()?,
            start: Instant::now(),
        })
    }

    pub fn end(self, pairs: usize) -> Result<Measurement> {
        let fps = pairs as f64 / self.start.elapsed().as_secs_f64();
        let cpu_per_pair = (cpu_time()? - self.cpu_before)
            .checked_div(pairs as u32)
            .context("the run is too short to time")?;
        Ok(Measurement {
            fps,
            cpu_per_pair,
            mean_score: None,
        })
    }
}

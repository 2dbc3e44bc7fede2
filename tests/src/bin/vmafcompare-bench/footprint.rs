//! What this process holds, as the system sees it and not by the element's own books.

use std::fmt;
use std::process::Command;

use anyhow::{Context, Result};

#[derive(Clone, Copy)]
pub struct Footprint {
    resident_mib: f64,
    /// What has been allocated and not freed. The allocator keeps some more resident.
    heap_mib: f64,
    /// Of all processes on the first GPU. Only NVIDIA's driver is asked.
    device_mib: Option<u64>,
    open_files: usize,
}

impl Footprint {
    pub fn now() -> Result<Self> {
        let status = std::fs::read_to_string("/proc/self/status")?;
        let kib = status
            .lines()
            .find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
        Ok(Self {
            resident_mib: kib
                .context("/proc/self/status has no VmRSS")?
                .trim()
                .parse::<f64>()?
                / 1024.0,
            heap_mib: heap_bytes() as f64 / f64::from(1 << 20),
            open_files: std::fs::read_dir("/proc/self/fd")?.count(),
            device_mib: device_mib(),
        })
    }
}

fn heap_bytes() -> usize {
    // SAFETY: it takes the allocator's locks, and returns plain numbers.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

fn device_mib() -> Option<u64> {
    let asked = Command::new("nvidia-smi")
        .args(["--query-gpu=memory.used", "--format=csv,noheader,nounits"])
        .output();
    String::from_utf8(asked.ok()?.stdout)
        .ok()?
        .lines()
        .next()?
        .trim()
        .parse()
        .ok()
}

impl fmt::Display for Footprint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let device = self
            .device_mib
            .map_or("unknown".into(), |used| format!("{used} MiB"));
        let Self {
            resident_mib,
            heap_mib,
            open_files,
            ..
        } = self;
        write!(
            out,
            "{resident_mib:.1} MiB resident, {heap_mib:.2} MiB of heap, {device} on the device, {open_files} open files"
        )
    }
}

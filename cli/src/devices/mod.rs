//! `vmafcompare devices`.

pub mod check;

use std::io::{self, Write};

use anyhow::Result;
use vmafcompare::{BackendKind, Device, DeviceReport, probe_devices};

use crate::ffmpeg::Accelerator;

pub fn list() -> Result<()> {
    let mut out = io::stdout();
    match probe_devices() {
        Ok(reports) => {
            for report in reports {
                print_device(&mut out, &report)?;
            }
        }
        Err(cause) => writeln!(out, "Vulkan devices: none ({cause})")?,
    }
    let cpu = Device::builder().backend(BackendKind::Cpu).open()?;
    writeln!(out, "Without Vulkan: {}", cpu.name())?;
    let decoders = Device::builder()
        .open()
        .map_or(Vec::new(), |best| Accelerator::of(best).decoders());
    if decoders.is_empty() {
        writeln!(out, "Hardware decoders: none")?;
    } else {
        writeln!(out, "Hardware decoders: {}", decoders.join(", "))?;
    }
    Ok(())
}

fn print_device(out: &mut impl Write, report: &DeviceReport) -> io::Result<()> {
    let DeviceReport {
        index,
        name,
        driver,
        ..
    } = report;
    let caveat = if report.is_software {
        " (software: exact, but slow)"
    } else if report.is_hidden {
        " (hidden by CUDA_VISIBLE_DEVICES)"
    } else {
        ""
    };
    writeln!(out, "{index}: {name}, driver {driver}{caveat}")?;
    let routes = match &report.routes {
        Ok(routes) => routes,
        Err(cause) => return writeln!(out, "   cannot score: {cause}"),
    };
    for support in routes {
        let answer = if support.is_available { "yes," } else { "no:" };
        writeln!(
            out,
            "   {:7} {answer} {}",
            support.route.name(),
            support.detail
        )?;
    }
    Ok(())
}

//! Which devices score a title.

use std::collections::HashSet;

use vmafcompare::{BackendKind, DeviceBuilder, DeviceChoice, Pairing, probe_devices};

use super::plan::RunPlan;
use super::workload::Workload;
use crate::args::{Score, Settings};
use crate::input::{Input, Videos};

/// Gives at least one, and a warning if fewer are used than were asked for.
pub fn choose(
    arguments: &Score,
    plan: &RunPlan,
    inputs: &Videos,
) -> (Vec<DeviceBuilder>, Option<String>) {
    let mut devices = listed(
        &arguments.settings,
        Workload::new(arguments, inputs).is_small_job(),
    );
    let obstacle = obstacle(arguments, plan, inputs).filter(|_| devices.len() > 1);
    if obstacle.is_some() {
        devices.truncate(1);
    }
    (
        devices,
        obstacle.map(|obstacle| format!("only one device scores, because {obstacle}")),
    )
}

/// Those that `--device` asks for.
pub fn listed(settings: &Settings, is_small_job: bool) -> Vec<DeviceBuilder> {
    let builder = settings.device();
    let name = settings.device_name();
    let indices = name.split(',').map(|index| index.trim().parse());
    match indices.collect::<Result<Vec<_>, _>>() {
        Ok(indices) => Vec::from_iter(
            indices
                .into_iter()
                .map(|index| builder.clone().device(DeviceChoice::Index(index))),
        ),
        Err(_) if name == "all" => all(&builder),
        Err(_) => vec![builder.small_job(is_small_job)],
    }
}

/// Every GPU that can score, once. Without any, it is the CPU or, for the Vulkan back end, every software device.
fn all(builder: &DeviceBuilder) -> Vec<DeviceBuilder> {
    let reports = probe_devices().unwrap_or_default();
    let usable = |is_software: bool| {
        let reports = reports.iter().filter(move |report| {
            report.routes.is_ok() && !report.is_hidden && report.is_software == is_software
        });
        reports.map(|report| builder.clone().device(DeviceChoice::Index(report.index)))
    };
    // Two drivers may offer one GPU.
    let mut seen = HashSet::new();
    let is_new = |gpu: &DeviceBuilder| gpu.open().is_ok_and(|device| seen.insert(device.uuid()));
    let mut devices = Vec::from_iter(usable(false).filter(is_new));
    let best = builder.clone().device(DeviceChoice::Best);
    if devices.is_empty()
        && best
            .open()
            .is_ok_and(|device| device.kind() == BackendKind::Vulkan)
    {
        devices.extend(usable(true));
    }
    if devices.is_empty() {
        vec![best]
    } else {
        devices
    }
}

/// Why the title cannot be scored in pieces.
pub fn obstacle(arguments: &Score, plan: &RunPlan, inputs: &Videos) -> Option<&'static str> {
    let settings = &arguments.settings;
    let is_open_ended = |input: &Input| !input.is_file || input.estimated_frames().is_none();
    [
        (
            inputs.as_ref().into_iter().any(is_open_ended),
            "an input does not state its length",
        ),
        (
            plan.pairing == Pairing::Content,
            "pairing by content needs every frame in order",
        ),
        (
            settings.alarms.is_some() || settings.window.is_some(),
            "alarms and windows need every frame in order",
        ),
        (
            settings.writes_heatmaps(),
            "CAMBI's heat maps are of one run",
        ),
        (settings.profile, "a profile is of one device"),
    ]
    .into_iter()
    .find_map(|(holds, obstacle)| holds.then_some(obstacle))
}

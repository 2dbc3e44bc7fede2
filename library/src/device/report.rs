//! What each Vulkan device can take without a host copy, and why not.

use std::sync::Arc;

use vk_shaders::frame::importable_modifiers;
use vk_shaders::gpu::{Device, DeviceChoice, Listing};
use vk_shaders::import::{LINEAR_MODIFIER, check_libva, cuda_ordinal};
use vmafcompare_core::Error;
use vmafcompare_core::backend::{BackendError, Route};
use vmafcompare_core::format::NamedFormat as PixelFormat;

/// What [`probe_devices`] has found out about one device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceReport {
    /// What [`DeviceChoice::Index`] takes.
    pub index: usize,
    /// What its driver calls it.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// Whether it runs on the CPU.
    pub is_software: bool,
    /// Whether `CUDA_VISIBLE_DEVICES` hides it, so that it scores only if it is named.
    pub is_hidden: bool,
    /// How frames can reach it, or why it cannot score at all.
    pub routes: Result<Vec<RouteSupport>, Error>,
}

/// Whether frames can reach a device by one route.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RouteSupport {
    /// The route in question.
    pub route: Route,
    /// Whether it can be taken. A given frame may still be refused.
    pub is_available: bool,
    /// Words for people: the details of an available route, or why it is not available.
    pub detail: String,
}

/// Opens every Vulkan device in turn, and reports on each.
pub fn probe_devices() -> Result<Vec<DeviceReport>, Error> {
    let report = |listing: Listing| DeviceReport {
        routes: Device::open(&DeviceChoice::Index(listing.index))
            .map(|device| routes(&device))
            .map_err(|cause| BackendError::from(cause).into()),
        index: listing.index,
        name: listing.name,
        driver: listing.driver,
        is_software: listing.software,
        is_hidden: listing.hidden,
    };
    let listings = Listing::all().map_err(BackendError::from)?;
    Ok(listings.into_iter().map(report).collect())
}

/// The details of a route, or why it is not available.
type Finding = Result<String, String>;

fn routes(device: &Arc<Device>) -> Vec<RouteSupport> {
    let findings = [
        (Route::DmaBuf, dma_bufs(device)),
        (Route::Va, va_surfaces(device)),
        (Route::Cuda, cuda(device)),
        (Route::Vulkan, Ok("on their producer's device".into())),
        (Route::Upload, uploads(device)),
    ];
    let support = |(route, finding): (Route, Finding)| RouteSupport {
        route,
        is_available: finding.is_ok(),
        detail: finding.unwrap_or_else(|cause| cause),
    };
    findings.into_iter().map(support).collect()
}

fn dma_bufs(device: &Arc<Device>) -> Finding {
    if !device.imports_dma_bufs() {
        return Err("the driver lacks VK_EXT_external_memory_dma_buf".into());
    }
    let tiled: Vec<_> = importable_modifiers(device, &PixelFormat::Nv12.into())
        .into_iter()
        .filter(|&modifier| modifier != LINEAR_MODIFIER)
        .map(|modifier| format!("{modifier:#018x}"))
        .collect();
    Ok(if tiled.is_empty() {
        "linear only".to_owned()
    } else {
        format!("linear, and NV12 as {}", tiled.join(", "))
    })
}

fn va_surfaces(device: &Arc<Device>) -> Finding {
    dma_bufs(device)?;
    check_libva().map_err(|error| error.to_string())?;
    let node = std::fs::read_dir("/dev/dri")
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|node| device.adapter.owns(node))
        .max()
        .ok_or("it has no DRM node")?;
    Ok(format!("from {}", node.display()))
}

fn cuda(device: &Arc<Device>) -> Finding {
    let ordinal = cuda_ordinal(device).map_err(|error| error.to_string())?;
    Ok(format!("from CUDA device {ordinal}"))
}

fn uploads(device: &Arc<Device>) -> Finding {
    let queue = if device.has_transfer_queue() {
        "transfer"
    } else {
        "compute"
    };
    Ok(format!("on the {queue} queue"))
}

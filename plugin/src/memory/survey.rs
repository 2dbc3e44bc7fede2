//! What each Vulkan device can take without a host copy, and why not.

use anyhow::{Context, Result};
use gst_video::VideoFormat;
use vk_shaders::frame::importable_modifiers;
use vk_shaders::gpu::{Device, DeviceChoice, Listing};

use super::caps::LINEAR;
use super::formats::pixel_format;
use super::{Route, cuda, va};

pub struct DeviceSurvey {
    /// What `device=N` takes.
    pub index: usize,
    pub name: String,
    pub driver: String,
    pub software: bool,
    /// Each route's name, with details or with why it is closed. An error if the device cannot score at all.
    pub routes: Result<Vec<(&'static str, Result<String>)>>,
}

/// GStreamer must have been initialised.
pub fn survey() -> Result<Vec<DeviceSurvey>> {
    let describe = |Listing {
                        index,
                        name,
                        driver,
                        software,
                    }| {
        let routes = Device::open(&DeviceChoice::Index(index)).map(|device| routes(&device));
        DeviceSurvey {
            index,
            name,
            driver,
            software,
            routes,
        }
    };
    Ok(Listing::all()?.into_iter().map(describe).collect())
}

fn routes(device: &Device) -> Vec<(&'static str, Result<String>)> {
    let queue = if device.has_transfer_queue() {
        "on the transfer queue"
    } else {
        "on the compute queue"
    };
    vec![
        (Route::DmaBuf.name(), dma_bufs(device)),
        (Route::Va.name(), va_surfaces(device)),
        (
            Route::Cuda.name(),
            cuda::ordinal_of(device).map(|ordinal| format!("from CUDA device {ordinal}")),
        ),
        (Route::Upload.name(), Ok(queue.to_owned())),
    ]
}

fn dma_bufs(device: &Device) -> Result<String> {
    anyhow::ensure!(
        device.imports_dma_bufs(),
        "the driver lacks VK_EXT_external_memory_dma_buf"
    );
    let tiled = importable_modifiers(device, &pixel_format(VideoFormat::Nv12))
        .into_iter()
        .filter(|&found| found != LINEAR);
    let tiled: Vec<_> = tiled.map(|modifier| format!("{modifier:#018x}")).collect();
    Ok(if tiled.is_empty() {
        "linear only".to_owned()
    } else {
        format!("linear, and NV12 as {}", tiled.join(", "))
    })
}

fn va_surfaces(device: &Device) -> Result<String> {
    dma_bufs(device)?;
    va::check_libraries()?;
    let nodes = std::fs::read_dir("/dev/dri")
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let node = nodes
        .filter(|node| device.adapter.owns(node))
        .max()
        .context("it has no DRM node")?;
    Ok(format!("from {}", node.display()))
}

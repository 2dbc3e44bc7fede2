//! Picks each picture's route, and falls back where an import is refused.

use std::sync::Arc;
use std::time::Duration;

use vmafcompare_core::backend::{
    self, BUFFERS_HELD, BackendError, Delivery, ImportPolicy, Imported, Importer, Lender,
    MemoryError, Picture, Route,
};

use super::cuda::CudaImporter;
use super::dmabuf::DmaBufImporter;
use super::memory::{ExternalMemory, finished_memory};
use super::read_back::read_mapped;
use crate::error::{Error, Result, refuse};
use crate::frame::{HeldBuffers, HostBuffer, ImageCopier, Source, Uploader};
use crate::gpu::Device;

/// A live stream can't wait while kernels compile, so it may have up to half of a large pool held.
const MAX_LIVE_BUFFERS_HELD: u32 = 16;
const BURST_TIMEOUT: Duration = Duration::from_millis(20);

pub(crate) struct VulkanImporter {
    policy: ImportPolicy,
    held: Arc<HeldBuffers>,
    uploader: Uploader,
    dma_bufs: DmaBufImporter,
    cuda: CudaImporter,
    vulkan: ImageCopier,
    /// The last picture's delivery, so that only a change is logged.
    last_delivery: Option<Delivery>,
}

impl Importer for VulkanImporter {
    fn import(&mut self, picture: &Picture, is_live: bool) -> Result<Imported, BackendError> {
        self.uploader.is_live = is_live;
        let imported = self.choose_route(picture, is_live)?;
        let delivery = &imported.delivery;
        if self.last_delivery.as_ref() != Some(delivery) {
            let route = delivery.route.name();
            match &delivery.reason {
                Some(reason) => log::info!("frames take the {route} route: {reason}"),
                None => log::info!("frames take the {route} route"),
            }
            self.last_delivery = Some(delivery.clone());
        }
        Ok(imported)
    }

    fn is_full_for(&self, picture: &Picture, frame_duration: Option<u64>) -> bool {
        let lender = picture.lender();
        if !lender.is_scarce() {
            return false;
        }
        let timeout = frame_duration.map_or(BURST_TIMEOUT, |length| {
            Duration::from_nanos(length / 2).min(BURST_TIMEOUT)
        });
        let limit = max_held(lender, true);
        let is_full = !self.held.is_at_most_within(limit - 1, timeout);
        if is_full {
            log::debug!("a live frame is not read: {limit} of its producer's buffers are held");
        }
        is_full
    }

    fn drain(&self) {
        self.held.wait_until_at_most(0);
    }
}

impl VulkanImporter {
    pub fn new(device: &Arc<Device>, policy: ImportPolicy, profiling: bool) -> Result<Self> {
        let mut uploader = Uploader::new(device)?;
        uploader.timed = profiling;
        Ok(Self {
            policy,
            held: Arc::default(),
            uploader,
            dma_bufs: DmaBufImporter::new(device),
            cuda: CudaImporter::new(device),
            vulkan: ImageCopier::new(device),
            last_delivery: None,
        })
    }

    fn choose_route(&mut self, picture: &Picture, is_live: bool) -> Result<Imported, BackendError> {
        let mut memory = match finished_memory(picture)? {
            Some(ExternalMemory::Host(home)) => {
                return self.upload_host_memory(picture, Some(&home));
            }
            Some(memory) => memory,
            None => return self.upload_host_memory(picture, None),
        };
        let route = memory.route(picture).unwrap_or(Route::Upload);
        let attempt = match self.policy {
            ImportPolicy::Readback => Err(Error::refused("import=readback")),
            _ => self.read_in_place(picture, &mut memory),
        };
        let reason = match attempt {
            Ok(mut source) => {
                let lender = picture.lender();
                if matches!(route, Route::DmaBuf | Route::Va) {
                    self.held.wait_until_at_most(max_held(lender, is_live) - 1);
                }
                source.hold(self.held.hold(lender));
                return Ok(imported(source, route, None, false));
            }
            Err(refusal) => format!("{} memory was not imported: {refusal}", route.name()),
        };
        if self.policy == ImportPolicy::ZeroCopy {
            return Err(BackendError::HostCopyForbidden(reason));
        }
        let source = memory
            .read_back(picture, |layout, planes| {
                self.uploader.upload(layout, planes)
            })
            .map_err(|cause| Error::ReadBack {
                refusal: reason.clone(),
                cause: cause.into(),
            })?;
        Ok(imported(source, Route::Readback, Some(reason), true))
    }

    fn read_in_place(&mut self, picture: &Picture, memory: &mut ExternalMemory) -> Result<Source> {
        let layout = &picture.layout;
        match memory {
            ExternalMemory::Host(_) => refuse!("the frame is in host memory"),
            ExternalMemory::DmaBuf(planes) => planes.import(&self.dma_bufs, layout),
            ExternalMemory::Va(surface) => {
                let format = picture
                    .named_format()
                    .ok_or_else(|| Error::refused("a VA surface needs a named format"))?;
                surface.import(&self.dma_bufs, format, layout)
            }
            ExternalMemory::Cuda(planes) => {
                let asked_twice = || Err(MemoryError::Unavailable("the planes were taken".into()));
                let planes = std::mem::replace(planes, Box::new(asked_twice));
                self.cuda
                    .import(layout, planes()?, || picture.lender().hold())
            }
            ExternalMemory::Vulkan(images) => self.vulkan.copy(images, layout),
        }
    }

    fn upload_host_memory(
        &mut self,
        picture: &Picture,
        home: Option<&Arc<HostBuffer>>,
    ) -> Result<Imported, BackendError> {
        if self.policy == ImportPolicy::ZeroCopy {
            let reason = "the frames are in system memory";
            return Err(BackendError::HostCopyForbidden(reason.into()));
        }
        let layout = &picture.layout;
        let (source, host_copy) = read_mapped(picture, |windows| {
            if let Some(home) = home
                && let Some(mut source) = self.uploader.upload_in_place(layout, windows, home)?
            {
                source.hold(self.held.hold(picture.lender()));
                return Ok((source, false));
            }
            Ok((self.uploader.upload(layout, windows)?, true))
        })?;
        Ok(imported(source, Route::Upload, None, host_copy))
    }
}

fn max_held(lender: &dyn Lender, is_live: bool) -> u32 {
    if is_live && let Some(capacity) = lender.pool_capacity() {
        return (capacity / 2).clamp(BUFFERS_HELD, MAX_LIVE_BUFFERS_HELD);
    }
    BUFFERS_HELD
}

fn imported(source: Source, route: Route, reason: Option<String>, host_copy: bool) -> Imported {
    let is_staged = source.is_staged();
    Imported {
        source: backend::Source::new(source, is_staged),
        delivery: Delivery { route, reason },
        host_copy,
    }
}

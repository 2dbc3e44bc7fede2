//! Picks each picture's route, and falls back where an import is refused.

use std::sync::Arc;
use std::time::Duration;

use vmafcompare_core::backend::{
    self, BUFFERS_HELD, BackendError, Delivery, ImportPolicy, Imported, Importer, Lender, Picture,
    Route,
};

use super::cuda::CudaImporter;
use super::dmabuf::DmaBufImporter;
use super::memory::ExternalMemory;
use super::wait::wait_for_fences;
use crate::error::{Error, Result};
use crate::frame::HeldBuffers;
use crate::frame::{HostBuffer, Source, Uploader};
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
    /// The last picture's delivery, so that only a change is logged.
    last_delivery: Option<Delivery>,
}

impl Importer for VulkanImporter {
    fn import(&mut self, picture: &Picture, is_live: bool) -> Result<Imported, BackendError> {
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
            last_delivery: None,
        })
    }

    fn choose_route(&mut self, picture: &Picture, is_live: bool) -> Result<Imported, BackendError> {
        let layout = &picture.layout;
        let lender = picture.lender();
        let dma_bufs = lender.dma_bufs();
        wait_for_fences(&dma_bufs, picture.producer_timeout)?;
        let memory = lender
            .device_memory(layout.format.plane_count())
            .map_err(Error::Memory)?;
        match memory.and_then(|memory| memory.downcast()) {
            None => self.upload_host_memory(picture, None),
            Some(ExternalMemory::Host(home)) => self.upload_host_memory(picture, Some(&home)),
            Some(ExternalMemory::DmaBuf(planes)) => self.import_or_read_back(
                picture,
                is_live,
                Route::DmaBuf,
                |this| planes.import(&this.dma_bufs, layout),
                |this| {
                    planes
                        .check_mappable()
                        .and_then(|()| this.upload(picture, None))
                        .map(|(source, _)| source)
                },
            ),
            Some(ExternalMemory::Va(surface)) => {
                let format = picture
                    .named_format()
                    .ok_or_else(|| Error::refused("a VA surface needs a named format"))?;
                surface.sync(picture.producer_timeout)?;
                // A producer's DMA-BUFs may be read by way of the surface behind them, which knows their modifier.
                let route = if dma_bufs.is_empty() {
                    Route::Va
                } else {
                    Route::DmaBuf
                };
                self.import_or_read_back(
                    picture,
                    is_live,
                    route,
                    |this| surface.import(&this.dma_bufs, format, layout),
                    |this| {
                        surface.read_back(format, layout, |layout, planes| {
                            this.uploader.upload(layout, planes)
                        })
                    },
                )
            }
            Some(ExternalMemory::Cuda(planes)) => self.import_or_read_back(
                picture,
                is_live,
                Route::Cuda,
                |this| this.cuda.import(layout, planes()?, || lender.hold()),
                |this| this.upload(picture, None).map(|(source, _)| source),
            ),
        }
    }

    fn import_or_read_back(
        &mut self,
        picture: &Picture,
        is_live: bool,
        route: Route,
        import: impl FnOnce(&mut Self) -> Result<Source>,
        read_back: impl FnOnce(&mut Self) -> Result<Source>,
    ) -> Result<Imported, BackendError> {
        let attempt = match self.policy {
            ImportPolicy::Readback => Err(Error::refused("import=readback")),
            _ => import(self),
        };
        let reason = match attempt {
            Ok(mut source) => {
                let lender = picture.lender();
                if route != Route::Cuda {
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
        let source = read_back(self).map_err(|cause| Error::ReadBack {
            refusal: reason.clone(),
            cause: cause.into(),
        })?;
        Ok(imported(source, Route::Readback, Some(reason), true))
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
        let (source, host_copy) = self.upload(picture, home)?;
        Ok(imported(source, Route::Upload, None, host_copy))
    }

    /// Maps the picture and sends it on the transfer queue. Also returns whether the CPU had to copy it.
    fn upload(
        &mut self,
        picture: &Picture,
        home: Option<&Arc<HostBuffer>>,
    ) -> Result<(Source, bool)> {
        let layout = &picture.layout;
        let lender = picture.lender();
        let mut send = |windows: &[&[u8]]| {
            if let Some(home) = home
                && let Some(mut source) = self.uploader.upload_in_place(layout, windows, home)?
            {
                source.hold(self.held.hold(lender));
                return Ok((source, false));
            }
            Ok((self.uploader.upload(layout, windows)?, true))
        };
        let mut sent = None;
        lender.map(&layout.windows()?, &mut |windows| {
            sent = Some(send(windows))
        })?;
        sent.ok_or_else(|| Error::refused("the frame's memory was not mapped"))?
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

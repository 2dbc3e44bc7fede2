//! Picks each buffer's route, and falls back where an import is refused.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use gst_allocators::DmaBufMemory;
use vk_shaders::frame::{Source, Uploader};
use vk_shaders::gpu::Device;

use super::loans::{Loans, pool_capacity};
use super::{
    Delivery, Description, ImportPolicy, Imported, PRODUCER_TIMEOUT, Picture, Proposal, Route,
};
use super::{caps, cuda, dmabuf, host_pool, system, va};

/// What allocation queries are told: two batches in flight, of two frames each. It is kept to for DMA-BUFs and
/// VA surfaces, whose pools may be fixed. Other pools grow, and there larger batches pay.
pub const BUFFERS_HELD: u32 = 4;
/// A live stream can't wait while kernels compile, so it may borrow up to half of a large pool.
const MAX_LIVE_BUFFERS_HELD: u32 = 16;
const BURST_TIMEOUT: Duration = Duration::from_millis(20);

/// Imports the buffers of one sink.
pub struct Importer {
    /// The stream is live.
    pub live: bool,
    device: Arc<Device>,
    policy: ImportPolicy,
    loans: Arc<Loans>,
    uploader: Uploader,
    dma_bufs: dmabuf::DmaBufImporter,
    cuda: cuda::CudaImporter,
}

impl Importer {
    pub fn new(device: &Arc<Device>, policy: ImportPolicy) -> Result<Self> {
        Ok(Self {
            live: false,
            device: device.clone(),
            policy,
            loans: Arc::default(),
            uploader: Uploader::new(device)?,
            dma_bufs: dmabuf::DmaBufImporter::new(device),
            cuda: cuda::CudaImporter::new(device),
        })
    }

    /// For the profile: has uploads note when they ran.
    pub fn timing_copies(mut self, timed: bool) -> Self {
        self.uploader.timed = timed;
        self
    }

    /// Starts afresh if `device` is another one.
    pub fn move_to(&mut self, device: &Arc<Device>) -> Result<()> {
        if !Arc::ptr_eq(device, &self.device) {
            *self = Self {
                live: self.live,
                ..Self::new(device, self.policy)?.timing_copies(self.uploader.timed)
            };
        }
        Ok(())
    }

    /// Returns when the producer has all its buffers back. That takes no further frame on either sink.
    pub fn drain(&self) {
        self.loans.wait_until_at_most(0);
    }

    /// Whether a live stream must do without this frame, because importing it would wait for an earlier buffer
    /// to go back. It waits half a frame first, so that a burst from a decoder is not taken for overload.
    pub fn is_full_for(&self, buffer: &gst::BufferRef, frame_duration: Option<u64>) -> bool {
        let timeout = frame_duration.map_or(BURST_TIMEOUT, |length| {
            Duration::from_nanos(length / 2).min(BURST_TIMEOUT)
        });
        self.live
            && buffer
                .iter_memories()
                .any(|memory| memory.is_memory_type::<DmaBufMemory>() || va::is_va(memory))
            && !self
                .loans
                .is_at_most_within(self.most_held(buffer) - 1, timeout)
    }

    fn most_held(&self, buffer: &gst::BufferRef) -> u32 {
        let capacity = self.live.then(|| pool_capacity(buffer)).flatten();
        capacity.map_or(BUFFERS_HELD, |capacity| {
            (capacity / 2).clamp(BUFFERS_HELD, MAX_LIVE_BUFFERS_HELD)
        })
    }

    /// Goes by the memory itself: producers send DMA-BUFs and VA surfaces under plain caps too.
    pub fn import(&mut self, picture: &Picture) -> Result<Imported> {
        dmabuf::wait_for_producer(picture.buffer, PRODUCER_TIMEOUT)?;
        // The surface behind one of the `va` plugin's DMA-BUFs knows the true modifier, which 1.22's caps lack.
        if let Some(surface) = va::Surface::of(picture.buffer)? {
            surface.sync(PRODUCER_TIMEOUT)?;
            return self.import_or_read_back(
                picture,
                if surface.memory.is_memory_type::<DmaBufMemory>() {
                    Route::DmaBuf
                } else {
                    Route::Va
                },
                |importer| surface.import(&importer.dma_bufs, picture),
                |importer| Ok((surface.read_back(&mut importer.uploader, picture)?, true)),
            );
        }
        if let Some(planes) = dmabuf::Planes::of(picture)? {
            return self.import_or_read_back(
                picture,
                Route::DmaBuf,
                |importer| planes.import(&importer.dma_bufs),
                |importer| {
                    planes
                        .check_mappable()
                        .and_then(|()| importer.upload(picture))
                },
            );
        }
        picture.check_linear()?;
        if let Some(memory) = cuda::memory_of(picture.buffer) {
            return self.import_or_read_back(
                picture,
                Route::Cuda,
                |importer| importer.cuda.import(picture, memory),
                |importer| importer.upload(picture),
            );
        }
        if self.policy == ImportPolicy::ZeroCopy {
            bail!("import=zero-copy forbids a host copy, but the frames are in system memory");
        }
        let (source, host_copy) = self.upload(picture)?;
        Ok(Imported {
            source,
            delivery: Delivery {
                route: Route::Upload,
                reason: None,
            },
            host_copy,
        })
    }

    fn import_or_read_back(
        &mut self,
        picture: &Picture,
        route: Route,
        import: impl FnOnce(&mut Self) -> Result<Source>,
        read_back: impl FnOnce(&mut Self) -> Result<(Source, bool)>,
    ) -> Result<Imported> {
        let refusal = match self.policy {
            ImportPolicy::Readback => "import=readback".to_owned(),
            ImportPolicy::Auto | ImportPolicy::ZeroCopy => match import(self) {
                Ok(source) => return Ok(self.borrow(picture, route, source)),
                Err(refusal) => format!("{refusal:#}"),
            },
        };
        let reason = format!("{} memory was not imported: {refusal}", route.name());
        if self.policy == ImportPolicy::ZeroCopy {
            bail!("import=zero-copy forbids a host copy, but {reason}");
        }
        let (source, host_copy) =
            read_back(self).with_context(|| format!("{reason}; reading it back failed too"))?;
        Ok(Imported {
            source,
            delivery: Delivery {
                route: Route::Readback,
                reason: Some(reason),
            },
            host_copy,
        })
    }

    fn borrow(&self, picture: &Picture, route: Route, mut source: Source) -> Imported {
        if route != Route::Cuda {
            self.loans
                .wait_until_at_most(self.most_held(picture.buffer) - 1);
        }
        source.borrow(self.loans.borrow(picture.buffer));
        Imported {
            source,
            delivery: Delivery {
                route,
                reason: None,
            },
            host_copy: false,
        }
    }

    fn upload(&mut self, picture: &Picture) -> Result<(Source, bool)> {
        system::upload(&mut self.uploader, picture, &self.loans)
    }

    /// A pool whose buffers reach the device faster than the producer's own would, with its allocator.
    pub fn propose_pool(
        &self,
        pad: &gst::Pad,
        caps: &gst::Caps,
        description: &Description,
    ) -> Option<Proposal> {
        let proposal = match (caps::Family::of(caps), self.policy) {
            (caps::Family::Cuda, ImportPolicy::Auto | ImportPolicy::ZeroCopy) => {
                cuda::exportable_pool(pad, caps, description)
            }
            // A software device's own transfer is a host copy, so there is nothing to gain.
            (caps::Family::System, ImportPolicy::Auto) if !self.device.adapter.is_software() => {
                host_pool::new(&self.device, caps, description)
            }
            _ => return None,
        };
        proposal
            .inspect_err(|error| gst::info!(crate::CAT, obj = pad, "offering no pool: {error:#}"))
            .ok()
    }
}

//! From a `GstBuffer` to a frame that the device can read, by the best route that its memory allows.

mod attachment;
pub mod caps;
mod colorimetry;
mod cuda;
mod description;
mod dmabuf;
mod formats;
mod host_pool;
mod import_cache;
mod system;

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use gst::glib;
use vk_shaders::frame::{Source, Uploader};
use vk_shaders::gpu::Device;

pub use description::{Description, Picture};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstVmafCompareImport")]
pub enum ImportPolicy {
    #[default]
    #[enum_value(name = "Import where possible, else copy and say why", nick = "auto")]
    Auto,
    #[enum_value(name = "Any host copy is an error", nick = "zero-copy")]
    ZeroCopy,
    #[enum_value(name = "Map device memory and upload it", nick = "readback")]
    Readback,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    DmaBuf,
    Cuda,
    Readback,
    Upload,
}

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::DmaBuf => "dmabuf",
            Self::Cuda => "cuda",
            Self::Readback => "readback",
            Self::Upload => "upload",
        }
    }
}

/// How a frame reached the device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delivery {
    pub route: Route,
    /// Why device memory was read back.
    pub reason: Option<String>,
}

pub struct Imported {
    pub source: Source,
    pub delivery: Delivery,
    /// The CPU copied the pixels.
    pub host_copy: bool,
}

/// Imports the buffers of one sink.
pub struct Importer {
    device: Arc<Device>,
    policy: ImportPolicy,
    uploader: Uploader,
    dma_bufs: dmabuf::DmaBufImporter,
    cuda: cuda::CudaImporter,
}

impl Importer {
    pub fn new(device: &Arc<Device>, policy: ImportPolicy) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            policy,
            uploader: Uploader::new(device)?,
            dma_bufs: dmabuf::DmaBufImporter::new(device),
            cuda: cuda::CudaImporter::new(device),
        })
    }

    /// Goes by the memory itself: producers send DMA-BUFs under plain caps too.
    pub fn import(&mut self, picture: &Picture) -> Result<Imported> {
        if let Some(planes) = dmabuf::Planes::of(picture)? {
            planes.wait_for_producer()?;
            let outcome = self.unless_readback(|importer| importer.dma_bufs.import(&planes));
            return self.settle(picture, Route::DmaBuf, outcome.map_err(|refusal| (refusal, planes.check_mappable())));
        }
        picture.check_linear()?;
        if let Some(memory) = cuda::memory_of(picture.buffer) {
            let outcome = self.unless_readback(|importer| importer.cuda.import(picture, memory));
            return self.settle(picture, Route::Cuda, outcome.map_err(|refusal| (refusal, Ok(()))));
        }
        if self.policy == ImportPolicy::ZeroCopy {
            bail!("import=zero-copy forbids a host copy, but the frames are in system memory");
        }
        self.upload(picture, Delivery { route: Route::Upload, reason: None })
    }

    fn unless_readback(&mut self, import: impl FnOnce(&mut Self) -> Result<Source>) -> Result<Source> {
        match self.policy {
            ImportPolicy::Readback => bail!("import=readback"),
            ImportPolicy::Auto | ImportPolicy::ZeroCopy => import(self),
        }
    }

    /// A refusal comes with whether the memory can be read back.
    fn settle(
        &mut self,
        picture: &Picture,
        route: Route,
        outcome: Result<Source, (anyhow::Error, Result<()>)>,
    ) -> Result<Imported> {
        let (refusal, mappable) = match outcome {
            Ok(mut source) => {
                source.keep(picture.buffer.clone());
                return Ok(Imported { source, delivery: Delivery { route, reason: None }, host_copy: false });
            }
            Err(refused) => refused,
        };
        let reason = format!("{} memory was not imported: {refusal:#}", route.name());
        if self.policy == ImportPolicy::ZeroCopy {
            bail!("import=zero-copy forbids a host copy, but {reason}");
        }
        let delivery = Delivery { route: Route::Readback, reason: Some(reason.clone()) };
        mappable
            .and_then(|()| self.upload(picture, delivery))
            .with_context(|| format!("{reason}; reading it back failed too"))
    }

    fn upload(&mut self, picture: &Picture, delivery: Delivery) -> Result<Imported> {
        let (source, host_copy) = system::upload(&mut self.uploader, picture)?;
        Ok(Imported { source, delivery, host_copy })
    }

    /// A pool whose buffers reach the device faster than the producer's own would, with its allocator.
    pub fn propose_pool(&self, pad: &gst::Pad, caps: &gst::Caps, description: &Description) -> Option<Proposal> {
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
        proposal.inspect_err(|error| gst::info!(crate::CAT, obj = pad, "offering no pool: {error:#}")).ok()
    }
}

pub struct Proposal {
    pub pool: gst::BufferPool,
    pub allocator: Option<gst::Allocator>,
}

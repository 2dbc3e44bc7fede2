//! The handle to a VA surface, and its two ways to the device.

use std::ffi::c_void;
use std::sync::Arc;

use parking_lot::Mutex;
use vmafcompare_core::format::{FrameLayout, NamedFormat, PerPlane};

use super::api::RawSurface;
use super::prime::Descriptor;
use crate::error::{Error, Result, require};
use crate::frame::Source;
use crate::import::dmabuf::{DmaBuf, DmaBufImporter, LinearReading, TiledPlane};
use crate::import::handle::KeepAlive;

/// A libva surface, with its export and imports.
///
/// Exporting and importing are slow and are done once for each handle, so keep one for each surface of
/// a pool. Clones share the imports.
#[derive(Clone)]
pub struct VaSurface(Arc<Shared>);

struct Shared {
    raw: RawSurface,
    export: Mutex<Option<Arc<Export>>>,
    _keep_alive: KeepAlive,
}

struct Export {
    descriptor: Descriptor,
    /// One for each of the descriptor's objects.
    objects: Vec<DmaBuf>,
}

impl VaSurface {
    /// `display` is a `VADisplay` and `id` a `VASurfaceID`. `keep_alive` is dropped with the last clone.
    ///
    /// # Safety
    /// The display must be initialised, and `id` must name one and the same surface of it, whenever this
    /// handle or a frame made of it is used.
    pub unsafe fn from_raw(
        display: *mut c_void,
        id: u32,
        keep_alive: impl Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Shared {
            // SAFETY: the caller's promise.
            raw: unsafe { RawSurface::new(display, id) },
            export: Mutex::default(),
            _keep_alive: Box::new(keep_alive),
        }))
    }

    pub(crate) fn sync(&self, timeout: std::time::Duration) -> Result<()> {
        self.0.raw.sync(timeout)
    }

    /// A refusal is not kept: it may come of a shortage, and costs little beside the readback.
    fn exported(&self) -> Result<Arc<Export>> {
        let mut known = self.0.export.lock();
        if let Some(export) = &*known {
            return Ok(export.clone());
        }
        let (descriptor, fds) = self.0.raw.export()?;
        log::debug!("exported a VA surface as {descriptor:?}");
        let objects = fds.into_iter().map(DmaBuf::new).collect();
        Ok(known
            .insert(Arc::new(Export {
                descriptor,
                objects,
            }))
            .clone())
    }

    /// `layout` describes a mapping of the surface, not the surface, so only its crop counts here.
    pub(crate) fn import(
        &self,
        importer: &DmaBufImporter,
        format: NamedFormat,
        layout: &FrameLayout,
    ) -> Result<Source> {
        self.0.raw.check_sync()?;
        require!(
            format.va_fourcc().is_some(),
            "surfaces in {format} are not imported"
        );
        let Export {
            descriptor,
            objects,
        } = &*self.exported()?;
        let planes: PerPlane<_> = descriptor
            .planes(format)?
            .into_iter()
            .take(layout.format.plane_count())
            .map(|plane| TiledPlane {
                buffer: &objects[plane.object],
                tiling: plane.tiling,
            })
            .collect();
        let strides = std::array::from_fn(|index| {
            planes
                .get(index)
                .map_or(0, |plane| plane.tiling.pixels.stride as i32)
        });
        let layout = FrameLayout {
            width: descriptor.width,
            height: descriptor.height,
            strides,
            ..*layout
        };
        importer.import(&layout, &planes, LinearReading::InPlace)
    }

    /// The producer's own mapping is no substitute: GStreamer's refuses tiled DMA-BUFs, and in 1.22 it can give
    /// a derived image whose strides are not the video meta's.
    pub(crate) fn read_back<T>(
        &self,
        format: NamedFormat,
        layout: &FrameLayout,
        read: impl FnOnce(&FrameLayout, &[&[u8]]) -> Result<T>,
    ) -> Result<T> {
        // The whole surface is fetched if its size is known: that is what players ask for, so drivers get it right.
        let (width, height) = match self.exported() {
            Ok(export) => (export.descriptor.width, export.descriptor.height),
            Err(_) => (layout.width, layout.height),
        };
        let fourcc = format
            .va_fourcc()
            .ok_or_else(|| Error::Refused(format!("libva has no name for {format}")))?;
        let image = self.0.raw.download(fourcc, width, height)?;
        let layout = FrameLayout {
            width,
            height,
            strides: image.strides(),
            ..*layout
        };
        let windows = layout
            .windows()?
            .into_iter()
            .zip(image.offsets())
            .map(|(window, offset)| window.slice(image.bytes(), offset.into()));
        read(&layout, &windows.collect::<Result<PerPlane<_>, _>>()?)
    }
}

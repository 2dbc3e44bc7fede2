//! VA surfaces: exported once as DMA-BUFs and read in place, or else copied out by their driver.

mod library;
mod prime;

use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use gst::prelude::*;
use parking_lot::Mutex;
use vk_shaders::frame::{FrameLayout, Source, Uploader};

use super::Picture;
use super::attachment::attached;
use super::dmabuf::{DmaBufImporter, Plane, Reading};
use super::formats::va_fourcc;
pub use library::{Surface, check_libraries, is_va};
use prime::Descriptor;

const CONTEXT_TYPE: &str = "gst.va.display.handle";

/// A surface's description, and an fd for each of its objects.
type Export = (Descriptor, Vec<OwnedFd>);

/// The DRM node that the producer on `pad` works on.
pub fn node_upstream_of(pad: &gst::Pad) -> Option<PathBuf> {
    let mut query = gst::query::Context::new(CONTEXT_TYPE);
    let answer = pad.peer_query(&mut query).then(|| query.context())??;
    node_of(&answer.structure().get("gst-display").ok()?)
}

/// A display that the application made itself names none.
fn node_of(display: &gst::Object) -> Option<PathBuf> {
    let path = display
        .has_property("path")
        .then(|| display.property_value("path"))?;
    path.get::<String>().ok().map(PathBuf::from)
}

impl Surface<'_> {
    pub fn node(&self) -> Option<PathBuf> {
        node_of(&self.owner)
    }

    /// The export dies with the memory, as the surface does, so a reused id never finds an old one.
    /// A refusal is not kept: it may come of a shortage, and costs little beside the readback.
    fn exported(&self) -> Result<Arc<Export>> {
        let known = attached(self.memory, Mutex::<Option<Arc<Export>>>::default);
        let mut known = known.lock();
        let export = known
            .take()
            .map_or_else(|| self.export().map(Arc::new), Ok)?;
        Ok(known.insert(export).clone())
    }

    /// The video meta describes a mapping of the surface, not the surface, so only its crop counts here.
    pub fn import(&self, importer: &DmaBufImporter, picture: &Picture) -> Result<Source> {
        let (descriptor, fds) = &*self.exported()?;
        let planes = descriptor
            .planes(picture.format)?
            .into_iter()
            .take(picture.planes.len());
        let planes: Vec<_> = planes
            .map(|plane| Plane {
                owner: self.memory,
                part: plane.object,
                fd: fds[plane.object].as_fd(),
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
            ..picture.layout
        };
        importer.import(&layout, &planes, Reading::InPlace)
    }

    /// GStreamer's own mapping is no substitute: it refuses tiled DMA-BUFs, and in 1.22 it can give
    /// a derived image whose strides are not the video meta's.
    pub fn read_back(&self, uploader: &mut Uploader, picture: &Picture) -> Result<Source> {
        // The whole surface if its size is known: that is what players ask for, so drivers get it right.
        let (width, height) = match self.exported().as_deref() {
            Ok((descriptor, _)) => (descriptor.width, descriptor.height),
            Err(_) => (picture.layout.width, picture.layout.height),
        };
        let fourcc = va_fourcc(picture.format)
            .with_context(|| format!("libva has no name for {}", picture.format))?;
        let image = self.download(fourcc, width, height)?;
        let (layout, bytes) = (
            FrameLayout {
                width,
                height,
                strides: image.strides(),
                ..picture.layout
            },
            image.bytes(),
        );
        let windows = layout
            .windows()?
            .into_iter()
            .zip(image.offsets())
            .map(|(window, offset)| {
                window
                    .bytes(offset.into(), bytes.len() as u64)
                    .map(|range| &bytes[range.start as usize..range.end as usize])
            });
        uploader.upload(&layout, &windows.collect::<Result<Vec<_>>>()?)
    }
}

//! A producer's Vulkan images as linear planes: on their own device, or on the host.

use std::sync::Arc;
use std::time::Duration;

use vmafcompare_core::backend::{Picture, Recycler};
use vmafcompare_core::format::{FrameLayout, PerPlane};

use super::source::{Arrival, Source};
use super::staging::{STAGING_ALIGNMENT, StagingLayout};
use crate::error::{Result, refuse, require};
use crate::gpu::{
    Buffer, Commands, Device, Placement, PlaneCopy, QueueKind, SyncPoint, Timeline, VulkanDevice,
    VulkanFrame, aspects_of,
};

/// A frame in a producer's Vulkan images. They have a size of their own, so only the frame's crop counts.
pub struct VulkanImages {
    device: VulkanDevice,
    frame: Box<dyn VulkanFrame>,
}

/// How the planes will lie in a buffer.
struct Unpacking {
    layout: FrameLayout,
    staging: StagingLayout,
    copies: Vec<PlaneCopy>,
}

impl VulkanImages {
    /// The images must be on `device`.
    pub fn new(device: VulkanDevice, frame: impl VulkanFrame + 'static) -> Self {
        Self {
            device,
            frame: Box::new(frame),
        }
    }

    pub(crate) fn wait(&self, timeout: Duration) -> Result<()> {
        self.device.wait_for(&self.frame.images(), timeout)
    }

    fn unpacking(&self, layout: &FrameLayout) -> Result<Unpacking> {
        let aspects = aspects_of(&self.frame.images())?;
        let Some(aspects) = aspects.get(..layout.format.plane_count()) else {
            refuse!("the frame's Vulkan images have too few planes")
        };
        let [width, height] = aspects[0].size;
        let mut layout = FrameLayout {
            width,
            height,
            ..*layout
        };
        for (plane, aspect) in aspects.iter().enumerate() {
            let row_bytes = u64::from(aspect.size[0] * aspect.texel_bytes);
            layout.strides[plane] = row_bytes.next_multiple_of(STAGING_ALIGNMENT) as i32;
        }
        let windows = layout.windows()?;
        let lengths = windows
            .iter()
            .map(|window| window.rows.len() as u64 * window.stride as u64);
        let staging = StagingLayout::new(lengths);
        let mut copies = Vec::new();
        for (plane, (&aspect, window)) in aspects.iter().zip(windows).enumerate() {
            let [columns, rows] = aspect.size;
            require!(
                aspect.texel_bytes == layout.format.grid(plane).1.bytes()
                    && window.row_bytes() <= columns * aspect.texel_bytes
                    && window.rows.end <= rows,
                "plane {plane} of the Vulkan images does not suit the frame's format and size"
            );
            copies.push(PlaneCopy {
                aspect,
                rows: window.rows,
                offset: staging.offsets[plane],
                stride: window.stride as u32,
            });
        }
        Ok(Unpacking {
            layout,
            staging,
            copies,
        })
    }

    /// Gives `read` the bytes of each window of the layout that it is given.
    pub(crate) fn read_back<T>(
        &self,
        picture: &Picture,
        read: impl FnOnce(&FrameLayout, &[&[u8]]) -> Result<T>,
    ) -> Result<T> {
        let Unpacking {
            layout,
            staging,
            copies,
        } = self.unpacking(&picture.layout)?;
        let windows = layout.windows()?;
        let split = |bytes: &[u8]| {
            let planes = windows.iter().zip(&staging.offsets);
            let planes = planes
                .map(|(window, &offset)| &bytes[offset as usize..][..window.length() as usize]);
            read(&layout, &planes.collect::<PerPlane<_>>())
        };
        self.device.read_frame(
            &*self.frame,
            picture.lender().hold(),
            (&copies, staging.size),
            picture.producer_timeout,
            split,
        )?
    }
}

/// Copies images on the device that both holds and scores them.
///
/// The copy is submitted at once, and not with the frame's batch: whoever gets the images next has to know the
/// values that their semaphores will have.
pub struct ImageCopier {
    device: Arc<Device>,
    last: Option<SyncPoint>,
    transfers: Recycler<(Commands, Buffer)>,
}

impl ImageCopier {
    pub fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            last: None,
            transfers: Recycler::default(),
        }
    }

    pub fn copy(&mut self, images: &VulkanImages, layout: &FrameLayout) -> Result<Source> {
        let device = &self.device;
        if let Err(reason) = images.device.check_features() {
            refuse!("{reason}");
        }
        require!(
            device.producer.as_ref() == Some(&images.device),
            "the images are on another Vulkan device than the scoring"
        );
        let Unpacking {
            layout,
            staging,
            copies,
        } = images.unpacking(layout)?;
        let create = || -> Result<_> {
            let buffer = Buffer::new(device, staging.size, Placement::Device)?;
            Ok((Commands::new(device, QueueKind::Compute)?, buffer))
        };
        let mut transfer = self
            .transfers
            .lease(|(_, buffer)| buffer.size >= staging.size, create)?;
        let (commands, buffer) = &mut *transfer;
        let rows = staging.verbatim_rows(&layout.windows()?, buffer.address);
        let mut source = Source::new(device, &layout, rows)?;
        let last = match &mut self.last {
            Some(last) => last,
            unstarted => unstarted.insert(Timeline::start(device, false)?),
        };
        let done = last.next();
        device.submit_copies(commands, &*images.frame, &copies, buffer, &done)?;
        *last = done.clone();
        source.arrival = Some(Arrival {
            sync_point: done,
            foreign: false,
        });
        source.keep(transfer);
        Ok(source)
    }
}

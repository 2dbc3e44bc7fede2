//! Takes a producer's picture in place, or copies it.

use std::sync::Arc;

use vmafcompare_core::backend::{
    BackendError, Counter, Delivery, ImportPolicy, Imported, Importer, MemoryError, Picture,
    PlaneReader, Route, Source,
};
use vmafcompare_core::format::FrameLayout;

use super::ingest;
use super::pixels::{Frame, FrameBuffers};

/// Waits for the producer of a picture in device memory, and gives the reader its planes. It returns the route
/// that a device would have taken, or nothing for host memory, which it leaves alone.
pub type ReadBack = fn(&Picture, PlaneReader) -> Result<Option<Route>, BackendError>;

/// Small frames come in large batches, and any number of them is held up to this size in all.
const NEGLIGIBLE_BYTES: u64 = 16 << 20;

pub(crate) struct CpuImporter {
    policy: ImportPolicy,
    read_back: ReadBack,
    buffers: FrameBuffers,
    /// The producer's buffers that are held.
    held: Counter,
    max_held: usize,
}

fn unreadable(cause: impl Into<MemoryError>) -> BackendError {
    BackendError::Refused(cause.into().to_string())
}

impl CpuImporter {
    /// Beyond `max_held` frames it copies. A producer's buffer may have padding, and chroma that no metric
    /// reads, which the store does not count.
    pub fn new(policy: ImportPolicy, read_back: ReadBack, max_held: usize) -> Self {
        Self {
            policy,
            read_back,
            buffers: FrameBuffers::default(),
            held: Counter::default(),
            max_held,
        }
    }

    /// Says why a picture cannot be read where it is, unless it can.
    fn in_place(&self, picture: &Picture, is_live: bool) -> Result<Frame, &'static str> {
        const UNAVAILABLE: &str = "the producer cannot spare its buffers";
        let layout = &picture.layout;
        let held = self.held.count();
        let holds_enough = held >= self.max_held
            && held as u64 * layout.frame_format().bytes() >= NEGLIGIBLE_BYTES;
        // Pairing may hold a frame for seconds, and no live producer is to wait for that.
        if is_live || holds_enough && self.policy != ImportPolicy::ZeroCopy {
            return Err(UNAVAILABLE);
        }
        if !ingest::is_planar(layout) {
            return Err("the frames' samples have to be unpacked or turned");
        }
        // The copy reports what is wrong with the layout or the memory.
        let windows = layout.windows().map_err(|_| UNAVAILABLE)?;
        let mapped = picture.lender().keep_mapped(&windows).ok_or(UNAVAILABLE)?;
        let planes = (0..windows.len()).map(|plane| mapped.window(plane));
        if !ingest::have_lengths(&windows, planes) {
            return Err(UNAVAILABLE);
        }
        ingest::in_place(layout, mapped, self.held.ticket())
            .ok_or("the frames' words are misaligned")
    }

    /// Also returns the route that a device would have taken, if the picture is in device memory.
    fn copy(&self, picture: &Picture) -> Result<(Frame, Option<Route>), BackendError> {
        let mut copied = None;
        let mut copy = |layout: &FrameLayout, planes: &[&[u8]]| {
            copied = Some(ingest::copy(layout, planes, &self.buffers));
        };
        let route = (self.read_back)(picture, &mut copy)?;
        if route.is_none() {
            let layout = &picture.layout;
            let windows = layout.windows().map_err(unreadable)?;
            let mapped = picture
                .lender()
                .map(&windows, &mut |planes| copy(layout, planes));
            mapped.map_err(unreadable)?;
        }
        let unmapped = || BackendError::Refused("the frame's memory was not mapped".into());
        Ok((copied.ok_or_else(unmapped)??, route))
    }
}

impl Importer for CpuImporter {
    fn import(&mut self, picture: &Picture, is_live: bool) -> Result<Imported, BackendError> {
        let mut delivery = Delivery {
            route: Route::Upload,
            reason: None,
        };
        let in_place = self.in_place(picture, is_live);
        let host_copy = in_place.is_err();
        let frame = match in_place {
            Ok(frame) => frame,
            Err(cause) if self.policy == ImportPolicy::ZeroCopy => {
                let reason = format!("the CPU does the scoring, and {cause}");
                return Err(BackendError::HostCopyForbidden(reason));
            }
            Err(cause) => {
                log::trace!("a frame is copied: {cause}");
                let (frame, route) = self.copy(picture)?;
                if let Some(route) = route {
                    let name = route.name();
                    delivery = Delivery {
                        route: Route::Readback,
                        reason: Some(format!(
                            "{name} memory was not imported: the CPU does the scoring"
                        )),
                    };
                }
                frame
            }
        };
        Ok(Imported {
            source: Source::new(Arc::new(frame), false),
            delivery,
            host_copy,
        })
    }

    fn is_full_for(&self, _picture: &Picture, _frame_duration: Option<u64>) -> bool {
        false
    }

    /// Only buffers that their producer can spare are held, so nobody waits for them.
    fn drain(&self) {}
}

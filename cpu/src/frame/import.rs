//! Takes a producer's picture in place, or copies it.

use std::sync::Arc;

use vmafcompare_core::backend::{
    BackendError, Delivery, Imported, Importer, MemoryError, Picture, Route, Source,
};

use super::ingest;
use super::pixels::FrameBuffers;

#[derive(Default)]
pub(crate) struct CpuImporter {
    buffers: FrameBuffers,
}

fn unreadable(cause: impl Into<MemoryError>) -> BackendError {
    BackendError::Refused(cause.into().to_string())
}

impl Importer for CpuImporter {
    fn import(&mut self, picture: &Picture, _is_live: bool) -> Result<Imported, BackendError> {
        let layout = &picture.layout;
        let lender = picture.lender();
        let windows = layout.windows().map_err(unreadable)?;
        let mut frame = None;
        if ingest::is_planar(layout)
            && let Some(mapped) = lender.keep_mapped(&windows).map_err(unreadable)?
        {
            frame = ingest::in_place(layout, mapped);
        }
        let host_copy = frame.is_none();
        if host_copy {
            let mut buffer = Some(self.buffers.take(layout.frame_format())?);
            let mut copy = |planes: &[&[u8]]| {
                frame = buffer
                    .take()
                    .map(|buffer| ingest::copy(layout, &windows, planes, buffer));
            };
            lender.map(&windows, &mut copy).map_err(unreadable)?;
        }
        let frame = frame
            .ok_or_else(|| BackendError::Refused("the frame's memory was not mapped".into()))?;
        Ok(Imported {
            source: Source::new(Arc::new(frame), false),
            delivery: Delivery {
                route: Route::Upload,
                reason: None,
            },
            host_copy,
        })
    }

    fn is_full_for(&self, _picture: &Picture, _frame_duration: Option<u64>) -> bool {
        false
    }

    fn drain(&self) {}
}

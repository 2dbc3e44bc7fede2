//! The frames that jobs read, which may have to be converted first.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use vmafcompare_core::backend::{BackendError, StoredFrame};
use vmafcompare_core::format::Conversion;

use super::store::Slot;
use crate::frame::{Frame, FrameBuffer, FrameBuffers, Resampler};
use crate::scratch::Scratch;
use crate::simd::InstructionSet;

/// This is more than a bitrate ladder has rungs.
const MAX_RESAMPLERS: usize = 16;

/// A frame at its plan's format.
#[derive(Clone)]
pub(super) enum Input {
    Stored(Arc<Frame>),
    Converted(Arc<Converted>),
}

impl Input {
    /// This may convert the frame, or wait for the thread that does. It must not be called within a pass.
    pub fn frame(&self) -> &Frame {
        match self {
            Self::Stored(frame) => frame,
            Self::Converted(converted) => converted.frame(),
        }
    }
}

/// A frame's copy at another format, which the first thread to need it makes.
pub(super) struct Converted {
    resampler: Arc<Resampler>,
    source: Arc<Frame>,
    unfilled: Mutex<Option<FrameBuffer>>,
    target: OnceLock<Frame>,
}

impl Converted {
    pub fn frame(&self) -> &Frame {
        self.target.get_or_init(|| {
            let unfilled = self.unfilled.lock().take();
            let mut target = unfilled.expect("scaling failed on another thread");
            Scratch::with(|scratch| self.resampler.run(&self.source, &mut target, scratch));
            target.into()
        })
    }
}

pub(super) struct Converter {
    set: InstructionSet,
    /// The newest comes last.
    resamplers: Vec<Arc<Resampler>>,
    buffers: FrameBuffers,
}

impl Converter {
    pub fn new(set: InstructionSet) -> Self {
        Self {
            set,
            resamplers: Vec::new(),
            buffers: FrameBuffers::default(),
        }
    }

    /// `unconverted` gains the frame's copy, if no earlier job has asked for it.
    pub fn input(
        &mut self,
        frame: &StoredFrame,
        conversion: Option<Conversion>,
        unconverted: &mut Vec<Arc<Converted>>,
    ) -> Result<Input, BackendError> {
        let slot = Slot::of(frame)?;
        let source = slot.ingested()?.clone();
        let Some(conversion) = conversion else {
            return Ok(Input::Stored(source));
        };
        let converted = slot.converted.lock().get_or_make(conversion, || {
            let converted = Arc::new(Converted {
                resampler: self.resampler(conversion),
                source,
                unfilled: Mutex::new(Some(self.buffers.take(conversion.target.format)?)),
                target: OnceLock::new(),
            });
            unconverted.push(converted.clone());
            Ok(converted)
        });
        converted.map(Input::Converted)
    }

    fn resampler(&mut self, conversion: Conversion) -> Arc<Resampler> {
        let mut resamplers = self.resamplers.iter();
        if let Some(known) = resamplers.find(|known| known.conversion == conversion) {
            return known.clone();
        }
        if self.resamplers.len() == MAX_RESAMPLERS {
            self.resamplers.remove(0);
        }
        let resampler = Arc::new(Resampler::new(self.set, conversion));
        self.resamplers.push(resampler.clone());
        resampler
    }
}

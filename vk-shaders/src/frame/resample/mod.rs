//! Bringing a stored frame to the framing, size, depth, chroma and colour that it is scored at.

mod ictcp;
mod linear;
mod tables;

use std::sync::Arc;

use ictcp::ToIctcp;
use linear::Linear;
use tables::Tables;
use vmafcompare_core::format::Conversion;

use crate::error::Result;
use crate::gpu::{Buffer, Commands, Device};

enum Method {
    Linear(Linear),
    ToIctcp(ToIctcp),
}

pub(crate) struct Resampler {
    pub conversion: Conversion,
    method: Method,
    _tables: Vec<Buffer>,
}

impl Resampler {
    /// Records the writing of its tables. A barrier must come before [`Self::record`].
    pub fn new(
        device: &Arc<Device>,
        conversion: Conversion,
        commands: &mut Commands,
    ) -> Result<Self> {
        conversion.check()?;
        let mut tables = Tables {
            device,
            commands,
            buffers: Vec::new(),
        };
        let method = match conversion.hdr {
            Some(source) => Method::ToIctcp(ToIctcp::new(conversion, source, &mut tables)?),
            None => Method::Linear(Linear::new(conversion, &mut tables)?),
        };
        Ok(Self {
            conversion,
            method,
            _tables: tables.buffers,
        })
    }

    /// The addresses are of whole frames: the source's and the target's.
    pub fn record(&self, frames: [u64; 2], commands: &mut Commands) {
        match &self.method {
            Method::Linear(method) => method.record(frames, commands),
            Method::ToIctcp(method) => method.record(frames, commands),
        }
    }
}

//! Imports each memory once. Refusals are remembered too, since asking again costs as much, but a shortage may pass.

use std::sync::Arc;

use parking_lot::Mutex;
use vmafcompare_core::format::PixelFormat;

use crate::error::{Error, Result};
use crate::frame::Import;
use crate::gpu::{Device, Tiling};

/// This is enough for every plane on a few devices. A memory whose layout keeps changing loses its oldest.
const MAX_VIEWS: usize = 8;

/// How a memory is looked at.
#[derive(Debug, PartialEq)]
pub enum View {
    Whole,
    Image {
        format: PixelFormat,
        size: (u32, u32),
        plane: usize,
        tiling: Tiling,
    },
}

struct CachedImport {
    device: Arc<Device>,
    view: View,
    outcome: Result<Arc<Import>, String>,
}

/// The imports of one memory.
#[derive(Default)]
pub struct ImportCache(Mutex<Vec<CachedImport>>);

impl ImportCache {
    pub fn get(
        &self,
        device: &Arc<Device>,
        view: View,
        import: impl FnOnce() -> Result<Import>,
    ) -> Result<Arc<Import>> {
        let mut entries = self.0.lock();
        // An import keeps its device open.
        entries.retain(|entry| !entry.device.is_lost());
        if let Some(known) = entries
            .iter()
            .find(|entry| Arc::ptr_eq(&entry.device, device) && entry.view == view)
        {
            return known.outcome.clone().map_err(Error::Refused);
        }
        let outcome = import().map(Arc::new);
        match &outcome {
            Ok(_) => log::debug!("imported a memory as {view:?}"),
            Err(refusal) => log::debug!("a memory was refused as {view:?}: {refusal}"),
        }
        if !outcome.as_ref().is_err_and(Error::is_shortage) {
            let outcome = outcome.as_ref().cloned().map_err(Error::to_string);
            entries.truncate(MAX_VIEWS - 1);
            entries.insert(
                0,
                CachedImport {
                    device: device.clone(),
                    view,
                    outcome,
                },
            );
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;

    use super::*;
    use crate::gpu::DeviceChoice;

    #[test]
    fn a_refusal_is_remembered_but_a_shortage_is_not() -> Result<()> {
        let device = Device::open(&DeviceChoice::Best)?;
        let cache = ImportCache::default();
        let mut asked = Vec::new();
        for errno in [Errno::MFILE, Errno::MFILE, Errno::BADF, Errno::INVAL] {
            let import = || {
                asked.push(errno);
                Err(Error::os("importing", errno))
            };
            assert!(cache.get(&device, View::Whole, import).is_err());
        }
        assert_eq!(asked, [Errno::MFILE, Errno::MFILE, Errno::BADF]);
        Ok(())
    }
}

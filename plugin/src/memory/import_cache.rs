//! Imports each memory once. Refusals are remembered too, since asking again costs as much, but a shortage may pass.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use vk_shaders::frame::{Import, PixelFormat};
use vk_shaders::gpu::{Device, Tiling};

use super::attachment::attached;

/// Enough for every plane on a few devices. A memory whose layout keeps changing loses its oldest.
const MAX_VIEWS: usize = 8;

/// How a memory is looked at.
#[derive(PartialEq)]
pub enum View {
    Whole {
        part: usize,
    },
    Image {
        format: PixelFormat,
        size: (u32, u32),
        plane: usize,
        tiling: Tiling,
    },
}

struct Entry {
    device: Arc<Device>,
    view: View,
    outcome: Result<Arc<Import>, String>,
}

pub fn cached(
    memory: &gst::MemoryRef,
    device: &Arc<Device>,
    view: View,
    import: impl FnOnce() -> Result<Import>,
) -> Result<Arc<Import>> {
    let entries = attached(memory, Mutex::<Vec<Entry>>::default);
    let mut entries = entries.lock();
    // An import keeps its device open.
    entries.retain(|entry| !entry.device.is_lost());
    if let Some(known) = entries
        .iter()
        .find(|entry| Arc::ptr_eq(&entry.device, device) && entry.view == view)
    {
        return known.outcome.clone().map_err(|refusal| anyhow!(refusal));
    }
    let outcome = import().map(Arc::new);
    gst::debug!(
        crate::CAT,
        "imported {memory:?}: {:?}",
        outcome.as_ref().map(drop)
    );
    if !outcome.as_ref().is_err_and(Import::may_succeed_after) {
        let outcome = outcome
            .as_ref()
            .cloned()
            .map_err(|refusal| format!("{refusal:#}"));
        entries.truncate(MAX_VIEWS - 1);
        entries.insert(
            0,
            Entry {
                device: device.clone(),
                view,
                outcome,
            },
        );
    }
    outcome
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;
    use vk_shaders::gpu::DeviceChoice;

    use super::*;

    #[test]
    fn a_refusal_is_remembered_but_a_shortage_is_not() -> Result<()> {
        gst::init()?;
        let (device, memory) = (
            Device::open(&DeviceChoice::Best)?,
            gst::Memory::with_size(1),
        );
        let mut asked = Vec::new();
        for errno in [Errno::MFILE, Errno::MFILE, Errno::BADF, Errno::INVAL] {
            let import = || {
                asked.push(errno);
                Err(anyhow::Error::new(std::io::Error::from(errno)).context("importing"))
            };
            assert!(cached(&memory, &device, View::Whole { part: 0 }, import).is_err());
        }
        assert_eq!(asked, [Errno::MFILE, Errno::MFILE, Errno::BADF]);
        Ok(())
    }
}

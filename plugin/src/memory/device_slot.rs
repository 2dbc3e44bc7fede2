//! Which Vulkan device does the scoring. With `device=auto` it is the one that the producer's frames are on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::prelude::*;
use parking_lot::Mutex;
use vk_shaders::gpu::{Device, DeviceChoice};

use super::{ImportPolicy, caps, cuda, va};

/// How long the first frame waits for a `decodebin3` on the other sink to plug its decoder.
const PLUGGING_PATIENCE: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Holds the best device until a producer names its own, or the first frame has come.
pub struct DeviceSlot {
    sinks: [gst::Pad; 2],
    policy: ImportPolicy,
    state: Mutex<State>,
}

struct State {
    device: Arc<Device>,
    caps: gst::Caps,
    settled: bool,
}

impl DeviceSlot {
    pub fn open(choice: &DeviceChoice, sinks: &[gst::Pad; 2], policy: ImportPolicy) -> Result<Self> {
        let automatic = *choice == DeviceChoice::Best;
        let producers = automatic.then(|| open_first(upstream_devices(sinks))).flatten();
        let settled = !automatic || producers.is_some();
        let device = producers.map_or_else(|| Device::open(choice), Ok)?;
        let state =
            State { caps: caps::for_device(&device, policy), settled: settled || !device.adapter.has_rivals, device };
        Ok(Self { sinks: sinks.clone(), policy, state: Mutex::new(state) })
    }

    /// It no longer changes after [`Self::settle`].
    pub fn get(&self) -> Arc<Device> {
        self.state.lock().device.clone()
    }

    /// What the sinks accept. Whoever asks may be a decoder that has just been plugged.
    pub fn caps(&self) -> gst::Caps {
        self.follow(upstream_devices(&self.sinks));
        self.state.lock().caps.clone()
    }

    /// To be called before `buffer` is scored.
    pub fn settle(&self, buffer: &gst::BufferRef) {
        let deadline = Instant::now() + PLUGGING_PATIENCE;
        let own = || std::iter::once(buffer).filter_map(device_of);
        while !self.follow(own().chain(upstream_devices(&self.sinks))) {
            if Instant::now() > deadline || !self.sinks.iter().any(awaits_producer) {
                self.state.lock().settled = true;
                return;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns whether the device is settled. No lock is held while producers are asked.
    fn follow(&self, candidates: impl Iterator<Item = DeviceChoice>) -> bool {
        if self.state.lock().settled {
            return true;
        }
        let Some(device) = open_first(candidates) else { return false };
        let mut state = self.state.lock();
        if !state.settled {
            *state = State { caps: caps::for_device(&device, self.policy), device, settled: true };
        }
        true
    }
}

/// Nothing upstream has any idea yet of what it will send.
fn awaits_producer(sink: &gst::Pad) -> bool {
    let idle = !sink.pad_flags().intersects(gst::PadFlags::FLUSHING | gst::PadFlags::EOS);
    idle && !sink.has_current_caps() && sink.peer_query_caps(None).is_any()
}

fn upstream_devices(sinks: &[gst::Pad]) -> impl Iterator<Item = DeviceChoice> {
    sinks.iter().flat_map(|sink| {
        [cuda::uuid_upstream_of(sink).map(DeviceChoice::Uuid), va::node_upstream_of(sink).map(DeviceChoice::DrmNode)]
            .into_iter()
            .flatten()
    })
}

fn device_of(buffer: &gst::BufferRef) -> Option<DeviceChoice> {
    let node = || va::Surface::of(buffer).ok()??.node().map(DeviceChoice::DrmNode);
    cuda::uuid_of(buffer).map(DeviceChoice::Uuid).or_else(node)
}

fn open_first(mut candidates: impl Iterator<Item = DeviceChoice>) -> Option<Arc<Device>> {
    candidates.find_map(|choice| {
        let opened = Device::open(&choice);
        gst::info!(crate::CAT, "a producer is on {choice:?}: {:?}", opened.as_ref().map(|device| &device.adapter.name));
        opened.ok()
    })
}

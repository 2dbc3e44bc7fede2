//! Which Vulkan device does the scoring. With `device=auto` it is the one that the producer's frames are on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use gst::prelude::*;
use parking_lot::Mutex;
use vk_shaders::gpu::{Device, DeviceChoice};

use super::caps::{self, Family};
use super::{ImportPolicy, cuda, va};

/// How long the first frame waits to learn the other sink's device. It may be what that sink is waiting for.
const FILE_TIMEOUT: Duration = Duration::from_secs(5);
const LIVE_TIMEOUT: Duration = Duration::from_millis(200);
/// Elements to look through. A pipeline may have a loop.
const LONGEST_CHAIN: usize = 64;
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
    /// One sink's first frame has come, and named no device.
    has_frame: bool,
    settled: bool,
}

impl DeviceSlot {
    pub fn open(
        choice: &DeviceChoice,
        sinks: &[gst::Pad; 2],
        policy: ImportPolicy,
    ) -> Result<Self> {
        let automatic = *choice == DeviceChoice::Best;
        let producers = automatic
            .then(|| open_first(upstream_devices(sinks)))
            .flatten();
        let settled = !automatic || producers.is_some();
        let device = producers.map_or_else(|| Device::open(choice), Ok)?;
        let state = State {
            caps: caps::for_device(&device, policy),
            has_frame: false,
            settled: settled || !device.adapter.has_rivals,
            device,
        };
        Ok(Self {
            sinks: sinks.clone(),
            policy,
            state: Mutex::new(state),
        })
    }

    /// After [`Self::settle`], only [`Self::reopen`] changes it.
    pub fn get(&self) -> Arc<Device> {
        self.state.lock().device.clone()
    }

    /// Opens the same GPU again, if the device is lost.
    pub fn reopen(&self) -> Result<Arc<Device>> {
        let last = self.get();
        if last.is_lost() {
            let (uuid, name) = (last.adapter.uuid, &last.adapter.name);
            let mut device = Device::open(&DeviceChoice::Uuid(uuid))?;
            // A second driver for the GPU has the same UUID, but may not import the modifiers that were negotiated.
            if device.adapter.name != *name {
                let namesake = Device::open(&DeviceChoice::NameFragment(name.clone()));
                device = namesake
                    .ok()
                    .filter(|found| found.adapter.uuid == uuid)
                    .unwrap_or(device);
            }
            self.state.lock().device = device;
        }
        Ok(self.get())
    }

    /// What the sinks accept. Whoever asks may be a decoder that has just been plugged.
    pub fn caps(&self) -> gst::Caps {
        self.follow(upstream_devices(&self.sinks));
        self.state.lock().caps.clone()
    }

    /// To be called before `buffer` is scored. Among several GPUs, a first frame that names none waits for the other sink's.
    pub fn settle(&self, buffer: &gst::BufferRef) {
        if self.follow(std::iter::once(buffer).filter_map(device_of)) {
            return;
        }
        let timeout = if self.sinks.iter().any(is_live) {
            LIVE_TIMEOUT
        } else {
            FILE_TIMEOUT
        };
        let deadline = Instant::now() + timeout;
        let is_second = std::mem::replace(&mut self.state.lock().has_frame, true);
        while !self.follow(upstream_devices(&self.sinks)) {
            let flushing = self
                .sinks
                .iter()
                .any(|sink| sink.pad_flags().contains(gst::PadFlags::FLUSHING));
            if is_second
                || flushing
                || Instant::now() > deadline
                || !self.sinks.iter().any(may_name_a_device)
            {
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
        let Some(device) = open_first(candidates) else {
            return false;
        };
        let mut state = self.state.lock();
        if !state.settled {
            state.caps = caps::for_device(&device, self.policy);
            (state.device, state.settled) = (device, true);
        }
        true
    }
}

fn is_live(sink: &gst::Pad) -> bool {
    let mut query = gst::query::Latency::new();
    sink.peer_query(&mut query) && query.result().0
}

/// Goes by pad templates where there are no caps yet. A caps query would race with the producer's own
/// negotiation, which crashes `v4l2src`.
fn may_name_a_device(sink: &gst::Pad) -> bool {
    let on_a_device = |caps: gst::Caps| {
        caps.iter_with_features()
            .any(|(_, features)| matches!(Family::with(features), Family::Va | Family::Cuda))
    };
    // Such as a queue's, or an unlinked `decodebin3`'s.
    let passes_anything = |caps: &gst::Caps| {
        caps.is_any()
            || caps
                .iter_with_features()
                .any(|(_, features)| features.is_any())
    };
    let earlier = |src: &gst::Pad| {
        src.iterate_internal_links()
            .into_iter()
            .next()?
            .ok()?
            .peer()
    };
    let templates = std::iter::successors(sink.peer(), earlier).map(|src| src.pad_template_caps());
    let caps = sink.current_caps().or_else(|| {
        templates
            .take(LONGEST_CHAIN)
            .find(|caps| !passes_anything(caps))
    });
    !sink.pad_flags().contains(gst::PadFlags::EOS) && caps.is_none_or(on_a_device)
}

fn upstream_devices(sinks: &[gst::Pad]) -> impl Iterator<Item = DeviceChoice> {
    sinks.iter().flat_map(|sink| {
        [
            cuda::uuid_upstream_of(sink).map(DeviceChoice::Uuid),
            va::node_upstream_of(sink).map(DeviceChoice::DrmNode),
        ]
        .into_iter()
        .flatten()
    })
}

fn device_of(buffer: &gst::BufferRef) -> Option<DeviceChoice> {
    let node = || {
        va::Surface::of(buffer)
            .ok()??
            .node()
            .map(DeviceChoice::DrmNode)
    };
    cuda::uuid_of(buffer).map(DeviceChoice::Uuid).or_else(node)
}

fn open_first(mut candidates: impl Iterator<Item = DeviceChoice>) -> Option<Arc<Device>> {
    candidates.find_map(|choice| {
        let opened = Device::open(&choice);
        gst::info!(
            crate::CAT,
            "a producer is on {choice:?}: {:?}",
            opened.as_ref().map(|device| &device.adapter.name)
        );
        opened.ok()
    })
}

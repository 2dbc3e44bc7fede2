//! Which device does the scoring. With `device=auto` it is the one that the producer's frames are on.

use std::sync::Once;
use std::time::{Duration, Instant};

use gst::prelude::*;
use parking_lot::Mutex;
use vmafcompare::{Device, DeviceBuilder, DeviceChoice, Error};

use super::caps::{self, Family};
use super::policy::ImportPolicy;
use super::upstream::producer_of;
use super::{cuda, va, vulkan};

/// How long the first frame waits to learn the other sink's device. It may be what that sink is waiting for.
const FILE_TIMEOUT: Duration = Duration::from_secs(5);
const LIVE_TIMEOUT: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Holds the best device until a producer names its own, or the first frame has come.
pub struct DeviceSlot {
    sinks: Vec<gst::Pad>,
    policy: ImportPolicy,
    is_automatic: bool,
    state: Mutex<State>,
    /// The first frame looks for a producer of Vulkan images, and the other sink's waits meanwhile.
    vulkan_search: Once,
}

struct State {
    device: Device,
    caps: gst::Caps,
    /// One sink's first frame has come, and named no device.
    has_frame: bool,
    is_final: bool,
}

impl State {
    fn settle_on(&mut self, device: Device, policy: ImportPolicy) {
        self.caps = caps::for_device(&device, policy);
        self.device = device;
        self.is_final = true;
    }
}

impl DeviceSlot {
    pub fn open(
        builder: &DeviceBuilder,
        sinks: Vec<gst::Pad>,
        policy: ImportPolicy,
    ) -> Result<Self, Error> {
        let automatic = builder.may_follow_producer();
        let producers = automatic
            .then(|| open_first(upstream_devices(&sinks)))
            .flatten();
        let is_final = !automatic || producers.is_some();
        let device = producers.map_or_else(|| builder.open(), Ok)?;
        let state = State {
            caps: caps::for_device(&device, policy),
            has_frame: false,
            is_final: is_final || !device.has_rivals(),
            device,
        };
        Ok(Self {
            sinks,
            policy,
            is_automatic: automatic,
            state: Mutex::new(state),
            vulkan_search: Once::new(),
        })
    }

    /// The device does not change after [`Self::finalize`].
    pub fn get(&self) -> Device {
        self.state.lock().device.clone()
    }

    /// What `sink` accepts. Whoever asks may be a decoder that has just been plugged.
    pub fn caps(&self, sink: &gst::Pad) -> gst::Caps {
        self.follow(upstream_devices(&self.sinks));
        let mut accepted = self.state.lock().caps.clone();
        // That plugin offers one modifier for each format, and its surfaces can be read back under any.
        if va::is_producer(sink) {
            accepted.make_mut().append(caps::drm_formats(None));
        }
        accepted
    }

    /// Makes the choice of device final, which must happen before `buffer` is scored.
    /// Among several GPUs, a first frame that names none waits for the other sink's.
    pub fn finalize(&self, buffer: &gst::BufferRef) {
        self.vulkan_search.call_once(|| self.join_vulkan_producer());
        if self.follow(std::iter::once(buffer).filter_map(device_of)) {
            return;
        }
        let deadline = self.deadline();
        let is_second = std::mem::replace(&mut self.state.lock().has_frame, true);
        let is_last = is_second || self.sinks.len() == 1;
        while !self.follow(upstream_devices(&self.sinks)) {
            if is_last || self.is_over(deadline) || !self.sinks.iter().any(may_name_a_device) {
                gst::debug!(crate::CAT, "no producer has named a device");
                self.state.lock().is_final = true;
                return;
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// When to stop waiting for a producer.
    fn deadline(&self) -> Instant {
        let is_live = self.sinks.iter().any(is_live);
        Instant::now() + if is_live { LIVE_TIMEOUT } else { FILE_TIMEOUT }
    }

    fn is_over(&self, deadline: Instant) -> bool {
        let is_flushing = |sink: &gst::Pad| sink.pad_flags().contains(gst::PadFlags::FLUSHING);
        Instant::now() > deadline || self.sinks.iter().any(is_flushing)
    }

    /// Vulkan images are read in place only on their producer's own device. That one imports nothing else, so it is
    /// not taken beside other device memory.
    fn join_vulkan_producer(&self) {
        let has_other_memory = |sink: &gst::Pad| {
            let family = sink.current_caps().map(|caps| Family::of(&caps));
            matches!(family, Some(Family::Cuda | Family::DmaBuf | Family::Va))
        };
        let Some(sink) = self.sinks.iter().find(|sink| gets_vulkan_images(sink)) else {
            return;
        };
        if self.policy == ImportPolicy::Readback || self.sinks.iter().any(has_other_memory) {
            return;
        }
        // A producer that has yet to send its caps may have yet to open its device.
        let deadline = self.deadline();
        let mut producer = vulkan::device_upstream_of(sink);
        while producer.is_none() && !sink.has_current_caps() && !self.is_over(deadline) {
            std::thread::sleep(POLL_INTERVAL);
            producer = vulkan::device_upstream_of(sink);
        }
        let Some(device) = open_first(producer.map(DeviceChoice::Producers).into_iter()) else {
            return;
        };
        let mut state = self.state.lock();
        if self.is_automatic || state.device.uuid() == device.uuid() {
            state.settle_on(device, self.policy);
        }
    }

    /// Returns whether the choice is final. No lock is held while producers are asked.
    fn follow(&self, candidates: impl Iterator<Item = DeviceChoice>) -> bool {
        if self.state.lock().is_final {
            return true;
        }
        let Some(device) = open_first(candidates) else {
            return false;
        };
        let mut state = self.state.lock();
        if !state.is_final {
            state.settle_on(device, self.policy);
        }
        true
    }
}

fn is_live(sink: &gst::Pad) -> bool {
    let mut query = gst::query::Latency::new();
    sink.peer_query(&mut query) && query.result().0
}

/// The kinds of memory that `sink` may get, if that is known.
///
/// It goes by pad templates where there are no caps yet. A caps query would race with the producer's own
/// negotiation, which crashes `v4l2src`.
fn possible_families(sink: &gst::Pad) -> Option<Vec<Family>> {
    let caps = (sink.current_caps()).or_else(|| Some(producer_of(sink)?.pad_template_caps()))?;
    let features = caps.iter_with_features().map(|(_, features)| features);
    Some(features.map(Family::with).collect())
}

fn may_name_a_device(sink: &gst::Pad) -> bool {
    let on_a_device =
        |families: Vec<_>| families.contains(&Family::Va) || families.contains(&Family::Cuda);
    !sink.pad_flags().contains(gst::PadFlags::EOS)
        && possible_families(sink).is_none_or(on_a_device)
}

fn gets_vulkan_images(sink: &gst::Pad) -> bool {
    possible_families(sink).is_some_and(|families| families.contains(&Family::Vulkan))
}

fn upstream_devices(sinks: &[gst::Pad]) -> impl Iterator<Item = DeviceChoice> {
    sinks.iter().flat_map(|sink| {
        [cuda::device_upstream_of(sink), va::device_upstream_of(sink)]
            .into_iter()
            .flatten()
    })
}

fn device_of(buffer: &gst::BufferRef) -> Option<DeviceChoice> {
    cuda::device_of(buffer).or_else(|| va::device_of(buffer))
}

fn open_first(mut candidates: impl Iterator<Item = DeviceChoice>) -> Option<Device> {
    candidates.find_map(|choice| {
        let opened = Device::open(&choice);
        gst::info!(
            crate::CAT,
            "a producer is on {choice:?}: {:?}",
            opened.as_ref().map(Device::name)
        );
        opened.ok()
    })
}

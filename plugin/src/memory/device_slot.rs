//! Which device does the scoring. With `device=auto` it is the one that the producer's frames are on.

use std::time::{Duration, Instant};

use gst::prelude::*;
use parking_lot::Mutex;
use vmafcompare::{Device, DeviceBuilder, DeviceChoice, Error};

use super::caps::{self, Family};
use super::policy::ImportPolicy;
use super::{cuda, pads_upstream_of, va};

/// How long the first frame waits to learn the other sink's device. It may be what that sink is waiting for.
const FILE_TIMEOUT: Duration = Duration::from_secs(5);
const LIVE_TIMEOUT: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Holds the best device until a producer names its own, or the first frame has come.
pub struct DeviceSlot {
    sinks: Vec<gst::Pad>,
    policy: ImportPolicy,
    state: Mutex<State>,
}

struct State {
    device: Device,
    caps: gst::Caps,
    /// One sink's first frame has come, and named no device.
    has_frame: bool,
    is_final: bool,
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
            state: Mutex::new(state),
        })
    }

    /// The device does not change after [`Self::finalize`].
    pub fn get(&self) -> Device {
        self.state.lock().device.clone()
    }

    /// What the sinks accept. Whoever asks may be a decoder that has just been plugged.
    pub fn caps(&self) -> gst::Caps {
        self.follow(upstream_devices(&self.sinks));
        self.state.lock().caps.clone()
    }

    /// Makes the choice of device final, which must happen before `buffer` is scored.
    /// Among several GPUs, a first frame that names none waits for the other sink's.
    pub fn finalize(&self, buffer: &gst::BufferRef) {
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
        let is_last = is_second || self.sinks.len() == 1;
        while !self.follow(upstream_devices(&self.sinks)) {
            let flushing = self
                .sinks
                .iter()
                .any(|sink| sink.pad_flags().contains(gst::PadFlags::FLUSHING));
            if is_last
                || flushing
                || Instant::now() > deadline
                || !self.sinks.iter().any(may_name_a_device)
            {
                gst::debug!(crate::CAT, "no producer has named a device");
                self.state.lock().is_final = true;
                return;
            }
            std::thread::sleep(POLL_INTERVAL);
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
            state.caps = caps::for_device(&device, self.policy);
            state.device = device;
            state.is_final = true;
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
    // A queue's templates pass anything, and so do an unlinked `decodebin3`'s.
    let passes_anything = |caps: &gst::Caps| {
        caps.is_any()
            || caps
                .iter_with_features()
                .any(|(_, features)| features.is_any())
    };
    let mut templates = pads_upstream_of(sink).map(|src| src.pad_template_caps());
    let caps = sink
        .current_caps()
        .or_else(|| templates.find(|caps| !passes_anything(caps)));
    !sink.pad_flags().contains(gst::PadFlags::EOS) && caps.is_none_or(on_a_device)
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

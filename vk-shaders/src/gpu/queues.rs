//! Which of a device's queues we use, and which one runs a submission.

use std::sync::atomic::{AtomicUsize, Ordering};

use ash::vk::{self, QueueFlags as Flags};
use parking_lot::{Mutex, MutexGuard};

use super::instance::Instance;
use super::{Adapter, Timeline, VulkanDevice};
use crate::error::{Result, refuse};

/// A live frame is too little work to fill a device, so several elements' batches run side by side.
const MAX_COMPUTE_QUEUES: u32 = 4;
static PRIORITIES: [f32; MAX_COMPUTE_QUEUES as usize] = [1.0; _];

#[derive(Clone, Copy)]
pub(crate) enum QueueKind {
    Compute,
    /// The dedicated copy queue, or the compute queue where the device has no other.
    Transfer,
}

/// Some queues of one family, to be created with the device.
pub(super) struct Request {
    family: u32,
    count: u32,
    timestamp_bits: u32,
}

/// The queues of one kind.
pub(super) struct Queue {
    pub family: u32,
    pub timestamp_bits: u32,
    raw: Vec<Mutex<vk::Queue>>,
    timelines_seen: AtomicUsize,
}

pub(super) fn families(instance: &Instance, adapter: &Adapter) -> Vec<vk::QueueFamilyProperties> {
    // SAFETY: the adapter came from this instance.
    unsafe {
        instance
            .raw
            .get_physical_device_queue_family_properties(adapter.raw)
    }
}

/// A compute family, and then a family that can only copy, if there is one.
pub(super) fn choose(families: &[vk::QueueFamilyProperties]) -> Option<Vec<Request>> {
    let find = |suits: fn(Flags) -> bool, most: u32| {
        let (family, found) = (0..)
            .zip(families)
            .find(|(_, family)| suits(family.queue_flags))?;
        Some(Request {
            family,
            count: found.queue_count.min(most),
            timestamp_bits: found.timestamp_valid_bits,
        })
    };
    // On its graphics queues, NVIDIA's driver leaves a multiprocessor's workgroups only 48 KiB of shared memory in all.
    let compute = find(
        |flags| flags & (Flags::COMPUTE | Flags::GRAPHICS) == Flags::COMPUTE,
        MAX_COMPUTE_QUEUES,
    )
    .or_else(|| find(|flags| flags.contains(Flags::COMPUTE), MAX_COMPUTE_QUEUES))?;
    let transfer = find(
        |flags| flags & !(Flags::SPARSE_BINDING | Flags::PROTECTED) == Flags::TRANSFER,
        1,
    );
    Some([compute].into_iter().chain(transfer).collect())
}

impl Request {
    pub fn info(&self) -> vk::DeviceQueueCreateInfo<'static> {
        vk::DeviceQueueCreateInfo::default()
            .queue_family_index(self.family)
            .queue_priorities(&PRIORITIES[..self.count as usize])
    }
}

impl Queue {
    /// # Safety
    /// The device must have been created with this request.
    pub unsafe fn new(
        device: &ash::Device,
        &Request {
            family,
            count,
            timestamp_bits,
        }: &Request,
    ) -> Self {
        // SAFETY: the caller's promise.
        let raw =
            (0..count).map(|index| Mutex::new(unsafe { device.get_device_queue(family, index) }));
        Self {
            family,
            timestamp_bits,
            raw: raw.collect(),
            timelines_seen: AtomicUsize::new(0),
        }
    }

    pub fn of_producer(
        producer: &VulkanDevice,
        families: &[vk::QueueFamilyProperties],
    ) -> Result<Self> {
        let family = producer.0.queue_family;
        let found = families.get(family as usize);
        let Some(found) = found.filter(|found| found.queue_flags.contains(Flags::COMPUTE)) else {
            refuse!("the producer's queue cannot compute")
        };
        Ok(Self {
            family,
            timestamp_bits: found.timestamp_valid_bits,
            raw: vec![Mutex::new(producer.0.queue)],
            timelines_seen: AtomicUsize::new(0),
        })
    }

    /// Timelines take the queues in turn, and each keeps its own.
    pub fn lock_for(&self, timeline: &Timeline) -> MutexGuard<'_, vk::Queue> {
        let turn = timeline
            .turn
            .get_or_init(|| self.timelines_seen.fetch_add(1, Ordering::Relaxed));
        self.raw[turn % self.raw.len()].lock()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GENERAL: Flags = Flags::from_raw(
        Flags::GRAPHICS.as_raw() | Flags::COMPUTE.as_raw() | Flags::TRANSFER.as_raw(),
    );

    /// Each family's number, with how many of its queues are taken.
    fn chosen(families: &[(Flags, u32)]) -> Option<Vec<(u32, u32)>> {
        let family = |&(flags, count)| {
            vk::QueueFamilyProperties::default()
                .queue_flags(flags)
                .queue_count(count)
        };
        let requests = choose(&families.iter().map(family).collect::<Vec<_>>())?;
        Some(
            requests
                .iter()
                .map(|request| (request.family, request.count))
                .collect(),
        )
    }

    #[test]
    fn a_video_queue_is_not_the_copy_queue() {
        let discrete = [
            (GENERAL, 1),
            (Flags::VIDEO_DECODE_KHR | Flags::TRANSFER, 1),
            (Flags::TRANSFER | Flags::SPARSE_BINDING, 2),
        ];
        assert_eq!(chosen(&discrete), Some(vec![(0, 1), (2, 1)]));
        assert_eq!(chosen(&[(GENERAL, 1)]), Some(vec![(0, 1)]));
        assert_eq!(chosen(&[(Flags::TRANSFER, 1)]), None);
    }

    #[test]
    fn queues_without_graphics_are_preferred() {
        assert_eq!(
            chosen(&[(GENERAL, 16), (Flags::COMPUTE | Flags::TRANSFER, 8)]),
            Some(vec![(1, 4)])
        );
    }
}

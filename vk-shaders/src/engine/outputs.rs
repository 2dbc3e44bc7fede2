//! Where a batch leaves its fingerprints and its sums for the host.

use std::sync::Arc;

use bytemuck::TransparentWrapper;
use vmafcompare_core::format::Fingerprint;

use super::jobs::Workspace;
use crate::error::Result;
use crate::gpu::{Buffer, Commands, Device, MappedBuffer, Placement};

/// Room for this many at least, so that batches of any usual size can share a recording.
const MIN_FINGERPRINTS: usize = 256;

/// The room that a batch needs.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    fingerprints: usize,
    sums_bytes: u64,
    pub passes: usize,
}

pub(super) struct Outputs {
    room: Capacity,
    pub fingerprints: Buffer,
    /// The fingerprints, and after the room for them the sums.
    results: MappedBuffer,
    /// How many fingerprints this batch fills.
    pub fingerprint_count: usize,
    /// How many bytes of sums this batch fills.
    pub sums_bytes: u64,
}

impl Capacity {
    /// Has room for the sums of any of `workspaces`, so that all tracks can share their recordings.
    pub fn new<'a>(ingests: usize, workspaces: impl Iterator<Item = &'a Workspace>) -> Self {
        let mut capacity = Self {
            fingerprints: ingests.max(MIN_FINGERPRINTS).next_power_of_two(),
            sums_bytes: 0,
            passes: 0,
        };
        for workspace in workspaces {
            capacity.sums_bytes = capacity.sums_bytes.max(workspace.sums.size);
            capacity.passes = capacity.passes.max(workspace.program.schedule.passes.len());
        }
        capacity
    }

    fn fingerprint_bytes(self) -> u64 {
        (self.fingerprints * Fingerprint::BYTES) as u64
    }
}

impl Outputs {
    pub fn new(device: &Arc<Device>, room: Capacity) -> Result<Self> {
        Ok(Self {
            room,
            fingerprints: Buffer::new(device, room.fingerprint_bytes(), Placement::Device)?,
            results: MappedBuffer::new(device, room.fingerprint_bytes() + room.sums_bytes)?,
            fingerprint_count: 0,
            sums_bytes: 0,
        })
    }

    pub fn fits(&self, needs: Capacity) -> bool {
        let room = self.room;
        needs.fingerprints <= room.fingerprints
            && needs.sums_bytes <= room.sums_bytes
            && needs.passes <= room.passes
    }

    fn fingerprint_bytes(&self) -> u64 {
        (self.fingerprint_count * Fingerprint::BYTES) as u64
    }

    /// How much this batch sends to the host.
    pub fn bytes(&self) -> u64 {
        self.fingerprint_bytes() + self.sums_bytes
    }

    pub fn copy_to_host(&self, workspace: Option<&Workspace>, commands: &mut Commands) {
        if self.fingerprint_count > 0 {
            commands.copy(
                &self.fingerprints,
                0..self.fingerprint_bytes(),
                &self.results,
                0,
            );
        }
        if let Some(workspace) = workspace.filter(|_| self.sums_bytes > 0) {
            let offset = self.room.fingerprint_bytes();
            commands.copy(&workspace.sums, 0..self.sums_bytes, &self.results, offset);
        }
    }

    /// The fingerprints and the jobs' sums of a batch that has finished.
    pub fn read(&self) -> (&[Fingerprint], &[u64]) {
        let (fingerprints, sums) = self
            .results
            .bytes()
            .split_at(self.room.fingerprint_bytes() as usize);
        let cells = &bytemuck::cast_slice(fingerprints).as_chunks().0[..self.fingerprint_count];
        (
            Fingerprint::wrap_slice(cells),
            bytemuck::cast_slice(&sums[..self.sums_bytes as usize]),
        )
    }
}

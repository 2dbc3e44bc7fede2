//! A batch with everything that the device uses for it, from its checks to its results.

use std::sync::Arc;

use vmafcompare_core::backend::{
    BackendError, Batch, BatchOutput, JobList, Lease, Pending, Profile,
};
use vmafcompare_core::format::FrameFormat;

use super::combiner::Combiner;
use super::conversions::Conversions;
use super::jobs::{Jobs, Workspace};
use super::outputs::Outputs;
use super::recording::Recording;
use crate::error::{Error, Result};
use crate::frame::Source;
use crate::gpu::{Device, SyncPoint};

pub(super) struct Work {
    pub contents: Contents,
    pub recording: Lease<(Recording, Outputs)>,
    /// It holds the tables and the job list that a combined batch reads.
    pub combiner: Option<Arc<Combiner>>,
}

pub(super) struct Contents {
    pub batch: Batch,
    /// Where in the store each of its ingests goes.
    pub targets: Vec<u64>,
    /// A batch that only ingests has none.
    pub scoring: Option<Scoring>,
    pub jobs: Jobs,
    pub conversions: Conversions,
}

/// What a batch's pairs are scored with.
pub(super) struct Scoring {
    pub workspace: Arc<Workspace>,
    pub list: JobList,
}

/// A source that has been checked against its frame, and the frame's address.
pub(super) struct Transfer<'a> {
    pub source: &'a Source,
    pub format: FrameFormat,
    pub address: u64,
}

impl Contents {
    pub fn transfers(&self) -> impl Iterator<Item = Transfer<'_>> + Clone {
        let ingests = self.batch.ingests.iter().zip(&self.targets);
        ingests.map(|((source, frame), &address)| Transfer {
            source: source
                .pixels()
                .expect("it was checked when its target was found"),
            format: frame.format(),
            address,
        })
    }

    pub fn workspace(&self) -> Option<&Workspace> {
        Some(&self.scoring.as_ref()?.workspace)
    }

    /// What the device must wait for before it reads the sources.
    pub fn arrivals(&self) -> Result<Vec<SyncPoint>> {
        let mut waits: Vec<SyncPoint> = Vec::new();
        let mut arrivals = Vec::from_iter(
            self.transfers()
                .filter_map(|transfer| transfer.source.arrival.as_ref()),
        );
        // Each timeline is waited for once, at its highest value. A batch's ingests may be in any order.
        arrivals.sort_by_key(|arrival| arrival.sync_point.value);
        for arrival in arrivals.into_iter().rev() {
            if !waits
                .iter()
                .any(|wait| wait.shares_timeline(&arrival.sync_point))
            {
                if arrival.foreign {
                    arrival.sync_point.poll()?;
                }
                waits.push(arrival.sync_point.clone());
            }
        }
        Ok(waits)
    }
}

pub(super) struct InFlight {
    device: Arc<Device>,
    pub done: SyncPoint,
    work: Option<Work>,
}

impl Pending for InFlight {
    fn wait(mut self: Box<Self>, profile: &mut Profile) -> Result<BatchOutput, BackendError> {
        Ok(self.finish(profile)?)
    }
}

impl InFlight {
    pub fn new(device: &Arc<Device>, done: &SyncPoint, work: Work) -> Self {
        Self {
            device: device.clone(),
            done: done.clone(),
            work: Some(work),
        }
    }

    pub fn job_list(&self) -> Option<&JobList> {
        Some(&self.work.as_ref()?.contents.scoring.as_ref()?.list)
    }

    fn finish(&mut self, profile: &mut Profile) -> Result<BatchOutput> {
        let mut work = self.take_work()?;
        self.device.check_validation()?;
        let (recording, outputs) = &*work.recording;
        let sources = work.contents.transfers().map(|transfer| transfer.source);
        recording.add_to(profile, &self.device, sources)?;
        profile.result_bytes += outputs.bytes();
        let (fingerprints, sums) = outputs.read();
        let list = work.contents.scoring.take().map(|scoring| scoring.list);
        Ok(BatchOutput {
            fingerprints: fingerprints.to_vec(),
            sums: list.map(|list| list.with_sums(sums.to_vec())),
        })
    }

    /// Waits until the device has finished with it.
    fn take_work(&mut self) -> Result<Work> {
        let work = self
            .work
            .take()
            .ok_or_else(|| Error::refused("the batch has finished already"))?;
        self.done.wait_or_leak(work, |work| {
            for (source, _) in &mut work.contents.batch.ingests {
                if let Some(source) = source.pixels_mut::<Source>() {
                    source.give_back();
                }
            }
        })
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        if self.work.is_some() {
            // Only a batch whose results nobody wants is dropped unfinished.
            let _ = self.take_work();
        }
    }
}

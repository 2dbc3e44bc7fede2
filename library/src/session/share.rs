//! One import of a frame for several sessions.
//!
//! The first session that wants the pixels imports them, and the first that comes to submit them ingests them and
//! waits for that. So no session depends on another's going on.

use std::sync::Arc;

use parking_lot::Mutex;
use vmafcompare_core::backend::{
    BackendError, Batch, BatchOutput, Counter, Executor, FrameStore, Imported, Pending, Source,
    Storage, StoredFrame,
};
use vmafcompare_core::format::{Fingerprint, FrameLayout};

use crate::{Delivery, Profile};

/// Lets sessions on one device import, store and fingerprint a frame once between them.
///
/// Make a new one for each picture, and give it to the [`Frame`](crate::Frame::shared) that each session gets. Drop
/// it when all have had the frame. Their scores are the same as without it.
#[derive(Clone, Default)]
pub struct FrameShare(Arc<Mutex<Vec<Arc<SharedImport>>>>);

struct SharedImport {
    /// Sessions that crop or turn the frame differently need imports of their own.
    layout: FrameLayout,
    frame: StoredFrame,
    delivery: Delivery,
    host_copy: bool,
    is_staged: bool,
    ingest: Mutex<Ingest>,
}

enum Ingest {
    Due(Source),
    Done(Box<Fingerprint>),
    Failed,
}

impl FrameShare {
    /// The frame's place and source for one session. `import` is called if no other has imported it alike.
    pub(super) fn import(
        &self,
        layout: FrameLayout,
        store: &dyn FrameStore,
        import: impl FnOnce() -> Result<(Storage, Imported), BackendError>,
    ) -> Result<(Storage, Imported), BackendError> {
        let mut imports = self.0.lock();
        let mut alike = imports.iter().filter(|of| of.layout == layout);
        if let Some(shared) = alike.find_map(|of| of.share(store)) {
            return Ok(shared);
        }
        let (storage, imported) = import()?;
        let first = Arc::new(SharedImport {
            layout,
            // Each session counts its own share.
            frame: StoredFrame::new(layout.frame_format(), storage, Counter::default().ticket()),
            delivery: imported.delivery,
            host_copy: imported.host_copy,
            is_staged: imported.source.is_staged(),
            ingest: Mutex::new(Ingest::Due(imported.source)),
        });
        imports.push(first.clone());
        let unshared = || BackendError::Device("internal error: a frame cannot be shared".into());
        first.share(store).ok_or_else(unshared)
    }
}

impl SharedImport {
    fn share(self: &Arc<Self>, store: &dyn FrameStore) -> Option<(Storage, Imported)> {
        let storage = store.share(&self.frame)?;
        let imported = Imported {
            source: Source::new(self.clone(), self.is_staged),
            delivery: self.delivery.clone(),
            host_copy: self.host_copy,
        };
        Some((storage, imported))
    }
}

/// Like [`Executor::submit`], for a batch that may have shared frames among its ingests.
pub(super) fn submit(
    executor: &mut dyn Executor,
    mut batch: Batch,
) -> Result<Box<dyn Pending>, BackendError> {
    let import_of = |source: &Source| source.pixels::<Arc<SharedImport>>().cloned();
    let ingests = batch.ingests.iter().enumerate();
    let (positions, imports): (Vec<_>, Vec<_>) = ingests
        .filter_map(|(position, (source, _))| Some((position, import_of(source)?)))
        .unzip();
    if imports.is_empty() {
        return executor.submit(batch);
    }
    let mut profile = Profile::default();
    let fingerprints = ingest(executor, &imports, &mut profile)?;
    batch
        .ingests
        .retain(|(source, _)| import_of(source).is_none());
    let has_work = !batch.ingests.is_empty() || !batch.pairs.is_empty();
    Ok(Box::new(WithShared {
        rest: has_work.then(|| executor.submit(batch)).transpose()?,
        fingerprints: positions.into_iter().zip(fingerprints).collect(),
        profile,
    }))
}

/// Ingests those that no other session has, and returns the fingerprints of all.
fn ingest(
    executor: &mut dyn Executor,
    imports: &[Arc<SharedImport>],
    profile: &mut Profile,
) -> Result<Vec<Fingerprint>, BackendError> {
    // Sessions lock in the order of the addresses, so that none waits for another in a circle.
    let mut distinct = Vec::from_iter(imports);
    distinct.sort_by_key(|import| Arc::as_ptr(import));
    distinct.dedup_by_key(|import| Arc::as_ptr(import));
    let mut batch = Batch::default();
    let mut due = Vec::new();
    for import in distinct {
        let mut ingest = import.ingest.lock();
        match std::mem::replace(&mut *ingest, Ingest::Failed) {
            Ingest::Due(source) => {
                batch.ingests.push((source, import.frame.clone()));
                due.push(ingest);
            }
            over => *ingest = over,
        }
    }
    if !due.is_empty() {
        let output = executor.submit(batch)?.wait(profile)?;
        for (mut ingest, fingerprint) in due.into_iter().zip(output.fingerprints) {
            *ingest = Ingest::Done(fingerprint.into());
        }
    }
    let fingerprint = |import: &Arc<SharedImport>| match &*import.ingest.lock() {
        Ingest::Done(fingerprint) => Ok((**fingerprint).clone()),
        _ => Err(BackendError::Device(
            "the device failed to read a shared frame".into(),
        )),
    };
    imports.iter().map(fingerprint).collect()
}

/// A batch whose shared frames have been ingested apart.
struct WithShared {
    rest: Option<Box<dyn Pending>>,
    /// With their positions among all of the batch's ingests.
    fingerprints: Vec<(usize, Fingerprint)>,
    /// Of those that this session ingested.
    profile: Profile,
}

impl Pending for WithShared {
    fn wait(self: Box<Self>, profile: &mut Profile) -> Result<BatchOutput, BackendError> {
        profile.merge(self.profile);
        let mut output = match self.rest {
            Some(rest) => rest.wait(profile)?,
            None => BatchOutput {
                fingerprints: Vec::new(),
                sums: None,
            },
        };
        for (position, fingerprint) in self.fingerprints {
            output.fingerprints.insert(position, fingerprint);
        }
        Ok(output)
    }
}

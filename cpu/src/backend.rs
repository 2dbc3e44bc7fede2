//! The CPU as a back end.

use std::num::NonZeroUsize;

use vmafcompare_core::backend::{
    Backend, BackendError, BackendKind, Executor, FrameStore, ImportPolicy, Importer,
};
use vmafcompare_core::format::Filter;

use crate::engine::{CpuExecutor, Store, Threads};
use crate::frame::{CpuImporter, ReadBack};
use crate::simd::InstructionSet;

/// These bound the buffers of a producer that are read in place. They cover all of a track's batches.
const MIN_HELD: usize = 8;
const HELD_PER_THREAD: usize = 3;

pub struct CpuBackend {
    name: String,
    set: InstructionSet,
    threads: Threads,
    read_back: ReadBack,
}

impl CpuBackend {
    /// Without a number of `threads`, it has one for each core that the process may use. Back ends with the same
    /// number share their threads.
    pub fn new(set: InstructionSet, threads: Option<NonZeroUsize>) -> Result<Self, BackendError> {
        let threads = Threads::shared(threads)?;
        let count = threads.count();
        let plural = if count == 1 { "" } else { "s" };
        Ok(Self {
            name: format!("CPU ({set}, {count} thread{plural})"),
            set,
            threads,
            read_back: |_, _| Ok(None),
        })
    }

    /// Lets it take frames in device memory. It knows only host memory itself.
    pub fn reading_back_with(self, read_back: ReadBack) -> Self {
        Self { read_back, ..self }
    }
}

impl Backend for CpuBackend {
    fn kind(&self) -> BackendKind {
        BackendKind::Cpu
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn is_lost(&self) -> bool {
        false
    }

    fn check_loss(&self) -> Result<(), BackendError> {
        Ok(())
    }

    fn importer(
        &self,
        policy: ImportPolicy,
        _profiling: bool,
    ) -> Result<Box<dyn Importer>, BackendError> {
        let max_held = MIN_HELD + HELD_PER_THREAD * self.threads.count();
        Ok(Box::new(CpuImporter::new(policy, self.read_back, max_held)))
    }

    fn store(&self, max_bytes: u64) -> Box<dyn FrameStore> {
        Box::new(Store { max_bytes })
    }

    fn executor(&self, filter: Filter, profiling: bool) -> Result<Box<dyn Executor>, BackendError> {
        let threads = self.threads.clone();
        Ok(Box::new(CpuExecutor::new(
            self.set, threads, filter, profiling,
        )))
    }

    /// It is what the self-test holds other back ends to.
    fn has_passed(&self, _test: &'static str, _variant: u32) -> bool {
        true
    }

    fn record_pass(&self, _test: &'static str, _variant: u32) {}
}

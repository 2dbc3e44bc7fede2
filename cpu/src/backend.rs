//! The CPU as a back end.

use std::num::NonZeroUsize;

use vmafcompare_core::backend::{
    Backend, BackendError, Executor, FrameStore, ImportPolicy, Importer,
};
use vmafcompare_core::format::Filter;

use crate::engine::{CpuExecutor, Store, Threads};
use crate::frame::CpuImporter;
use crate::simd::InstructionSet;

pub struct CpuBackend {
    name: String,
    set: InstructionSet,
    threads: Threads,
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
        })
    }
}

impl Backend for CpuBackend {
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
        _policy: ImportPolicy,
        _profiling: bool,
    ) -> Result<Box<dyn Importer>, BackendError> {
        Ok(Box::new(CpuImporter::default()))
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

    fn has_passed(&self, _test: &'static str, _variant: u32) -> bool {
        true
    }

    fn record_pass(&self, _test: &'static str, _variant: u32) {}
}

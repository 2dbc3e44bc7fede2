//! The self-test, which holds other back ends to this one, must catch kernels that do nothing.

use std::sync::Arc;

use vmafcompare_core::backend::{
    Backend, BackendError, BackendKind, Batch, BatchCosts, BatchOutput, Executor, FrameStore,
    ImportPolicy, Importer, JobPlanner, Pending, Profile, StoredFrame,
};
use vmafcompare_core::format::{Chroma, Filter, FrameFormat, ProjectionProfiles};
use vmafcompare_core::metrics::{Feature, Plan};
use vmafcompare_core::{Error, self_test};
use vmafcompare_cpu::{CpuBackend, InstructionSet};

fn cpu() -> Result<CpuBackend, BackendError> {
    CpuBackend::new(InstructionSet::PLAIN, None)
}

/// It leaves every sum at zero, and has passed every case but one.
struct IdleBackend {
    cpu: CpuBackend,
    untested: &'static str,
}

struct IdleExecutor(Option<Arc<Plan>>);

struct Finished(BatchOutput);

impl Backend for IdleBackend {
    fn kind(&self) -> BackendKind {
        BackendKind::Vulkan
    }

    fn name(&self) -> &str {
        "idle"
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
        profiling: bool,
    ) -> Result<Box<dyn Importer>, BackendError> {
        self.cpu.importer(policy, profiling)
    }

    fn store(&self, max_bytes: u64) -> Box<dyn FrameStore> {
        self.cpu.store(max_bytes)
    }

    fn executor(&self, _: Filter, _: bool) -> Result<Box<dyn Executor>, BackendError> {
        Ok(Box::new(IdleExecutor(None)))
    }

    fn has_passed(&self, test: &'static str, _: u32) -> bool {
        test != self.untested
    }

    fn record_pass(&self, _: &'static str, _: u32) {}
}

impl Executor for IdleExecutor {
    fn load(&mut self, _: usize, plan: &Arc<Plan>) -> Result<BatchCosts, BackendError> {
        self.0 = Some(plan.clone());
        Ok(BatchCosts {
            time_limit: None,
            best_batch_size: 1,
            min_efficient_batch_size: 1,
            memory_budget: 0,
            scratch_bytes: 0,
        })
    }

    fn reserve(&mut self, _: usize, _: usize) -> Result<(), BackendError> {
        Ok(())
    }

    fn submit(&mut self, batch: Batch) -> Result<Box<dyn Pending>, BackendError> {
        let plan = self.0.as_ref().unwrap();
        let jobs = JobPlanner::new(plan, Filter::Bicubic).list(&batch.pairs)?;
        let zeros = vec![0; (batch.pairs.len() + jobs.references().len()) * plan.sums_per_job];
        Ok(Box::new(Finished(BatchOutput {
            fingerprints: Vec::new(),
            sums: Some(jobs.with_sums(zeros)),
        })))
    }

    fn profiles(&mut self, _: &StoredFrame) -> Result<ProjectionProfiles, BackendError> {
        unreachable!("the self-test looks for no bars")
    }
}

impl Pending for Finished {
    fn wait(self: Box<Self>, _: &mut Profile) -> Result<BatchOutput, BackendError> {
        Ok(self.0)
    }
}

#[test]
fn idle_kernels_fail_for_every_extractor_and_the_scaler() {
    let features = Vec::from_iter(Feature::names().map(|name| Feature::new(name).unwrap()));
    for depth in [8, 10] {
        let format = FrameFormat {
            width: 640,
            height: 480,
            depth,
            chroma: Chroma::Yuv420,
        };
        for untested in Feature::names().chain(["scaler", "ictcp"]) {
            let idle = IdleBackend {
                cpu: cpu().unwrap(),
                untested,
            };
            let converters = self_test::Converters {
                scaler: true,
                ictcp: true,
            };
            let verdict = self_test::check(&idle, cpu, &features, format, converters);
            let is_caught =
                matches!(verdict, Err(Error::SelfTest { metric, .. }) if metric == untested);
            assert!(is_caught, "{untested} at {depth} bits: {verdict:?}");
        }
    }
}

//! Which back end does the scoring.

/// A way of computing the metrics. Both give the same scores, within docs/accuracy.md's limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackendKind {
    /// Vulkan kernels, on a GPU or a software device.
    Vulkan,
    /// Native kernels, on the CPU.
    Cpu,
}

impl BackendKind {
    /// The name that settings, messages and logs use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vulkan => "vulkan",
            Self::Cpu => "cpu",
        }
    }
}

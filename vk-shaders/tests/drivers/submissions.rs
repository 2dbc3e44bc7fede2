//! What the spy tells the tests.

/// Counts of the submissions that a driver has sent to the kernel.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Submissions {
    /// They list an imported buffer.
    pub with_imports: u32,
    /// They ask i915 to wait for the writers of one.
    pub waiting_for_imports: u32,
    /// The kernel takes them for the writer of one.
    pub writing_imports: u32,
    pub fences_exported: u32,
}
